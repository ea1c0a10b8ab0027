"""What 0.1.0 has stored opens in every later release. The folder `v1` never changes."""

import json
import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def stored(monkeypatch):
    shutil.copytree(Path(__file__).with_name("v1"), ".", dirs_exist_ok=True)
    monkeypatch.setenv("CANON_DB_PATH", "runs.duckdb")
    monkeypatch.setenv("CANON_MODEL_DIR", "no models")


def test_the_store_validates_and_each_run_replays_to_its_hash(canon):
    assert canon("validate", "db", "--json", exits=0).json["runs"] == 4
    for run_id, trace_hash in json.loads(Path("trace_hashes.json").read_bytes()).items():
        assert canon("inspect", "run", run_id, "--json", exits=0).json["trace_hash"] == trace_hash
        replayed = canon("replay", "--recorded", "--run-id", run_id, "--json", exits=0).json
        assert (replayed["verdict"], replayed["trace_hash"]) == ("acceptable", trace_hash)
    assert not Path("no models").exists()


def test_the_waiting_journal_can_be_approved_and_replayed(canon):
    assert canon("approve", "latest", "--by", "Ada", "--json", exits=0).json["status"] == "completed"
    canon("replay", "--recorded", "--run-id", "latest", exits=0)
    canon("validate", "db", exits=0)


def test_the_bundle_verifies(canon):
    assert canon("verify", "bundle.zip", "--key", "signer.pub", "--json", exits=0).json["signature"] == "verified"


def test_the_run_directories_verify_and_replay(canon):
    assert canon("reason", "verify", "--trace", "reason/trace.jsonl", "--json", exits=0).json["status"] == "ok"
    assert canon("reason", "replay", "--trace", "reason/trace.jsonl", "--json", exits=0).json["diff"]["identical"]
    assert canon("agent", "replay", "agent", "--json", exits=0).json["replay"] == "MATCH"
