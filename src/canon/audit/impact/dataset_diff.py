"""The documents as a run found them, beside the documents as they are now."""

from collections.abc import Mapping
from functools import cache, cached_property, lru_cache

from canon.audit.diff.causes import inventory
from canon.audit.impact.document_diff import Edit
from canon.audit.impact.evidence import bears_on, ranking
from canon.core.errors import ContractError
from canon.index.contract import Contract
from canon.index.library import Library
from canon.record.citations import kept_document
from canon.record.claims import Citation
from canon.record.documents import Excerpt, Passage
from canon.store.run import StoredRun


class Revision:
    def __init__(self, run: StoredRun, retrieved: Mapping[str, str], library: Library) -> None:
        """`retrieved` gives the kept document of each source whose old text the record holds."""
        self._run, self._retrieved, self._library = run, retrieved, library
        self._now = library.dataset.entries
        self.edit = lru_cache(maxsize=1024)(self._edit)
        self._touched = cache(self._is_touched)

    def is_unchanged(self, source: str) -> bool:
        return source not in self._edited and source in self._now

    def is_gone(self, source: str) -> bool:
        return source not in self._now and source in self._was

    def renamed(self, cited: Citation) -> Excerpt | None:
        """The quote in a new source that has the very bytes of the one that is gone."""
        if source := self._arrivals.get(cited.original_sha256):
            document = self._library.dataset.document(source)
            if document.text[slice(*cited.span)] == cited.quote.encode():
                return Excerpt(document, cited.span)
        return None

    def new_evidence(self, question: str, contract: Contract, scope: str | None) -> list[Passage]:
        """New text that ranks, best first."""
        hits = self._library.search(question, contract, scope) if self._touched(scope) else []
        new = (passage for passage in ranking(hits) if self._is_new(passage, scope))
        return [p for p in new if bears_on(p, question, is_in_new_document=p.document.source not in self._was)]

    def _is_touched(self, scope: str | None) -> bool:
        try:
            return bool(self._edited) and not self._edited.isdisjoint(self._library.dataset.matching(scope))
        except ContractError:  # The scope matches nothing any more.
            return False

    def _is_new(self, passage: Passage, scope: str | None) -> bool:
        """Of an edited document that was never retrieved there is no old text, and all that ranks now is new."""
        source = passage.document.source
        if source not in self._edited:
            return False
        if source in self._retrieved:
            return self.edit(source).is_new(passage)
        return scope is not None or self._now[source].sha256 not in self._contents

    def _edit(self, source: str) -> Edit:
        return Edit(kept_document(self._run.blobs, self._retrieved[source]), self._library.dataset.document(source))

    @cached_property
    def _was(self) -> dict[str, str]:
        return inventory(self._run)

    @cached_property
    def _edited(self) -> set[str]:
        """The sources that were edited or added."""
        if self._run.summary.dataset_hash == self._library.dataset.hash:
            return set()
        return {source for source, entry in self._now.items() if self._was.get(source) != entry.sha256}

    @cached_property
    def _contents(self) -> set[str]:
        return set(self._was.values())

    @cached_property
    def _arrivals(self) -> dict[str, str]:
        return {self._now[source].sha256: source for source in sorted(self._edited, reverse=True)}
