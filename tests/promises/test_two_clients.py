"""A store in which 0.2.0 took two folders for one dataset. `make_clients.py` shows how it was made."""

import json
import tarfile
from pathlib import Path

import duckdb
import pytest

from tests.audit.test_second_verifier import script
from tests.interfaces.spreadsheet.sheets import Book
from tests.promises.make_wide import NOTICE, RENT
from tests.review.outputs import everything, unpacked, written

ZENITH_RENT = "The rent of the flat is 700 EUR."


@pytest.fixture
def made():
    with tarfile.open(Path(__file__).parent / "v2/clients.tar.xz") as archive:
        archive.extractall(filter="data")
    return json.loads(Path("expected.json").read_text())


@pytest.fixture(params=["as it is", "migrated", "restored"])
def runs(request, canon, made):
    if request.param == "migrated":
        canon("review", "archive", made["runs"]["named here"], "--undo", exits=0)
    if request.param == "restored":
        canon("restore", "backup", exits=0)
    canon("validate", "db", "--head", made["head"], exits=0)
    return made["runs"]


def words(canon, run):
    shown = canon("review", "show", run, "--json", exits=0).json
    return [r["review"]["answer"] for r in shown["results"]], [s["is_current"] for s in shown["review"]["signatures"]]


def test_its_folders_are_told_apart_and_each_keeps_its_own(canon, runs):
    listed = canon("runs", "--json", exits=0)
    ids = {run["run_id"]: run["dataset_id"] for run in listed.json["runs"]}
    assert [ids[run] for run in runs.values()][:6] == ["alder/contracts"] * 2 + ["zenith/contracts"] * 2 + ["both"] * 2
    assert words(canon, runs["alder"]) == (["14 days", None], [True])
    assert words(canon, runs["alder again"]) == (["14 days", "950 EUR"], [True])
    assert words(canon, runs["zenith"]) == ([None, ZENITH_RENT], [False])
    assert words(canon, runs["named there"])[0] == [None, "The rent of the flat is 900 EUR."]
    assert b"ALDER" not in everything(canon, runs["zenith"]) + everything(canon, runs["zenith replayed"])
    assert b"ZENITH" not in everything(canon, runs["alder again"]) and script.verify("out.zip")
    assert b"ALDER" not in everything(canon, runs["yew in the inbox"])
    assert words(canon, runs["alder in the inbox"])[0][0] == "ALDERINBOX"
    warned = " ".join(listed.err.split())
    assert [label for label, run in runs.items() if run[:8] in warned] == [
        "zenith",
        "zenith replayed",
        "yew in the inbox",
    ]
    assert "may hold text and notes of alder/contracts" in warned


def test_what_was_signed_is_handed_out_unless_it_held_the_other_folder(canon, made):
    canon("review", "reopen", made["runs"]["alder"], "q1", "--by", "Legal", exits=0)
    assert b"ALDERNOTE" in written(canon, "report", made["runs"]["alder"], "out.html", "--as-signed", "--internal")
    refused = canon("report", made["runs"]["zenith"], "--as-signed", "--out", "no.html", "--json", exits=2)
    assert refused.error_code == "signed_with_another_folder"


def test_its_bundles_still_verify(canon, made):
    assert b"ALDERTEXT" in unpacked(Path("zenith.zip").read_bytes())
    for name in ("zenith.zip", "alder again.zip"):
        assert any("as they stand here" in line for line in canon("verify", name, "--json", exits=0).json["proved"])
        assert script.verify(name)


def test_its_workbooks_give_their_edits_and_nothing_of_the_other_folder(canon, made):
    run = made["runs"]["zenith"]

    def taken():
        return canon("review", "import", run, "zenith.xlsx", "--by", "Legal", "--json", exits=0).json["results"]

    assert taken() == []
    Book("zenith.xlsx").edit(None, NOTICE, answer="61 days").edit(None, RENT, answer="701 EUR").save()
    assert [result["review"]["answer"] for result in taken()] == ["61 days", "701 EUR"]
    assert b"ALDER" not in everything(canon, run)


def test_new_runs_and_erasure_keep_to_one_folder(canon, made):
    asked = canon("ask", "zenith/contracts", NOTICE, RENT, "--reader", "lexical", "--json", exits=0).json
    assert [result["review"]["answer"] for result in asked["results"]] == [None, ZENITH_RENT]
    canon("erase", "zenith/contracts", "--by", "Dee", "--reason", "Asked.", "--yes", exits=0)
    assert words(canon, made["runs"]["alder again"]) == (["14 days", "950 EUR"], [True])
    with duckdb.connect(".canon/runs.duckdb", read_only=True) as db:
        assert db.sql("SELECT count(*) FROM reviews WHERE note LIKE 'ALDER%' AND is_latest").fetchall() == [(2,)]
    canon("validate", "db", "--head", made["head"], exits=0)
