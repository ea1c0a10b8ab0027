"""A run as readers get it, wherever its events lie."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from canon.core.blobs import Blobs
from canon.runtime.events import Event, verified
from canon.runtime.header import Form, Header, Standing
from canon.runtime.history import History, StepRecord, standing_at
from canon.runtime.precedent import Precedent
from canon.runtime.tally import tally_of
from canon.store.summary import RunSummary


@dataclass(frozen=True)
class StoredRun:
    summary: RunSummary
    read_events: Callable[[], Iterator[Event]]
    """Unchecked, and from the start each time."""
    blobs: Blobs

    @property
    def run_id(self) -> str:
        return self.summary.run_id

    def events(self) -> Iterator[Event]:
        """Raises at the first event that breaks the chain."""
        return verified(self.read_events(), self.run_id)

    def history(self) -> History:
        return History(self.read_events(), self.run_id)

    def steps(self) -> Iterator[StepRecord]:
        return self.history().steps_so_far()

    def precedent(self, form: Form) -> Precedent:
        return Precedent(self.history(), self.standing, form)

    @cached_property
    def header(self) -> Header:
        return self.history().header

    @cached_property
    def standing(self) -> Standing:
        """As the last event says or, of a run that was killed or still goes on, as its events add up."""
        (last,) = deque(self.events(), maxlen=1)
        return standing_at(last) or tally_of(self.history(), self.header).standing(self.summary.status)
