"""Limits on a run, and the meter that holds it to them."""

import threading
import time
from collections import Counter

from pydantic import NonNegativeFloat, NonNegativeInt

from canon.core.errors import AuthorityError
from canon.core.records import Record
from canon.record.output import Output


class ExecutionBudget(Record):
    """None is no limit."""

    step_limit: NonNegativeInt | None = None
    token_limit: NonNegativeInt | None = None
    """On the tokens that providers report, plus the words in claims."""
    artifact_limit: NonNegativeInt | None = None
    artifact_step_limit: NonNegativeInt | None = None
    evidence_limit: NonNegativeInt | None = None
    trace_event_limit: NonNegativeInt | None = None
    """Checked around each step. The events that end a run are always written."""
    call_limit: NonNegativeInt | None = None
    """On attempts at external calls, retries included."""
    time_limit: NonNegativeFloat | None = None
    """Seconds of running, checked before each step and each call. A pause does not count."""


def spending(output: Output) -> Counter[str]:
    words = sum(len(claim.statement.split()) for claim in output.conclusion.claims)
    return Counter(token=words, artifact=len(output.all_artifacts), evidence=len(output.conclusion.evidence))


class Meter:
    """Counts what a run has spent, under the names of the limits less `_limit`."""

    def __init__(self, budget: ExecutionBudget, spent: Counter[str], seconds: float = 0) -> None:
        self._limits = {name.removesuffix("_limit"): limit for name, limit in budget if limit is not None}
        self._spent = spent.copy()
        self._started = time.monotonic() - seconds
        self._lock = threading.Lock()

    def note(self, what: str, amount: int) -> None:
        """Count what has been spent already."""
        with self._lock:
            self._spent[what] += amount

    def before_step(self, events: int) -> None:
        self._check("time", time.monotonic() - self._started)
        self._take("step")
        self._check("trace_event", events + 1)

    def before_call(self, *, external: bool) -> None:
        self._check("time", time.monotonic() - self._started)
        if external:
            self._check("token", self._spent["token"] + 1)
            self._take("call")

    def after_step(self, output: Output, events: int) -> None:
        self._check("artifact_step", len(output.all_artifacts))
        self._check("trace_event", events)
        for what, amount in spending(output).items():
            self._take(what, amount)

    def _take(self, what: str, amount: int = 1) -> None:
        with self._lock:
            self._check(what, self._spent[what] + amount)
            self._spent[what] += amount

    def _check(self, what: str, needed: float) -> None:
        if needed > (limit := self._limits.get(what, needed)):
            raise AuthorityError(
                "budget_exceeded", f"The run reached its budget: {what}_limit is {limit:g}. Run it again with more."
            )
