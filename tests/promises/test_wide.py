"""Every kind of record that a release could make still says what it said. `make_wide.py` shows how each was made.

Only the command line and SQL are used here. A later release may print more keys, and add columns to the views.
"""

import gzip
import hashlib
import json
import shutil
import sys
from copy import deepcopy
from pathlib import Path

import duckdb
import pytest

from tests.interfaces.spreadsheet.sheets import Book


class Release:
    def __init__(self, folder):
        self.name, self.folder = folder.parent.name, folder
        self.expected = json.loads((folder / "expected.json").read_bytes())
        self.runs, self.bundles = self.expected["runs"], self.expected["bundles"]
        self.finished = [run for run in self.runs if "finish" not in run]
        self.unfinished = [run for run in self.runs if "finish" in run]

    def unpack(self):
        """Its store, into the working folder."""
        others = shutil.ignore_patterns("docs", "bundles", "reason", "agent")
        shutil.copytree(self.folder, ".", dirs_exist_ok=True, ignore=others)
        Path("runs.duckdb").write_bytes(gzip.decompress(Path("runs.duckdb.gz").read_bytes()))


RELEASES = [Release(folder) for folder in sorted(Path(__file__).parent.glob("v*/wide"))]
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
READERS = ("lexical", "local", "chat")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="these runs find their documents through /proc/self/cwd")


def each(kind):
    """`kind` is the attribute of a release that lists the runs."""
    pairs = [(release, run) for release in RELEASES for run in getattr(release, kind)]
    names = [f"{release.name}-{run['label'].replace(' ', '_')}" for release, run in pairs]
    return pytest.mark.parametrize(("release", "run"), pairs, ids=names)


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
def store(release, monkeypatch):
    release.unpack()
    monkeypatch.setenv("CANON_DB_PATH", "runs.duckdb")


@pytest.fixture
def no_models(monkeypatch):
    monkeypatch.setenv("CANON_MODEL_DIR", "no models")
    yield
    assert not Path("no models").exists()


def assert_old_heads_stand(canon, release):
    for tenant, ledger in release.expected["validation"]["ledgers"].items():
        canon("validate", "db", "--tenant-id", tenant, "--head", ledger["head"], exits=0)


@each_release
def test_the_store_validates_to_its_old_heads(canon, release, store, no_models):
    assert_still(release.expected["validation"], canon("validate", "db", "--json", exits=0).json)


@each("runs")
def test_a_run_prints_the_same_results_and_has_a_report(canon, store, no_models, run):
    named = run["run_id"], "--tenant-id", run["tenant"]
    printed, shown = deepcopy(run["printed"]), canon("inspect", "run", *named, "--json", exits=0).json
    if printed.get("review") and "erased" in [result["status"] for result in printed["results"]]:
        del printed["review"]["digest"]  # A signature now covers erasures, and this one came before its erasure.
        printed["review"]["signatures"][0]["is_current"] = run["label"] != "reviewed"
    assert_still(printed, shown)
    canon("report", *named, "--out", "report.html", exits=0)
    assert run["run_id"] in Path("report.html").read_text("utf-8")


@each("finished")
def test_a_run_exports_a_bundle_that_verifies(canon, store, no_models, run):
    canon("export", run["run_id"], "--tenant-id", run["tenant"], "--out", "run.zip", exits=0)
    verified = canon("verify", "run.zip", "--json", exits=0).json
    assert (verified["run_id"], verified["trace_hash"]) == (run["run_id"], run["printed"]["trace_hash"])


@each("finished")
def test_a_run_replays_from_the_record(canon, store, no_models, run):
    replayed = canon("replay", "--recorded", "--run-id", run["run_id"], "--tenant-id", run["tenant"], "--json").json
    if "erased" in [result["status"] for result in run["printed"]["results"]]:
        assert replayed["error"]["code"] == run["replay"]["error"]["code"]
    else:
        assert_still({"verdict": run["replay"]["verdict"], "trace_hash": run["printed"]["trace_hash"]}, replayed)


