"""One small `lexical` question through each door, and the help, beside another release if one is named.

    python benchmarks/doors.py [--baseline CANON]

It prints the wait and the CPU time in milliseconds, each the median of five turns. Python, HTTP and MCP are timed
over ten questions, once they have started and have answered one.
"""

import argparse
import asyncio
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil
from mcp import Client, StdioServerParameters
from service import EXAMPLES, serving
from timing import CANON, timed

DOCS, QUESTION, ASKS, TURNS = EXAMPLES / "policies", "How long is the notice period?", 10, 5
IN_PYTHON = f"""
import sys, canon
for _ in sys.stdin:
    print(canon.ask(sys.argv[1], {QUESTION!r}, reader="lexical", db_path=sys.argv[2]).status, flush=True)
"""


def clocks(process):
    return time.perf_counter(), sum(process.cpu_times()[:2])


def each_since(before, process):
    return [(now - then) / ASKS for now, then in zip(clocks(process), before, strict=True)]


def warm(ask, process):
    """`ask` gives the status of its run."""
    ask()
    before = clocks(process)
    assert {ask() for _ in range(ASKS)} == {"completed"}
    return each_since(before, process)


def help_of_run(canon, store):
    return timed(canon, "run", "--help")[:2]


def command_line(canon, store):
    return timed(canon, "ask", DOCS, QUESTION, "--reader", "lexical", "--db-path", store)[:2]


def python(canon, store):
    def ask():
        print(file=program.stdin, flush=True)
        return program.stdout.readline().strip()

    command = Path(canon).with_name("python"), "-c", IN_PYTHON, DOCS, store
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as program:
        return warm(ask, psutil.Process(program.pid))


def http(canon, store):
    body = {"docs": DOCS.name, "questions": [QUESTION], "reader": "lexical"}
    with serving(canon, store) as (client, server):
        return warm(lambda: client.post("/api/v1/ask", json=body).json()["status"], server)


def mcp(canon, store):
    async def converse():
        arguments = ["mcp", str(DOCS), "--reader", "lexical", "--db-path", str(store)]
        async with Client(StdioServerParameters(command=str(canon), args=arguments, env=dict(os.environ))) as client:
            (server,) = psutil.Process().children()
            await client.call_tool("ask", {"questions": [QUESTION]})
            before = clocks(server)
            for _ in range(ASKS):
                assert not (await client.call_tool("ask", {"questions": [QUESTION]})).is_error
            return each_since(before, server)

    return asyncio.run(converse())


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
