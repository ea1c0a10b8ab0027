"""Finding a person's quote in the documents as a run had them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from canon.audit.decisions import Decisions
from canon.core.blobs import MemoryBlobs, MissingBlobError
from canon.core.errors import CanonError, ContractError
from canon.core.phrases import did_you_mean
from canon.core.records import Record, Span
from canon.reason.readers.chat.quote_matching import find_all, find_quote
from canon.record.citations import cite, is_text, kept_document, kept_outline
from canon.record.claims import Citation
from canon.record.documents import Document, Excerpt

if TYPE_CHECKING:
    from canon.ingest.dataset import Dataset


class GivenQuote(Record):
    text: str
    source: str | None = None
    span: Span | None = None
    """Where it stands in the source's text, in bytes. It settles a quote that stands twice."""


class QuoteFinder:
    """A document comes from the record or, if no step retrieved it, from its file while that is unchanged."""

    def __init__(self, decisions: Decisions, kept: dict[str, str], on_disk: Callable[[], "Dataset | None"]) -> None:
        """`kept` gives the id of the document that the record holds for a source."""
        run = decisions.run
        self._inventory, self._kept, self._blobs, self._on_disk = decisions.now, kept, run.blobs, on_disk
        self._erased = {source for _, one in decisions.erasures if run.run_id in one.steps for source in one.sources}
        self._document = lru_cache(maxsize=16)(self._read)
        self.new = MemoryBlobs()
        """The documents that are quoted, which the record has to keep."""

    def cite(self, quote: GivenQuote, scope: str | None, answer: str | None) -> Citation:
        found = list(islice(self._places(quote, scope), 4))
        shown, where = _shortened(quote.text), quote.source or scope or "the documents"
        if not found:
            raise ContractError(
                "quote_not_found", f"The quote {shown} is not in {where}. Copy it as `canon dataset text` prints it."
            )
        if len(found) > 1:
            places = "; ".join(
                f"{e.document.source}, " + (f"page {e.page}" if e.page else f"line {e.line}") for e in found
            )
            is_one_source = found[0].document.source == found[-1].document.source
            advice = "Quote more of it" if is_one_source else "Name its document with --source"
            raise ContractError("quote_ambiguous", f"The quote {shown} stands more than once ({places}). {advice}.")
        return self._cited(found[0], answer)

    def cite_again(self, old: Citation, answer: str | None) -> Citation:
        """The same words, in a document that may have been edited or renamed since."""
        is_renamed = kept_outline(self._blobs, old.document).source != old.source
        if self._inventory.digests.get(old.source) == old.original_sha256 and not is_renamed:
            return old
        if old.source in self._inventory.digests:
            found = list(find_all(self._document(old.source), old.quote))
            if found:
                return self._cited(min(found, key=lambda excerpt: abs(excerpt.span[0] - old.span[0])), answer)
        message = f"Its quote {_shortened(old.quote)} is no longer in {old.source}. Accept or correct the result."
        raise ContractError("quote_not_found", message)

    def _places(self, quote: GivenQuote, scope: str | None) -> Iterator[Excerpt]:
        sources = self._inventory.in_scope(quote.source or scope)
        if not sources:
            hint = did_you_mean(quote.source or "", self._inventory.digests)
            raise ContractError("unknown_source", f"The run has no document {quote.source or scope!r}.{hint}")
        for source in [name for name in sources if not self._is_erased(name)] or sources:
            document = self._document(source)
            if quote.span is None:
                yield from find_all(document, quote.text)
            elif is_text(at := Excerpt(document, quote.span)) and (found := find_quote(at, quote.text)):
                yield found

    def _cited(self, excerpt: Excerpt, answer: str | None) -> Citation:
        document = excerpt.document
        if document.id not in self.new:
            document.keep(self.new)
            with suppress(CanonError):  # The kept text proves the quote even where its file is gone.
                if document.outline.original_sha256 not in self._blobs and (dataset := self._on_disk()):
                    self.new.put(dataset.original(document))
        marked = find_quote(excerpt, answer) if answer else None
        return cite(excerpt, marked.span if marked else None)

    def _is_erased(self, source: str) -> bool:
        """The erasure may be of another dataset's file of that name. The run then still has its own."""
        return source in self._erased and not (source in self._kept and self._kept[source] in self._blobs)

    def _read(self, source: str) -> Document:
        if self._is_erased(source):
            raise ContractError("erased", f"{source} was erased from this review, so it cannot be quoted in it.")
        with suppress(KeyError, MissingBlobError):
            return kept_document(self._blobs, self._kept[source])
        dataset = self._on_disk()
        if dataset and (entry := dataset.entries.get(source)) and entry.sha256 == self._inventory.digests[source]:
            return dataset.document(source)
        raise ContractError(
            "source_changed",
            f"The record does not hold the text of {source}, and its file has changed or gone since the run. "
            "Name another document with --source, or ask again and decide there.",
        )


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return f"“{text if len(text) <= 80 else text[:80] + '…'}”"
