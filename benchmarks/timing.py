"""What a command costs. Memory is the peak of the resident sizes of the command and its workers, added up."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

CANON = Path(sys.executable).with_name("canon")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: bytes


def timed(*command: object, exits: int = 0, **variables: object) -> Cost:
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    before, start, peak = os.times(), time.perf_counter(), 0
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors, env=environment)
        while process.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                family = (root := psutil.Process(process.pid), *root.children(recursive=True))
                peak = max(peak, sum(member.memory_info().rss for member in family))
                process.wait(0.05)
        seconds, after = time.perf_counter() - start, os.times()
        output.seek(0)
        errors.seek(0)
        if process.returncode != exits:
            sys.exit(f"{command} exited {process.returncode}:\n{errors.read().decode()[-2000:]}")
        cpu = after.children_user + after.children_system - before.children_user - before.children_system
        return Cost(seconds, cpu, peak / 1e6, output.read())
