"""What ODT, RTF and DOC share: anydoc reads them, on this machine alone.

anydoc reports bold, italic and struck text, and takes hidden or deleted text for ordinary text. So each format first
restyles its file. Text that is no evidence becomes struck, a superscript italic, and a redaction both.
"""

from collections.abc import Iterable, Iterator

import anydoc

from canon.ingest.appendices import appendices, comment
from canon.ingest.formats.inner_files import InnerFiles
from canon.ingest.layout import Layout, Part, ReadInner
from canon.ingest.notes import NoteMark, noted, unmarked
from canon.ingest.numerals import numeral
from canon.ingest.paragraphs import heading, lines, raised
from canon.ingest.rich_tables import RichCell, table_parts
from canon.ingest.skipped import NEEDS_PASSWORD, SkipError, SkipReason
from canon.record.documents import BlockKind

MARGIN, COMMENT, AUTHOR_END = "\ue0f0", "\ue0f1", "\ue0f2"
"""anydoc skips page headers and comments, and keeps footnotes. A footnote that starts so stands for one of those."""
_LARGE_PICTURE_BYTES = 50_000
_Pictures = dict[int | None, list[Part]]
"""What OCR read in each picture, by its id. A small one without text is not listed."""


def converted(
    content: bytes,
    format_name: anydoc.Format,
    read_inner: ReadInner,
    after: Iterable[Part] = (),
    comments: Iterable[Part] = (),
    margins: Iterable[str] = (),
) -> Layout:
    """The last three arguments give what the caller has read itself."""
    try:
        document = anydoc.to_document(content, format_name)
    except anydoc.EncryptedError as error:
        raise SkipError(SkipReason.ENCRYPTED, NEEDS_PASSWORD) from error
    except anydoc.ResourceLimitError as error:
        raise SkipError(SkipReason.TOO_LARGE, f"it is past a fixed limit of the parser ({error})") from error
    assets = {asset.id: asset.data for asset in document.assets}
    pictures: _Pictures = {number: [] for number, data in assets.items() if len(data) > _LARGE_PICTURE_BYTES}
    footnotes: list[Part] = []
    comments, margins = list(comments), list(margins)
    for note in document.notes:
        parts = list(_parts(note.blocks, pictures))
        text = " ".join(part.text for part in parts)
        if MARGIN in text:
            margins += [part.text.replace(MARGIN, "").replace(NoteMark.PICTURE, "") for part in parts]
        elif COMMENT in text:
            author, _, words = text.replace(COMMENT, "").partition(AUTHOR_END)
            comments.append(comment(author, words))
        else:
            footnotes += parts
    inner = InnerFiles(read_inner)
    for number in dict.fromkeys(_picture_ids(document.blocks)):
        if number in assets and (scan := inner.scanned(assets[number])):
            pictures[number] = scan
    return noted([*_parts(document.blocks, pictures), *after, *appendices(footnotes, comments, margins)], inner.notes)


def _picture_ids(blocks: list[anydoc.Block]) -> list[int | None]:
    """Of the pictures that stand in these paragraphs, and not in a list or a table."""
    return [inline.source.asset_id for block in blocks for inline in block.content or () if inline.source]


def _parts(blocks: list[anydoc.Block], pictures: _Pictures, depth: int = 0) -> Iterator[Part]:
    for block in blocks:
        text = block.text or _text(block.content or [], pictures)
        if block.list:
            yield from _items(block.list, pictures, depth)
        elif block.table:
            rows = ([slot.cell for slot in row if slot.cell] for row in block.table.grid)
            yield from table_parts([[_cell(cell, pictures) for cell in row] for row in rows])
        elif block.blocks:
            yield from _parts(block.blocks, pictures, depth)
        else:
            yield from lines(heading(text, block.level) if block.level else Part(BlockKind.PARAGRAPH, text))
            yield from (part for number in _picture_ids([block]) for part in pictures.get(number, ()))


def _items(found: anydoc.List, pictures: _Pictures, depth: int) -> Iterator[Part]:
    for number, item in enumerate(found.items, found.start):
        parts = list(_parts(item.blocks, pictures, depth + 1))
        if parts and item.blocks[0].kind == "paragraph":
            if found.marker == "bullet":
                parts[0] = Part(BlockKind.ITEM, parts[0].text, series=f"depth {depth}")
            elif unmarked(parts[0].text):
                label = item.marker_label or f"{numeral(number, found.marker)}."
                parts[0] = parts[0]._replace(text=f"{label} {parts[0].text}")
        yield from parts


def _cell(cell: anydoc.Cell, pictures: _Pictures) -> RichCell:
    styles = [inline.style for block in cell.blocks for inline in block.content or () if (inline.text or "").strip()]
    is_bold = all(style and style.bold for style in styles)
    return RichCell(list(_parts(cell.blocks, pictures)), cell.col_span, cell.row_span, is_bold)


def _text(inlines: list[anydoc.Inline], pictures: _Pictures) -> str:
    pieces = [""]
    for inline in inlines:
        text = _text(inline.content, pictures) if inline.content else inline.text or ""
        if inline.style and inline.style.strike and text.strip():
            text = NoteMark.REDACTED if inline.style.italic else NoteMark.WITHDRAWN
        elif inline.style and inline.style.italic:
            text = raised(text, pieces[-1])
        elif inline.source and pictures.get(inline.source.asset_id) == []:
            text = NoteMark.PICTURE
        pieces.append({"line_break": "\n", "checkbox": "☒ " if inline.checked else "☐ "}.get(inline.kind, text))
    return "".join(pieces)
