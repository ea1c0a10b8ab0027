"""Canon beside its peers, and beside itself at other sizes. `make bench` runs it.

    python benchmarks/compare.py SHARED PEERS_PYTHON [PART]... [--baseline CANON]

SHARED holds the peers' drivers (`peers/`), the suites and contracts (`data/`) and a scorer (`tools/score.py`).
The parts are steps, service, crowds, answers, reading, store, impact and long.
The baseline is an earlier release's program.
"""

import argparse
import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import duckdb
from durable_steps import chain, langgraph, step_costs, write_flow
from service import EXAMPLES, checked_load, load
from timing import CANON, timed

from canon.app.declarations import load_manifest
from canon.app.options import Options
from canon.app.plan import plan_flow
from canon.app.preset import POLICY
from canon.app.recording import RunRequest
from canon.app.run import run_flow

QUESTIONS, SAME_MODELS = 200, 30


def row(what, figure, target=""):
    print(f"{what:58} {figure:34} {target}", flush=True)


def quickest(*command, **variables):
    return min(timed(*command, **variables).seconds for _ in range(3))


def microseconds(*command, times=3):
    return median(int(timed(*command).output.split()[-1]) for _ in range(times))


def write_questions(suite, path, count):
    lines = (suite / "input.jsonl").read_bytes().splitlines()
    rows = (json.loads(line) | ({"id": n} if n >= len(lines) else {}) for n, line in enumerate(cycle(lines)))
    path.write_text("".join(f"{json.dumps(row)}\n" for row in islice(rows, count)))
    return path


def steps(given, home):
    programs = {name: partial(chain, canon) for name, canon in given.canons.items()}
    programs["LangGraph"] = partial(langgraph, given.python, given.peers / "langgraph_steps.py")
    costs = step_costs(programs)
    for name, (cpu, clock) in costs.items():
        row(f"A durable step: {name}", f"{clock} µs ({cpu} of CPU), {costs['LangGraph'][1] / clock:.2f}×", "≥ 2×")
    row("A durable step: DBOS", f"{microseconds(given.python, given.peers / 'dbos_steps.py', 200)} µs")


def service(given, home):
    for name, canon in given.canons.items():
        done = checked_load(canon, 16, 400)
        figure = f"{done.per_second:.1f} a second, {done.cpu_ms:.0f} ms of CPU each"
        row(f"Small asks over HTTP, 16 clients: {name}", figure, "≥ 6× the first release")


def crowds(given, home):
    stores = {name: home / f"{n}.duckdb" for n, name in enumerate(("no other", "1,000 waiting", "100,000 finished"))}
    ask = (CANON, "ask", EXAMPLES / "policies", "How long is the notice period?", "--reader=lexical", "--json")
    _, waiting, finished = stores.values()
    for path in stores.values():
        timed(*ask, CANON_DB_PATH=path)
    multiply(finished, 100_000)
    manifest, *_ = write_flow(CANON, home, {"gate": {"uses": "approval"}})
    request = RunRequest(plan_flow(load_manifest(manifest)), POLICY)
    for _ in range(1000):
        assert run_flow(request, Options(waiting)).summary.status == "waiting"
    for name, path in stores.items():
        cost = min(timed(*ask, CANON_DB_PATH=path) for _ in range(5))
        row(f"canon ask, beside {name} runs", f"{cost.seconds:.2f} s, {cost.cpu_seconds:.2f} s of CPU", "≤ 1.5×")
        done = load(CANON, path, 1, 40)
        row("The same over HTTP, one client", f"{median(done.waits) * 1000:.0f} ms, {done.cpu_ms:.0f} of CPU", "≤ 1.5×")


