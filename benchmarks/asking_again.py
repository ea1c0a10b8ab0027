"""What earlier runs save: the same questions in another order, and again after one document is amended.

    python benchmarks/asking_again.py DOCS QUESTIONS.jsonl [--count 30] [--documents N] [--reader local]

With `--documents`, the questions are put to each of N contracts, made by numbering the text files of DOCS in turn.
The cache is filled beforehand, so the figures are of reading, and not of extracting or embedding.
"""

import argparse
import json
import shutil
import tempfile
from itertools import cycle
from pathlib import Path

from timing import CANON, timed


def measure(given, home):
    asked = (json.loads(line)["question"] for line in given.questions.read_text("utf-8").splitlines())
    questions, docs, each = (
        list(dict.fromkeys(asked))[: given.count],
        home / "docs",
        ("--each",) * bool(given.documents),
    )
    if given.documents:
        docs.mkdir()
        for number, path in zip(range(given.documents), cycle(sorted(given.docs.glob("*.txt")))):
            (docs / f"{number:04}.txt").write_bytes(b"Contract number %d\n\n" % number + path.read_bytes())
    else:
        shutil.copytree(given.docs, docs)

    def ask(store, *asked):
        arguments = "ask", docs, *asked, *each, "--reader", given.reader, "--db-path", home / store, "--json"
        return timed(given.canon, *arguments, CANON_CACHE_DIR=home / "cache")

    ask("filling.duckdb", questions[0])
    first = ask("runs.duckdb", *questions)
    if given.documents:
        with (docs / "0000.txt").open("a", encoding="utf-8") as amended:
            amended.write("\nThis agreement was amended on 1 March 2026.\n")
    return first, ask("runs.duckdb", *reversed(questions))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("docs", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--documents", type=int)
    parser.add_argument("--reader", default="local")
    parser.add_argument("--canon", default=CANON)
    with tempfile.TemporaryDirectory() as folder:
        first, again = measure(parser.parse_args(), Path(folder))
    for label, cost in (("At first", first), ("Again", again)):
        print(f"{label:10}{cost.cpu_seconds:7.1f} s of CPU {cost.seconds:7.1f} s {cost.megabytes:6.0f} MB")
    print(f"{first.cpu_seconds / again.cpu_seconds:.1f} times as quick, in CPU time")
