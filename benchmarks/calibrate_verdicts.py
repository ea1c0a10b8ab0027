"""Fits the weights of the local checker, and reports how they do on cases that they were not fitted on.

    python benchmarks/calibrate_verdicts.py SUITE... [--cache FILE] [--out DIR]

A suite is a folder with `docs/` and `cases.jsonl`; the everyday statements beside this script are always included.
Statements fall into four folds, and so do documents. A held-out case is checked with weights fitted on the cases that
share neither of its folds. The weights that are printed, as the checker's options, are fitted on all cases.
"""

import argparse
import dbm
import json
import tempfile
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np
import yaml
from fitting import Remembering, logistic

from canon.compat.reason.engine import reason
from canon.core.progress import silent
from canon.evaluation.measures import Scored, accuracy
from canon.evaluation.suite import GoldCase, load_suite
from canon.index.library import Library
from canon.readers.check.features import Signals, measure
from canon.readers.check.local import LocalChecker
from canon.readers.interface import ReaderContext, Stance
from canon.record.claims import Status

FOLDS = 4
RIDGE = 2.0
STANCES = {"support": (Stance.ASSERTS, Status.SUPPORTED), "denial": (Stance.DENIES, Status.CONTRADICTED)}


@dataclass(eq=False)
class Case:
    suite: str
    library: Library
    gold: GoldCase

    @property
    def folds(self):
        document = self.gold.scope or next((place.source for place in self.gold.evidence), self.gold.statement)
        return tuple(zlib.crc32(name.encode()) % FOLDS for name in (self.gold.statement, document))

    def examples(self, checker, calls):
        """For each set of weights, the signals of each candidate and whether it would make the right result."""
        statement, context = self.gold.statement, ReaderContext(self.library, calls, checker.retrieval, self.gold.scope)
        hits = context.search(statement)
        candidates = [] if self.gold.expect is Status.CONFLICTING else checker.shortlist(statement, hits, context)
        return {
            name: [
                (
                    measure(statement, candidate, stance, [hit.passage for hit in hits]),
                    self.gold.expect is status and self.is_gold(candidate.passage),
                )
                for candidate in candidates
            ]
            for name, (stance, status) in STANCES.items()
        }

    def is_gold(self, passage):
        start, end = passage.span
        spans = (place.span for place in self.gold.evidence if place.source == passage.document.source)
        return any(first < end and start < last for first, last in spans)

    def checked(self, checker, calls):
        return Scored(self.gold, reason(self.gold.spec, checker, self.library, calls).conclusion)


def cases_of(folder):
    suite = load_suite(str(folder), silent)
    library = Library(lambda: suite.dataset)
    return [Case(suite.name, library, gold) for gold in suite.cases]


def write_everyday(folder):
    """The everyday statements as one suite, each scoped to its own files."""
    (folder / "docs").mkdir(parents=True, exist_ok=True)
    rows = []
    for number, group in enumerate(yaml.safe_load(Path(__file__).with_name("everyday_statements.yaml").read_bytes())):
        files = {f"{number:02}-{name}": text for name, text in group.pop("files").items()}
        for source, text in files.items():
            (folder / "docs" / source).write_bytes(text.encode())
        group["insufficient"] = {statement: [] for statement in group["insufficient"]}
        for expect, statements in group.items():
            for statement, given in statements.items():
                quotes = [given] if isinstance(given, str) else given
                evidence = [{"source": name, "quote": q} for q in quotes for name in files if q in files[name]]
                row = {"id": len(rows), "statement": statement, "scope": f"{number:02}-*", "expect": expect}
                rows.append(row | {"evidence": evidence, "sources_needed": 1 + (expect == "conflicting")})
    (folder / "cases.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return folder


def fitted(examples):
    """The ridge is on standardised signals, and spares the bias."""
    x = np.array([[value for _, value in signals] for signals, _ in examples], float)
    y = np.array([right for _, right in examples], float)
    return Signals(**dict(zip(Signals.model_fields, logistic(x, y, RIDGE * x.var(axis=0) + 1e-6), strict=True)))


def report(title, cases, results, out):
    for suite in dict.fromkeys(case.suite for case in cases):
        own = [result for case, result in zip(cases, results, strict=True) if case.suite == suite]
        print(f"{title:9} {suite:10} {len(own):4}", *(f"{name} {value}" for name, value in accuracy(own).items()))
        if out:
            rows = [{"id": result.case.id, **result.conclusion.to_json()} for result in own]
            (out / f"{suite}-{title}.json").write_text(json.dumps({"results": rows}))


def report_calibration(cases, results):
    for suite in dict.fromkeys(case.suite for case in cases):
        decided = [r for case, r in zip(cases, results, strict=True) if case.suite == suite and r.decided]
        for low, high in ((0, 0.3), (0.3, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1.01)):
            if band := [result for result in decided if low <= result.conclusion.confidence < high]:
                stated, right = fmean(r.conclusion.confidence for r in band), fmean(r.right for r in band)
                print(f"{suite:10} from {low:.1f}: {len(band):4} verdicts, stated {stated:.2f}, right {right:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="*", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps the models' outputs between runs")
    parser.add_argument("--out", type=Path, help="a folder for the results, in the form of `canon check --json`")
    given = parser.parse_args()
    checker = LocalChecker()
    with tempfile.TemporaryDirectory() as root, dbm.open(str(given.cache or Path(root, "calls")), "c") as receipts:
        calls = Remembering(receipts)
        cases = [
            case for folder in (*given.suites, write_everyday(Path(root, "everyday"))) for case in cases_of(folder)
        ]
        examples = {case: case.examples(checker, calls) for case in cases}

        @cache
        def weights(held_out=(None, None)):
            kept = [case for case in cases if all(a != b for a, b in zip(case.folds, held_out, strict=True))]
            return {name: fitted([row for case in kept for row in examples[case][name]]) for name in STANCES}

        print(json.dumps({name: signals.to_json() for name, signals in weights().items()}))
        report("whole", cases, [case.checked(checker.but(**weights()), calls) for case in cases], given.out)
        report(
            "held-out", cases, [case.checked(checker.but(**weights(case.folds)), calls) for case in cases], given.out
        )
        print("Held out, with min_confidence 0")
        eager = checker.but(min_confidence=0)
        report_calibration(cases, [case.checked(eager.but(**weights(case.folds)), calls) for case in cases])


if __name__ == "__main__":
    main()
