"""After a kill, a torn write or a full disk, the store validates, loses nothing, and the run ends as it would have."""

import os
import re
import resource
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.flows import ABSENT, NOTICE, OUTSIDE_WORLD, RENT, answer, write_documents, write_flow

JOURNALS = Path(".canon/runs.duckdb.journals")
ANNOUNCING = """
import sys
from canon.app.options import Options
from canon.app.plan import plan_flow
from canon.app.declarations import load_manifest, load_policy
from canon.app.run import run_flow
from canon.app.recording import RunRequest

class Announcer:
    def on_event(self, event):
        print(event.chain_hash, flush=True)

request = RunRequest(plan_flow(load_manifest("flow.json")), load_policy("policy.json"))
run_flow(request, Options(observers=[Announcer()]))
"""
BEFORE_A_RECORD = ["cache_filled", "store_created"]
IN_A_RUN = ["journal_begun", "run_begun", "flow_reviewed", "step_ended:2", "run_closed", "run_loaded", "run_committed"]


@pytest.fixture
def flow():
    return write_flow({"a": answer(NOTICE, ABSENT, RENT)}, verification_gates=["no_skipped_files"], **OUTSIDE_WORLD)


@pytest.fixture
def whole(canon, flow):
    """The `trace_hash` of the run when nothing goes wrong."""
    return canon("run", *flow, "--db-path", "whole/runs.duckdb", "--json", exits=0).json["trace_hash"]


def killed_at(point):
    """The hashes of the events that the run acknowledged before it died."""
    environment = os.environ | {"CANON_CRASH_AT": point}
    done = subprocess.run([sys.executable, "-c", ANNOUNCING], env=environment, capture_output=True, text=True)
    assert done.returncode == 137, done.stderr
    return done.stdout.split()


def stored_hashes(canon):
    return [event["chain_hash"] for event in canon("inspect", "run", "latest", "--json", exits=0).json["events"]]


def assert_settled(canon, runs=1):
    validation = canon("validate", "db", "--json", exits=0).json
    assert (validation["runs"], validation["unfinished"]) == (runs, 0)
    assert not list(JOURNALS.iterdir())


def test_every_commit_point_is_killed_at_by_some_test():
    root = Path(__file__).parents[2]
    source, tests = ("".join(p.read_text("utf-8") for p in (root / top).rglob("*.py")) for top in ("src", "tests"))
    points = set(re.findall(r'(?:commit_point|sync)\("(\w+)"\)', source))
    assert len(points) > 10
    assert {point for point in points if not re.search(f'"{point}[":]', tests)} == set()


@pytest.mark.parametrize("point", BEFORE_A_RECORD)
def test_a_kill_before_the_run_has_a_record_leaves_nothing_in_the_way(canon, flow, whole, point, monkeypatch):
    monkeypatch.setenv("CANON_CACHE_DIR", "cache")
    assert killed_at(point) == []
    assert canon("runs", "--json", exits=1).error_code == "no_store"
    assert canon("run", *flow, "--json", exits=0).json["trace_hash"] == whole
    assert_settled(canon)


@pytest.mark.parametrize("point", IN_A_RUN)
def test_a_killed_run_keeps_what_it_acknowledged_and_resumes_to_the_same_hash(canon, whole, point):
    acknowledged = killed_at(point)
    assert acknowledged or point == "journal_begun"
    canon("validate", "db", exits=0)
    assert len(canon("runs", "--json").json["runs"]) == 1
    assert canon("resume", "latest", "--json", exits=0).json["trace_hash"] == whole
    assert stored_hashes(canon)[: len(acknowledged)] == acknowledged
    assert_settled(canon)


def test_a_decision_outlives_a_kill(canon, canon_process):
    flow = write_flow({"sign-off": {"uses": "approval"}, "then": answer(RENT)}, dependencies=["then:sign-off"])
    canon("run", *flow, exits=3)
    whole = canon("approve", "latest", "--by", "Ada", "--json", exits=0).json["trace_hash"]
    canon("run", *flow, exits=3)
    assert canon_process("approve", "latest", "--by", "Ada", CANON_CRASH_AT="decision_recorded").code == 137
    assert canon("reject", "latest", "--by", "Bob", "--json", exits=2).error_code == "already_decided"
    assert canon("resume", "latest", "--json", exits=0).json["trace_hash"] == whole
    assert_settled(canon, runs=2)


def test_a_journal_torn_in_any_line_resumes_to_the_same_hash(canon):
    flow = write_flow(verification_gates=["no_skipped_files"])
    whole = canon("run", *flow, "--db-path", "whole/runs.duckdb", "--json", exits=0).json["trace_hash"]
    killed_at("run_closed")
    shutil.copytree(".canon", "killed")
    (journal,) = JOURNALS.glob("*.jsonl")
    lines = journal.read_bytes().splitlines(keepends=True)
    begun = next(number for number, line in enumerate(lines, 1) if b'"RUN_START"' in line)
    for kept in range(begun, len(lines)):
        shutil.rmtree(".canon")
        shutil.copytree("killed", ".canon")
        journal.write_bytes(b"".join(lines[:kept]) + lines[kept][: -1 if kept % 2 else 40])
        canon("validate", "db", exits=0)
        assert canon("resume", "latest", "--json", exits=0).json["trace_hash"] == whole, kept
        assert_settled(canon)


@pytest.mark.parametrize("damage", [lambda line: b"", lambda line: bytes(len(line)), lambda line: line[:50] + b"\n"])
@pytest.mark.parametrize("mark", [b'"STEP_END"', b'{"blob"'])
def test_damage_in_the_middle_of_a_journal_is_reported_and_nothing_is_cut_off(canon, damage, mark):
    flow = write_flow({"a": answer(NOTICE, RENT), "b": {"uses": "approval"}})
    run_id = canon("run", *flow, "--json", exits=3).json["run_id"]
    journal = JOURNALS / f"{run_id}.jsonl"
    lines = journal.read_bytes().splitlines(keepends=True)
    at = next(number for number, line in enumerate(lines) if number > 2 and mark in line)
    journal.write_bytes(damaged := b"".join([*lines[:at], damage(lines[at]), *lines[at + 1 :]]))
    assert run_id in canon("validate", "db", exits=1).out
    assert canon("approve", run_id, "--by", "Ada", "--json", exits=1).error_code == "record_damaged"
    assert journal.read_bytes() == damaged


@contextmanager
def room_for(size):
    """No file can grow past that size, as on a disk that is full."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_init_on_a_full_disk_names_the_file_and_leaves_none(canon):
    docs = write_documents()
    with room_for(500):
        assert "Cannot write flow.json" in canon("init", docs, exits=1).err
    assert list(Path().iterdir()) == [docs]


@pytest.mark.parametrize("earlier", [0, 1])
@pytest.mark.parametrize("kilobytes", [1, 12, 30, 80, 150])
def test_a_full_disk_is_a_typed_error_and_loses_nothing(canon, flow, whole, kilobytes, earlier):
    for _ in range(earlier):
        canon("run", *flow, exits=0)
    with room_for(kilobytes * 1024):
        full = canon("run", *flow, "--json")
    if full.code:
        assert (full.code, full.error_code) in ((1, "journal_failed"), (1, "store_failed"))
    again = ("resume", full.json["run_id"]) if "run_id" in full.json else ("run", *flow)
    assert canon(*again, "--json", exits=0).json["trace_hash"] == whole
    assert_settled(canon, runs=earlier + 1)
