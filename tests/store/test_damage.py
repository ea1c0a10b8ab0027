"""Journals, tables and the register are held against each other, and nothing is shown or done on a damaged record."""

from pathlib import Path

import duckdb
import pytest

from canon.core.canonical import fingerprint, sha256
from canon.store.store import Store
from tests.flows import NOTICE, RENT, answer, chained, write_documents, write_flow

STORE = Path(".canon/runs.duckdb")
JOURNALS = Path(f"{STORE}.journals")
GATE = {"uses": "approval"}


def sql(statement, *values):
    with duckdb.connect(STORE) as db:
        return db.execute(statement, values).fetchall()


def waiting(canon):
    flow = write_flow({"terms": answer(NOTICE), "gate": GATE}, dependencies=["gate:terms"])
    run_id = canon("run", *flow, "--json", exits=3).json["run_id"]
    return run_id, JOURNALS / f"{run_id}.jsonl"


def is_refused(canon, *command):
    return canon(*command, "--json", exits=1).error_code == "record_damaged"


@pytest.mark.parametrize("register", ["kept", "removed"])
def test_a_rejected_run_does_not_act_when_its_journal_is_put_back(canon, register):
    run_id, journal = waiting(canon)
    before = journal.read_bytes()
    canon("reject", run_id, "--by", "Ada")
    journal.write_bytes(before)
    if register == "removed":
        Path(f"{STORE}.register").unlink()
    assert canon("approve", run_id, "--by", "Bob", "--json", exits=2).error_code == "already_decided"
    assert canon("resume", run_id, "--json").json["status"] == "rejected"
    assert journal.read_bytes() == before
    assert "differs from its record" in canon("validate", "db", exits=1).out


def test_one_person_passes_a_second_gate_only_with_its_digest(canon):
    canon("run", *write_flow({"a": GATE, "b": GATE}, dependencies=["b:a"]), exits=3)
    second = canon("approve", "latest", "--by", "Ada", "--json", exits=3).json["pending"]["digest"]
    repeated = canon("approve", "latest", "--by", " ada", "--json", exits=3)
    assert repeated.json["pending"]["digest"] == second
    assert f"--digest {second}" in "".join(repeated.err.splitlines())
    canon("approve", "latest", "--by", "Ada", "--digest", second, exits=0)


def test_a_journal_put_back_to_an_earlier_gate_is_refused(canon):
    run_id = canon("run", *write_flow({"a": GATE, "b": GATE}, dependencies=["b:a"]), "--json").json["run_id"]
    journal = JOURNALS / f"{run_id}.jsonl"
    before = journal.read_bytes()
    canon("approve", run_id, "--by", "Ada", exits=3)
    journal.write_bytes(before)
    assert is_refused(canon, "approve", run_id, "--by", "Bob")
    assert "put back" in canon("validate", "db", exits=1).out


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE run_log SET run_id = (SELECT run_id FROM run_log other WHERE other.serial = 3 - run_log.serial)",
        "UPDATE run_log SET status = 'completed'",
        "UPDATE run_log SET started_at = 'x'",
        "UPDATE run_log SET updated_at = 'x'",
    ],
)
def test_an_edited_row_is_neither_listed_nor_shown(canon, edit):
    canon("ask", write_documents(), RENT, "--reader", "lexical", exits=0)
    run_id, _ = waiting(canon)
    canon("reject", run_id, "--by", "Ada")
    sql(edit)
    assert is_refused(canon, "runs")
    assert is_refused(canon, "inspect", "run", run_id)
    canon("validate", "db", exits=1)


@pytest.mark.parametrize("changes", [("wording",), ("wording", "answer")])
def test_an_invented_answer_on_a_sound_chain_is_neither_shown_nor_judged(canon, changes):
    honest, forged = (canon("run", *write_flow(), "--json", exits=0).json["run_id"] for _ in range(2))
    ((digest, wording),) = sql("SELECT digest, content FROM blobs WHERE contains(decode(content), 'statements')")
    invented = wording.replace(b"30 days", b"90 days")
    sql("INSERT INTO blobs VALUES (?, ?)", sha256(invented), invented)
    swaps = {"wording": (digest, sha256(invented)), "answer": (sha256(b"30 days"), sha256(b"90 days"))}
    record = b"".join(event.to_line() for event in Store(STORE, "local").open(forged).events())
    for old, new in map(swaps.get, changes):
        record = record.replace(old.encode(), new.encode())
    for event in (events := chained(record.splitlines(keepends=True))):
        edit = "UPDATE event_log SET payload = ?, chain_hash = ? WHERE serial = 2 AND event_index = ?"
        sql(edit, event.content.decode(), event.chain_hash, event.event_index)
    ((previous,),) = sql("SELECT ledger_head FROM run_log WHERE serial = 1")
    head = events[-1].chain_hash
    sql(
        "UPDATE run_log SET chain_head = ?, ledger_head = ? WHERE serial = 2",
        head,
        fingerprint([previous, forged, head]),
    )
    Path(f"{STORE}.register").unlink()
    for command in (
        ("replay", "--run-id", forged),
        ("replay", "--recorded", "--run-id", forged),
        ("diff", "run", honest, forged),
        ("report", forged, "--out", "report.html"),
        ("review", "accept", forged, "q1", "--by", "Ada"),
    ):
        assert is_refused(canon, *command), command
    canon("inspect", "run", honest, exits=0)


@pytest.mark.parametrize("edit", ["CREATE OR REPLACE VIEW results AS SELECT 'yes' AS answer", "DROP VIEW results"])
def test_a_changed_view_is_reported(canon, edit):
    canon("run", *write_flow(), exits=0)
    sql(edit)
    assert "the view results was changed" in canon("validate", "db", exits=1).out


def test_latest_is_not_an_older_run_when_the_newest_is_damaged(canon):
    older, _ = waiting(canon)
    _, journal = waiting(canon)
    journal.write_bytes(journal.read_bytes()[:-30] + b"\n")
    assert is_refused(canon, "approve", "latest", "--by", "Ada")
    assert canon("inspect", "run", older, "--json").json["status"] == "waiting"


@pytest.mark.parametrize("lose", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_store_that_was_lost_does_not_begin_again(canon, lose):
    canon("run", *write_flow(), exits=0)
    lose(STORE)
    for command in (("ask", "docs", RENT, "--reader", "lexical"), ("runs",), ("validate", "db")):
        assert is_refused(canon, *command)


@pytest.mark.parametrize("lines", [0, -1, -2])
def test_a_waiting_run_that_was_lost_or_cut_short_is_reported(canon, lines):
    run_id, journal = waiting(canon)
    kept = journal.read_bytes().splitlines(keepends=True)[:lines]
    journal.write_bytes(b"".join(kept)) if kept else journal.unlink()
    assert run_id in canon("validate", "db", exits=1).out
    assert is_refused(canon, "resume", run_id)


def test_a_database_that_was_put_back_is_reported(canon):
    canon("run", *write_flow(), exits=0)
    before = STORE.read_bytes()
    run_id = canon("run", *write_flow(), "--json", exits=0).json["run_id"]
    STORE.write_bytes(before)
    assert run_id in canon("validate", "db", exits=1).out
    assert is_refused(canon, "inspect", "run", "latest")
