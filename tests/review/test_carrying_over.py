import pytest

from tests.review.conftest import LEASES, NOTICE
from tests.review.test_deciding import FOURTEEN, A, B


def test_an_amendment_makes_only_its_own_contract_stale(ask, review, states, docs, canon):
    first = ask()["run_id"]
    review("correct", *FOURTEEN)
    review("accept", "q1", *B)
    review("accept", "q2", *A)
    (docs / "a.txt").write_text("DRAFT\n\n" + LEASES["a.txt"].replace("900", "950"))
    stale = ask()["results"][2]["review"]
    assert states() == ["stale", "accepted", "stale", "open"]
    assert (stale["was"], stale["answer"]) == ("accepted", "900 EUR")
    assert stale["changes"] == [
        {
            "source": "a.txt",
            "kind": "edited",
            "removed": ["The rent is 900 EUR."],
            "added": ["DRAFT", "The rent is 950 EUR."],
        }
    ]
    assert "+ The rent is 950 EUR." in canon("review", "show", "latest", "q2", *A).out
    assert review("confirm", "q2", *A, exits=2)["error"]["code"] == "quote_not_found"
    assert review("accept", "q2", *A, by="Bo")["review"]["answer"] == "950 EUR"
    word = review("confirm", "q1", *A, by="Bo")["review"]
    assert (docs / "a.txt").read_bytes()[slice(*word["citations"][0]["span"])].endswith(b"after 14 days")
    assert states() == ["corrected", "accepted", "accepted", "open"]
    assert review("show", run=first)["results"][2]["review"]["answer"] == "900 EUR"


def test_a_late_decision_on_old_documents_hides_none_on_the_new(ask, review, docs):
    first = ask()["run_id"]
    (docs / "a.txt").write_text("The rent is 950 EUR.")
    ask()
    review("accept", "q2", *A)
    review("accept", "q2", *A, run=first, by="Bo")
    word = ask()["results"][2]["review"]
    assert (word["state"], word["by"], word["answer"]) == ("accepted", "Ann", "950 EUR")


@pytest.mark.parametrize(
    ("name", "text", "change"),
    [
        ("c.txt", "The canteen is open from nine.", None),
        ("b.txt", "The notice board is in the hall.\n\nDogs are welcome.", None),
        ("c.txt", "The notice period is now 90 days.", "new_evidence"),
        ("b.txt", "The notice board is in the hall.\n\nThe notice period is waived in May.", "new_evidence"),
        ("a.txt", LEASES["a.txt"] + "\nThis does not apply to a sale.", "edited"),
        ("a.txt", None, "removed"),
    ],
)
def test_a_decision_without_a_scope_stands_until_there_is_new_evidence(ask, review, docs, name, text, change):
    (docs / "b.txt").write_text("The notice board is in the hall.")
    ask(NOTICE)
    review("accept", "q1")
    (docs / name).write_text(text) if text else (docs / name).unlink()
    word = ask("Who barks?", NOTICE)["results"][1]["review"]
    assert word["state"] == ("stale" if change else "accepted")
    assert [(found["source"], found["kind"]) for found in word["changes"]] == [(name, change)] * bool(change)


def test_a_decision_stays_with_its_tenant_and_dataset(ask, review):
    ask(NOTICE)
    review("correct", "q1", "--answer", "It depends")
    for option in ("--tenant-id", "--dataset-id"):
        assert ask(NOTICE, option, "other")["results"][0]["review"]["state"] == "open"
    assert ask(NOTICE)["results"][0]["review"]["answer"] == "It depends"
