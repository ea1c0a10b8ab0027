import shlex
import shutil
import threading
from pathlib import Path

import pytest

import canon as api
from tests.flows import NOTICE, RENT, answer, write_documents, write_flow
from tests.review.test_erasing import holders
from tests.store.test_crashes import room_for
from tests.store.test_damage import GATE, JOURNALS, STORE, sql


def ask(canon):
    return canon("ask", write_documents(), RENT, "--reader", "lexical", "--json", exits=0).json["run_id"]


def wait(canon):
    flow = write_flow({"terms": answer(NOTICE), "gate": GATE}, dependencies=["gate:terms"])
    return canon("run", *flow, "--json", exits=3).json["run_id"]


def listed(canon, *options):
    canon("validate", "db", *options, exits=0)
    return {run["run_id"]: run["status"] for run in canon("runs", "--json", *options, exits=0).json["runs"]}


def test_a_backup_brings_back_a_store_that_is_gone(canon):
    asked, waiting = ask(canon), wait(canon)
    canon("review", "accept", asked, "q1", "--by", "Ada", exits=0)
    head = canon("backup", "copy", "--json", exits=0).json["ledgers"]["local"]["head"]
    shutil.rmtree(".canon")
    restored = canon("restore", "copy", "--json", exits=0).json
    assert restored == {"runs": 1, "set_aside": None, "from_backup": [waiting], "dropped": []}
    canon("validate", "db", "--head", head, exits=0)
    canon("approve", waiting, "--by", "Ada", exits=0)
    assert listed(canon) == {asked: "completed", waiting: "completed"}


def test_a_private_store_stays_private_through_a_restore(canon):
    ask(canon)
    canon("backup", "copy", exits=0)
    Path(STORE).chmod(0o600)
    private = Path(STORE).stat().st_mode
    canon("restore", "copy", exits=0)
    assert Path(STORE).stat().st_mode == private


def test_a_restore_revives_no_run_that_went_on_and_destroys_nothing(canon):
    asked, rejected = ask(canon), wait(canon)
    canon("backup", "copy", exits=0)
    canon("reject", rejected, "--by", "Ada")
    later, waiting = ask(canon), wait(canon)
    before = listed(canon)
    restored = canon("restore", "copy", "--json", exits=0).json
    assert set(restored["dropped"]) == {rejected, later}
    assert listed(canon) == {asked: "completed", waiting: "waiting"}
    canon("restore", "copy", exits=0)
    assert canon("approve", rejected, "--by", "Bob", "--json", exits=2).error_code == "unknown_run"
    shutil.copy(f"copy/runs.duckdb.journals/{rejected}.jsonl", JOURNALS)
    assert canon("approve", rejected, "--by", "Bob", "--json", exits=1).error_code == "record_damaged"
    canon("restore", restored["set_aside"], exits=0)
    assert listed(canon) == before


def test_a_restore_mends_an_emptied_database_and_a_lost_journal(canon):
    asked, waiting = ask(canon), wait(canon)
    canon("backup", "copy", exits=0)
    STORE.write_bytes(b"")
    (JOURNALS / f"{waiting}.jsonl").unlink()
    assert waiting in canon("restore", "copy/runs.duckdb", exits=0).out
    assert listed(canon) == {asked: "completed", waiting: "waiting"}


def test_each_backup_made_while_runs_go_on_holds_all_that_was_acknowledged(canon):
    done, stop = [ask(canon)], threading.Event()

    def keep_asking():
        while not stop.is_set():
            done.append(api.ask("docs", NOTICE, reader="lexical").run_id)

    asker = threading.Thread(target=keep_asking)
    asker.start()
    try:
        for number in range(5):
            acknowledged = set(done)
            canon("backup", number, exits=0)
            assert acknowledged <= listed(canon, "--db-path", f"{number}/runs.duckdb").keys()
    finally:
        stop.set()
        asker.join()
    assert len(done) > 1


def test_a_damaged_store_is_copied_and_reported_and_its_copy_is_not_restored(canon):
    ask(canon)
    sql("DELETE FROM event_log WHERE event_index = 3")
    assert canon("backup", "copy", "--json", exits=1).error_code == "record_damaged"
    assert canon("restore", "copy", "--db-path", "new/runs.duckdb", "--json", exits=1).error_code == "record_damaged"
    assert not Path("new").exists()


def test_wrong_places_are_refused(canon):
    assert canon("backup", "copy", "--json", exits=1).error_code == "no_store"
    ask(canon)
    assert canon("backup", "docs", "--json", exits=2).error_code == "already_exists"
    for place in ("docs", "absent", ".canon"):
        assert canon("restore", place, "--json", exits=2).error_code == "bad_backup"
    with room_for(100_000):
        assert "Cannot copy the store to copy" in canon("backup", "copy", exits=1).err
    assert not Path("copy").exists()


def test_a_killed_backup_is_not_taken_for_a_whole_one(canon, canon_process):
    ask(canon)
    assert canon_process("backup", "copy", CANON_CRASH_AT="backup_copied").code == 137
    assert canon("restore", "copy", "--json", exits=2).error_code == "bad_backup"


