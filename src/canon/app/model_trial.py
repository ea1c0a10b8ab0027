"""Trying a reader against the local one, on a suite with known answers."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from canon.app.options import Options
from canon.core.errors import CanonError
from canon.core.records import Record
from canon.evaluation.run import Evaluation, evaluate
from canon.evaluation.suite import load_suite
from canon.index.library import Library
from canon.reason.readers.interface import Reader, ReadingKind
from canon.reason.readers.registry import choose


class Score(Record):
    reader: str
    right: int
    wrong: int
    missed: int
    """It found no answer where there is one."""
    unusable: int
    """The reply was cut off, malformed or rejected."""


class Trial(Record):
    suite: str
    cases: int
    tried: Score
    local: Score
    beats_local: bool
    problem: str | None
    """What went wrong with the first unusable reply."""


def try_reader(name: str, base_url: str | None, suite_name: str, options: Options) -> Trial:
    reader_for = partial(choose, name, base_url=base_url)
    suite = load_suite(suite_name, options.progress)
    # The cases are read one by one, so none shares a request.
    sendings = [reader_for(case.job).sending([case.subject], Library(lambda: suite.dataset)) for case in suite.cases]
    if first := sendings[0]:
        options.notify(first.but(tokens=sum(one.tokens for one in sendings if one)).sentence)
    tried = _evaluated(suite_name, reader_for, options)
    problem = next((problem for failure in tried.failures for problem in failure["problems"]), None)
    if tried.summary["failure_taxonomy"].get("failed") == len(suite.cases):
        raise CanonError("no_usable_reply", f"{name} gave no usable reply. The first failed with {problem}")
    ours, local = _score(name, tried), _score("local", _evaluated(suite_name, partial(choose, "local"), options))
    beats = ours.right > local.right and ours.wrong <= local.wrong
    return Trial(suite=suite.name, cases=len(suite.cases), tried=ours, local=local, beats_local=beats, problem=problem)


def _evaluated(suite: str, reader_for: Callable[[ReadingKind], Reader], options: Options) -> Evaluation:
    with TemporaryDirectory() as scratch:
        return evaluate(suite, reader_for, Path(scratch), progress=options.progress)


def _score(name: str, done: Evaluation) -> Score:
    faults: dict[str, int] = done.summary["failure_taxonomy"]
    missed, unusable = faults.get("missed", 0), faults.get("failed", 0) + faults.get("rejected", 0)
    right, wrong = done.summary["cases"] - sum(faults.values()), sum(faults.values()) - missed - unusable
    return Score(reader=name, right=right, wrong=wrong, missed=missed, unusable=unusable)
