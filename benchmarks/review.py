"""A review of 10,000 results from the command line: showing it, its reports, an amendment, and erasing.

    python benchmarks/review.py [BASELINE] [--contracts 1000]

Ten questions go to each generated contract, and every result is accepted through a sheet. BASELINE is the `canon`
command of another release. It has a store of its own, and is given each command straight after Canon.
"""

import argparse
import csv
import json
import sys
import tempfile
from pathlib import Path

from timing import CANON, timed

TERMS = ("notice", "payment", "warranty", "renewal", "cure", "delivery", "audit", "retention", "trial", "claims")


def write_contract(path, days):
    clauses = (f"The {term} period is {days + number} days." for number, term in enumerate(TERMS))
    path.write_text("\n\n".join(clauses), encoding="utf-8")


def accept(sheet, every=1):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with sheet.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row if number % every else row | {"review": "accepted"} for number, row in enumerate(rows))


def measure(homes, contracts):
    """`homes` gives each release's command a folder, Canon's first. In an argument, {} stands for that folder."""

    def each(label, *arguments, exits=0, has_baseline=True):
        costs = []
        for canon, home in list(homes.items())[: None if has_baseline else 1]:
            where = {"CANON_CACHE_DIR": home / "cache", "CANON_DB_PATH": home / "runs.duckdb"}
            costs.append(timed(canon, *(word.format(home) for word in arguments), exits=exits, **where))
        figures = "".join(f"{cost.cpu_seconds:7.2f} s CPU {cost.megabytes:5.0f} MB" for cost in costs)
        ratio = f"{costs[1].cpu_seconds / costs[0].cpu_seconds:6.1f} times as quick" if costs[1:] else ""
        print(f"{label:<30}{figures}{ratio}", flush=True)
        return costs

    def show(label, stale):
        each(label, "review", "show", "latest")
        for cost in each(f"{label}, JSON", "review", "show", "latest", "--json"):
            states = json.loads(cost.output)["review"]["states"]
            if (states["accepted"], states["stale"]) != (contracts * len(TERMS) - stale, stale):
                sys.exit(f"The review stands wrongly: {states}")

    docs, sheet = "{}/contracts", "{}/review.csv"
    for home in homes.values():
        (home / "contracts").mkdir(parents=True)
        for number in range(contracts):
            write_contract(home / f"contracts/{number}.txt", 10 * number + 2)
    asking = ("ask", docs, *(f"How long is the {term} period?" for term in TERMS), "--each", "--reader", "lexical")
    each("ask", *asking, "--out", sheet)
    for home in homes.values():
        accept(home / "review.csv")
    each("review import", "review", "import", "latest", sheet, "--by", "Ann")
    show("review show", stale=0)
    each("report", "report", "latest", "--out", "{}/report.html")
    each("workbook", "report", "latest", "--out", "{}/report.xlsx")
    each("memo", "report", "latest", "--out", "{}/memo.docx", has_baseline=False)
    each("impact, nothing changed", "impact", docs)
    for home in homes.values():
        write_contract(home / "contracts/0.txt", 3)
    each("impact of one amendment", "impact", docs, exits=1)
    each("ask after it", *asking)
    show("review show, carried", stale=len(TERMS))
    each("review accept", "review", "accept", "latest", "q1", "--scope", "0.txt", "--by", "Ann")
    each("review sign", "review", "sign", "latest", "--by", "Ann")
    each("erase one contract", "erase", "contracts", "1.txt", "--by", "Ann", "--reason", "A benchmark.", "--yes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("baseline", nargs="?", type=Path)
    parser.add_argument("--contracts", type=int, default=1000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        releases = filter(None, (CANON, given.baseline))
        measure({canon: Path(folder, str(number)) for number, canon in enumerate(releases)}, given.contracts)
