"""From the bytes of a file or a record to a document."""

import codecs
from importlib import import_module

from canon.core.canonical import sha256
from canon.ingest.layout import Layout, blocks, byte_offsets, repaired
from canon.ingest.numbering import numbering
from canon.ingest.own_output import is_own_document
from canon.ingest.skipped import NO_EVIDENCE, SkipError, SkipReason, parsing
from canon.ingest.versions import SUFFIXES, stage_version
from canon.record.documents import Document, Outline
from canon.text.words import language_of

_FORMATS = {suffix: name for name, suffixes in SUFFIXES.items() for suffix in suffixes}
_LOOK_ALIKES = {
    "doc": {b"PK": "docx", b"{\\rtf": "rtf", b"<": "html"},
    "xls": {b"PK": "xlsx", b"<": "html"},
}
"""Programs export these under the old suffixes, as Word and Excel open them all the same."""


def format_of(file: str) -> str | None:
    name = file.rpartition("/")[2]
    return _FORMATS.get(name[name.rindex(".") :].lower() if "." in name else "")


def extractor(format_name: str) -> str:
    return f"{format_name} {stage_version(format_name)}; passages {stage_version('passages')}"


def layout_of(content: bytes, format_name: str) -> Layout:
    start = content[:100].removeprefix(codecs.BOM_UTF8).lstrip()
    actual = (name for opening, name in _LOOK_ALIKES.get(format_name, {}).items() if start.startswith(opening))
    read = import_module(f"canon.ingest.formats.{next(actual, format_name)}").read
    with parsing(format_name):
        layout: Layout = read(content)
        if is_own_document(content, layout.text):
            raise SkipError(SkipReason.OWN_OUTPUT, NO_EVIDENCE)
    return layout


def extract(content: bytes, format_name: str) -> Document:
    """The document as the bytes alone decide it. Its source is the id that a record gives itself, or empty."""
    layout = layout_of(content, format_name)
    if (valid := repaired(layout.text)) != layout.text:
        layout.notes.append("characters that are not valid Unicode were replaced with U+FFFD")
        layout.text = valid
    language = language_of(layout.text)
    found = blocks(layout, language)
    if not found:
        raise SkipError(SkipReason.NO_TEXT, "it holds no text", layout.name)
    text = layout.text.encode()
    byte = byte_offsets(layout.text, [*layout.pages, *(at for box in layout.boxes for at in (box.start, box.end))])
    outline = Outline(
        source=layout.name,
        text_sha256=sha256(text),
        original_sha256=sha256(content),
        offsets=layout.offsets,
        extractor=extractor(format_name),
        title=" ".join(repaired(layout.title).split())[:500],
        language=language,
        pages=tuple(byte[page] for page in layout.pages),
        page_labels=tuple(layout.page_labels) if any(layout.page_labels) else (),
        boxes=tuple(box._replace(start=byte[box.start], end=byte[box.end]) for box in layout.boxes),
        notes=tuple(layout.notes),
        blocks=found,
        clauses=numbering(text, found),
    )
    return Document(outline, text)