@pytest.mark.parametrize("point", ["restore_database_replaced", "restore_journals_replaced"])
def test_a_killed_restore_is_reported_and_can_be_given_again(canon, canon_process, point):
    asked, rejected = ask(canon), wait(canon)
    canon("backup", "copy", exits=0)
    canon("reject", rejected, "--by", "Ada")
    assert canon_process("restore", "copy", CANON_CRASH_AT=point).code == 137
    canon("validate", "db", exits=1)
    canon("restore", "copy", exits=0)
    assert listed(canon) == {asked: "completed"}


def test_an_erasure_reaches_backups_and_one_that_it_missed_is_not_restored(canon):
    ask(canon), wait(canon)
    for name in ("near", "far"):
        canon("backup", name, exits=0)
    aside = canon("restore", "near", "--json", exits=0).json["set_aside"]
    Path("far").rename("moved")
    assert holders("900 EUR", store="near")
    erased = canon("erase", "docs", "lease.txt", "--by", "Dee", "--reason", "Asked.", "--yes", "--json", exits=0).json
    assert any("far" in line for line in erased["out_of_reach"])
    for store in (".canon", "near", aside):
        assert not holders("900 EUR", store=store)
    assert canon("restore", "moved", "--json", exits=2).error_code == "erased"
    canon("restore", "near", exits=0)
    canon("validate", "db", exits=0)


@pytest.mark.parametrize("source", ["cited.txt", "only-retrieved.txt"])
def test_a_backup_that_an_erasure_missed_is_restored_after_the_command_that_is_advised(canon, source):
    texts = {"cited.txt": "The rent is 900 EUR a month.", "only-retrieved.txt": "Nobody discussed rent with Mallory."}
    tenant = ("--tenant-id", "north")
    asked = canon("ask", write_documents(texts), RENT, "--reader", "lexical", *tenant, "--json", exits=0).json
    assert [cited["source"] for cited in asked["results"][0]["citations"]] == ["cited.txt"]
    canon("backup", "far", exits=0)
    Path("far").rename("moved")
    canon("erase", "docs", source, "--by", "Dee", "--reason", "She asked.", *tenant, "--yes", exits=0)
    assert holders(texts[source], store="moved")
    refusal = canon("restore", "moved", "--json", exits=2).json["error"]["message"]
    canon(*shlex.split(refusal.partition("first: canon ")[2]), "--yes", exits=0)
    canon("restore", "moved", exits=0)
    assert not holders(texts[source])


ERASE = ("erase", "docs", "lease.txt", "--by", "Dee", "--reason", "Asked.", "--yes", "--json")


@pytest.fixture
def project(canon, monkeypatch, tmp_path):
    """A project with one backup inside it and one outside, which has been restored once."""
    (folder := tmp_path / "project").mkdir()
    monkeypatch.chdir(folder)
    ask(canon)
    for place in ("inside", "../outside"):
        canon("backup", place, exits=0)
    canon("restore", "inside", exits=0)
    monkeypatch.chdir(tmp_path)
    return folder


def rent_is_in(project):
    stores = [project / ".canon", *project.glob(".canon/*.replaced/*"), project / "inside", Path("outside")]
    return [bool(holders("900 EUR", store=store) & {"blobs"}) for store in stores]


def test_an_erasure_reaches_every_copy_once_the_project_has_moved(canon, project):
    Path("archive").mkdir()
    moved = project.rename("archive/renamed")
    assert rent_is_in(moved) == [True] * 4
    canon(*ERASE, "--db-path", moved / STORE, exits=0)
    assert rent_is_in(moved) == [False] * 4
    assert not holders("900 EUR", store=moved / ".canon")


def test_an_erasure_in_a_copy_of_the_project_leaves_the_originals_backups(canon, project):
    copy = Path(shutil.copytree(project, "copy"))
    erased = canon(*ERASE, "--db-path", copy / STORE, exits=0).json
    assert (rent_is_in(copy), rent_is_in(project)) == ([False, False, False, True], [True] * 4)
    assert any("outside, which belongs to another store" in line for line in erased["out_of_reach"])


@pytest.mark.parametrize("name", ["project", "renamed"])
def test_an_erasure_in_a_trial_restore_leaves_the_live_stores_backups(canon, project, name):
    project = project.rename(name)
    scratch = ("--db-path", project / "scratch/runs.duckdb")
    for backup in (project / "inside", "outside"):
        canon("restore", backup, *scratch, exits=0)
    canon(*ERASE, *scratch, exits=0)
    assert rent_is_in(project) == [True] * 4
    assert not holders("900 EUR", store=project / "scratch")


def test_a_lost_store_that_is_restored_has_its_backups_again(canon, project):
    shutil.rmtree(project / ".canon")
    canon("restore", "outside", "--db-path", project / STORE, exits=0)
    canon(*ERASE, "--db-path", project / STORE, exits=0)
    assert rent_is_in(project) == [False] * 3


def test_another_stores_backup_in_the_same_place_is_left_alone(canon, project):
    shutil.rmtree("outside")
    ask(canon)
    canon("backup", "outside", exits=0)
    canon(*ERASE, "--db-path", project / STORE, exits=0)
    assert rent_is_in(project) == [False, False, False, True]
