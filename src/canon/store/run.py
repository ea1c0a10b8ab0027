"""A stored run: its one-line summary, and its events wherever they lie."""

from collections import deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from canon.core.blobs import Blobs
from canon.core.canonical import decode, fingerprint
from canon.core.errors import ContractError
from canon.core.records import Record
from canon.record.erasure import ERASURE, Erased, Erasure
from canon.record.events import Event, verified
from canon.record.header import Header, ReplayKind, RunMode, RunState, RunStatus
from canon.record.history import History, IndexedHistory, StepRecord, WholeHistory, state_at
from canon.record.manifest import DatasetState
from canon.record.review import Review, View
from canon.record.trace_hash import tally_of
from canon.runtime.replay_source import ReplaySource
from canon.store.ledger_entry import LedgerEntry
from canon.store.results import Result

_STEPS_IN_MEMORY, _BYTES_IN_MEMORY = 20_000, 40_000_000
"""A run with more steps, or more bytes of events, is read anew for each pass, so that it fits in memory."""
LONG_RUN = 2000
"""In steps. Verifying a longer run takes seconds."""


class RunSummary(Record):
    run_id: str
    tenant_id: str
    flow_id: str
    status: RunStatus
    mode: RunMode
    started_at: str
    updated_at: str
    steps: int
    first_question: str | None
    dataset_id: str
    dataset_version: str
    dataset_hash: str
    dataset_state: DatasetState
    replay_of: str | None
    replay_form: ReplayKind | None
    plan_hash: str
    trace_hash: str | None
    """None until the run ends, pauses or is stopped in good order."""
    chain_head: str
    name: str | None
    dataset_key: str | None
    home: str | None
    location: str

    @classmethod
    def of(cls, header: Header, first: Event, last: Event) -> Self:
        manifest, standing = header.plan.manifest, state_at(last)
        return cls(
            run_id=header.run_id,
            tenant_id=manifest.tenant_id,
            flow_id=manifest.flow_id,
            status=standing.status if standing else RunStatus.INTERRUPTED,
            mode=header.mode,
            started_at=first.timestamp_utc,
            updated_at=last.timestamp_utc,
            steps=header.plan.step_count,
            first_question=next(filter(None, (task.subjects[0].text for task in header.plan.tasks)), None),
            dataset_id=manifest.dataset.dataset_id,
            dataset_version=manifest.dataset.dataset_version,
            dataset_hash=header.dataset.hash,
            dataset_state=manifest.dataset.dataset_state,
            replay_of=header.origin.run_id if header.origin else None,
            replay_form=header.origin.form if header.origin else None,
            plan_hash=header.plan_hash,
            trace_hash=standing.trace_hash if standing else None,
            chain_head=last.chain_hash,
            name=header.name,
            dataset_key=header.dataset.key,
            home=header.dataset.home,
            location=header.dataset.location,
        )


def ledger_link(previous: str, run: RunSummary) -> str:
    return fingerprint([previous, run.run_id, run.chain_head])


