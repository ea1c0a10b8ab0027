"""Cost per durable step of `canon run --json`, on a chain of no-op steps, each synced, verified, stored and printed.

    python benchmarks/durable_steps.py [CANON]

It is the difference between chains of 200 and of 2,200 steps, which leaves out the start of Python, as the peers do.
Last line: microseconds per step, of CPU time and then on the clock.
"""

import json
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

from timing import CANON, timed

SHORT, LONG = 200, 2200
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


def step_cost(canon):
    short, long = chain(canon, SHORT), chain(canon, LONG)
    differences = long.cpu_seconds - short.cpu_seconds, long.seconds - short.seconds
    return tuple(round(seconds / (LONG - SHORT) * 1e6) for seconds in differences)


if __name__ == "__main__":
    print(*step_cost([*sys.argv, CANON][1]))
