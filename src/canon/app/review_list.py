"""The reviews of a store as lists show them, with their names, progress and signers, and archiving one."""

from collections import defaultdict
from functools import cached_property

from pydantic import Field

from canon.app.shared_ids import leak_warnings
from canon.audit.signatures import stale_in
from canon.record.header import RunMode
from canon.record.review import ARCHIVING, DECISION, SIGNATURE, Archiving, RunSignature, SignOff
from canon.review.results import Reviewed
from canon.store.run import RunSummary, StoredRun
from canon.store.store import Store


class ListedRun(RunSummary):
    """Its `dataset_id` is the one that tells the dataset from all others today."""

    name: str
    folder: str
    home: str | None = Field(exclude=True)
    location: str = Field(exclude=True)
    is_archived: bool = False
    results: int | None = None
    """How many there are to decide. It is counted only once somebody has decided or signed in the dataset."""
    decided: int = 0
    stale: int = 0
    signatures: tuple[SignOff, ...] = ()


class ReviewList:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._datasets = store.datasets(with_unfinished=True)
        said = (entry.read(Archiving) for entry in store.entries(ARCHIVING))
        self._is_archived = {one.run_id: one.is_archived for one in said}

    @property
    def has_archived(self) -> bool:
        return any(self._is_archived.values())

    def runs(self, limit: int | None = None, *, archived: bool = False) -> list[StoredRun]:
        """Newest first: those on the lists, or those taken off them."""
        found = self._store.find(None if archived or limit is None else limit + sum(self._is_archived.values()))
        return [run for run in found if self._is_archived.get(run.run_id, False) == archived][:limit]

    def named(self, run: RunSummary) -> ListedRun:
        """Without its progress, which takes reading the run."""
        known, key = self._datasets, self._datasets.key_of(run)
        dataset_id = known.id_of(key) if key in known.by_key else run.dataset_id
        own = {"dataset_id": dataset_id, "dataset_key": key, "name": run.name or dataset_id, "folder": run.location}
        return ListedRun(**dict(run) | own, is_archived=self._is_archived.get(run.run_id, False))

    def listed(self, run: StoredRun) -> ListedRun:
        """A list does not derive each run again from its events. All that it reads is still held against its hashes."""
        named = self.named(run.summary)
        if not self._is_reviewed or run.summary.mode is RunMode.DRY_RUN or not run.summary.status.is_final:
            return named
        reviewed = Reviewed(run := run.skimmed())
        if not (reviewed.decisions.all or reviewed.decisions.signatures):
            return named
        asked = {step.index for step in run.header.plan.steps if step.subject.text} - run.erased.steps
        stale = asked & stale_in(reviewed.view).keys()
        decided = {index for index, found in reviewed.decisions.shown.items() if found.decision.state.stands}
        decided -= reviewed.taken_back()
        counts = {"results": len(asked), "decided": len(asked & decided - stale), "stale": len(stale)}
        return named.but(**counts, signatures=reviewed.summary().signatures)

    def signers(self, run_id: str) -> list[str]:
        return self._signers.get(run_id, [])

    def leak_warnings(self, run_id: str | None = None) -> list[str]:
        """Archiving a run says that its warning has been seen."""
        return [words for its_id, words in leak_warnings(self._store, run_id) if not self._is_archived.get(its_id)]

    @cached_property
    def _is_reviewed(self) -> bool:
        return bool(self._signers or self._store.entries(DECISION))

    @cached_property
    def _signers(self) -> dict[str, list[str]]:
        found: defaultdict[str, list[str]] = defaultdict(list)
        for signature in (entry.read(RunSignature) for entry in self._store.entries(SIGNATURE)):
            found[signature.run_id].append(signature.by)
        return found


def archive(run: StoredRun, store: Store, *, undo: bool = False) -> None:
    """The record stays, and so do its decisions in later runs."""
    with store.appending() as ledger:
        ledger.append(ARCHIVING, Archiving(run_id=run.run_id, is_archived=not undo))
