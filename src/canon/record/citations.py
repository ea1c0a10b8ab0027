"""From a range of a document to the records that name it, and back."""

from functools import lru_cache

from canon.core.blobs import Blobs
from canon.record.claims import Citation, Place
from canon.record.documents import Document, Excerpt, Outline


def locate(excerpt: Excerpt) -> Place:
    document = excerpt.document
    return Place(source=document.source, span=excerpt.span, sha256=excerpt.sha256, document=document.id)


def cite(excerpt: Excerpt, mark: Excerpt | None = None) -> Citation:
    outline = excerpt.document.outline
    return Citation(
        source=outline.source,
        span=excerpt.span,
        sha256=excerpt.sha256,
        document=excerpt.document.id,
        quote=excerpt.text,
        mark=mark.span if mark else None,
        offsets=outline.offsets.value,
        line=excerpt.line,
        page=excerpt.page,
        original_sha256=outline.original_sha256,
        extractor=outline.extractor,
    )


def is_text(excerpt: Excerpt) -> bool:
    """Whether the span is a non-empty run of whole characters of its document."""
    (start, end), text = excerpt.span, excerpt.document.text
    return 0 <= start < end <= len(text) and all(at == len(text) or text[at] & 0xC0 != 0x80 for at in (start, end))


def kept_document(blobs: Blobs, document_id: str) -> Document:
    """As `Document.fetch`, but an outline is parsed once however many questions cite it."""
    outline = kept_outline(blobs, document_id)
    document = Document(outline, blobs.get(outline.text_sha256))
    document.__dict__["id"] = document_id
    return document


def kept_outline(blobs: Blobs, document_id: str) -> Outline:
    return _outline(blobs.get(document_id))


@lru_cache(maxsize=512)
def _outline(content: bytes) -> Outline:
    return Outline.model_validate_json(content)
