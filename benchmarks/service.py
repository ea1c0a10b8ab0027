"""Many clients ask one server at once, on loopback. Every answer has to be a run that the store then holds.

python benchmarks/service.py [--clients 32] [--asks 2000]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import quantiles

import httpx2

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
CANON = (sys.executable, "-m", "canon")


def load(url, clients, asks):
    questions = (EXAMPLES / "questions.txt").read_text("utf-8").splitlines()

    def ask(number):
        started = time.perf_counter()
        body = {"docs": "policies", "questions": [questions[number % len(questions)]], "reader": "lexical"}
        response = client.post("/api/v1/ask", json=body)
        return response.json(), time.perf_counter() - started

    with httpx2.Client(base_url=url, timeout=120, trust_env=False) as client, ThreadPoolExecutor(clients) as pool:
        return list(pool.map(ask, range(asks)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--asks", type=int, default=2000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        store = ("--db-path", f"{folder}/runs.duckdb", "--json")
        command = [*CANON, "serve", "--port", "0", "--data-root", EXAMPLES, *store]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            try:
                url, started = json.loads(server.stdout.readline())["url"], time.perf_counter()
                replies = load(url, given.clients, given.asks)
                seconds = time.perf_counter() - started
            finally:
                server.kill()
        stored = {run["run_id"] for run in json.loads(subprocess.check_output([*CANON, "runs", *store]))["runs"]}
        valid = subprocess.run([*CANON, "validate", "db", *store], capture_output=True).returncode == 0
    done = {reply["run_id"] for reply, _ in replies if reply.get("status") == "completed"}
    errors, lost, cuts = given.asks - len(done), len(done - stored), quantiles((took for _, took in replies), n=100)
    print(f"{given.asks} asks by {given.clients} clients: {errors} errors, {lost} lost, store valid: {valid}")
    print(f"{given.asks / seconds:.1f} asks a second; p50 {cuts[49]:.2f} s, p99 {cuts[98]:.2f} s")
    sys.exit(bool(errors or lost or not valid))


if __name__ == "__main__":
    main()
