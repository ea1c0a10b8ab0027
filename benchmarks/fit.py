"""Fits the weights of the local readers, and measures them on cases that they were not fitted on.

    python benchmarks/fit.py SUITES WORK [--reader local:small] [--write] [SUITE[=CASES]]...

SUITES holds the suites. WORK keeps the models' replies, so a second run is quick. Each fifth of a sample is read with
weights fitted on the other fifths, and the results go to WORK/READER-SUITE.json in the form that `canon ask --json`
prints. `--write` puts the weights fitted on all into src/canon/reason/readers/weights.json. A reader stops at the
first window that it is sure of, so the weights bear on what is read: run it again until they settle.
"""

import argparse
import json
import os
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import suites

from canon.checks.conclusion import conclude
from canon.core.calls import Unrecorded
from canon.reason.execution import reason_about
from canon.reason.readers.answer.question import Question
from canon.reason.readers.interface import ReaderContext, ReadingKind, Stance
from canon.reason.readers.registry import choose
from canon.record.claims import Status
from canon.runtime.gate import LoneGate
from canon.store.results import Result

WEIGHTS = Path(__file__).parents[1] / "src/canon/reason/readers/weights.json"
SAMPLES = {
    # suite: how many cases, and how much each counts in a fit
    "everyday": (130, 2),
    "everyday-statements": (50, 2),
    "small_folders": (100, 0.7),
    "small_statements": (100, 0.7),
    "clauses": (130, 1),
    "contracts": (130, 1),
    "terms": (60, 0),
    "wiki": (130, 1),
    "science": (24, 1),
    "privacy": (40, 0.3),
    "multihop": (40, 0),
    "clauses+examples": (40, 1),
    "lang-de": (40, 1),
    "lang-zh": (40, 1),
}
FOUND = ["relevance", "less_relevant", "behind", "rank", "other_party", "unknown_names", "covered"]
GUIDED = ["likeness", "guided"]
VERDICT = ["window", "window_against", "sentence", "sentence_against", "agreed"]
FEATURES = {
    # The reader's field: its name in weights.json, and what it weighs
    "promise": ("promise", FOUND + GUIDED),
    "sentence": ("sentence", ["attention", "less_attention", "less_relevant", "less_covered", "retrieved", "answers"]),
    "open": ("open{}", [*FOUND, *GUIDED, "bears", "answers", "short", "lacks_value", "wants_value"]),
    "closed": ("closed{}", [*FOUND, *GUIDED, "answers", "decided"]),
    "supports": ("support{}", FOUND + VERDICT),
    "denies": ("denial{}", FOUND + VERDICT),
    "multilingual": ("open:multilingual", FOUND),
    "multilingual_supports": ("support:multilingual", FOUND + VERDICT[2:4]),
    "multilingual_denies": ("denial:multilingual", FOUND + VERDICT[2:4]),
}
AGAINST = {"less_relevant", "behind", "rank", "less_attention"}
AGAINST |= {"less_covered", "window_against", "sentence_against"}
EITHER_WAY = {"guided", "wants_value"}
"""Every other feature can only speak for a result."""
RIDGE = 0.5
FIXED = {"other_party": -2, "unknown_names": -1, "lacks_value": -1}
"""The suites have few cases of these, and an answer for the wrong firm is the worst kind of error."""


def observations(reader, case):
    """For each field of the reader: the features of what it judges in this case, and whether that is right."""
    subject, expect = case.subject, case.gold["expect"]
    examples = tuple(example.text for example in subject.examples)
    context = ReaderContext(case.library, Unrecorded(), reader.retrieval, subject.scope, examples=examples)
    found = reader.gather(subject.text, context)
    for evidence in found:
        yield "promise", evidence.features, bool(case.reached(evidence.window.passages))
    if case.job == "check":
        for weighed in reader.weigh_in_turn(subject.text, found, context):
            is_support = weighed.stance is Stance.ASSERTS
            is_right = expect in ("conflicting", "supported" if is_support else "contradicted")
            is_right &= bool(case.reached(weighed.passages[:1]))
            for field in ("{}", "multilingual_{}"):  # No suite has statements in another language.
                yield field.format("supports" if is_support else "denies"), weighed.features, is_right
        return
    question = Question(subject.text)
    for evidence in reader.examine_in_turn(question, found, context):
        cited = reader.best_sentences(subject.text, evidence, context)[0][0]
        field = "closed" if question.is_yes_no else "open"
        is_right = bool(case.reached([cited]))
        yield "multilingual", evidence.features, is_right  # Its own suites have no question without an answer.
        if evidence.language == "en":
            if question.is_yes_no and case.gold.get("verdict"):
                is_right &= (evidence.reply.shares[0] >= evidence.reply.shares[2]) == (case.gold["verdict"] == "yes")
            yield field, evidence.features, is_right
        yield from sentence_observations(reader, case, evidence, context)


