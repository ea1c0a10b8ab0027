"""One small `lexical` question through each door, and the help, beside another release if one is named.

    python benchmarks/doors.py [--baseline CANON]

Each figure is the median wait in milliseconds. The programs take turns, so that a busy machine slows both alike.
Python, HTTP and MCP are timed once they have started and have answered before. For a command, CPU time follows.
"""

import argparse
import asyncio
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from mcp import Client, StdioServerParameters
from service import EXAMPLES, serving
from timing import CANON, timed

DOCS, QUESTION, ASKS, TURNS = EXAMPLES / "policies", "How long is the notice period?", 10, 5
IN_PYTHON = f"""
import sys, time, canon
for _ in range({ASKS}):
    started = time.perf_counter()
    assert canon.ask(sys.argv[1], {QUESTION!r}, reader="lexical", db_path=sys.argv[2]).results[0].answer
    print(time.perf_counter() - started)
"""


def help_of_run(canon, store):
    return timed(canon, "run", "--help")[:2]


def command_line(canon, store):
    return timed(canon, "ask", DOCS, QUESTION, "--reader", "lexical", "--db-path", store)[:2]


def python(canon, store):
    waits = subprocess.check_output([Path(canon).with_name("python"), "-c", IN_PYTHON, DOCS, store])
    return [median(map(float, waits.split()))]


def http(canon, store):
    body = {"docs": DOCS.name, "questions": [QUESTION], "reader": "lexical"}
    with serving(canon, store) as (client, _):
        replies = [client.post("/api/v1/ask", json=body).raise_for_status() for _ in range(ASKS)]
    return [median(reply.elapsed.total_seconds() for reply in replies)]


def mcp(canon, store):
    async def waits():
        arguments = ["mcp", str(DOCS), "--reader", "lexical", "--db-path", str(store)]
        async with Client(StdioServerParameters(command=str(canon), args=arguments, env=dict(os.environ))) as client:
            return [await wait(client) for _ in range(ASKS)]

    async def wait(client):
        started = time.perf_counter()
        assert not (await client.call_tool("ask", {"questions": [QUESTION]})).is_error
        return time.perf_counter() - started

    return [median(asyncio.run(waits()))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--baseline", type=Path)
    programs = {"Canon": CANON, "the baseline": parser.parse_args().baseline}
    with tempfile.TemporaryDirectory() as home:
        os.environ["CANON_CACHE_DIR"] = f"{home}/cache"
        for door in (help_of_run, command_line, python, http, mcp):
            turns = {name: [] for name, canon in programs.items() if canon}
            for _ in range(TURNS):
                for name, figures in turns.items():
                    figures.append(door(programs[name], Path(home, f"{name}.duckdb")))
            for name, figures in turns.items():
                medians = (f"{median(column) * 1000:6.0f}" for column in zip(*figures, strict=True))
                print(f"{door.__name__:14}{name:14}", *medians, flush=True)
