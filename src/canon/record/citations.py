"""From a range of a document to the records that name it, and back."""

from functools import lru_cache

from pydantic import ConfigDict, Field, ValidationError

from canon.core.blobs import Blobs
from canon.core.records import Span
from canon.record.claims import Citation, Place
from canon.record.documents import Block, Document, Excerpt, Outline


def locate(excerpt: Excerpt) -> Place:
    document = excerpt.document
    return Place(source=document.source, span=excerpt.span, sha256=excerpt.sha256, document=document.id)


def cite(excerpt: Excerpt, mark: Span | None = None) -> Citation:
    outline = excerpt.document.outline
    return Citation(
        source=outline.source,
        span=excerpt.span,
        sha256=excerpt.sha256,
        document=excerpt.document.id,
        quote=excerpt.text,
        mark=mark,
        offsets=outline.offsets.value,
        line=excerpt.line,
        page=excerpt.page,
        original_sha256=outline.original_sha256,
        extractor=outline.extractor,
        page_label=excerpt.page_label,
        boxes=excerpt.boxes,
        ocr=excerpt.ocr,
        clause=excerpt.clause,
    )


def is_text(excerpt: Excerpt) -> bool:
    """Whether the span is a non-empty run of whole characters of its document."""
    (start, end), text = excerpt.span, excerpt.document.text
    return 0 <= start < end <= len(text) and all(at == len(text) or text[at] & 0xC0 != 0x80 for at in (start, end))


def kept_excerpt(blobs: Blobs, place: Place) -> Excerpt:
    return Excerpt(kept_document(blobs, place.document), place.span)


def citation_fault(citation: Citation, blobs: Blobs) -> str | None:
    """How a citation departs from what the kept document holds at its place, if it does."""
    if citation.mark and not citation.span[0] <= citation.mark[0] < citation.mark[1] <= citation.span[1]:
        return "the marked answer lies outside the quote"
    try:
        if not is_text(excerpt := kept_excerpt(blobs, citation)):
            return "the span is no range of whole characters of the document"
        actual = cite(excerpt, citation.mark).but(superseded=citation.superseded)
    except (ValidationError, UnicodeDecodeError):
        return "the kept document is damaged"
    differing = [name for name, value in actual if value != getattr(citation, name)]
    return f"the document does not bear out its {', '.join(differing)}" if differing else None


def kept_document(blobs: Blobs, document_id: str) -> Document:
    """The document that a record holds. Its outline is parsed once, however many questions cite it."""
    return _document(blobs, document_id, kept_outline(blobs, document_id))


def kept_outline(blobs: Blobs, document_id: str) -> Outline:
    return _outline(Outline, blobs.get(document_id))


def outline_without_blocks(blobs: Blobs, document_id: str) -> Outline:
    """It is parsed several times as quickly, and is enough to name a document's parts or to cite it."""
    return _outline(_WithoutBlocks, blobs.get(document_id))


def citation_at(blobs: Blobs, place: Place) -> Citation:
    outline = outline_without_blocks(blobs, place.document)
    return cite(Excerpt(_document(blobs, place.document, outline), place.span))


class _WithoutBlocks(Outline):
    model_config = ConfigDict(extra="ignore")

    blocks: tuple[Block, ...] = Field(default=(), validation_alias="never read")


def _document(blobs: Blobs, document_id: str, outline: Outline) -> Document:
    document = Document(outline, blobs.get(outline.text_sha256))
    document.__dict__["id"] = document_id  # Fills the cached property, which would encode the outline again.
    return document


@lru_cache(maxsize=1024)
def _outline(kind: type[Outline], content: bytes) -> Outline:
    return kind.model_validate_json(content)
