"""The documents at two times, and what the change does to a result. No model or index is needed."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property, lru_cache
from typing import Self

from pydantic import computed_field

from canon.audit.impact.clauses import Clauses
from canon.audit.impact.document_diff import Edit, holding, most_alike
from canon.audit.impact.evidence import Asked, Reason, Signs
from canon.audit.inventory import Inventory, moved_scope, renamed_unchanged
from canon.core.blobs import MissingBlobError
from canon.core.records import Record
from canon.record.citations import cite, kept_document
from canon.record.claims import Citation, Place
from canon.record.documents import Document, Excerpt, Passage
from canon.record.scopes import in_scope
from canon.store.run import StoredRun
from canon.text.changed_words import ChangedWords, changed_words

_SHOWN = 3
_Evidence = tuple[Reason, Passage | None, Passage | None]
"""With the old text and the new, either of which may be missing."""


class ImpactState(StrEnum):
    """Where several fit, the first wins."""

    SOURCE_GONE = "source_gone"
    CHANGED = "changed"
    NEW_EVIDENCE = "new_evidence"
    MOVED = "moved"
    INTACT = "intact"

    @property
    def needs_review(self) -> bool:
        return self not in (ImpactState.MOVED, ImpactState.INTACT)


class QuoteChange(Record):
    state: ImpactState
    old: Citation | None
    """The quote or, of new evidence, the text that it replaces."""
    new: Citation | None
    """What stands in its stead, if anything does."""
    reason: Reason | None = None
    """Of new evidence."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def words(self) -> ChangedWords | None:
        old, new = self.old, self.new
        return changed_words(old.quote, new.quote) if old and new and self.state.needs_review else None


class DocumentChanges(Record):
    added: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    """With those that can no longer be read."""

    @classmethod
    def between(cls, was: Mapping[str, str], now: Mapping[str, str]) -> Self:
        """Each gives the digests of its sources."""
        return cls(
            added=sorted(now.keys() - was.keys()),
            edited=sorted(source for source in was.keys() & now.keys() if was[source] != now[source]),
            removed=sorted(was.keys() - now.keys()),
        )

    def __bool__(self) -> bool:
        return bool(self.added or self.edited or self.removed)


@dataclass(frozen=True)
class Snapshot:
    digests: Mapping[str, str]
    """Of each source."""
    document: Callable[[str], Document | None]
    """None if its text is not at hand."""

    @classmethod
    def of(cls, run: StoredRun, documents: Callable[[], Mapping[str, str]] | None = None) -> Self:
        """A run keeps the text of the documents that it retrieved from. `documents` stands in for the run's own."""
        kept = cache(documents or run.documents)

        def document(source: str) -> Document | None:
            with suppress(KeyError, MissingBlobError):
                return kept_document(run.blobs, kept()[source])
            return None

        return cls(run.inventory(), document)