@dataclass(frozen=True)
class StoredRun:
    """A run in the store. Its summary is unverified, for listings. Reading anything else verifies it first."""

    summary: RunSummary
    read_events: Callable[[], Iterator[Event]]
    """Unchecked, and from the start each time."""
    blobs: Blobs
    read_entries: Callable[[str | None], list[LedgerEntry]] = lambda kind: []
    """The ledger's entries on the run's dataset as they are now, of one kind or of all."""
    view: View | None = None
    """Which decision each result shows, where that is fixed. Of a stale one, nothing more is then shown."""
    is_written_here: bool = False
    """This process made all of its events and still holds them, so their hashes need no checking."""
    known_header: Header | None = None
    """The header, if the caller has already parsed it."""
    read_tail: Callable[[int], Iterator[Event]] | None = None
    """As `read_events`, but from an index on, where that can be had without reading all before it."""
    verification: Callable[["StoredRun"], None] = lambda run: None
    """Raises if the record is damaged. It does nothing by default: whoever builds a run by hand verifies it."""
    store_path: Path | None = None
    is_skimmed: bool = False

    @cached_property
    def erased(self) -> Erased:
        return Erased.of(self.run_id, (entry.read(Erasure) for entry in self.read_entries(ERASURE)))

    @property
    def run_id(self) -> str:
        return self.summary.run_id

    @property
    def name(self) -> str:
        """Of its review."""
        return self.summary.name or self.summary.dataset_id

    @property
    def is_long(self) -> bool:
        return self.summary.steps > LONG_RUN

    def skimmed(self) -> Self:
        """It is not derived again from its events. Its chain, and all content, are still checked as they are read."""
        return replace(self, verification=lambda run: None, is_skimmed=True)

    def inventory(self) -> dict[str, str]:
        """The SHA-256 of each source in the run's dataset."""
        sources: dict[str, str] = decode(self.blobs.get(self.header.dataset.inventory))
        return sources

    def documents(self) -> dict[str, str]:
        """By source, the id of each document that a step retrieved from."""
        return {source: document for record in self.steps() for source, document in record.seen.items()}

    def with_entries(self, entries: list[LedgerEntry], view: View | None = None) -> Self:
        """The run with a fixed ledger, in place of the store's. What has been read and verified of it stays so."""
        fixed = replace(self, read_entries=lambda kind: [e for e in entries if kind in (None, e.kind)], view=view)
        if fixed.erased == self.erased:
            vars(fixed).update({name: value for name, value in vars(self).items() if name not in vars(fixed)})
        return fixed

    def check_is_whole(self, purpose: str) -> None:
        if any(self.run_id in entry.read(Erasure).steps for entry in self.read_entries(ERASURE)):
            raise ContractError(
                "erased", f"Documents of run {self.run_id} were erased, so it cannot {purpose}. Ask again."
            )

    def verified(self) -> Self:
        _ = self._has_passed
        return self

    def events(self) -> Iterator[Event]:
        """Raises at the first event that breaks the chain."""
        whole = self.verified()._whole
        return iter(whole.events) if whole else verified(self.read_events(), self.run_id, self.erased.events)

    def history(self) -> History:
        return self.verified().unverified_history()

    def unverified_history(self) -> History:
        """Only its chain is checked."""
        return self._whole or History(self.read_events(), self.run_id, self.erased)

    def steps(self) -> Iterator[StepRecord]:
        return self.history().steps_so_far()

    def steps_at(self, indexes: Collection[int]) -> Iterator[StepRecord]:
        """In plan order. Of a run that is skimmed, the others are not parsed."""
        if not indexes:
            return iter(())
        if self.is_skimmed:
            return self._indexed.steps_at(indexes)
        return (record for record in self.steps() if record.step.index in indexes)

    def result_of(self, record: StepRecord, review: Review | None) -> Result:
        """Those of a long run that has just ended are kept, since both its grid and its caller need them."""
        if not (self.is_written_here and self.is_long and review):
            return Result.of(record, self.blobs, review)
        if record.step.index not in self._results:
            self._results[record.step.index] = Result.of(record, self.blobs)
        return self._results[record.step.index].but(review=review)

    def replay_source(self, form: ReplayKind) -> ReplaySource:
        return ReplaySource(self.history(), self.standing, form)

    @cached_property
    def header(self) -> Header:
        return self.verified().unverified_header

    @cached_property
    def unverified_header(self) -> Header:
        return self.known_header or History(self.read_events(), self.run_id).header

    @cached_property
    def standing(self) -> RunState:
        """The run's state. For a run that was killed or still goes on, it is worked out from the steps so far."""
        (last,) = deque(self.events(), maxlen=1)
        return state_at(last) or tally_of(self.history(), self.header).standing(self.summary.status)

    @cached_property
    def _results(self) -> dict[int, Result]:
        return {}

    @cached_property
    def _has_passed(self) -> bool:
        self.verification(self)
        return True

    @cached_property
    def _indexed(self) -> IndexedHistory:
        return IndexedHistory(self.read_events(), self.run_id, self.erased)

    @cached_property
    def _whole(self) -> WholeHistory | None:
        if self.summary.steps > _STEPS_IN_MEMORY:
            return None
        events, size = [], 0
        for event in self.read_events():
            events.append(event)
            if (size := size + len(event.content)) > _BYTES_IN_MEMORY:
                return None
        return WholeHistory(events, self.run_id, self.erased, is_checked=self.is_written_here)
