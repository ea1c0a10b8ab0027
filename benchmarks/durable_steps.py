"""Cost per durable step of Canon, on a chain of no-op steps, each synced and verified, and the run finalized.

    python benchmarks/durable_steps.py STEPS [run|bare]

Planning, creating the store and a warm-up run are not timed, as for the peers. `run` ends when the run is in the
database; `bare` only appends 2 KB to a file and syncs it.
Last line: microseconds per step.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from canon.app.ask import POLICY
from canon.app.declarations import load_manifest
from canon.app.options import Options
from canon.app.plan import plan_flow
from canon.app.recording import RunRequest
from canon.app.run import run_flow
from canon.ingest.dataset import scan
from canon.runtime.user_steps import StepContext


def step(context: StepContext) -> dict[str, object]:
    return {"i": sum(output["i"] for output in context.inputs.values()) + 1, "text": "x" * 280}


def write_chain(home: Path, steps: int) -> Path:
    (home / "data.txt").write_text("A chain needs a dataset.\n")
    agents = [f"s{number}" for number in range(steps)]
    dataset = {"dataset_id": "data", "tenant_id": "local", "dataset_version": "1", "dataset_state": "frozen"}
    manifest = {
        "flow_id": "chain",
        "tenant_id": "local",
        "flow_state": "validated",
        "determinism_level": "strict",
        "replay_acceptability": "exact_match",
        "entropy_budget": {"allowed_sources": ["seeded_rng"], "max_magnitude": "low"},
        "replay_envelope": {"min_claim_overlap": 1.0, "max_contradiction_delta": 0},
        "dataset": dataset | {"dataset_hash": scan(home / "data.txt").hash, "storage_uri": "data.txt"},
        "allow_deprecated_datasets": False,
        "agents": agents,
        "dependencies": [f"{later}:{earlier}" for earlier, later in pairwise(agents)],
        "retrieval_contracts": [],
        "verification_gates": [],
        "tasks": {agent: {"uses": "step"} for agent in agents},
    }
    (home / "flow.json").write_text(json.dumps(manifest))
    return home / "flow.json"


def run(home: Path, steps: int) -> float:
    request = RunRequest(plan_flow(load_manifest(write_chain(home, steps))), POLICY)
    start = time.perf_counter()
    finished = run_flow(request, Options(home / "runs.duckdb", steps={"step": step}))
    seconds = time.perf_counter() - start
    *_, last = finished.steps()
    assert finished.summary.status == "completed" and last.output.value["i"] == steps
    return seconds


def bare(home: Path, steps: int) -> float:
    sync = getattr(os, "fdatasync", os.fsync)
    with (home / "log").open("wb", buffering=0) as file:
        start = time.perf_counter()
        for _ in range(steps):
            file.write(b"x" * 2048)
            sync(file.fileno())
        return time.perf_counter() - start


def main(steps: int, way: Callable[[Path, int], float]) -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ["CANON_CACHE_DIR"] = home
        way(Path(home), 2)
        print(round(way(Path(home), steps) / steps * 1e6))


if __name__ == "__main__":
    main(int(sys.argv[1]), {way.__name__: way for way in (run, bare)}[[*sys.argv, "run"][2]])