class Revision:
    def __init__(self, before: Snapshot, after: Snapshot) -> None:
        self._was, self._now = was, now = before.digests, after.digests
        self._old, self._new = lru_cache(maxsize=512)(before.document), lru_cache(maxsize=512)(after.document)
        self._edit, self._fresh = lru_cache(maxsize=512)(self._compare), lru_cache(maxsize=512)(self._new_text)
        self._clauses = lru_cache(maxsize=512)(Clauses)
        self._then, self._sources = tuple(sorted(was)), tuple(sorted(now))
        self.changed_in = cache(self._changed_in)
        self.renamed_in = cache(self._renamed_in)
        self._inventories = Inventory(was), Inventory(now)
        renamed = renamed_unchanged(was, now).items()
        self._renamed = {old: new for old, new in renamed if old not in now and new not in was}
        self.documents = DocumentChanges.between(was, now)

    def scope_now(self, scope: str | None) -> str | None:
        """A scope goes with its file or folder when that is renamed, as decisions do."""
        return moved_scope(scope, *self._inventories, self._renamed) or scope

    def is_touched(self, scope: str | None) -> bool:
        """If not, no result in this scope has a difference."""
        return bool(self.changed_in(scope) or self.renamed_in(scope))

    def is_gone(self, scope: str | None) -> bool:
        return self.is_touched(scope) and not self.sources_in(self.scope_now(scope), self._sources)

    def sources_in(self, scope: str | None, sources: tuple[str, ...]) -> tuple[str, ...]:
        """Those of `sources` in the scope. A scope that is a source's name matches it alone, even with `*` in it."""
        if scope is not None and (scope in self._was or scope in self._now):
            at = bisect_left(sources, scope)
            return (scope,) if sources[at : at + 1] == (scope,) else ()
        return in_scope(scope, sources)

    def differences(
        self, asked: Asked, ranked: Iterable[Excerpt], others: Iterable[Excerpt] = ()
    ) -> tuple[QuoteChange, ...]:
        """`ranked` is what ranks for the question in the later documents, and `others` any more text to look at."""
        if not self.is_touched(asked.scope):
            return ()
        if not asked.citations and self.is_gone(asked.scope):
            return (QuoteChange(state=ImpactState.SOURCE_GONE, old=None, new=None),)
        quotes = [found for cited in asked.citations if (found := self._quote(cited, asked.scope))]
        shown = [side for found in quotes if found.state.needs_review for side in (found.old, found.new) if side]
        evidence: dict[tuple[Passage | None, Passage | None], Reason] = {}
        for reason, old, new in (*self._beside(asked), *self._elsewhere(asked, ranked, others)):
            if not any(_overlaps(new or old, cited) for cited in shown):
                evidence.setdefault((old, new), reason)
        surest = sorted(evidence.items(), key=lambda item: item[1].rank)[:_SHOWN]
        return (*quotes, *(_change(ImpactState.NEW_EVIDENCE, old, new, reason) for (old, new), reason in surest))

    def lost_in(self, scope: str | None) -> list[QuoteChange]:
        """What was edited or removed. A person's own word quotes nothing, so it may have rested on any of it."""
        kept = set(self._now.values())
        lost: list[QuoteChange] = []
        for source in (name for name in self.changed_in(scope) if name in self._was and self._was[name] not in kept):
            edit, old = self._edit(source), self._old(source)
            state = ImpactState.CHANGED if source in self._now else ImpactState.SOURCE_GONE
            passages = edit.removed if edit else old.passages if old and source not in self._now else ()
            lost += [
                _change(state, one, most_alike(one.text, edit.added) if edit else None) for one in passages[:_SHOWN]
            ]
            lost += [] if passages else [_change(state, None, next(iter(self._fresh(source)), None))]
            if len(lost) >= _SHOWN:
                break
        return lost[:_SHOWN]

    def excerpts(self, places: Iterable[Place]) -> Iterator[Excerpt]:
        """Those of a later run's places that lie in a changed document."""
        for place in places:
            if self.is_touched(place.source) and (document := self._new(place.source)):
                yield Excerpt(document, place.span)

    def _quote(self, cited: Citation, scope: str | None) -> QuoteChange | None:
        if self._was.get(cited.source) == self._now.get(cited.source):
            return None
        if cited.source not in self._now:
            successor = self._under_its_new_name(cited)
            has_moved = successor and cited.source in self.renamed_in(scope)
            return _change(ImpactState.MOVED if has_moved else ImpactState.SOURCE_GONE, cited, successor)
        edit = self._edit(cited.source)
        if edit is None or (found := edit.find(cited.span)) is None:
            return _change(ImpactState.CHANGED, cited, edit.successor(cited.span) if edit else None)
        is_in_place = (found.span, found.text, found.page) == (cited.span, cited.quote, cited.page)
        return None if is_in_place else _change(ImpactState.MOVED, cited, found)

    def _elsewhere(self, asked: Asked, ranked: Iterable[Excerpt], others: Iterable[Excerpt]) -> Iterator[_Evidence]:
        """New text anywhere that bears on the result, and removed text that named a quote's clause."""
        scopes = [asked.scope] if asked.scope else [cited.source for cited in asked.citations]
        close = dict.fromkeys(source for scope in scopes for source in self.changed_in(scope))
        ranking = dict.fromkeys(passage for excerpt in ranked for passage in self._fresh_in(excerpt, asked.scope))
        further = [passage for excerpt in others for passage in self._fresh_in(excerpt, asked.scope)]
        if not (close or ranking or further):
            return
        olds = [(old, cited.span[0]) for cited in asked.citations if (old := self._old(cited.source))]
        clauses = [number for old, start in olds if (number := self._clauses(old).number(start))]
        signs = Signs(asked, [old for old, _ in olds], clauses)
        for passage in ranking | dict.fromkeys([*(one for source in close for one in self._fresh(source)), *further]):
            source = passage.document.source
            flags = {"is_close": source in close, "ranks": passage in ranking}
            if reason := signs.reason(passage, **flags, is_in_new_document=source not in self._was):
                edit = self._edit(source)
                yield reason, most_alike(passage.text, edit.removed) if edit else None, passage
        for source in close if clauses else ():
            edit, old = self._edit(source), None if source in self._now else self._old(source)
            for passage in edit.removed if edit else old.passages if old else ():
                if signs.names_its_clause(passage) and not (edit and most_alike(passage.text, edit.added)):
                    yield Reason.REFERENCE, passage, None

    def _beside(self, asked: Asked) -> Iterator[_Evidence]:
        """Text that came into, or left, the clause of a quote that is still there."""
        for cited in asked.citations:
            if (edit := self._edit(cited.source)) and (found := edit.find(cited.span)):
                gone, come = edit.beside(cited.span, found.span, with_rows=len(asked.citations) > 2)
                pairs = [(most_alike(passage.text, gone), passage) for passage in come]
                yield from ((Reason.CLAUSE, old, new) for old, new in pairs)
                yield from ((Reason.CLAUSE, old, None) for old in gone if all(old != was for was, _ in pairs))

    def _compare(self, source: str) -> Edit | None:
        if source not in self._was or self._now.get(source) in (None, self._was[source]):
            return None
        old, new = self._old(source), self._new(source)
        return Edit(old, new) if old and new else None

    def _new_text(self, source: str) -> dict[Passage, None]:
        """Of an edited document whose old text is not at hand, all counts as new."""
        if edit := self._edit(source):
            return dict.fromkeys(edit.added)
        new = self._new(source) if self._now.get(source) not in (None, self._was.get(source)) else None
        return dict.fromkeys(new.passages if new else ())

    def _fresh_in(self, excerpt: Excerpt, scope: str | None) -> list[Passage]:
        """The excerpt's new passages. A copy of an old document has none, if the question could read the original."""
        source = excerpt.document.source
        is_copy = source not in self._was and self._now[source] in self._contents
        if is_copy and (scope is None or source in self.renamed_in(scope).values()):
            return []
        first = next(iter(fresh := self._fresh(source)), None)
        return [passage for passage in holding(first.document, excerpt.span) if passage in fresh] if first else []

    def _under_its_new_name(self, cited: Citation) -> Excerpt | None:
        source = self._renamed.get(cited.source)
        document = self._new(source) if source else None
        is_there = document and document.text[slice(*cited.span)] == cited.quote.encode()
        return Excerpt(document, cited.span) if document and is_there else None

    def _changed_in(self, scope: str | None) -> list[str]:
        """But for those that were only renamed."""
        renamed = self.renamed_in(scope)
        sources = {*self.sources_in(scope, self._then), *self.sources_in(self.scope_now(scope), self._sources)}
        sources -= {*renamed, *renamed.values()}
        return sorted(source for source in sources if self._was.get(source) != self._now.get(source))

    def _renamed_in(self, scope: str | None) -> dict[str, str]:
        """The new name of each source that has its very bytes, and has stayed in the scope."""
        if not self._renamed:
            return {}
        now = set(self.sources_in(self.scope_now(scope), self._sources))
        return {old: new for old in self.sources_in(scope, self._then) if (new := self._renamed.get(old, "")) in now}

    @cached_property
    def _contents(self) -> set[str]:
        return set(self._was.values())


def state_of(differences: Iterable[QuoteChange]) -> ImpactState:
    states = {found.state for found in differences}
    return next((state for state in ImpactState if state in states), ImpactState.INTACT)


def _overlaps(passage: Passage | None, cited: Citation) -> bool:
    if passage is None or passage.document.id != cited.document:
        return False
    return passage.span[0] < cited.span[1] and cited.span[0] < passage.span[1]


def _change(
    state: ImpactState, old: Citation | Excerpt | None, new: Excerpt | None, reason: Reason | None = None
) -> QuoteChange:
    was = cite(old) if isinstance(old, Excerpt) else old
    return QuoteChange(state=state, old=was, new=cite(new) if new else None, reason=reason)
