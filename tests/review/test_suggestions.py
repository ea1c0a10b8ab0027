"""A decision is offered on a question of the same meaning, and counts once a person takes it."""

from pathlib import Path

import pytest

from tests.interfaces.spreadsheet.sheets import Book
from tests.review.conftest import LEASES, NOTICE
from tests.review.outputs import to_outsiders
from tests.review.test_deciding import FOURTEEN, A

REWORDED = "What is the length of the notice period?"


@pytest.fixture(autouse=True)
def decided(ask, review):
    ask(NOTICE, "Is notice due within 30 days?", "--each")
    review("correct", *FOURTEEN, "--note", "PRIVATE")
    review("accept", "q2", *A)


def offers(run):
    return [(found := result["review"]["suggested"]) and found["answer"] for result in run["results"]]


def test_it_is_offered_in_its_scope_and_taken_by_confirming(ask, review, canon):
    run = ask(REWORDED, "Is notice due within 60 days?", "How long is the probation period?", "--each")
    assert offers(run) == ["14 days", *[None] * 5] and run["review"]["states"]["open"] == 6
    offered = run["results"][0]["review"]["suggested"]
    assert (offered["question"], offered["by"], len(offered["citations"])) == (NOTICE, "Ann", 1)
    assert f"Ann decided “{NOTICE}”" in canon("review", "show", "latest", "q1", *A).out
    taken = review("confirm", "q1", *A, by="Bo")["review"]
    assert (taken["state"], taken["by"], taken["citations"]) == ("corrected", "Bo", offered["citations"])
    assert not any(text in to_outsiders(canon, "latest") for text in (NOTICE.encode(), b"PRIVATE"))
    canon("validate", "db", exits=0)


def test_it_is_taken_in_the_workbook_too(ask, review, canon):
    ask(REWORDED, "--each", "--out", "new.xlsx")
    assert NOTICE.encode() not in to_outsiders(canon, "latest")
    Book("new.xlsx").edit("a.txt", REWORDED, review="confirmed").save()
    assert review("import", "new.xlsx")["results"][0]["review"]["answer"] == "14 days"


def test_none_is_offered_once_its_document_has_changed_or_in_another_dataset(ask, docs):
    assert offers(ask(REWORDED, "--each", "--dataset-id", "other")) == [None, None]
    (docs / "a.txt").write_text(LEASES["a.txt"] + "Signed.")
    assert offers(ask(REWORDED, "--each")) == [None, None]


def test_no_model_is_downloaded_for_it(ask, monkeypatch):
    monkeypatch.setenv("CANON_MODEL_DIR", "none")
    assert offers(ask(REWORDED, "--each")) == [None, None] and not Path("none").exists()
