"""From the bytes of a file or a record to a document."""

from functools import partial
from importlib import import_module

from canon.core.canonical import sha256
from canon.ingest.file_types import real_format
from canon.ingest.layout import Layout, blocks, byte_offsets, without_surrogates
from canon.ingest.numbering import numbering
from canon.ingest.own_output import is_own_document
from canon.ingest.skipped import MAX_NESTED_FILES, NO_EVIDENCE, SkipError, SkipReason, check_depth, parsing
from canon.ingest.versions import INNER_STAGES, stage_version
from canon.record.documents import Document, Outline
from canon.text.words import language_of


def extractor(format_name: str) -> str:
    return f"{format_name} {stage_version(format_name)}; passages {stage_version('passages')}"


def layout_of(content: bytes, named: str, depth: int = 1) -> Layout:
    """`named` is the format that the file is said to be in, and `depth` counts the files that it lies in."""
    check_depth(depth, MAX_NESTED_FILES)
    return _layout(content, real_format(content, named), depth)


def _layout(content: bytes, format_name: str, depth: int = 1) -> Layout:
    read = import_module(f"canon.ingest.formats.{format_name}").read
    read_inner = partial(layout_of, depth=depth + 1)
    with parsing(format_name):
        layout: Layout = read(content, read_inner) if format_name in INNER_STAGES else read(content)
        if is_own_document(content, layout.text):
            raise SkipError(SkipReason.OWN_OUTPUT, NO_EVIDENCE)
    return layout


def extract(content: bytes, format_name: str) -> Document:
    """The document as the bytes alone decide it. Its source is the id that a record gives itself, or empty."""
    layout = _layout(content, format_name)
    if (valid := without_surrogates(layout.text)) != layout.text:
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
        title=" ".join(without_surrogates(layout.title).split())[:500],
        language=language,
        pages=tuple(byte[page] for page in layout.pages),
        page_labels=tuple(layout.page_labels) if any(layout.page_labels) else (),
        boxes=tuple(box._replace(start=byte[box.start], end=byte[box.end]) for box in layout.boxes),
        notes=tuple(layout.notes),
        blocks=found,
        clauses=numbering(text, found),
    )
    return Document(outline, text)
