"""What xlrd passes over in a workbook of Excel 97-2003 ([MS-XLS]): page headers, text boxes and chart titles."""

import struct
from collections.abc import Iterator

from canon.ingest.layout import Part
from canon.ingest.sheets import Sheet
from canon.record.documents import BlockKind

_START, _END, _SHEET, _HEADER, _FOOTER = 0x0809, 0x000A, 0x0085, 0x0014, 0x0015
_OBJECT, _OBJECT_TEXT, _CONTINUE, _CHART_TEXT = 0x005D, 0x01B6, 0x003C, 0x100D
_CHART_SHEET = 2
_SHAPES = (0x02, 0x03, 0x06, 0x0E, 0x1E)
"""The kinds of object whose text is on the sheet. A comment's and a button's is not."""


def sheet_starts(stream: bytes) -> dict[str, tuple[int, bool]]:
    """By name, where the records of each visible sheet start, and whether it is a chart."""
    return {
        _string(data[7:], data[6]): (int.from_bytes(data[:4], "little"), data[5] == _CHART_SHEET)
        for kind, data in _records(stream, 0)
        if kind == _SHEET and not data[4] & 3
    }


def add_texts(sheet: Sheet, stream: bytes, start: int) -> None:
    texts: list[str] = []
    titles: list[str] = []
    is_shape, missing = False, 0  # The characters of a shape's text follow it, in as many records as they need.
    for kind, data in _records(stream, start):
        if kind in (_HEADER, _FOOTER) and data:
            sheet.add_margin(_string(data[2:], struct.unpack_from("<H", data)[0]))
        elif kind == _CHART_TEXT:
            titles.append(_string(data[3:], data[2]))
        elif kind == _OBJECT:
            is_shape = struct.unpack_from("<4xH", data)[0] in _SHAPES
        elif kind == _OBJECT_TEXT and is_shape:
            texts.append("")
            [missing] = struct.unpack_from("<10xH", data)
        elif kind == _CONTINUE and missing > 0:
            texts[-1] += (piece := _string(data, missing))
            missing -= len(piece)
    parts = [Part(BlockKind.PARAGRAPH, line) for text in texts for line in text.splitlines()]
    sheet.add_drawn((0, 0), [*parts, *(Part(BlockKind.ROW, f"Chart: {title}") for title in dict.fromkeys(titles))])


def _records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """Those of one sheet, with those of the charts on it."""
    depth = 0
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        yield kind, stream[at + 4 : (at := at + 4 + size)]
        if (depth := depth + (kind == _START) - (kind == _END)) <= 0:
            return


def _string(data: bytes, count: int) -> str:
    """Its first byte says whether a character takes two."""
    return (
        data[1 : 1 + 2 * count].decode("utf-16-le", "replace") if data[0] & 1 else data[1 : 1 + count].decode("latin-1")
    )
