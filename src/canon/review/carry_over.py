"""Whether a decision still stands in a run. It is judged from the record alone, so the answer never changes."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from canon.audit.decisions import Decided, Decisions
from canon.core.blobs import MissingBlobError
from canon.record.citations import kept_document
from canon.record.documents import Document
from canon.record.history import StepRecord
from canon.record.review import NO_REMARKS, Change, ChangeKind, Decision, Remarks, Review, ReviewState

_PASSAGES = 5
_UNDECIDED = Review()


def as_made(found: Decided, remarks: Remarks) -> Review:
    decision = found.decision
    importer = decision.sheet.imported_by if decision.sheet else None
    return Review(
        state=decision.state,
        status=decision.status,
        answer=remarks.answer,
        value=remarks.value,
        citations=remarks.citations,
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
        self._only_in = lru_cache(maxsize=1024)(self._passages_only_in)

    def review(self, record: StepRecord) -> Review:
        if (found := self._decisions.shown.get(record.step.index)) is None or record.is_erased:
            return _UNDECIDED
        if found.id in self._decisions.erased:
            return self._erased(found)
        review = as_made(found, Remarks.model_validate_json(self._run.blobs.get(found.decision.remarks)))
        if review.stands and (changes := tuple(self._changes(found.decision, review, record))):
            return review.but(state=ReviewState.STALE, was=review.state, changes=changes)
        return review

    def _erased(self, found: Decided) -> Review:
        """The result is not simply open again, as someone may have found it wrong."""
        review = as_made(found, NO_REMARKS)
        erasure = next(made for _, made in self._decisions.erasures if found.id in made.decisions)
        sources = {place.source for place in found.decision.cited}.intersection(erasure.sources) or erasure.sources[:1]
        changes = tuple(Change(source=source, kind=ChangeKind.ERASED) for source in sorted(sources))
        return review.but(state=ReviewState.STALE, was=review.state, changes=changes) if review.stands else review

    def _changes(self, decision: Decision, review: Review, record: StepRecord) -> Iterator[Change]:
        changed = dict(self._decisions.changes(decision))
        for source, kind in changed.items():
            old, new = decision.seen.get(source), record.seen.get(source)
            change = Change(source=source, kind=kind)
            if old and new:
                with suppress(MissingBlobError):  # A bundle withholds what is not cited.
                    change = change.but(removed=self._only_in(old, new), added=self._only_in(new, old))
            yield change
        if self._decisions.may_have_new_evidence(decision):
            found = self._new_evidence(decision, review, record)
            yield from (change for change in found if change.source not in changed)

    def _new_evidence(self, decision: Decision, review: Review, record: StepRecord) -> Iterator[Change]:
        """New text that the run cites, or found and `impact` would flag. Where that cannot be told, any new text."""
        from canon.audit.impact.evidence import Asked, Signs, ranking
        from canon.index.library import recorded_hits

        if (known := self._run.new_evidence) is not None:
            yield from (Change(source=name, kind=ChangeKind.NEW_EVIDENCE) for name in known.get(record.step.index, ()))
            return
        then, now = self._decisions.inventory(decision.inventory).digests, self._decisions.now.digests
        contents = set(then.values())
        edited = {source for source, digest in now.items() if digest not in contents}
        searches = [effect.receipt for effect in record.effects if effect.documents]
        cited = record.conclusion.cited
        found: dict[str, dict[str, None]] = {}
        try:
            searched = [recorded_hits(made, self._document) for made in searches]
            ranked = {passage for hits in searched for passage in ranking(hits)}
            asked = Asked(decision.question, None, review.answer, review.citations)
            signs = Signs(asked, [self._document(place.document) for place in decision.cited], ())
            for passage in (hit.passage for hits in searched for hit in hits):
                source, text = passage.document.source, _flat(passage.text)
                if source not in edited or (source in decision.seen and text in self._wordings(decision.seen[source])):
                    continue
                is_cited = any(p.source == source and p.span[0] <= passage.span[0] < p.span[1] for p in cited)
                flags = {"ranks": passage in ranked, "is_in_new_document": source not in then}
                if is_cited or signs.reason(passage, is_close=False, **flags):
                    found.setdefault(source, {})[text] = None
        except MissingBlobError:
            searches = []
        newly_cited = {place.source for place in cited} - decision.seen.keys()
        for source in edited & newly_cited if searches else edited:
            found.setdefault(source, {})
        for source in sorted(found):
            yield Change(source=source, kind=ChangeKind.NEW_EVIDENCE, added=tuple(found[source])[:_PASSAGES])

    def _passages_only_in(self, document_id: str, other_id: str) -> tuple[str, ...]:
        others = self._wordings(other_id)
        return tuple(islice((text for text in self._wordings(document_id) if text not in others), _PASSAGES))

    def _wordings(self, document_id: str) -> dict[str, None]:
        document: Document = self._document(document_id)
        return dict.fromkeys(_flat(passage.text) for passage in document.passages)


def _flat(text: str) -> str:
    return " ".join(text.split())