def answers(given, home):
    suite, theirs, ours = given.suite, home / "theirs.json", home / "ours.json"
    haystack = (given.python, given.peers / "haystack_answers.py", suite, theirs)
    ask, store = (CANON, "ask", suite / "docs", "--json", "--questions"), {"CANON_DB_PATH": home / "runs.duckdb"}
    one = write_questions(suite, home / "one.jsonl", 1)
    timed(*ask, one, **store)
    timed(*haystack, 1)
    cold, their_cold = quickest(*ask, one, **store), quickest(*haystack, 1, HF_HUB_OFFLINE=1)
    row(
        "A first answer from a cold process",
        f"{cold:.1f} s beside {their_cold:.1f} s, {their_cold / cold:.1f}×",
        "≥ 5×",
    )

    live = timed(*ask, write_questions(suite, home / "all.jsonl", QUESTIONS), **store)
    ours.write_bytes(live.output)
    each, their_each = live.seconds / QUESTIONS, float(timed(*haystack, QUESTIONS).output.split()[-1])
    row("A question", f"{each:.3f} s beside {their_each:.3f} s, {their_each / each:.1f}×", "≥ 4×")
    right = [json.loads(timed(sys.executable, given.scorer, suite, out).output)["correct"] for out in (ours, theirs)]
    row("Correct, of those questions", f"{right[0]} beside {right[1]}", "no loss")
    run_id = json.loads(live.output)["run_id"]
    again = quickest(CANON, "replay", "--recorded", "--run-id", run_id, **store)
    row(f"Recorded replay of {QUESTIONS} questions", f"{again:.1f} s, {live.seconds / again:.1f}×", "≥ 100×")


def reading(given, home):
    """The default reader, with its documents' vectors in the cache and an empty store."""
    data, questions = given.shared / "data", home / "questions.jsonl"
    docs, first = data / "suites/everyday-2/docs", home / "first.jsonl"
    for path, count in ((questions, SAME_MODELS), (first, 1)):
        write_questions(docs.parent, path, count)
    theirs = timed(given.python, Path(__file__).with_name("haystack_same_models.py"), docs, questions)
    row("A question on policies: Haystack, on the same models", f"{float(theirs.output.split()[-1]):.2f} s")
    cases = map(json.loads, (data / "suites/clauses/input.jsonl").read_bytes().splitlines())
    pdfs, asked = home / "pdfs", dict.fromkeys(case["question"] for case in cases)
    pdfs.mkdir()
    for path in sorted((data / "contract-pdfs").glob("*.pdf"))[:3]:
        shutil.copyfile(path, pdfs / path.name)
    for name, canon in given.canons.items():
        places = ({"CANON_DB_PATH": home / f"{name}{n}.duckdb", "CANON_CACHE_DIR": home / name} for n in range(4))
        _, one, many = (
            timed(canon, "ask", docs, "--questions", it, **next(places)) for it in (first, first, questions)
        )
        each = (many.seconds - one.seconds) / (SAME_MODELS - 1)
        row(f"A question on policies: {name}", f"{each:.2f} s; the first {one.seconds:.1f} s; {many.megabytes:.0f} MB")
        review = timed(canon, "ask", pdfs, "--each", *asked, **next(places))
        row(f"{len(asked)} questions on three contracts: {name}", f"{review.seconds:.1f} s", "≥ 4× 0.2.0")


def store(given, home):
    path, sizes = home / "runs.duckdb", []
    lines = (given.suite / "input.jsonl").read_bytes().splitlines(keepends=True)
    for part in (lines[::2], lines[1::2]):  # The first half brings in the documents.
        (home / "part.jsonl").write_bytes(b"".join(part))
        timed(CANON, "ask", given.suite / "docs", "--questions", home / "part.jsonl", CANON_DB_PATH=path)
        sizes.append(path.stat().st_size)
    row("Store growth for each question", f"{(sizes[1] - sizes[0]) / len(part) / 1000:.1f} KB", "≤ 5 KB")

    seconds = []
    for runs in (100, 100_000):
        path = home / f"{runs}.duckdb"
        timed(CANON, "ask", given.suite / "docs", "Who was Rollo?", "--reader", "lexical", CANON_DB_PATH=path)
        multiply(path, runs)
        seconds.append(quickest(CANON, "inspect", "run", "latest", "--json", CANON_DB_PATH=path))
    row("inspect, at 100,000 runs beside 100", f"{seconds[1]:.2f} s beside {seconds[0]:.2f} s", "≤ 2×")


