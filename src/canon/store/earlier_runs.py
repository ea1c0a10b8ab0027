"""The finished runs whose work a new run may take over: those of its own tenant and dataset."""

from dataclasses import dataclass
from functools import cached_property

from canon.record.header import Header, ReplayKind, RunMode
from canon.record.history import Effect
from canon.store.run import StoredRun
from canon.store.store import Store


@dataclass(frozen=True)
class EarlierRuns:
    store: Store
    header: Header
    """Of the new run."""

    @classmethod
    def of(cls, store: Store, header: Header) -> "EarlierRuns | None":
        """A strict run, and a replay over the same documents, are there to do the work again."""
        is_fresh = header.origin.form is not ReplayKind.AGAINST if header.origin else header.strict
        return None if is_fresh else cls(store, header)

    @cached_property
    def newest_first(self) -> list[StoredRun]:
        if origin := self.header.origin:
            runs = self.store.find(id_prefix=origin.run_id)
        else:
            runs = self.store.find(dataset_key=self.header.dataset.key or "", mode=RunMode.LIVE)
            runs = [run for run in runs if run.summary.replay_form is not ReplayKind.RECORDED]
        return [run for run in runs if run.summary.status.is_final]

    def is_asked_anew(self, effect: Effect, run: StoredRun) -> bool:
        """A chat model may answer otherwise, so asking again about unchanged documents is taken to mean just that."""
        return effect.external and run.summary.dataset_hash == self.header.dataset.hash and not self.header.origin
