"""Fit the model that picks the passages between a question and its answer, and write it into the package.

    python benchmarks/fit_bridges.py TWO_STEP_SUITE ONE_STEP_SUITE...

Each labelled passage, and the lexical reader's own, is taken for the answer in turn. In the first suite the other
labelled passages are right; in the others none is. The figures are by five-fold cross-validation over questions.
"""

import json
import sys
from pathlib import Path

import numpy as np
from scipy import optimize

from canon.core.calls import Unrecorded
from canon.index.library import Library
from canon.ingest.dataset import scan
from canon.reason.readers.answer.lexical import LexicalReader
from canon.reason.readers.interface import ReaderContext
from canon.reason.readers.weights import LogisticModel
from canon.reason.steps import bridges

FOLDS, THRESHOLD, PENALTY = 5, 0.2, 1.0


def is_labelled(passage, case):
    start, end = passage.span
    return any(
        one["source"] == passage.document.source and one["span"][0] < end and start < one["span"][1]
        for one in case["evidence"]
    )


def examples(suite):
    """For each: its question's number, the case, whether the reader chose it, what is cited, and the candidates."""
    dataset, reader = scan(suite / "docs"), LexicalReader()
    library = Library(lambda: dataset)
    cases = [json.loads(line) for line in (suite / "cases.jsonl").read_bytes().splitlines()]
    for number, case in enumerate(case for case in cases if case.get("evidence") and not case.get("scope")):
        context = ReaderContext(library, Unrecorded(), reader.retrieval)
        sources = dict.fromkeys(one["source"] for one in case["evidence"])
        labelled = [next(p for p in library.document(source).passages if is_labelled(p, case)) for source in sources]
        read = [bridges.passages_of(main) for main in reader.read(case["question"], context).proposals[:1]]
        for cited in [*read, *([passage] for passage in labelled)]:
            yield (
                number,
                case,
                any(cited is own for own in read),
                cited,
                bridges.candidates(case["question"], cited, context),
            )


def fit(some):
    found = [
        (one, "sources_needed" in case and is_labelled(one.passage, case)) for _, case, *_, own in some for one in own
    ]
    names = list(found[0][0].features)
    rows = np.array([[*(one.features[name] for name in names), 1] for one, _ in found])
    right, penalties = np.array([is_right for _, is_right in found], float), np.array([PENALTY] * len(names) + [0])

    def loss(weights):
        logits = rows @ weights
        lost = np.logaddexp(0, logits).sum() - right @ logits + penalties @ weights**2 / 2
        return lost, rows.T @ (1 / (1 + np.exp(-logits)) - right) + penalties * weights

    *weights, bias = optimize.minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x.round(2).tolist()
    return LogisticModel(threshold=THRESHOLD, bias=bias, weights=dict(zip(names, weights, strict=True)))


def main(suites):
    found = [example for suite in suites for example in examples(suite)]
    models = [fit([one for one in found if one[0] % FOLDS != fold]) for fold in range(FOLDS)]
    reached, added, needless = {False: [], True: []}, [], []
    for number, case, is_read, cited, own in found:
        more = bridges.chosen(own, cited, models[number % FOLDS])
        if "sources_needed" in case:
            reached[is_read].append(len({p.document.source for p in (*cited, *more)[:3] if is_labelled(p, case)}) > 1)
            added += [is_labelled(passage, case) for passage in more]
        else:
            needless.append(bool(more))
    print(f"Both sources are reached for {np.mean(reached[False]):.2f} from a labelled passage,")
    print(f"and for {sum(reached[True])} of the {len(reached[True])} that the lexical reader answers.")
    print(
        f"{np.mean(added):.2f} of the passages added are labelled. {np.mean(needless):.3f} of one-step answers get one."
    )
    Path(bridges.__file__).with_name(bridges.WEIGHTS).write_text(json.dumps(fit(found).to_json(), indent=1) + "\n")


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])))