def sentence_observations(reader, case, evidence, context):
    sentences = reader.sentences(case.subject.text, evidence, context)
    if 0 < sum(bool(case.reached([one])) for one in sentences) < len(sentences):
        yield from (("sentence", features, bool(case.reached([one]))) for one, features in sentences.items())


def logistic(rows, names):
    """A weighted logistic regression with a ridge, by Newton's method. A feature with the wrong sign is dropped."""
    fixed = {name: FIXED[name] for name in names if name in FIXED}
    free = [name for name in names if name not in FIXED]
    x = np.array([[1, *(features.get(name, 0) for name in free)] for features, _, _ in rows], float)
    offset = np.array([sum(weight * row[0].get(name, 0) for name, weight in fixed.items()) for row in rows])
    y, counts = (np.array([row[column] for row in rows], float) for column in (1, 2))
    penalty, weights = np.diag([1e-3] + [RIDGE] * len(free)), np.zeros(x.shape[1])
    for _ in range(25):
        p = (1 + np.tanh((x @ weights + offset) / 2)) / 2
        slope = x.T @ (counts * (y - p)) - penalty @ weights
        weights += np.linalg.solve((x.T * counts * p * (1 - p)) @ x + penalty, slope)
    bias, *rest = weights.round(2).tolist()
    found = dict(zip(free, rest, strict=True))
    signed = {name: -weight if name in AGAINST else weight for name, weight in found.items() if name not in EITHER_WAY}
    if signed[worst := min(signed, key=signed.get)] < 0:
        return logistic(rows, [name for name in names if name != worst])
    return {"bias": bias, "weights": found | fixed}


def fit(observed, left_out, is_small):
    rows = defaultdict(list)
    for case, seen in observed:
        for field, features, is_right in seen if case.fold != left_out else ():
            rows[field].append((features, is_right, SAMPLES[case.suite][1]))
    own = (field for field in rows if "{}" in FEATURES[field][0] or not is_small)
    return {field: logistic(rows[field], FEATURES[field][1]) for field in own}


def result(reader, case):
    """As a run gives it, checks included."""
    gate = LoneGate(Unrecorded())
    record = gate.record(case.job, case.subject, reason_about(reader, case.subject, case.library, gate))
    record.output = conclude(record, gate.blobs).output
    record.status = Status(record.output.conclusion.status)
    return Result.of(record, gate.blobs).to_json()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("root", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("samples", nargs="*", default=list(SAMPLES))
    parser.add_argument("--reader", default="local")
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--measure", nargs="*", help="Only these suites. With none, only fit.")
    given = parser.parse_intermixed_args()
    suites.remember_replies(given.work / "replies.db")
    readers, is_small = {job: choose(given.reader, job) for job in ReadingKind}, given.reader != "local"
    sizes = {name: int(count or SAMPLES[name][0]) for name, _, count in (one.partition("=") for one in given.samples)}
    samples = {name: suites.sample(given.root, name, count, given.work) for name, count in sizes.items()}
    pool = ThreadPoolExecutor(os.cpu_count())

    observed = []
    for name, cases in samples.items():
        if SAMPLES[name][1]:
            observed += pool.map(lambda case: (case, list(observations(readers[case.job], case))), cases)
    if given.write:
        table = json.loads(WEIGHTS.read_bytes())
        for field, weights in fit(observed, None, is_small).items():
            table[FEATURES[field][0].format(":small" * is_small)] |= weights
        WEIGHTS.write_text(json.dumps(table, indent=1) + "\n")

    others = [fit(observed, fold, is_small) for fold in range(suites.FOLDS)]

    def held_out(case):
        reader = readers[case.job]
        own = (field for field in others[case.fold] if hasattr(reader, field))
        return result(reader.but(**{f: getattr(reader, f).but(**others[case.fold][f]) for f in own}), case)

    for name in samples if given.measure is None else given.measure:
        cases = samples[name]
        path = given.work / f"{given.reader.replace(':', '-')}-{name}.json"
        path.write_text(json.dumps({"results": list(pool.map(held_out, cases))}))
        print(path)


if __name__ == "__main__":
    main()
