"""The directories of `reason run` and `agent run` verify and replay, with no store, in every later Canon.

`python -m tests.promises.test_directories NEW_FOLDER` makes a release's.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from canon.interfaces.cli import main
from tests.scripted_model import ScriptedModel, say

FROZEN = sorted(Path(__file__).parent.glob("v*/directories"))
LEASE = """# Lease

1. The notice period is 30 days.
2. Pets are _not_ allowed in the flat.
3. The rent is 900 EUR a month. The deposit is 2,700 EUR.
"""


def each(kind):
    found = [path for folder in FROZEN for path in sorted(folder.glob(f"{kind}/*"))]
    return pytest.mark.parametrize("frozen", found, ids=lambda path: f"{path.parents[2].name}-{path.name}")


@each("reason")
def test_a_reason_directory_verifies_and_replays(canon, frozen):
    trace = shutil.copytree(frozen, Path("run")) / "trace.jsonl"
    assert canon("reason", "verify", "--trace", trace, "--json", exits=0).json["status"] == "ok"
    replayed = canon("reason", "replay", "--trace", trace, "--json", exits=0).json
    assert replayed["replayed_trace_fingerprint"] == Path("run/fingerprint.txt").read_text().strip()
    assert not Path(".canon").exists()


@each("agent")
def test_an_agent_directory_replays(canon, frozen):
    assert canon("agent", "replay", frozen, "--json", exits=0).json["replay"] == "MATCH"


def freeze(out):
    Path("lease.md").write_text(LEASE, encoding="utf-8")
    with ScriptedModel() as model, ScriptedModel(say("{", cut_off=True)) as broken:
        for name, question, flags in (
            ("lexical", "How much more is the deposit than the rent?", ("--reader", "lexical")),
            ("silent", "Who painted the Mona Lisa?", ("--reader", "lexical")),
            ("chat", "Are pets allowed in the flat?", model.flags()),
        ):
            spec = {"description": question, "constraints": {"corpus_path": "lease.md"}}
            Path("spec.json").write_text(json.dumps(spec))
            assert main.invoke(["reason", "run", "--spec", "spec.json", "--artifacts-dir", name, *flags]) == 0
            shutil.copytree(next(Path(name, "runs").iterdir()), out / "reason" / name)
        for name, given, flags, code in (
            ("lexical", "lease.md", ("--reader", "lexical"), 0),
            ("aborted", "lease.md", broken.flags(), 1),
            ("from-reason", "lexical", (), 0),
        ):
            arguments = ["agent", "run", given, "--goal", "notice, pets", "--out", str(out / "agent" / name), *flags]
            assert main.invoke(arguments) == code


if __name__ == "__main__":
    target = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        freeze(target)