@each_release
def test_the_views_give_the_same_rows_after_a_new_run(canon, release, store, no_models):
    """The new run makes Canon write to the store, and so migrate it."""
    new = canon("ask", "notes", "What is the rent?", "--reader", "lexical", "--json", exits=0).json["run_id"]
    assert_old_heads_stand(canon, release)
    with duckdb.connect("runs.duckdb", read_only=True) as db:
        db.execute("SET TimeZone = 'UTC'")

        def rows(view, condition, run_id):
            columns = ", ".join(f'CAST("{name}" AS VARCHAR)' for name in release.expected["views"][view]["columns"])
            found = db.execute(f"SELECT {columns} FROM {view} WHERE {condition} ORDER BY ALL", [run_id]).fetchall()
            return list(map(list, found))

        for view in release.expected["views"].keys() - {"events"}:
            assert rows(view, "run_id <> ?", new) == release.expected["views"][view]["rows"], view
        for run_id, digest in release.expected["views"]["events"]["digests"].items():
            assert hashlib.sha256(json.dumps(rows("events", "run_id = ?", run_id)).encode()).hexdigest() == digest


@on_linux
@each("unfinished")
def test_an_unfinished_run_finishes(canon, store, run):
    """Today's reader does the remaining steps, so of those only the status and the answer have to agree."""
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
@each_release
def test_the_store_validates_once_its_local_and_other_runs_have_finished(canon, release, store):
    for run in release.unfinished:
        canon(*run["finish"]["command"], run["run_id"], exits=0)
    assert_old_heads_stand(canon, release)
    validation = canon("validate", "db", "--json", exits=0).json
    assert (validation["runs"], validation["unfinished"]) == (len(release.runs), 0)


@pytest.mark.parametrize(("release", "name"), [(release, name) for release in RELEASES for name in release.bundles])
def test_an_old_bundle_verifies(canon, release, no_models, name):
    key = ("--key", release.folder / "signer.pub") if ".signed" in name else ()
    assert_still(
        release.bundles[name], canon("verify", release.folder / "bundles" / name, *key, "--json", exits=0).json
    )


@pytest.mark.parametrize("reader", READERS)
@each_release
def test_a_reason_directory_verifies_and_replays(canon, release, no_models, reader):
    trace = shutil.copytree(release.folder / "reason" / reader, Path("run")) / "trace.jsonl"
    assert canon("reason", "verify", "--trace", trace, "--json", exits=0).json["status"] == "ok"
    replayed = canon("reason", "replay", "--trace", trace, "--json", exits=0).json
    assert replayed["replayed_trace_fingerprint"] == Path("run/fingerprint.txt").read_text().strip()


@pytest.mark.parametrize("reader", READERS)
@each_release
def test_an_agent_directory_replays(canon, release, no_models, reader):
    shutil.copytree(release.folder / "agent" / reader, "run")
    assert canon("agent", "replay", "run", "--json", exits=0).json["replay"] == "MATCH"


@each_release
def test_a_newer_extractor_alone_changes_no_document(canon, release, store, no_models):
    """One stored run saw another deposit in shop.pdf. The other files are as all runs saw them."""
    shutil.copytree(release.folder / "docs", "docs")
    impact = canon("impact", "docs", "--json", exits=1).json
    assert impact["documents"] == {"added": [], "edited": ["shop.pdf"], "removed": []}
    touched = [claim["question"] for claim in impact["claims"] if claim["state"] != "intact"]
    assert touched == ["What is the deposit for the shop?"]


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda release: release.name)
def test_a_workbook_that_was_out_can_be_taken_back(canon, release, store, no_models):
    [run] = [run for run in release.runs if run["label"] == "amended"]
    Book("amended.xlsx").edit("east/", "What is the rent of the flat?", answer="1 EUR").save()
    taken = canon("review", "import", run["run_id"], "amended.xlsx", "--by", "Legal", "--json", exits=0).json
    assert [result["review"]["answer"] for result in taken["results"]] == ["1 EUR"]
