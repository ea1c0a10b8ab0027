import hashlib
import os
import random
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from canon.store.database import MIGRATIONS
from tests.flows import NOTICE, RENT, answer, write_flow

STORE = Path(".canon/runs.duckdb")


def sql(statement):
    with duckdb.connect(STORE) as db:
        return db.execute(statement).fetchall()


@pytest.fixture
def run_ids(canon):
    """Three runs, of which the second failed."""
    tasks = [answer(NOTICE), answer(RENT, {"question": NOTICE, "scope": "nowhere"}), answer(NOTICE, scope="lease.txt")]
    return [canon("run", *write_flow({"terms": task}), "--json").json["run_id"] for task in tasks]


@pytest.mark.parametrize(
    ("edit", "run", "place"),
    [
        ("UPDATE event_log SET payload = '{\"x\":1}' WHERE serial = 1 AND event_index = 2", 0, "event 2"),
        ("UPDATE event_log SET payload = replace(payload, 'answered', 'supported')", 1, "(REASONING_END)"),
        ("UPDATE event_log SET timestamp_utc = '2001-01-01' WHERE serial = 3 AND event_index = 0", 2, "event 0"),
        (
            "UPDATE blobs SET content = 'x' WHERE starts_with(decode(content), 'Lease')",
            0,
            "the original of lease.txt was altered",
        ),
        ("DELETE FROM blobs WHERE starts_with(decode(content), 'Lease')", 0, "the original of lease.txt is missing"),
        ("DELETE FROM event_log WHERE event_type = 'STEP_FAILED'", 1, "is missing"),
        ("DELETE FROM event_log WHERE serial = 3 AND event_type = 'RUN_END'", 2, "its last events are missing"),
        ("INSERT INTO event_log SELECT * REPLACE (99 AS event_index) FROM event_log LIMIT 1", 0, "after its last one"),
        ("UPDATE run_log SET status = 'completed' WHERE serial = 2", 1, "its listed status"),
        (
            "DELETE FROM event_log WHERE serial = 2; DELETE FROM run_log WHERE serial = 2",
            2,
            "the ledger breaks at entry 2",
        ),
    ],
)
def test_an_edit_is_found_and_named(canon, run_ids, edit, run, place):
    assert canon("validate", "db", "--json", exits=0).json["status"] == "ok"
    sql(edit)
    problems = canon("validate", "db", "--json", exits=1).json["problems"]
    assert any(problem["run_id"] == run_ids[run] and place in problem["message"] for problem in problems), problems
    assert run_ids[run] in canon("validate", "db", exits=1).out


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE event_log SET payload = replace(payload, 'answered', 'supported')",
        "UPDATE blobs SET content = 'x' WHERE starts_with(decode(content), 'Lease')",
    ],
)
def test_an_edited_run_does_not_replay(canon, run_ids, edit):
    sql(edit)
    assert canon("replay", "--run-id", run_ids[0], "--recorded", "--json").code != 0


def test_a_kept_ledger_head_shows_that_the_newest_run_was_dropped(canon, run_ids):
    head = canon("validate", "db", "--json").json["ledgers"]["local"]["head"]
    canon("validate", "db", "--head", head, exits=0)
    sql("DELETE FROM event_log WHERE serial = 3; DELETE FROM run_log WHERE serial = 3")
    assert "lost its last entries" in canon("validate", "db", exits=1).out
    Path(f"{STORE}.register").unlink()
    canon("validate", "db", exits=0)
    canon("validate", "db", "--head", head, exits=1)


@pytest.mark.parametrize("command", [("validate", "db"), ("inspect", "run", "latest"), ("runs",), ("resume", "latest")])
def test_a_mistyped_path_is_an_error_and_creates_nothing(canon, command):
    assert canon(*command, "--db-path", "typo/runs.duckdb", "--json", exits=1).error_code == "no_store"
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        ("UPDATE canon_schema SET version = 99", "newer_format"),
        ("DROP TABLE canon_schema", "not_a_store"),
        (None, "store_failed"),
    ],
)
def test_a_store_that_is_not_ours_to_write_is_left_as_it_is(canon, run_ids, edit, code):
    sql(edit) if edit else STORE.write_text("some other file")
    before = hashlib.sha256(STORE.read_bytes()).digest()
    for command in (("runs",), ("validate", "db"), ("run", *write_flow())):
        assert canon(*command, "--json", exits=1).error_code == code
    assert hashlib.sha256(STORE.read_bytes()).digest() == before


def test_an_unknown_kind_of_event_is_refused(canon, run_ids):
    sql("UPDATE event_log SET event_type = 'TIME_TRAVEL' WHERE serial = 1 AND event_index = 2")
    before = STORE.read_bytes()
    for command in (("inspect", "run"), ("replay", "--run-id")):
        assert canon(*command, run_ids[0], "--json", exits=1).error_code == "unknown_event"
    assert STORE.read_bytes() == before


def test_a_foreign_holder_gives_a_bounded_wait_and_a_busy_error(canon_process, run_ids):
    with duckdb.connect(STORE):
        busy = canon_process("runs", "--json", CANON_STORE_WAIT_SECONDS="0.2")
    assert (busy.code, busy.error_code) == (1, "store_busy")


MIGRATE = """
from pathlib import Path
from canon.store.database import MIGRATIONS, Database
with Database(Path(".canon/runs.duckdb"), (*MIGRATIONS, "ALTER TABLE run_log ADD note TEXT")).writing() as db:
    print(db.execute("SELECT count(*), count(note) FROM run_log").fetchone())
"""


@pytest.mark.parametrize("point", ["migration_committed", "migration_checkpointed"])
def test_a_killed_migration_loses_no_run_and_leaves_a_copy(canon, run_ids, point):
    command = [sys.executable, "-c", MIGRATE]
    assert subprocess.run(command, env=os.environ | {"CANON_CRASH_AT": point}).returncode == 137
    assert subprocess.run(command, capture_output=True, text=True).stdout == "(3, 0)\n"
    assert canon("validate", "db", "--db-path", f"{STORE}.v{len(MIGRATIONS)}", "--json", exits=0).json["runs"] == 3


def test_any_flipped_bit_in_a_journal_is_reported(canon):
    run_id = canon("run", *write_flow({"a": answer(NOTICE), "b": {"uses": "approval"}}), "--json", exits=3).json[
        "run_id"
    ]
    journal = Path(f"{STORE}.journals/{run_id}.jsonl")
    whole = journal.read_bytes()
    for seed in range(60):
        chance = random.Random(seed)
        at = chance.randrange(len(whole) - 1)
        journal.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :])
        assert run_id in canon("validate", "db", exits=1).out, at
        assert canon("inspect", "run", run_id, "--json").code in (0, 1, 2)
        canon("runs", exits=0)
