"""What ODT, RTF and DOC share: anydoc reads them, on this machine alone.

anydoc reports bold, italic and struck text, and takes hidden or deleted text for ordinary text. So each format first
restyles its file. Text that is no evidence becomes struck, a superscript italic, and a redaction both.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import anydoc

from canon.ingest.appendices import appendices, comment
from canon.ingest.formats.inner_files import InnerFiles
from canon.ingest.layout import Layout, Part, ReadInner
from canon.ingest.list_numbers import CHECKS, Label
from canon.ingest.notes import NoteMark, layout_with_warnings, without_marks
from canon.ingest.numerals import numeral
from canon.ingest.paragraphs import heading_or_paragraph, split_at_line_breaks, superscript
from canon.ingest.rich_tables import RichCell, table_parts
from canon.ingest.skipped import NEEDS_PASSWORD, SkipError, SkipReason
from canon.record.documents import BlockKind

MARGIN, COMMENT, AUTHOR_END = "\ue0f0", "\ue0f1", "\ue0f2"
"""anydoc skips page headers and comments, and keeps footnotes. A footnote that starts so stands for one of those."""
LABEL, LABEL_END = "\ue0f3", "\ue0f4"
"""anydoc miscounts lists. So each format takes its lists apart, and puts an item's number or bullet between these."""
EMBEDDED_OBJECT = "an embedded object was not read; save it as DOCX"
BLOT = "¤"
"""Stands for each letter of a redaction in a format that has no room to make it italic."""
_LABELLED = re.compile(f"{LABEL}([^{LABEL_END}]*){LABEL_END}")
_LARGE_PICTURE_BYTES = 50_000


def read_with_anydoc(
    content: bytes,
    format_name: anydoc.Format,
    read_inner: ReadInner,
    label_of: Callable[[str], Label | None] = lambda text: None,
    after: Iterable[Part] = (),
    comments: Iterable[Part] = (),
    margins: Iterable[str] = (),
) -> Layout:
    """`label_of` is given each paragraph of the body in turn. The last three give what the caller has read itself."""
    try:
        document = anydoc.to_document(content, format_name)
    except anydoc.EncryptedError as error:
        raise SkipError(SkipReason.ENCRYPTED, NEEDS_PASSWORD) from error
    except anydoc.ResourceLimitError as error:
        raise SkipError(SkipReason.TOO_LARGE, f"it is past a fixed limit of the parser ({error})") from error
    assets, inner = {asset.id: asset.data for asset in document.assets}, InnerFiles(read_inner)
    body = list(_Blocks(assets, inner.scanned, label_of).parts(document.blocks))
    footnotes: list[Part] = []
    comments, margins = list(comments), list(margins)
    for note in document.notes:
        parts = list(_Blocks(assets).parts(note.blocks))
        text = " ".join(part.text for part in parts)
        if MARGIN in text:
            margins += [part.text.replace(MARGIN, "").replace(NoteMark.PICTURE, "") for part in parts]
        elif COMMENT in text:
            author, _, words = text.replace(COMMENT, "").partition(AUTHOR_END)
            comments.append(comment(author, words))
        else:
            footnotes += parts
    return layout_with_warnings([*body, *after, *appendices(footnotes, comments, margins)], inner.notes)


def label_prefix(label: Label) -> str:
    """As it is to stand at the start of its paragraph."""
    return f"{LABEL}{label.text or '•' * (label.depth + 1) * label.is_bullet}{LABEL_END}"


class _Blocks(NamedTuple):
    assets: dict[int, bytes]
    scanned: Callable[[bytes], list[Part]] = lambda picture: []
    label_of: Callable[[str], Label | None] = lambda text: None

    def parts(self, blocks: list[anydoc.Block], depth: int = 0) -> Iterator[Part]:
        for block in blocks:
            if block.list:
                yield from self._items(block.list, depth)
            elif block.table:
                rows = ([slot.cell for slot in row if slot.cell] for row in block.table.grid)
                yield from table_parts([list(map(self._cell, row)) for row in rows])
            elif block.blocks:
                yield from self.parts(block.blocks, depth)
            else:
                text = block.text or _text(block.content or [])
                yield from split_at_line_breaks(
                    _part((label_prefix(label) if (label := self.label_of(text)) else "") + text, block.level)
                )
                yield from self._pictures(block.content or [])

    def _items(self, found: anydoc.List, depth: int) -> Iterator[Part]:
        """Of a list that its file gives no labels for."""
        for number, item in enumerate(found.items, found.start):
            parts = list(self.parts(item.blocks, depth + 1))
            if parts and item.blocks[0].kind == "paragraph":
                if found.marker == "bullet":
                    parts[0] = Part(BlockKind.ITEM, parts[0].text, series=f"depth {depth}")
                elif without_marks(parts[0].text):
                    label = item.marker_label or f"{numeral(number, found.marker)}."
                    parts[0] = parts[0]._replace(text=f"{label} {parts[0].text}")
            yield from parts

    def _cell(self, cell: anydoc.Cell) -> RichCell:
        inlines = (inline for block in cell.blocks for inline in block.content or () if (inline.text or "").strip())
        is_bold = all(inline.style and inline.style.bold for inline in inlines)
        return RichCell(list(self.parts(cell.blocks)), cell.col_span, cell.row_span, is_bold)

    def _pictures(self, inlines: list[anydoc.Inline]) -> Iterator[Part]:
        for inline in inlines:
            yield from self._pictures(inline.content or [])
            if inline.source and inline.source.asset_id in self.assets:
                picture = self.assets[inline.source.asset_id]
                left_out = [Part(BlockKind.PARAGRAPH, NoteMark.PICTURE)] * (len(picture) > _LARGE_PICTURE_BYTES)
                yield from self.scanned(picture) or left_out


def _part(text: str, level: int | None) -> Part:
    label = without_marks(found[1]) if (found := _LABELLED.search(text)) else ""
    text = _LABELLED.sub("", text)
    is_bullet = label == "o" or (label and not any(map(str.isalnum, label)))
    if label and without_marks(text) and (not is_bullet or label in CHECKS):
        text = f"{label} {text}"
    if is_bullet:
        return Part(BlockKind.ITEM, text, series=label)
    return heading_or_paragraph(text, level) if level else Part(BlockKind.PARAGRAPH, text)


def _text(inlines: list[anydoc.Inline]) -> str:
    pieces = [""]
    for inline in inlines:
        text = _text(inline.content) if inline.content else inline.text or ""
        if inline.style and inline.style.strike and text.strip():
            text = NoteMark.REDACTED if inline.style.italic or BLOT in text else NoteMark.WITHDRAWN
        elif inline.style and inline.style.italic:
            text = superscript(text, pieces[-1])
        pieces.append({"line_break": "\n", "checkbox": "☒ " if inline.checked else "☐ "}.get(inline.kind, text))
    return "".join(pieces)
