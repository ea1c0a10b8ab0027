"""A member of a container is a document like any other: a row, a bundled original, and something to erase."""

import zipfile
from pathlib import Path

import pytest

from tests.ingest.files import archive, line, pdf
from tests.ingest.test_containers import portfolio

RENT = "What is the rent?"
NORTH, SOUTH = (pdf(line(f"The rent is {amount} euros.")) for amount in (900, 750))
SET = portfolio(lease_pdf=SOUTH)
ASK = ("ask", "docs", RENT, "--reader", "lexical", "--json")
ERASE = ("--by", "Dee", "--reason", "On request.", "--yes")


@pytest.fixture(autouse=True)
def room(folder):
    folder({"room.zip": archive({"North/lease.pdf": NORTH, "South/set.pdf": SET})})


def cited(run):
    return {result["scope"]: [one["quote"] for one in result["citations"]] for result in run["results"]}


def test_each_member_or_each_of_its_folders_is_a_row(canon):
    assert cited(canon(*ASK, "--each", exits=0).json) == {
        "room.zip#North/lease.pdf": ["The rent is 900 euros."],
        "room.zip#South/set.pdf": [],
        "room.zip#South/set.pdf#lease.pdf": ["The rent is 750 euros."],
    }
    assert cited(canon(*ASK, "--each-folder", exits=0).json) == {
        "room.zip#North/": ["The rent is 900 euros."],
        "room.zip#South/": ["The rent is 750 euros."],
    }


def test_a_bundle_holds_the_cited_member_and_not_its_archive(canon):
    canon(*ASK, "--include", "North/", exits=0)
    canon("export", "latest", "--out", "run.zip", exits=0)
    canon("verify", "run.zip", exits=0)
    with zipfile.ZipFile("run.zip") as bundle:
        originals = {Path(name).suffix: bundle.read(name) for name in bundle.namelist() if "documents/" in name}
    assert originals == {".pdf": NORTH}


def test_erasing_a_container_erases_its_members_and_no_others(canon):
    canon(*ASK, "--each", exits=0)
    canon("erase", "docs", "room.zip#South/set.pdf", *ERASE, exits=0)
    shown = canon("review", "show", "latest", "--json", exits=0).out
    assert "900 euros" in shown and "750 euros" not in shown


def test_erasing_an_attachment_erases_the_file_whose_bytes_hold_it(canon):
    canon(*ASK, "--each", exits=0)
    plan = canon("erase", "docs", "room.zip#South/set.pdf#lease.pdf", *ERASE, "--json", exits=0).json
    assert plan["sources"] == ["room.zip#South/set.pdf", "room.zip#South/set.pdf#lease.pdf"]


def test_only_the_member_that_changed_needs_review(canon, folder):
    canon(*ASK, "--each", exits=0)
    folder({"room.zip": archive({"North/lease.pdf": pdf(line("The rent is 950 euros.")), "South/set.pdf": SET})})
    impact = canon("impact", "docs", "--json", exits=1).json
    assert impact["documents"] == {"added": [], "edited": ["room.zip#North/lease.pdf"], "removed": []}
    assert [claim["state"] for claim in impact["claims"]] == ["changed", "intact", "intact"]
