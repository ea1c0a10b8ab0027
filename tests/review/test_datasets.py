"""A dataset is a folder, not a name."""

import json
import shutil
from pathlib import Path

import pytest

from tests.review.conftest import NOTICE, RENT
from tests.review.outputs import everything

ALDER = {
    "lease.txt": "The notice period is 30 days. ALDERTEXT may leave after 14 days.\n\nThe rent is 900 EUR.\n",
    "keys.txt": "Keys are due on Monday.\n",
    "dogs.txt": "Dogs are welcome.\n",
}
ZENITH = {"lease.txt": "The notice period is 60 days. ZENITHTEXT pays monthly.\n\nThe rent is 750 EUR.\n"}
ERASE = ("--by", "Dee", "--reason", "Asked.", "--yes", "--json")


@pytest.fixture
def ask(canon):
    return lambda place, *more: canon("ask", place, NOTICE, RENT, "--reader", "lexical", *more, "--json", exits=0).json


@pytest.fixture
def put(folder):
    def write(place, files):
        Path(place).mkdir(parents=True, exist_ok=True)
        folder(files, place)

    return write


@pytest.fixture
def alder(ask, review, put):
    put("alder/contracts", ALDER)
    run = ask("alder/contracts")["run_id"]
    review("correct", "q1", "--answer", "14 days", "--quote", "ALDERTEXT may leave", "--note", "ALDERNOTE")
    review("correct", "q2", "--answer", "ALDERWORD")
    return run


def states(run):
    return [result["review"]["state"] for result in run["results"]]


def ids(canon):
    return [run["dataset_id"] for run in canon("runs", "--json").json["runs"]]


def test_nothing_of_one_folder_reaches_another_of_its_name(canon, ask, review, put, alder):
    put("zenith/contracts", ZENITH)
    zenith = ask("zenith/contracts")["run_id"]
    review("accept", "q1", "--note", "ZENITHNOTE")
    assert b"ALDER" not in everything(canon, zenith) and b"ZENITHNOTE" in everything(canon, zenith)
    assert b"ZENITH" not in everything(canon, ask("alder/contracts")["run_id"])
    assert ids(canon) == ["alder/contracts", "zenith/contracts", "alder/contracts"]
    impact = canon("impact", "zenith/contracts", "--json", exits=0).json
    assert {claim["run_id"] for claim in impact["claims"]} == {zenith}

    refusal = canon("erase", "contracts", *ERASE, exits=2).json["error"]
    assert refusal["code"] == "ambiguous_dataset" and "alder/contracts, zenith/contracts" in refusal["message"]
    canon("erase", "zenith/contracts", *ERASE, exits=0)
    assert [result["status"] for result in review("show", run=zenith)["results"]] == ["erased"] * 2
    assert review("show", run=alder)["results"][0]["review"]["note"] == "ALDERNOTE"
    canon("validate", "db", exits=0)


def test_a_copy_is_another_dataset_unless_it_is_named(canon, ask, alder):
    shutil.copytree("alder", "copy")
    assert states(ask("copy/contracts", "--dataset-id", "contracts")) == ["corrected"] * 2
    assert canon("impact", "copy/contracts", "--json", exits=2).error_code == "no_results"
    assert states(ask("copy/contracts")) == ["open"] * 2
    assert states(ask("alder/contracts")) == ["corrected"] * 2
    against = canon("replay", "--run-id", alder, "--against", "copy/contracts", "--json").json
    assert states(canon("review", "show", against["run_id"], "--json").json) == ["corrected"] * 2
    assert states(ask("copy/contracts")) == ["open"] * 2
    shutil.copytree("alder", "third")
    again = canon("ask", "third/contracts", NOTICE, "--reader", "lexical", "--dataset-id", "contracts", "--json")
    assert (again.code, again.error_code) == (2, "ambiguous_dataset")


def test_a_folder_that_moves_takes_its_decisions_along_and_leaves_none_behind(canon, ask, put, alder):
    Path("alder/contracts").rename("agreements")
    put("agreements", {"new.txt": "Bins go out on Friday."})
    assert "has moved" in canon("impact", "agreements", "--json", exits=0).json["warnings"][0]
    moved = ask("agreements")
    assert states(moved) == ["corrected"] * 2 and "has moved" in moved["warnings"][0]
    assert ask("agreements")["warnings"] == []
    put("alder/contracts", ZENITH)
    assert states(ask("alder/contracts")) == ["open"] * 2
    assert ids(canon) == ["contracts", "agreements", "agreements", "agreements"]


def test_the_same_place_with_other_files_is_a_new_dataset(canon, ask, put, alder):
    shutil.rmtree("alder")
    put("alder/contracts", {"tenancy.txt": ZENITH["lease.txt"]})
    assert b"ALDER" not in everything(canon, ask("alder/contracts")["run_id"])
    new, old = ids(canon)
    assert canon("erase", "contracts", *ERASE, exits=2).error_code == "ambiguous_dataset"
    assert canon("erase", new, *ERASE, exits=0).json["sources"] == ["tenancy.txt"] and new != old


def test_other_ways_to_the_same_folder_and_parts_of_it_are_the_same_dataset(canon, ask, alder):
    Path("link").symlink_to("alder/contracts")
    assert states(ask("link")) == states(ask("alder/../alder/contracts/")) == ["corrected"] * 2
    ask("alder/contracts", "--include", "keys.txt")
    ask("alder/contracts", "--include", "dogs.txt")
    assert set(ids(canon)) == {"contracts"}


def test_init_writes_an_id_of_its_folder_alone(canon, review, ask, put, alder):
    put("zenith/contracts", ZENITH)
    put("yew/contracts", ZENITH)
    Path("q.txt").write_text(NOTICE)
    for client in ("alder", "zenith", "yew"):
        canon("init", f"{client}/contracts", "--questions", "q.txt", "--reader", "lexical", "--out", client, exits=0)
    shown = []
    for client in ("alder", "zenith", "yew"):
        shown += states(canon("run", f"{client}/flow.json", "--policy", f"{client}/policy.json", "--json").json)
        review("accept", "q1")
    assert shown == ["corrected", "open", "open"] and states(ask("yew/contracts"))[0] == "accepted"
    assert len({json.loads(flow.read_text())["dataset"]["dataset_id"] for flow in Path().glob("*/flow.json")}) == 3
