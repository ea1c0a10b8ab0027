"""The receipts of earlier runs, by their calls' ids, so that asking again does not mean reading again."""

import threading
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from canon.core.errors import CanonError
from canon.record.citations import kept_document
from canon.record.erasure import ERASURE, Erased, Erasure
from canon.record.events import Event
from canon.record.history import CallKey, Effect
from canon.record.plan import Subject
from canon.store import tables
from canon.store.earlier_runs import EarlierRuns
from canon.store.run import StoredRun


class _Found(NamedTuple):
    run: StoredRun
    event: Event
    previous_hash: str


class StoredReceipts:
    """For one run: the newest receipt of each call that its dataset's finished runs made on the same questions.

    They are fetched when the first is asked for. An erased or damaged one is passed over, so its call is made again.
    """

    def __init__(self, earlier: EarlierRuns) -> None:
        self._earlier, self._store = earlier, earlier.store
        self._loading = threading.Lock()
        self._by_key: dict[CallKey, _Found] | None = None
        self._by_step: defaultdict[tuple[str, str | None], list[CallKey]] = defaultdict(list)
        self._erased: dict[str, Erased] = {}
        self._whole_documents: set[str] = set()

    def find(self, key: CallKey) -> Effect | None:
        if (found := self._loaded().get(key)) is None or not found.event.follows(found.previous_hash):
            return None
        effect, erased = Effect.model_validate_json(found.event.content), self._erased[found.run.run_id]
        if found.event.step_index in erased.steps or not erased.blobs.isdisjoint(effect.contents):
            return None
        return effect if not self._earlier.is_asked_anew(effect, found.run) and self._is_whole(effect) else None

    def of_subject(self, subject: Subject) -> dict[CallKey, Effect]:
        self._loaded()
        keys = self._by_step.get((subject.text or "", subject.scope), ())
        return {key: effect for key in keys if (effect := self.find(key))}

    def _loaded(self) -> dict[CallKey, _Found]:
        with self._loading:
            if self._by_key is None:
                self._by_key = {}
                with suppress(CanonError):  # A store that is busy or damaged is no reason not to read.
                    self._by_key = self._load()
            return self._by_key

    def _load(self) -> dict[CallKey, _Found]:
        by_id, found = {run.run_id: run for run in self._earlier.newest_first}, {}
        if not by_id:
            return {}
        erasures = [entry.read(Erasure) for entry in self._store.entries(ERASURE)]
        self._erased = {run_id: Erased.of(run_id, erasures) for run_id in by_id}
        questions = {one.text for task in self._earlier.header.plan.tasks for one in task.subjects if one.text}
        with self._store.reading() as db:
            rows = tables.receipts(db, by_id, questions)
        for run_id, call, repeat, question, scope, previous_hash, *event in rows:
            found[call, repeat] = _Found(by_id[run_id], Event.read(*event), previous_hash)
            self._by_step[question, scope].append((call, repeat))
        return found

    def _is_whole(self, effect: Effect) -> bool:
        try:
            for digest in filter(None, (effect.reply, *effect.kept)):
                self._store.blobs.get(digest)
            for document in set(effect.documents) - self._whole_documents:
                kept_document(self._store.blobs, document)
                self._whole_documents.add(document)
        except CanonError:
            return False
        return True
