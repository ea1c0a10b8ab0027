"""Cost per durable step of `canon run --json`, on a chain of no-op steps, each synced, verified, stored and printed.

    python benchmarks/durable_steps.py [--baseline CANON] [--langgraph PYTHON DRIVER]

It is the difference between 200 and 4,200 steps, which leaves out the start of Python. The programs take turns, and
each figure is the median of five. LangGraph goes round one node, since a long chain of nodes is slower for it.
"""

import argparse
import json
import tempfile
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

from timing import CANON, timed

SHORT, LONG = 200, 4200
STEPS = """
def step(context):
    return {"i": sum(output["i"] for output in context.inputs.values()) + 1, "text": "x" * 280}
"""


def write_flow(canon, home, tasks):
    """Gives the arguments of `run` for these tasks in a row."""
    (home / "docs").mkdir()
    (home / "docs/data.txt").write_text("A chain needs a dataset.\n")
    (home / "steps.py").write_text(STEPS)
    (home / "questions.txt").write_text("What does a chain need?")
    timed(
        canon,
        "init",
        home / "docs",
        "--questions",
        home / "questions.txt",
        "--reader=lexical",
        "--out",
        home,
        CANON_CACHE_DIR=home / "cache",
    )
    manifest = json.loads((home / "flow.json").read_text())
    manifest |= {"agents": list(tasks), "tasks": tasks, "retrieval_contracts": [], "verification_gates": []}
    manifest["dependencies"] = [f"{later}:{earlier}" for earlier, later in pairwise(tasks)]
    (home / "flow.json").write_text(json.dumps(manifest))
    return home / "flow.json", "--policy", home / "policy.json", "--steps", home / "steps.py"


def chain(canon, steps):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        flow = write_flow(canon, home, {f"s{number}": {"uses": "step"} for number in range(steps)})
        cost = timed(canon, "run", *flow, "--json", CANON_DB_PATH=home / "runs.duckdb", CANON_CACHE_DIR=home / "cache")
    assert max(task["output"]["i"] for task in json.loads(cost.output)["tasks"]) == steps
    return cost


def langgraph(python, driver, steps):
    return timed(python, driver, steps, "sync", "loop")


def step_costs(programs):
    """By name, the microseconds of CPU time and on the clock. A program takes a number of steps, and gives its cost."""
    turns = {name: [] for name in programs}
    for _ in range(5):
        for name, run in programs.items():
            short, long = run(SHORT), run(LONG)
            turns[name].append((long.cpu_seconds - short.cpu_seconds, long.seconds - short.seconds))
    return {
        name: [round(median(column) / (LONG - SHORT) * 1e6) for column in zip(*costs, strict=True)]
        for name, costs in turns.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--baseline", type=Path)
    parser.add_argument("--langgraph", nargs=2, type=Path)
    given, programs = parser.parse_args(), {"Canon": partial(chain, CANON)}
    if given.baseline:
        programs["the baseline"] = partial(chain, given.baseline)
    if given.langgraph:
        programs["LangGraph"] = partial(langgraph, *given.langgraph)
    for name, (cpu, clock) in step_costs(programs).items():
        print(f"{name:14}{cpu:6} µs of CPU a step, {clock:6} µs on the clock")
