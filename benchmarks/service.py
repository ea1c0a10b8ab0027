"""Many clients ask one server at once, on loopback. Every answer has to be a run that the store then holds.

    python benchmarks/service.py [--clients 16] [--asks 1000] [--baseline CANON]

The server is killed after its last reply, so a reply that came before its run was on disk shows as a lost run.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import quantiles
from typing import NamedTuple

import httpx2
import psutil
from timing import CANON

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


class Load(NamedTuple):
    run_ids: set[str]
    per_second: float
    cpu_ms: float
    """Of the server, for each ask."""
    waits: list[float]


@contextmanager
def serving(canon, store, root=EXAMPLES):
    command = [canon, "serve", "--port", "0", "--data-root", root, "--db-path", store, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            with httpx2.Client(base_url=url, timeout=300, trust_env=False) as client:
                yield client, psutil.Process(server.pid)
        finally:
            server.kill()


def load(canon, store, clients, asks):
    questions = (EXAMPLES / "questions.txt").read_text("utf-8").splitlines()

    def ask(number):
        started = time.perf_counter()
        body = {"docs": "policies", "questions": [questions[number % len(questions)]], "reader": "lexical"}
        reply = client.post("/api/v1/ask", json=body).json()
        assert reply.get("status") == "completed", reply
        return reply["run_id"], time.perf_counter() - started

    with serving(canon, store) as (client, server), ThreadPoolExecutor(clients) as pool:
        ask(0)
        started, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
        run_ids, waits = zip(*pool.map(ask, range(asks)), strict=True)
        seconds, cpu = time.perf_counter() - started, sum(server.cpu_times()[:2]) - cpu
    return Load(set(run_ids), asks / seconds, cpu / asks * 1000, waits)


def checked_load(canon, clients, asks):
    with tempfile.TemporaryDirectory() as folder:
        done, store = load(canon, f"{folder}/runs.duckdb", clients, asks), f"--db-path={folder}/runs.duckdb"
        stored = json.loads(subprocess.check_output([canon, "runs", store, "--json", "--limit", str(asks + 1)]))["runs"]
        subprocess.run([canon, "validate", "db", store], stdout=subprocess.DEVNULL, check=True)
    if lost := done.run_ids - {run["run_id"] for run in stored if run["status"] == "completed"}:
        sys.exit(f"{len(lost)} runs were lost.")
    return done


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--asks", type=int, default=1000)
    parser.add_argument("--baseline", action="append", default=[])
    given = parser.parse_args()
    for canon in (CANON, *given.baseline):
        done = checked_load(canon, given.clients, given.asks)
        cuts = quantiles(done.waits, n=100)
        waits = f"p50 {cuts[49]:.2f} s, p99 {cuts[98]:.2f} s"
        print(f"{canon}: {done.per_second:.1f} a second, {done.cpu_ms:.1f} ms of CPU each; {waits}", flush=True)
    print(f"{given.asks} asks by {given.clients} clients: no error, none lost, and the store validates")
