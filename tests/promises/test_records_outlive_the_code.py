"""Stored runs under a later Canon: a copy of the source whose readers are gone, and whose classes have grown."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.flows import ABSENT, NOTICE, write_documents
from tests.promises.test_wide import RELEASES, assert_still

FIRST = RELEASES[0]
SOURCE = Path(__file__).parents[2] / "src" / "canon"
READING_CODE = ("reason/readers", "index", "ingest", "models")
VOCABULARY = ("__init__.py", "contract.py", "catalog.py", "custom.py", "skipped.py", "wire.py")
"""These only name things: the modes, the models, the user's functions, why a file is skipped, a prompt's parts."""
DRIVER = """
import contextlib, io, json, sys
from canon.interfaces.cli import main
assert main.__file__.startswith(sys.argv[1])
printed = []
for command in json.load(sys.stdin):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)) as out:
        main.invoke([*command, "--json"])
    printed.append(json.loads(out.buffer.getvalue()))
print(json.dumps(printed))
"""


@pytest.fixture(scope="module")
def later_canon(tmp_path_factory):
    """Runs commands in one process of that Canon, and gives the JSON that each printed."""
    home = tmp_path_factory.mktemp("later")
    package = Path(shutil.copytree(SOURCE, home / "canon"))
    for name in READING_CODE:
        for path in (package / name).rglob("*.py"):
            if path.name not in VOCABULARY:
                path.unlink()
    grown = 0
    for path in (package / "record").glob("*.py"):
        text, count = re.subn(r"(?m)^class \w+\(Record\):\n", r"\g<0>    novelty: int = 7\n", path.read_text("utf-8"))
        path.write_text(text, "utf-8")
        grown += count
    assert grown > 20

    def run(*commands):
        done = subprocess.run(
            [sys.executable, "-c", DRIVER, str(home)],
            input=json.dumps(commands),
            env=os.environ | {"PYTHONPATH": str(home)},
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr
        printed = json.loads(done.stdout)
        assert [said["error"] for said in printed if set(said) == {"error"}] == []
        return printed

    return run


def assert_stands(later_canon, runs, validation):
    """`runs` are (tenant, what `inspect run` printed at the time)."""
    commands = [("validate", "db")]
    for tenant, printed in runs:
        named = printed["run_id"], "--tenant-id", tenant
        bundle = f"{printed['run_id']}.zip"
        commands += [("inspect", "run", *named), ("replay", "--recorded", "--run-id", *named)]
        commands += [
            ("report", *named, "--out", "report.html"),
            ("export", *named, "--out", bundle),
            ("verify", bundle),
        ]
    validated, *said = later_canon(*commands)
    assert_still(validation, validated)
    for number, (_, printed) in enumerate(runs):
        shown, replayed, _, _, verified = said[5 * number : 5 * number + 5]
        assert {shown["trace_hash"], replayed["trace_hash"], verified["trace_hash"]} == {printed["trace_hash"]}
        assert shown["plan_hash"] == printed["plan_hash"]
        assert_still(printed["results"], shown["results"])


def test_runs_of_format_1(later_canon, monkeypatch):
    FIRST.unpack()
    monkeypatch.setenv("CANON_DB_PATH", "runs.duckdb")
    runs = [(run["tenant"], run["printed"] | {"run_id": run["run_id"]}) for run in FIRST.finished]
    assert_stands(later_canon, runs, FIRST.expected["validation"])


def test_runs_of_today(later_canon, canon):
    docs = write_documents()
    asked = canon("ask", docs, NOTICE, ABSENT, "--reader", "lexical", "--json", exits=0).json
    checked = canon("check", docs, "Dogs are allowed in the building.", "--reader", "lexical", "--json").json
    validation = canon("validate", "db", "--json", exits=0).json
    shutil.rmtree(docs)
    assert_stands(later_canon, [("local", asked), ("local", checked)], validation)


def test_directories_of_reason_and_agent(later_canon, canon):
    for kind in ("reason", "agent"):
        shutil.copytree(FIRST.folder / kind / "local", kind)
    reasoned, briefed = later_canon(("reason", "replay", "--trace", "reason/trace.jsonl"), ("agent", "replay", "agent"))
    assert reasoned["replayed_trace_fingerprint"] == Path("reason/fingerprint.txt").read_text().strip()
    assert briefed["replay"] == "MATCH"
