"""Time and memory of `canon ask` on a large folder: the first time, again unchanged, and after one edit.

    python benchmarks/scale.py CORPUS.jsonl [--files 100000]

Each file is about 1.5 KB of sentences drawn from the corpus's `text` fields, with a reference number of its own.
It exits 1 if a target is missed.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from pathlib import Path

from timing import CANON, Cost, timed

FILE_CHARS = 1400
SETTLE_SECONDS = 2.5
"""Canon reads a file again for as long as its times are too recent to trust."""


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
    places = {"CANON_CACHE_DIR": home / "cache", "CANON_DB_PATH": home / "runs.duckdb"}
    cost = timed(CANON, "ask", home / "docs", question, "--json", **places)
    citations = json.loads(cost.output)["results"][0]["citations"]
    if not citations or not citations[0]["source"].endswith(f"/{shipment}.txt"):
        sys.exit(f"Wrong answer to {question!r}: {citations}")
    return cost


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
    for label, (seconds, cpu, megabytes, _) in costs.items():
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
