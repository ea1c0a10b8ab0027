"""Fits the scales of an `ask` reader on one half of each suite, and reports on the other half.

    python benchmarks/calibrate_answers.py local SUITE... [--cache FILE] [--keep]

A suite is a folder with `docs/` and `cases.jsonl`. The small folders beside this script are always included. A case's
half is set by a hash of its id. Unless `--keep` is given, the weights are fitted first and printed as the reader's
options. Thresholds are kept as they are.
"""

import argparse
import hashlib
import json
import shelve
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import yaml
from fitting import Remembering, logistic

from canon.index.library import Library
from canon.ingest.dataset import scan
from canon.readers.answer.question import Question
from canon.readers.interface import ReaderContext, ReadingKind
from canon.readers.registry import choose

RIDGE = 0.3


@dataclass
class Case:
    suite: str
    library: Library
    gold: dict

    @property
    def held_out(self):
        return hashlib.sha256(str(self.gold["id"]).encode()).digest()[0] % 2 == 1

    def context(self, reader, calls):
        return ReaderContext(self.library, calls, reader.retrieval, self.gold.get("scope"))

    def is_reached_by(self, quotes):
        """As the suites are scored: by the first quote or, where two places are needed, by the first three."""
        needed = self.gold.get("sources_needed", 1)
        reached = {
            place.get("side", place["source"])
            for quote in quotes[: 1 if needed == 1 else 3]
            for place in self.gold["evidence"]
            if place["source"] == quote.document.source
            and place["span"][0] < quote.span[1]
            and quote.span[0] < place["span"][1]
        }
        return len(reached) >= needed


def suite(folder):
    library = Library(lambda: scan(folder / "docs"))
    return [Case(folder.name, library, json.loads(line)) for line in (folder / "cases.jsonl").read_bytes().splitlines()]


def small_folders(root):
    for name, folder in yaml.safe_load(Path(__file__).with_name("small_folders.yaml").read_bytes()).items():
        files = {source: text.encode() for source, text in folder["files"].items()}
        (root / name).mkdir()
        for source, text in files.items():
            (root / name / source).write_bytes(text)
        library = Library(lambda name=name: scan(root / name))
        folder["insufficient"] = dict.fromkeys(folder["insufficient"], ())
        for expect in ("answered", "conflicting", "insufficient"):
            for question, given in folder.get(expect, {}).items():
                sides = [given] if isinstance(given, str) else given
                evidence = [
                    {"side": side, "source": source, "span": (at, at + len(side.encode()))}
                    for side in sides
                    for source, text in files.items()
                    if (at := text.find(side.encode())) >= 0
                ]
                gold = {"id": f"{name} {question}", "question": question, "expect": expect, "evidence": evidence}
                yield Case("small", library, gold | {"sources_needed": max(1, len(sides))})


def examples(reader, cases, calls):
    """For each scale, its candidates' features and whether each is right."""
    rows = defaultdict(list)
    for case in cases:
        question = Question(case.gold["question"])
        singles, pairs = reader.candidates(question, case.context(reader, calls))
        rows["two_step"] += [(pair.features, case.is_reached_by([pair.passage, pair.via])) for pair in pairs]
        # One passage is never right where two are needed, but that says nothing against such passages.
        for single in singles if case.gold.get("sources_needed", 1) == 1 else ():
            *gate, scale = reader.scales(question, single)
            is_there = case.gold["expect"] != "insufficient"
            if gate and single is singles[0]:
                rows[gate[0]].append((single.features, is_there))
            if is_there or not gate:
                rows[scale].append((single.features, case.is_reached_by([single.passage])))
    return rows


def fitted(scale, rows):
    """Over the features that the scale already weighs."""
    names = list(scale.weights)
    x = np.array([[1, *(features.get(name, 0) for name in names)] for features, _ in rows], float)
    y = np.array([right for _, right in rows], float)
    bias, *rest = logistic(x, y, [1e-6] + [RIDGE] * len(names))
    return scale.but(bias=bias, weights=dict(zip(names, rest, strict=True)))


def quoted(proposal):
    return [*proposal.quotes, *(quote for earlier in proposal.builds_on for quote in quoted(earlier))]


def outcome(reader, case, calls):
    reading = reader.read(case.gold["question"], case.context(reader, calls))
    quotes = list(dict.fromkeys(quote for proposal in reading.proposals for quote in quoted(proposal)))
    return case, reading, reading.status == case.gold["expect"] and (not quotes or case.is_reached_by(quotes))


def summary(outcomes):
    def share(values):
        values = list(values)
        return f"{fmean(values):.3f}" if values else "  -  "

    absent = (bool(reading.proposals) for case, reading, _ in outcomes if case.gold["expect"] == "insufficient")
    return (
        f"n {len(outcomes):3}  correct {share(right for *_, right in outcomes)}  "
        f"precision {share(right for _, reading, right in outcomes if reading.proposals)}  false {share(absent)}"
    )


def report(outcomes):
    for name in dict.fromkeys(case.suite for case, *_ in outcomes):
        whole = [row for row in outcomes if row[0].suite == name]
        print(f"{name:9} held out: {summary([row for row in whole if row[0].held_out])}   whole: {summary(whole)}")
    print("confidence of held-out answers")
    for low, high in ((0, 0.3), (0.3, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1.01)):
        held = [(r.confidence, right) for case, r, right in outcomes if case.held_out and r.proposals]
        if band := [row for row in held if low <= row[0] < high]:
            stated, right = map(fmean, zip(*band, strict=True))
            print(f"  from {low:.1f}: n {len(band):3}  stated {stated:.2f}  right {right:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("reader", choices=["local", "lexical"])
    parser.add_argument("suites", nargs="*", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps the models' outputs between runs")
    parser.add_argument("--keep", action="store_true", help="report on the reader's own weights")
    given = parser.parse_args()
    reader = choose(given.reader, ReadingKind.ANSWER)
    with tempfile.TemporaryDirectory() as root, shelve.open(str(given.cache or Path(root, "calls"))) as receipts:
        calls = Remembering(receipts)
        cases = [*(case for folder in given.suites for case in suite(folder)), *small_folders(Path(root))]
        if not given.keep:
            rows = examples(reader, [case for case in cases if not case.held_out], calls)
            scales = {name: fitted(getattr(reader, name), rows[name]) for name in sorted(rows)}
            print(json.dumps({name: scale.to_json() for name, scale in scales.items()}))
            reader = reader.but(**scales)
        report([outcome(reader, case, calls) for case in cases])


if __name__ == "__main__":
    main()
