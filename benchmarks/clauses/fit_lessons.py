"""Fits the confidences of what is learnt from a review, and measures it. It needs scikit-learn.

    python benchmarks/clauses/fit_lessons.py DATA OUT

A reviewer is played by CUAD's labels: in each reviewed contract they quote the first labelled span, or find nothing.
The kind's own finder is hidden from the lesson, so that it stands for a kind that has none. lessons.json is written to
OUT, whose finders are used.
"""

import json
import random
import sys
from functools import cache
from itertools import takewhile
from pathlib import Path
from unittest.mock import patch

import numpy as np
from labelled import ROWS, contracts
from sklearn.linear_model import LogisticRegression

from canon.reason.clauses import documents, finder, lessons, weights
from canon.reason.clauses.whole_contract import kind_meant

TESTED = 20
COMMON = 30
"""So many contracts have to have a kind."""


def marked(contract, kind):
    numbers = np.flatnonzero(contract.overlap[kind] > 0.3).tolist()
    first = [number for _, number in takewhile(lambda pair: pair[1] - pair[0] == numbers[0], enumerate(numbers))]
    return lessons.Marked(contract.document, first)


def trial(kind, reviewed, tested):
    """For each tested contract: the signs of its best passages, and which of them are the clause."""
    lesson = hidden(kind, reviewed)
    for one in tested if lesson.scorer else ():
        scores = lesson.scorer.scores(one.document)
        best = finder.best_of(scores)
        yield lessons.signs(scores[best], lesson.record), one.overlap[kind][best] > 0, one.overlap[kind].any()


def hidden(kind, reviewed):
    leads = lessons._leads
    with patch.object(lessons, "_leads", lambda *given: leads(*given) * (np.arange(len(ROWS)) != ROWS[kind])):
        return lessons.learn([marked(one, kind) for one in reviewed], (), 0)


def logistic(given, labels):
    fitted = LogisticRegression().fit(given, labels)
    return np.append(fitted.coef_[0], fitted.intercept_).round(3).tolist()


def on_suite(data, everything, draw):
    """Whether the clause comes first, for each case that has one. The reviewed contracts are not the suite's."""
    cases = [json.loads(line) for line in (data / "suites/clauses/cases.jsonl").read_bytes().splitlines()]
    in_suite = {case["scope"] for case in cases}
    for question in sorted({case["question"] for case in cases}):
        kind, scopes = kind_meant(question), {case["scope"] for case in cases if case["question"] == question}
        having = [one for one in everything if one.overlap[kind].any()]
        tested = [one for one in having if one.document.source in scopes]
        others = [one for one in having if one.document.source not in in_suite]
        for _ in range(5):
            yield from (right[0] for _, right, _ in trial(kind, draw.sample(others, 5), tested))


def main(data, out):
    weights.FOLDER, draw = out, random.Random(0)
    lessons._rows, finder.rows_of = cache(lessons._rows), cache(finder.rows_of)
    documents.genre = cache(documents.genre)
    everything = list(contracts(data / "labelled", "cuad"))
    having = {kind: [one for one in everything if one.overlap[kind].any()] for kind in everything[0].overlap}
    having = {kind: some for kind, some in having.items() if len(some) >= COMMON}
    cases = []
    for kind, some in having.items():
        for count in (1, 2, 3, 5, 8, 15):
            # Reviewers meet documents as they come, but learn only once they have found something.
            first = draw.choice(some)
            others = draw.sample([one for one in everything if one is not first], count - 1 + TESTED)
            cases += trial(
                kind,
                [first, *others[TESTED:]],
                others[:TESTED],
            )
    present = [(signs, right) for signs, right, is_there in cases if is_there]
    fitted = {
        "choice": logistic(np.vstack([signs for signs, _ in present]), np.concatenate([right for _, right in present])),
        "presence": logistic([signs[0] for signs, _, _ in cases], [is_there for _, _, is_there in cases]),
    }
    (out / weights.LESSONS).write_text(json.dumps(fitted) + "\n")
    for count in (1, 3, 5, 10):
        firsts = {}
        for kind, some in having.items():
            draws = (draw.sample(some, count + TESTED) for _ in range(3))
            firsts[kind] = np.mean(
                [right[0] for drawn in draws for _, right, _ in trial(kind, drawn[:count], drawn[count:])]
            )
        print(f"After {count} contracts with the clause, it is first in {np.mean(list(firsts.values())):.2f}")
        if count == 5:
            print({kind: round(float(share), 2) for kind, share in firsts.items()})
    print(f"On the cases of the suite `clauses`, after 5: {np.mean(list(on_suite(data, everything, draw))):.2f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