def multiply(path, runs):
    """Adds older copies of the one run as rows, each with its events and a trace. They do not validate."""
    with duckdb.connect() as db:
        db.execute(f"""
            ATTACH '{path}' AS store (ROW_GROUP_SIZE 8192); USE store; CREATE TEMP TABLE n AS FROM range(2, {runs + 1});
            INSERT INTO run_log SELECT r.* REPLACE (range AS serial, uuid()::TEXT AS run_id, '2000' AS started_at)
            FROM run_log r, n;
            INSERT INTO event_log SELECT e.* REPLACE (range AS serial, sha256(chain_hash || range) AS chain_hash)
            FROM event_log e, n ORDER BY serial, event_index;
            INSERT INTO blobs SELECT sha256(range::TEXT), encode(repeat(sha256(range::TEXT), 100)) FROM n;
        """)
        run_ids = db.execute("SELECT run_id FROM run_log WHERE serial > 1").fetchall()
    with closing(sqlite3.connect(f"{path}.register")) as register, register:
        _, *rest = register.execute("SELECT * FROM runs").fetchone()
        register.executemany(f"INSERT INTO runs VALUES (?{', ?' * len(rest)})", ((*key, *rest) for key in run_ids))


def impact(given, home):
    """Each question differs, since `impact` takes only the newest result of each."""
    docs = shutil.copytree(given.suite / "docs", home / "docs", copy_function=shutil.copyfile)
    asked = [json.loads(line)["question"] for line in (given.suite / "input.jsonl").read_bytes().splitlines()]
    store, questions = {"CANON_DB_PATH": home / "runs.duckdb"}, home / "questions.txt"
    for half in (range(5_000), range(5_000, 10_000)):
        questions.write_text("".join(f"{asked[n % len(asked)]} ({n // len(asked)})\n" for n in half), "utf-8")
        timed(CANON, "ask", docs, "--questions", questions, "--reader=lexical", "--json", **store)
    seconds = timed(CANON, "report", "latest", "--out", home / "report.html", **store).seconds
    row("The report of 5,000 results", f"{seconds:.1f} s, {(home / 'report.html').stat().st_size / 1e6:.1f} MB")
    edited = min(docs.iterdir())
    edited.write_bytes(edited.read_bytes().replace(b" the ", b" a ", 50))
    row("impact on 10,000 results", f"{timed(CANON, 'impact', docs, '--json', exits=1, **store).seconds:.1f} s")


def long(given, home):
    docs, costs = given.suite / "docs", []
    for count in (5_000, 50_000):
        questions, path = write_questions(given.suite, home / "many.jsonl", count), home / f"{count}.duckdb"
        costs.append(
            timed(CANON, "ask", docs, "--questions", questions, "--reader=lexical", "--json", CANON_DB_PATH=path)
        )
        row(f"{count:,} lexical questions", f"{costs[-1].seconds:.0f} s, {costs[-1].megabytes:.0f} MB")
    small, large = costs
    ratios = f"{large.seconds / small.seconds:.1f}× time, {large.megabytes / small.megabytes:.1f}× memory"
    row("Ten times the questions", ratios, "≤ 12×, ≤ 2×")


def main():
    parts = {part.__name__: part for part in (steps, service, crowds, answers, reading, store, impact, long)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("python", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--baseline", type=Path)
    given = parser.parse_args()
    given.canons = {"Canon": CANON} | ({"the baseline": given.baseline} if given.baseline else {})
    given.peers, given.suite, given.scorer = (
        given.shared / name for name in ("peers", "data/suites/wiki", "tools/score.py")
    )
    for name in given.parts:
        with tempfile.TemporaryDirectory() as home:
            parts[name](given, Path(home))


if __name__ == "__main__":
    main()
