"""Kills Canon at random moments, and checks each time that nothing is lost.

    python benchmarks/kills.py [--kills 200] [--seed 0]

Eight kills in ten hit a run, from ingest with an empty cache to finalization; one hits an export, and one a model's
download. The clock starts once the victim has loaded its code. A victim that ends before its kill is not counted.
"""

import argparse
import itertools
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import chdir
from pathlib import Path

from canon.app.ask import AskRequest, inquire
from canon.app.bundles import export, verify
from canon.app.options import Options
from canon.app.resume import resume
from canon.audit.validate.store import validate_store
from canon.interfaces.report import render
from canon.models.local.catalog import RERANK, digests
from canon.models.local.hub import pull
from canon.readers.interface import ReadingKind

SCRIPT = Path(__file__).resolve()
INQUIRY = AskRequest(
    ReadingKind.ANSWER, Path("docs"), [f"What is the rent of flat {n}?" for n in range(30)], reader="lexical"
)


class Announcer:
    def on_event(self, event):
        print(event.chain_hash, flush=True)


WORK = {
    "run": lambda: inquire(INQUIRY, Options(observers=[Announcer()])),
    "export": lambda: export(Options().store().open("latest"), Path("work/run.zip"), render),
    "download": lambda: pull(RERANK),
}


def victim(work, seconds=None):
    """How long it ran, and the events that it acknowledged; or None for those, if it was not killed."""
    shutil.rmtree("work", ignore_errors=True)
    shutil.copytree("before", "work")
    with subprocess.Popen([sys.executable, SCRIPT, "--victim", work], stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        started = time.perf_counter()
        if seconds is not None:
            time.sleep(seconds)
            process.kill()
        lines = process.stdout.read().split()
    assert process.returncode in (0, -9), f"The {work} failed by itself."
    return time.perf_counter() - started, [line for line in lines if len(line) == 64] if process.returncode else None


def after_a_run(acknowledged, earlier):
    store = Options().store()
    assert not validate_store(store).problems
    run = store.open("latest")
    if run.run_id == earlier.run_id:
        assert not acknowledged
        moment, run = "before its record", inquire(INQUIRY, Options())
    else:
        moment = "after its last step" if run.summary.status.is_final else "among its steps"
        run = resume(run.run_id, Options())
    assert [event.chain_hash for event in run.events()][: len(acknowledged)] == acknowledged
    assert run.summary.trace_hash == earlier.trace_hash
    validation = validate_store(store)
    assert (validation.runs, validation.unfinished, validation.problems) == (2, 0, ())
    return f"run, {moment}"


def after_an_export(acknowledged, earlier):
    assert not validate_store(Options().store()).problems
    if not Path("work/run.zip").exists():
        WORK["export"]()
    assert verify(Path("work/run.zip"), None).trace_hash == earlier.trace_hash
    return "export"


def main(kills, chance):
    model = digests(pull(RERANK))

    def after_a_download(acknowledged, earlier):
        assert digests(pull(RERANK)) == model
        return "download"

    Path("docs").mkdir()
    for number in range(300):
        Path(f"docs/{number}.txt").write_text(f"Lease\n\nThe rent of flat {number} is {500 + number} EUR. " * 3)
    os.environ.update(CANON_DB_PATH="work/runs.duckdb", CANON_CACHE_DIR="work/cache", CANON_MODEL_DIR="work/models")
    earlier = inquire(INQUIRY, Options(Path("before/runs.duckdb"))).summary
    checks = {"run": after_a_run, "export": after_an_export, "download": after_a_download}
    lasts, moments = {work: victim(work)[0] for work in WORK}, Counter()
    for work in itertools.cycle(["run"] * 8 + ["export", "download"]):
        if moments.total() == kills:
            break
        if (acknowledged := victim(work, chance.uniform(0, lasts[work]))[1]) is not None:
            moments[checks[work](acknowledged, earlier)] += 1
    print(f"{kills} kills, and nothing lost:", "; ".join(f"{count} {moment}" for moment, count in moments.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--victim", choices=WORK, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.victim:
        print("ready", flush=True)
        WORK[given.victim]()
        os._exit(0)
    with tempfile.TemporaryDirectory() as home, chdir(home):
        main(given.kills, random.Random(given.seed))
