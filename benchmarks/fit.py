"""Fits the weights of the local readers, and measures them on documents that they were not fitted on.

    python benchmarks/fit.py DATA WORK [--reader local:small] [--write] [SUITE[=CASES]]... [--measure SUITE[=CASES]...]

DATA holds `suites/`, `documents/` and `labelled/`. WORK keeps the models' replies. Each case is read with
weights fitted on the other folds, and the results go to WORK/READER-SUITE.json in the form that `canon ask --json`
prints. `--write` puts the weights fitted on all folds into the package. Those of `local:small` were fitted on
`everyday=80 everyday-2=80 everyday-statements everyday-2-statements small_folders=100 small_statements=100
agreements=250`.
"""

import argparse
import json
import os
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import heads
import numpy as np
import suites

from canon.checks.conclusion import conclude
from canon.core.calls import Unrecorded
from canon.reason.clauses.planning import with_kinds
from canon.reason.execution import reason_about
from canon.reason.readers import model_calls
from canon.reason.readers.answer.question import Question
from canon.reason.readers.check.local import silence
from canon.reason.readers.interface import ReaderContext, ReadingKind, Stance
from canon.reason.readers.registry import choose
from canon.record.claims import Status
from canon.runtime.gate import LoneGate
from canon.store.results import Result

PACKAGE = Path(__file__).parents[1] / "src/canon"
SAMPLES = {
    # suite: how many cases, how much each counts in a fit, and how many of its windows the heads are fitted on
    "everyday": (130, 2, 6),
    "everyday-2": (130, 2, 6),
    "everyday-statements": (50, 2, 0),
    "everyday-2-statements": (50, 2, 0),
    "policies": (350, 1, 2),
    "small_folders": (100, 0.7, 2),
    "small_statements": (100, 0.7, 0),
    "policies-2": (450, 1, 3),
    "agreements": (869, 1, 3),
    "wiki": (400, 1.5, 2),
    "science": (400, 0.4, 0),
}
FOUND = ["relevance", "less_relevant", "behind", "rank", "other_party", "unknown_names", "covered"]
ENTAILED = [*FOUND, "entailed", "entailed_against", "alone", "sentence"]
VERDICT = [*ENTAILED, "read", "read_against", "agreed", "wrong_party"]
ANSWER = [
    "window",
    "relevance",
    "rank",
    "runner_up",
    "sentence",
    "answers",
    "unknown_names",
    "other_party",
    "wrong_party",
]
FEATURES = {
    # The name in weights.json: the readers' field, and what it weighs
    "promise": ("promise", [*FOUND, "likeness"]),
    "window{}": ("window", [*FOUND, "bears", "likeness"]),
    "sentence": ("sentence", ["attention", "less_covered", "retrieved", "answers"]),
    "yes{}": ("yes", ["read", "entailed"]),
    "open{}": ("open", [*ANSWER, "near_miss", "short", "lacks_value", "wants_value", "items"]),
    "closed{}": ("closed", [*ANSWER, "decided", "sureness"]),
    "absent{}": ("absent", ["window", "answers", "promise", "relevance", "covered", "names_apart"]),
    "support{}": ("supports", VERDICT),
    "denial{}": ("denies", VERDICT),
    "undecided{}": ("absent", ["window", "promise", "relevance", "covered"]),
    "support:multilingual": ("multilingual_supports", ENTAILED),
    "denial:multilingual": ("multilingual_denies", ENTAILED),
}
AGAINST = {
    "less_relevant",
    "behind",
    "rank",
    "less_covered",
    "read_against",
    "entailed_against",
    "runner_up",
    "near_miss",
}
EITHER_WAY = {"wants_value", "items"}
"""Every other feature can only speak for a result, and against a silence."""
RIDGE = 0.5
FIXED = {"other_party": -2, "wrong_party": -3.5, "unknown_names": -1, "lacks_value": -1, "likeness": 1.5}
FIXED |= {"names_apart": -3}
"""The suites have few cases of these, and an answer for the wrong firm is the worst kind of error. So is a confident
silence on a question whose names stand in several documents, which takes two steps."""


