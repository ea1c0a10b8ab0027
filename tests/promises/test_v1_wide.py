"""Every kind of record that 0.1.0 could make still says what it said. `make_v1_wide.py` shows how each was made.

Only the command line and SQL are used here. A later release may print more keys, and add columns to the views.
"""

import gzip
import hashlib
import json
import shutil
import sys
from pathlib import Path

import duckdb
import pytest

WIDE = Path(__file__).parent / "v1" / "wide"
EXPECTED = json.loads((WIDE / "expected.json").read_bytes())
FINISHED = [run for run in EXPECTED["runs"] if "finish" not in run]
UNFINISHED = [run for run in EXPECTED["runs"] if "finish" in run]
READERS = ("lexical", "local", "chat")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="these runs find their documents through /proc/self/cwd")


def each(runs):
    return pytest.mark.parametrize("run", runs, ids=lambda run: run["label"].replace(" ", "_"))


def as_far_as(old, new):
    """`new` without the keys that `old` lacks, at any depth."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_far_as(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, old, new))
    return new


def assert_still(old, new):
    assert as_far_as(old, new) == old


@pytest.fixture
def store(monkeypatch):
    shutil.copytree(WIDE, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("docs", "bundles", "reason", "agent"))
    Path("runs.duckdb").write_bytes(gzip.decompress(Path("runs.duckdb.gz").read_bytes()))
    monkeypatch.setenv("CANON_DB_PATH", "runs.duckdb")


@pytest.fixture
def no_models(monkeypatch):
    monkeypatch.setenv("CANON_MODEL_DIR", "no models")
    yield
    assert not Path("no models").exists()


def assert_old_heads_stand(canon):
    for tenant, ledger in EXPECTED["validation"]["ledgers"].items():
        canon("validate", "db", "--tenant-id", tenant, "--head", ledger["head"], exits=0)


def test_the_store_validates_to_its_old_heads(canon, store, no_models):
    assert_still(EXPECTED["validation"], canon("validate", "db", "--json", exits=0).json)


@each(EXPECTED["runs"])
def test_a_run_prints_the_same_results_and_has_a_report(canon, store, no_models, run):
    named = run["run_id"], "--tenant-id", run["tenant"]
    assert_still(run["printed"], canon("inspect", "run", *named, "--json", exits=0).json)
    canon("report", *named, "--out", "report.html", exits=0)
    assert run["run_id"] in Path("report.html").read_text("utf-8")


@each(FINISHED)
def test_a_run_exports_a_bundle_that_verifies(canon, store, no_models, run):
    canon("export", run["run_id"], "--tenant-id", run["tenant"], "--out", "run.zip", exits=0)
    verified = canon("verify", "run.zip", "--json", exits=0).json
    assert (verified["run_id"], verified["trace_hash"]) == (run["run_id"], run["printed"]["trace_hash"])


@each(FINISHED)
def test_a_run_replays_from_the_record(canon, store, no_models, run):
    replayed = canon("replay", "--recorded", "--run-id", run["run_id"], "--tenant-id", run["tenant"], "--json").json
    assert_still({"verdict": run["replay"]["verdict"], "trace_hash": run["printed"]["trace_hash"]}, replayed)


def test_the_views_give_the_same_rows_after_a_new_run(canon, store, no_models):
    """The new run makes Canon write to the store, and so migrate it."""
    new = canon("ask", "notes", "What is the rent?", "--reader", "lexical", "--json", exits=0).json["run_id"]
    assert_old_heads_stand(canon)
    with duckdb.connect("runs.duckdb", read_only=True) as db:
        db.execute("SET TimeZone = 'UTC'")

        def rows(view, condition, run_id):
            columns = ", ".join(f'CAST("{name}" AS VARCHAR)' for name in EXPECTED["views"][view]["columns"])
            found = db.execute(f"SELECT {columns} FROM {view} WHERE {condition} ORDER BY ALL", [run_id]).fetchall()
            return list(map(list, found))

        for view in ("runs", "results", "citations", "findings"):
            assert rows(view, "run_id <> ?", new) == EXPECTED["views"][view]["rows"], view
        for run_id, digest in EXPECTED["views"]["events"]["digests"].items():
            assert hashlib.sha256(json.dumps(rows("events", "run_id = ?", run_id)).encode()).hexdigest() == digest


@on_linux
@each(UNFINISHED)
def test_an_unfinished_run_finishes(canon, store, run):
    """Today's reader does the remaining steps, so of those only the status and the answer have to be 0.1.0's."""
    done = canon(*run["finish"]["command"], run["run_id"], "--json", exits=0).json
    before, after = run["printed"], run["finish"]["printed"]
    assert (done["status"], done["plan_hash"]) == ("completed", before["plan_hash"])
    assert [(new["status"], new["answer"]) for new in done["results"]] == [
        (old["status"], old["answer"]) for old in after["results"]
    ]
    recorded = len(before["results"])
    assert_still(after["results"][:recorded], done["results"][:recorded])
    assert_still(after["tasks"], done["tasks"])
    if before["status"] == "completed":
        assert done["trace_hash"] == before["trace_hash"]
    replayed = canon("replay", "--recorded", "--run-id", run["run_id"], "--json", exits=0).json
    assert (replayed["verdict"], replayed["trace_hash"]) == ("acceptable", done["trace_hash"])


@on_linux
def test_the_store_validates_once_its_local_and_other_runs_have_finished(canon, store):
    for run in UNFINISHED:
        canon(*run["finish"]["command"], run["run_id"], exits=0)
    assert_old_heads_stand(canon)
    validation = canon("validate", "db", "--json", exits=0).json
    assert (validation["runs"], validation["unfinished"]) == (len(EXPECTED["runs"]), 0)


@pytest.mark.parametrize("name", EXPECTED["bundles"])
def test_an_old_bundle_verifies(canon, no_models, name):
    key = ("--key", WIDE / "signer.pub") if ".signed" in name else ()
    assert_still(EXPECTED["bundles"][name], canon("verify", WIDE / "bundles" / name, *key, "--json", exits=0).json)


@pytest.mark.parametrize("reader", READERS)
def test_a_reason_directory_verifies_and_replays(canon, no_models, reader):
    trace = shutil.copytree(WIDE / "reason" / reader, Path("run")) / "trace.jsonl"
    assert canon("reason", "verify", "--trace", trace, "--json", exits=0).json["status"] == "ok"
    replayed = canon("reason", "replay", "--trace", trace, "--json", exits=0).json
    assert replayed["replayed_trace_fingerprint"] == Path("run/fingerprint.txt").read_text().strip()


@pytest.mark.parametrize("reader", READERS)
def test_an_agent_directory_replays(canon, no_models, reader):
    shutil.copytree(WIDE / "agent" / reader, "run")
    assert canon("agent", "replay", "run", "--json", exits=0).json["replay"] == "MATCH"


def test_a_newer_extractor_alone_changes_no_document(canon, store, no_models):
    """One stored run saw another deposit in shop.pdf. The other files are as all runs saw them."""
    shutil.copytree(WIDE / "docs", "docs")
    impact = canon("impact", "docs", "--json", exits=1).json
    assert impact["documents"] == {"added": [], "edited": ["shop.pdf"], "removed": []}
    touched = [claim["question"] for claim in impact["claims"] if claim["state"] != "intact"]
    assert touched == ["What is the deposit for the shop?"]
