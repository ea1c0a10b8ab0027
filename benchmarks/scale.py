"""Time and memory of `canon ask` on a large folder: the first time, again unchanged, and after one edit.

    python benchmarks/scale.py CORPUS.jsonl [--files 100000]

Each file is about 1.5 KB of sentences drawn from the corpus's `text` fields, with a reference number of its own.
Memory is the peak of the resident sizes of the command and its workers, added up. It exits 1 if a target is missed.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

FILE_CHARS = 1400
SETTLE_SECONDS = 2.5
"""Canon reads a file again for as long as its times are too recent to trust."""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def write_folder(folder: Path, count: int, sentences: list[str]) -> None:
    draw = random.Random(0)
    for number in range(count):
        text = f"The reference number of shipment S{number} is R{draw.getrandbits(40)}."
        while len(text) < FILE_CHARS:
            text += draw.choice(("\n\n", " ", " ", " ")) + draw.choice(sentences) + "."
        path = folder / f"{number // 1000:03}" / f"{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n", encoding="utf-8")


def ask(home: Path, shipment: int) -> Cost:
    question = f"What is the reference number of shipment S{shipment}?"
    canon = Path(sys.executable).with_name("canon")
    environment = os.environ | {"CANON_CACHE_DIR": str(home / "cache"), "CANON_DB_PATH": str(home / "runs.duckdb")}
    before, start, peak = os.times(), time.perf_counter(), 0
    with tempfile.TemporaryFile() as output:
        command = [canon, "ask", home / "docs", question, "--reader", "lexical", "--json"]
        process = subprocess.Popen(command, stdout=output, env=environment)
        while process.poll() is None:
            with suppress(psutil.Error):
                root = psutil.Process(process.pid)
                peak = max(peak, sum(member.memory_info().rss for member in (root, *root.children(recursive=True))))
            time.sleep(0.05)
        seconds, after = time.perf_counter() - start, os.times()
        output.seek(0)
        printed = json.load(output)
    citations = printed["results"][0]["citations"] if process.returncode == 0 else []
    if not citations or not citations[0]["source"].endswith(f"/{shipment}.txt"):
        sys.exit(f"Wrong answer to {question!r}: {printed}")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(seconds, cpu, peak / 1e6)


def measure(count: int, sentences: list[str]) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        write_folder(home / "docs", count, sentences)
        time.sleep(SETTLE_SECONDS)
        costs = {"first": ask(home, count // 2), "unchanged": ask(home, count // 3)}
        with (home / "docs" / "000" / "0.txt").open("a", encoding="utf-8") as file:
            file.write("One more sentence.\n")
        costs["one edit"] = ask(home, 0)
        cached = sum(path.stat().st_size for path in (home / "cache").iterdir())
    for label, (seconds, cpu, megabytes) in costs.items():
        print(f"{count:>8,} files  {label:<10} {seconds:7.1f} s {cpu:7.1f} s CPU {megabytes:6.0f} MB", flush=True)
    print(f"{count:>8,} files  cache on disk {cached / 1e6:.0f} MB")
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--files", type=int, default=100_000)
    arguments = parser.parse_args()
    texts = (json.loads(line)["text"] for line in arguments.corpus.read_bytes().splitlines())
    sentences = [sentence.rstrip(". ") for text in texts for sentence in text.split(". ") if len(sentence) < 400]
    small, large = measure(arguments.files // 10, sentences), measure(arguments.files, sentences)
    first = large["first"]
    targets = {
        "seconds for the first ask": (first.seconds, 120),
        "megabytes": (first.megabytes, 2000),
        "times as long for ten times the files": (first.seconds / small["first"].seconds, 13),
        "seconds for the second ask": (large["unchanged"].seconds, max(5, 0.15 * first.seconds)),
    }
    for label, (found, most) in targets.items():
        print(f"{'met   ' if found <= most else 'MISSED'} {found:.1f} {label} (at most {most:.1f})")
    sys.exit(any(found > most for found, most in targets.values()))


if __name__ == "__main__":
    main()
