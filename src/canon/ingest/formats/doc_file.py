"""The binary structures of a Word 97-2003 document ([MS-DOC]): its text, and the properties of stretches of it."""

import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

# The places of tables in the file's header (FibRgFcLcb97).
_STYLES, _RUN_PAGES, _PARAGRAPH_PAGES, _PIECES = 1, 12, 13, 33
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)
_TABLE_DEFINITION = 0xD608
_PARAGRAPH_STYLE, _RUN_STYLE = 1, 2


class Property(NamedTuple):
    name: int
    operand: bytes
    place: memoryview
    """Its bytes in the file, to be rewritten."""


class Stretch(NamedTuple):
    """Bytes of the text that share their properties."""

    start: int
    end: int
    properties: memoryview
    place: int
    """Of the properties. Several stretches may share them."""
    style: int = 0


class Style(NamedTuple):
    base: int
    of_paragraph: memoryview
    of_run: memoryview


class Piece(NamedTuple):
    """Characters that lie together in the file."""

    start: int
    end: int
    width: int


class WordFile:
    def __init__(self, main: bytes, tables: bytes) -> None:
        self.main, self.tables = bytearray(main), bytearray(tables)

    def table(self, number: int, to_end: bool = False) -> memoryview:
        start, size = struct.unpack_from("<II", self.main, 0x9A + 8 * number)
        return memoryview(self.tables)[start : None if to_end and size else start + size]

    def styles(self) -> dict[int, Style]:
        sheet, found = self.table(_STYLES), {}
        header, count, fixed = struct.unpack_from("<3H", sheet)
        at = header + 2
        for number in range(count):
            style = sheet[at + 2 : (at := at + 2 + short(sheet, at))]
            if style and (kind := style[2] & 15) in (_PARAGRAPH_STYLE, _RUN_STYLE):
                start, of_paragraph = fixed + 4 + 2 * short(style, fixed), style[:0]
                if kind == _PARAGRAPH_STYLE:
                    of_paragraph = style[start + 4 : start + 2 + short(style, start)]
                    start += 2 + (short(style, start) + 1) // 2 * 2
                of_run = style[start + 2 : start + 2 + short(style, start)]
                found[number] = Style(short(style, 2) >> 4, of_paragraph, of_run)
        return found

    def runs(self) -> Iterator[Stretch]:
        for start, end, stored, place, _ in self._stretches(_RUN_PAGES, entry_bytes=1):
            yield Stretch(start, end, stored[1 : 1 + stored[0]] if stored else stored, place)

    def paragraphs(self) -> Iterator[Stretch]:
        for start, end, stored, place, _ in self._stretches(_PARAGRAPH_PAGES, entry_bytes=13):
            if stored:
                stored = stored[1 : 2 * stored[0]] if stored[0] else stored[2 : 2 + 2 * stored[1]]
            yield Stretch(start, end, stored[2:], place, short(stored, 0))

    def pieces(self) -> Iterator[Piece]:
        table = self.table(_PIECES)
        while table[0] == 1:
            table = table[3 + short(table, 1) :]
        count, size = (len(table) - 9) // 12, 0
        for number, (first, last) in enumerate(pairwise(struct.unpack_from(f"<{count + 1}I", table, 5))):
            [place] = struct.unpack_from("<I", table, 11 + 4 * count + 8 * number)
            start, width = ((place - 2**30) // 2, 1) if place & 2**30 else (place, 2)
            end = max(start, min(start + width * (last - first), len(self.main)))
            if (size := size + end - start) > len(self.main):
                raise ValueError("its pieces overlap")
            yield Piece(start, end, width)

    def characters(self, piece: Piece) -> str:
        """One for each that the file counts, so a surrogate pair is two."""
        stored = self.main[piece.start : piece.end]
        return (
            stored.decode("cp1252", "replace") if piece.width == 1 else "".join(map(chr, memoryview(stored).cast("H")))
        )

    def _stretches(self, table: int, entry_bytes: int) -> Iterator[Stretch]:
        """From pages of 512 bytes, each of which lists bounds, and then where on it the properties lie."""
        index = self.table(table)
        count = len(index) // 8
        for number in dict.fromkeys(struct.unpack_from(f"<{count}I", index, 4 * count + 4) if count else ()):
            page = memoryview(self.main)[512 * number : 512 * number + 512]
            bounds = struct.unpack_from(f"<{page[511] + 1}I", page)
            for (start, end), half in zip(pairwise(bounds), page[4 * len(bounds) :: entry_bytes], strict=False):
                yield Stretch(start, end, page[2 * half : 511 * bool(half)], 512 * number + 2 * half)


def properties(stored: memoryview) -> Iterator[Property]:
    at = 0
    while at + 2 < len(stored):
        name = short(stored, at)
        size = (
            1 + short(stored, at + 2) if name == _TABLE_DEFINITION else _OPERAND_BYTES[name >> 13] or 1 + stored[at + 2]
        )
        yield Property(name, bytes(stored[at + 2 : at + 2 + size]), stored[at : (at := at + 2 + size)])


def short(data: memoryview | bytes, at: int) -> int:
    return int.from_bytes(data[at : at + 2], "little")
