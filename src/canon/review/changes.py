"""What has changed in the documents since a decision, as the person who has to look again is shown it."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from canon.audit.impact.evidence import Asked, Signs, ranking
from canon.core.blobs import MissingBlobError
from canon.index.contract import recorded_hits
from canon.record.documents import Document
from canon.record.history import StepRecord
from canon.record.review import Change, ChangeKind, Decision, Review
from canon.text.words import words

_PASSAGES = 5
"""How many are shown on either side. The rest are counted."""


def edited(old: Document, new: Document, question: str, review: Review) -> Change:
    """The passages that bear on the answer come first: those most like its quotes, and then like the question."""
    quotes = [set(words(cited.quote)) for cited in review.citations]
    asked = set(words(f"{question} {review.answer or ''}"))

    def bearing(text: str) -> tuple[float, float]:
        said = set(words(text))
        return max((_overlap(said, quote) for quote in quotes), default=0), _overlap(said, asked)

    removed, added = (sorted(side, key=bearing, reverse=True) for side in (_only_in(old, new), _only_in(new, old)))
    return _change(new.source, ChangeKind.EDITED, removed, added)


def new_evidence(
    decision: Decision,
    review: Review,
    record: StepRecord,
    then: Mapping[str, str],
    now: Mapping[str, str],
    document: Callable[[str], Document],
) -> list[Change]:
    """New text that the run cites, or found and `impact` would flag. Where that cannot be told, any new text."""
    contents = set(then.values())
    if not (changed := {source for source, digest in now.items() if digest not in contents}):
        return []
    searches = [effect.receipt for effect in record.effects if effect.documents]
    cited = record.conclusion.cited
    found: dict[str, dict[str, None]] = {}
    try:
        searched = [recorded_hits(made, document) for made in searches]
        ranked = {passage for hits in searched for passage in ranking(hits)}
        asked = Asked(decision.question, None, review.answer, review.citations)
        signs = Signs(asked, [document(place.document) for place in decision.cited], ())
        for passage in (hit.passage for hits in searched for hit in hits):
            source, text = passage.document.source, " ".join(passage.text.split())
            if source not in changed or (
                source in decision.seen and text in _wordings(document(decision.seen[source]))
            ):
                continue
            is_cited = any(p.source == source and p.span[0] <= passage.span[0] < p.span[1] for p in cited)
            flags = {"ranks": passage in ranked, "is_in_new_document": source not in then}
            if is_cited or signs.reason(passage, is_close=False, **flags):
                found.setdefault(source, {})[text] = None
    except MissingBlobError:
        searches = []
    newly_cited = {place.source for place in cited} - decision.seen.keys()
    for source in changed & newly_cited if searches else changed:
        found.setdefault(source, {})
    return [_change(source, ChangeKind.NEW_EVIDENCE, [], list(found[source])) for source in sorted(found)]


def _change(source: str, kind: ChangeKind, removed: list[str], added: list[str]) -> Change:
    more = max(len(removed), len(added), _PASSAGES) - _PASSAGES
    return Change(source=source, kind=kind, removed=removed[:_PASSAGES], added=added[:_PASSAGES], more=more)


def _overlap(said: set[str], other: set[str]) -> float:
    return len(said & other) / max(len(said | other), 1)


def _only_in(document: Document, other: Document) -> Iterable[str]:
    others = _wordings(other)
    return (text for text in _wordings(document) if text not in others)


@lru_cache(maxsize=64)
def _wordings(document: Document) -> dict[str, None]:
    return dict.fromkeys(" ".join(passage.text.split()) for passage in document.passages)
