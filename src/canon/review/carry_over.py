"""Whether a decision still stands in a run. It is judged from the record alone, so the answer never changes."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache

from canon.audit.decisions import Decided, Decisions
from canon.core.blobs import MissingBlobError
from canon.record.citations import kept_document
from canon.record.history import StepRecord
from canon.record.review import NO_REMARKS, Change, ChangeKind, Remarks, Review, ReviewState, Shown, Suggestion, View
from canon.review.changes import edited, new_evidence

_UNDECIDED = Review()


def as_made(found: Decided, remarks: Remarks) -> Review:
    decision, renamed = found.decision, found.renamed
    importer = decision.sheet.imported_by if decision.sheet else None
    return Review(
        state=decision.state,
        status=decision.status,
        answer=remarks.answer,
        value=remarks.value,
        citations=[c.but(source=renamed[c.source]) if c.source in renamed else c for c in remarks.citations],
        by=decision.by,
        imported_by=importer if importer != decision.by else None,
        at=found.entry.recorded_at,
        note=remarks.note,
        decision=found.id,
        run_id=decision.run_id,
    )


class CarryOver:
    def __init__(self, decisions: Decisions) -> None:
        self._decisions, self._run = decisions, decisions.run
        self._document = lru_cache(maxsize=64)(lambda document_id: kept_document(self._run.blobs, document_id))
        self._evidence: dict[int, list[Change]] = {}

    @cached_property
    def view(self) -> View:
        """What the run shows. The page, workbook, report, bundle and signature all follow from this."""
        if self._run.view is not None:
            return self._run.view
        decisions = self._decisions
        standing = {index: found for index, found in decisions.shown.items() if found.decision.state.stands}
        stale = {index for index, found in standing.items() if self._has_lapsed(found)}
        stale |= self._run.erased.steps
        unsure = {index for index, found in standing.items() if decisions.may_have_new_evidence(found.decision)} - stale
        for record in self._run.steps_at(unsure):
            if self._new_evidence(standing[record.step.index], record):
                stale.add(record.step.index)
        return {index: Shown(head, index in stale) for index, head in decisions.heads.items()}

    def review(self, record: StepRecord) -> Review:
        if record.is_erased:
            return _UNDECIDED
        if (shown := self.view.get(record.step.index)) is None:
            return Review(suggested=suggested) if (suggested := self._suggested(record)) else _UNDECIDED
        if (found := self._decisions.shown.get(record.step.index)) is None:
            return Review(state=ReviewState.STALE, decision=shown.head[:16])
        if found.id in self._decisions.erased:
            return self._erased(found)
        review = self._as_made(found)
        if shown.is_stale:
            return review.but(state=ReviewState.STALE, was=review.state, changes=tuple(self._changes(found, record)))
        return review

    def _suggested(self, record: StepRecord) -> Suggestion | None:
        """It is offered only while its documents stand, and never to an outsider."""
        decisions = self._decisions
        found = decisions.on_reworded(record.step) if self._run.header.reworded and self._run.view is None else None
        if found is None or not found.decision.state.stands or self._has_lapsed(found):
            return None
        if decisions.may_have_new_evidence(found.decision) and self._new_evidence(found, record):
            return None
        made = self._as_made(found)
        word = {name: getattr(made, name) for name in Suggestion.model_fields.keys() - {"question"}}
        return Suggestion(question=found.decision.question, **word)

    def _has_lapsed(self, found: Decided) -> bool:
        return found.id in self._decisions.erased or any(self._decisions.changes(found))

    def _as_made(self, found: Decided) -> Review:
        return as_made(found, Remarks.model_validate_json(self._run.blobs.get(found.decision.remarks)))

    def _erased(self, found: Decided) -> Review:
        """The result is not simply open again, as someone may have found it wrong."""
        review = as_made(found, NO_REMARKS)
        erasure = next(made for _, made in self._decisions.erasures if found.id in made.decisions)
        sources = {place.source for place in found.decision.cited}.intersection(erasure.sources) or erasure.sources[:1]
        changes = tuple(Change(source=source, kind=ChangeKind.ERASED) for source in sorted(sources))
        return review.but(state=ReviewState.STALE, was=review.state, changes=changes) if review.stands else review

    def _changes(self, found: Decided, record: StepRecord) -> Iterator[Change]:
        changed = dict(self._decisions.changes(found))
        seen = {found.renamed.get(source, source): document for source, document in found.decision.seen.items()}
        for source, kind in changed.items():
            change = Change(source=source, kind=kind)
            if source in seen and source in record.seen:
                with suppress(MissingBlobError):  # Either version may have been erased.
                    old, new = self._document(seen[source]), self._document(record.seen[source])
                    change = edited(old, new, found.decision.question, self._as_made(found))
            yield change
        if self._decisions.may_have_new_evidence(found.decision):
            yield from (change for change in self._new_evidence(found, record) if change.source not in changed)

    def _new_evidence(self, found: Decided, record: StepRecord) -> list[Change]:
        if (index := record.step.index) not in self._evidence:
            then, now = self._decisions.inventory(found.decision.inventory).digests, self._decisions.now.digests
            self._evidence[index] = new_evidence(
                found.decision, self._as_made(found), record, then, now, self._document
            )
        return self._evidence[index]
