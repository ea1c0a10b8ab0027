"""A review of 10,000 results from the command line: showing it, carrying it over an amendment, and erasing.

    python benchmarks/review.py [--contracts 1000]

Ten questions go to each generated contract, and every result is accepted through a sheet. It exits 1 if showing the
review takes over five seconds, before or after the amendment.
"""

import argparse
import csv
import json
import sys
import tempfile
from pathlib import Path

from timing import CANON, Cost, timed

TARGET_SECONDS = 5
TERMS = ("notice", "payment", "warranty", "renewal", "cure", "delivery", "audit", "retention", "trial", "claims")


def write_contract(path: Path, days: int) -> None:
    clauses = (f"The {term} period is {days + number} days." for number, term in enumerate(TERMS))
    path.write_text("\n\n".join(clauses), encoding="utf-8")


def accept_all(sheet: Path) -> None:
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with sheet.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | {"review": "accepted"} for row in rows)


def measure(home: Path, contracts: int) -> float:
    """It gives the longer of the two times to show the review."""

    def canon(label: str, *arguments: object) -> Cost:
        cost = timed(CANON, *arguments, CANON_CACHE_DIR=home / "cache", CANON_DB_PATH=home / "runs.duckdb")
        print(f"{label:<34} {cost.seconds:6.1f} s {cost.cpu_seconds:6.1f} s CPU {cost.megabytes:5.0f} MB", flush=True)
        return cost

    def show(label: str, stale: int) -> float:
        states = json.loads(canon(f"{label}, JSON", "review", "show", "latest", "--json").output)["review"]["states"]
        if (states["accepted"], states["stale"]) != (contracts * len(TERMS) - stale, stale):
            sys.exit(f"The review stands wrongly: {states}")
        return canon(label, "review", "show", "latest").seconds

    docs, sheet = home / "contracts", home / "review.csv"
    docs.mkdir()
    for number in range(contracts):
        write_contract(docs / f"{number}.txt", 10 * number + 2)
    asking = ("ask", docs, *(f"How long is the {term} period?" for term in TERMS), "--each", "--reader", "lexical")
    canon("ask", *asking, "--out", sheet)
    accept_all(sheet)
    canon("review import", "review", "import", "latest", sheet, "--by", "Ann")
    before = show("review show", stale=0)
    write_contract(docs / "0.txt", 3)
    canon("ask after one amendment", *asking)
    after = show("review show, carried over", stale=len(TERMS))
    canon("review accept", "review", "accept", "latest", "q1", "--scope", "0.txt", "--by", "Ann")
    canon("review sign", "review", "sign", "latest", "--by", "Ann")
    canon("erase one contract", "erase", docs.name, "1.txt", "--by", "Ann", "--reason", "A benchmark.", "--yes")
    return max(before, after)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--contracts", type=int, default=1000)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(measure(Path(folder), parser.parse_args().contracts) > TARGET_SECONDS)
