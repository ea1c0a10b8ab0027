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


@pytest.mark.parametrize("copy", [shutil.copytree, lambda room, to: shutil.unpack_archive(f"{room}/all.zip", to)])
def test_a_copy_of_an_archive_that_is_still_in_its_place_is_another_dataset(canon, ask, alder, copy):
    shutil.make_archive("room/all", "zip", "alder/contracts")
    ask("room")
    canon("review", "accept", "latest", "q1", "--by", "Ann", exits=0)
    copy("room", "other")
    assert states(ask("other")) == ["open"] * 2
    assert states(ask("room")) == ["accepted", "open"]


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


@pytest.mark.parametrize("first", ["archive", "alder/contracts"])
def test_a_new_folder_in_its_place_does_not_inherit_by_one_shared_file(canon, ask, put, alder, first):
    Path("alder/contracts").rename("archive")
    put("alder/contracts", ZENITH)
    asked = {place: ask(place) for place in sorted(["archive", "alder/contracts"], key=first.__ne__)}
    assert states(asked["archive"]) == ["corrected"] * 2
    assert b"ALDER" not in everything(canon, asked["alder/contracts"]["run_id"])


@pytest.mark.parametrize("more", [{}, ALDER], ids=["one file", "three files"])
def test_a_folder_that_is_deleted_and_made_again_does_not_inherit_by_a_name(canon, ask, review, put, more):
    put("contracts", {"lease.txt": ALDER["lease.txt"]} | more)
    ask("contracts")
    review("correct", "q2", "--answer", "ALDERWORD")
    shutil.rmtree("contracts")
    put("contracts", ZENITH)  # On ext4 it gets the same inode.
    zenith = ask("contracts")
    assert states(zenith) == ["open"] * 2 and "--dataset-id" in zenith["warnings"][0]
    assert b"ALDER" not in everything(canon, zenith["run_id"])


def test_a_folder_that_is_made_again_with_the_next_version_is_the_same_dataset(ask, review, put):
    put("contracts", {"lease.txt": ALDER["lease.txt"]})
    ask("contracts")
    review("accept", "q1")
    shutil.rmtree("contracts")
    put("contracts", {"lease.txt": ALDER["lease.txt"].replace("30", "45")})
    assert states(ask("contracts")) == ["stale", "open"]


def test_a_client_with_the_same_templates_is_not_one_that_has_moved(ask, put, alder):
    put(
        "zenith/contracts",
        {"tenancy.txt": ZENITH["lease.txt"]} | {name: ALDER[name] for name in ("keys.txt", "dogs.txt")},
    )
    Path("alder").rename("archive")
    assert states(ask("zenith/contracts")) == ["open"] * 2
    assert states(ask("archive/contracts")) == ["corrected"] * 2


def test_a_folder_and_its_copy_can_both_move(ask, alder):
    shutil.copytree("alder", "copy")
    ask("copy/contracts")
    Path("alder").rename("one")
    Path("copy").rename("two")
    assert (states(ask("two/contracts")), states(ask("one/contracts"))) == (["open"] * 2, ["corrected"] * 2)


def test_a_folder_that_comes_to_another_disk_is_known_after_a_run_over_a_part_of_it(ask, alder):
    ask("alder/contracts", "--include", "keys.txt")
    shutil.copytree("alder", "elsewhere")
    shutil.rmtree("alder")
    assert states(ask("elsewhere/contracts")) == ["corrected"] * 2


def test_a_manifest_that_names_its_dataset_as_the_old_init_did_keeps_to_its_folder(canon, put, alder):
    put("zenith/contracts", ZENITH)
    Path("q.txt").write_text(NOTICE)
    canon(
        "init", "zenith/contracts", "--questions", "q.txt", "--reader", "lexical", "--dataset-id", "contracts", exits=0
    )
    assert states(canon("run", "flow.json", "--policy", "policy.json", "--json", exits=0).json) == ["open"]


def test_one_clients_erasure_is_not_in_anothers_bundle(canon, put, alder):
    put("zenith/contracts", ZENITH)
    Path("q.jsonl").write_text(json.dumps({"question": NOTICE, "examples": ["The notice period is 30 days."]}))
    zenith = canon("ask", "zenith/contracts", "--questions", "q.jsonl", "--reader", "lexical", "--json").json["run_id"]
    assert canon("erase", "alder/contracts", *ERASE, "--reason", "ALDER left", exits=0).json["runs"] == 2
    assert b"ALDER" not in everything(canon, zenith)