def promises(reader, case, found, context):
    for evidence in found:
        yield "promise", evidence.features, bool(case.reached(evidence.window.passages))


def windows(reader, case, found, context):
    if case.job == "answer":
        for evidence in reader.examine_in_turn(Question(case.subject.text), found, context):
            yield "window{}", evidence.features, bool(case.reached(evidence.window.passages))


def sentences_and_verdicts(reader, case, found, context):
    if case.job == "check" or not case.gold["evidence"]:
        return
    question = Question(case.subject.text)
    best, answer = reader.best_answer(question, found, context)
    sentences = reader.sentences(question.text, best, context)
    if 0 < sum(bool(case.reached([one])) for one in sentences) < len(sentences):
        yield from (("sentence", features, bool(case.reached([one]))) for one, features in sentences.items())
    if "read" in answer.features and case.gold.get("verdict") and case.reached(best.window.passages):
        yield "yes{}", answer.features, case.gold["verdict"] == "yes"


def results(reader, case, found, context):
    if case.job == "answer":
        question = Question(case.subject.text)
        _, answer = reader.best_answer(question, found, context)
        yield "closed{}" if question.is_yes_no else "open{}", answer.features, case.is_answered_by(answer)
        return
    for weighed in (one for one in reader.weigh_in_turn(case.subject.text, found, context) if one.passages):
        name, status = ("support", "supported") if weighed.stance is Stance.ASSERTS else ("denial", "contradicted")
        is_right = case.gold["expect"] in ("conflicting", status) and bool(
            case.reached([weighed.passages[0], *weighed.beside])
        )
        yield name + "{}", weighed.features, is_right
        yield f"{name}:multilingual", weighed.features, is_right  # No suite has statements in another language.


def silences(reader, case, found, context):
    text, is_silent = case.subject.text, case.gold["expect"] == "insufficient"
    if case.job == "answer":
        best, answer = reader.best_answer(Question(text), found, context)
        if answer.confidence < reader.scale(Question(text), best).threshold:
            yield "absent{}", answer.features, is_silent
    else:
        stances = list(reader.weigh_in_turn(text, found, context))
        if all(weighed.confidence < reader.supports.threshold for weighed in stances if weighed.passages):
            yield "undecided{}", silence(found, stances), is_silent


STAGES = (promises, windows, sentences_and_verdicts, results, silences)
"""Each gives, for one case, what the reader judges: the model's name, the features, and whether that is right.

A stage is read with the weights of those before it.
"""


def logistic(rows, names, sign):
    """A weighted logistic regression with a ridge, by Newton's method. A feature with the wrong sign is dropped."""
    fixed = {name: FIXED[name] for name in names if name in FIXED}
    free = [name for name in names if name not in FIXED]
    x = np.array([[1, *(features.get(name, 0) for name in free)] for features, _, _ in rows], float)
    offset = np.array([sum(weight * row[0].get(name, 0) for name, weight in fixed.items()) for row in rows])
    y, counts = (np.array([row[column] for row in rows], float) for column in (1, 2))
    penalty, weights = np.diag([0.05] + [RIDGE] * len(free)), np.zeros(x.shape[1])
    for _ in range(25):
        p = (1 + np.tanh((x @ weights + offset) / 2)) / 2
        slope = x.T @ (counts * (y - p)) - penalty @ weights
        weights += np.linalg.solve((x.T * counts * p * (1 - p)) @ x + penalty, slope)
    bias, *rest = weights.round(2).tolist()
    found = dict(zip(free, rest, strict=True))
    signed = {name: sign * (-one if name in AGAINST else one) for name, one in found.items() if name not in EITHER_WAY}
    if min(signed.values(), default=0) < 0:
        return logistic(rows, [name for name in names if name != min(signed, key=signed.get)], sign)
    return {"bias": bias, "weights": found | fixed}


class Fit:
    """What has been fitted so far: without each fold in turn and, under None, on all."""

    def __init__(self, reader_name):
        self.readers = {job: choose(reader_name, job) for job in ReadingKind}
        self.is_small = reader_name != "local"
        self.heads, self.weights = {}, {fold: {} for fold in (None, *range(suites.FOLDS))}
        self._found = {}

    def held_out(self, read, cases):
        """Each case with what `read` makes of it, given a reader that has seen none of its documents."""
        for fold in range(suites.FOLDS):
            model_calls.heads_of = lambda _, fold=fold: self.heads.get(fold)
            own, readers = (
                [case for case in cases if case.fold == fold],
                {j: self._reader(j, fold) for j in ReadingKind},
            )
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                yield from zip(own, pool.map(read, [readers[case.job] for case in own], own), strict=True)

    def run(self, cases):
        rated = [(case.fold, one) for case, some in self.held_out(self._rated, cases) for one in some]
        self.heads = {left: heads.fit([one for fold, one in rated if fold != left]) for left in self.weights}
        for stage in STAGES:
            rows = defaultdict(list)
            for case, observed in self.held_out(partial(self._observed, stage), cases):
                for name, features, is_right in observed:
                    rows[name].append((case.fold, (features, is_right, SAMPLES[case.suite][1])))
            for name in filter(self._is_its_own, rows):
                for left, weights in self.weights.items():
                    kept = [row for fold, row in rows[name] if fold != left]
                    weights[name] = logistic(kept, FEATURES[name][1], -1 if FEATURES[name][0] == "absent" else 1)
                print(name, len(rows[name]), self.weights[None][name], flush=True)

    def _reader(self, job, fold):
        reader, others = self.readers[job], "undecided{}" if job == "answer" else "absent{}"
        fields = {FEATURES[name][0]: fitted for name, fitted in self.weights[fold].items() if name != others}
        return reader.but(**{f: getattr(reader, f).but(**one) for f, one in fields.items() if hasattr(reader, f)})

    def _gathered(self, reader, case):
        """Each case is searched for once."""
        if id(case) not in self._found:
            context = ReaderContext(case.library, Unrecorded(), reader.retrieval, case.subject.scope)
            self._found[id(case)] = reader.gather(case.subject.text, context), context
        found, context = self._found[id(case)]
        return reader.by_promise(found), context

    def _rated(self, reader, case):
        found, _ = self._gathered(reader, case)
        count = SAMPLES[case.suite][2] if case.job == "answer" else 0
        return list(heads.observations(reader, case, found, count))

    def _observed(self, stage, reader, case):
        found, context = self._gathered(reader, case)
        return list(stage(reader, case, found, context)) if found else []

    def _is_its_own(self, name):
        """The multilingual entailment model is of the small one's size."""
        return "{}" in name or self.is_small == ("multilingual" in name)

    def write(self):
        path = PACKAGE / "reason/readers/weights.json"
        table = json.loads(path.read_bytes())
        for name, weights in self.weights[None].items():
            table[name.format(":small" * self.is_small)] |= weights
        path.write_text(json.dumps(table, indent=1) + "\n")
        path, model = PACKAGE / "models/local/heads.json", self.readers["answer"].instruct
        table = json.loads(path.read_bytes()) | {model.tool("instruct").version: self.heads[None].to_json()}
        path.write_text(json.dumps(table) + "\n")


def result(reader, case):
    """As a run gives it, checks included."""
    gate, [subject] = LoneGate(Unrecorded()), with_kinds([case.subject], reader)
    record = gate.record(case.job, subject, reason_about(reader, subject, case.library, gate))
    record.output = conclude(record, gate.blobs).output
    record.status = Status(record.output.conclusion.status)
    return Result.of(record, gate.blobs).to_json()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("root", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("samples", nargs="*", default=[f"{name}={count}" for name, (count, *_) in SAMPLES.items()])
    parser.add_argument("--reader", default="local")
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--measure", nargs="*", default=[])
    given = parser.parse_intermixed_args()
    suites.remember_replies(given.work)

    fit = Fit(given.reader)
    fit.run([case for name in given.samples for case in suites.sample(given.root, name, given.work)])
    if given.write:
        fit.write()
    for name in given.measure:
        found = [one for _, one in fit.held_out(result, suites.sample(given.root, name, given.work))]
        path = given.work / f"{given.reader.replace(':', '-')}-{name.partition('=')[0]}.json"
        path.write_text(json.dumps({"results": found}))
        print(path)


if __name__ == "__main__":
    main()
