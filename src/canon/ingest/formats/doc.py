"""Documents of Word 97-2003 ([MS-DOC]), restyled for anydoc. It skips headers, comments and text boxes, so those are
read here.
"""

import io
import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise

from olefile import OleFileIO

from canon.ingest.appendices import comment
from canon.ingest.file_types import OLE
from canon.ingest.formats.converted import converted
from canon.ingest.formats.exports import exported
from canon.ingest.layout import Layout, Part, ReadInner
from canon.ingest.notes import NoteMark
from canon.ingest.skipped import NEEDS_PASSWORD, SkipError, SkipReason
from canon.record.documents import BlockKind

# The places of tables in the file's header (FibRgFcLcb97).
_STYLES, _COMMENT_MARKS, _COMMENT_TEXTS, _FORMAT_PAGES, _PIECES, _AUTHORS = 1, 4, 5, 12, 33, 36
# Character properties (sprms).
_STRIKE, _ITALIC, _POSITION = 0x0837, 0x0836, 0x2A48
_WITHDRAWING = (_STRIKE, 0x2A53, 0x083C, 0x0800)  # Also struck twice, hidden, and deleted.
_WHITE = b"\x42\x2a\x08"  # The colour, with its operand.
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)
_DIRECTORY_ENTRY_BYTES = 128
_WORD_97 = 0xC1
_IS_ENCRYPTED, _USES_TABLE_1 = 0x0100, 0x0200
_FIELD_CODE = re.compile("\x13[^\x13\x14\x15]*[\x14\x15]")


def read(content: bytes, read_inner: ReadInner) -> Layout:
    if not content.startswith(OLE):
        return exported(content, read_inner, plain="text")
    with OleFileIO(file := io.BytesIO(_with_usual_names(content)), write_mode=True) as ole:
        main = bytearray(ole.openstream("WordDocument").read())
        version, flags = struct.unpack_from("<2xH6xH", main)
        if flags & _IS_ENCRYPTED:
            raise SkipError(SkipReason.ENCRYPTED, NEEDS_PASSWORD)
        if version < _WORD_97:
            raise SkipError(SkipReason.UNSUPPORTED, "it is older than Word 97; save it as DOCX")
        table_name = "1Table" if flags & _USES_TABLE_1 else "0Table"
        word = _Word(main, bytearray(ole.openstream(table_name).read()))
        word.restyle_styles()
        withdrawn = sorted(word.restyle_runs())
        ole.write_stream("WordDocument", bytes(word.main))
        ole.write_stream(table_name, bytes(word.tables))
        content = file.getvalue()
    text = word.text(withdrawn)
    ends = accumulate(struct.unpack_from("<8I", main, 0x4C), initial=0)
    _, _, margins, _, comments, _, boxes, margin_boxes = (text[start:end] for start, end in pairwise(ends))
    after = [Part(BlockKind.PARAGRAPH, line) for line in _lines(boxes)]
    layout = converted(content, "doc", read_inner, after, word.comments(comments), _lines(margins + margin_boxes))
    if "FORMCHECKBOX" in text or "FORMDROPDOWN" in text:
        layout.notes.append("the choices in its check boxes and drop-down lists were not read; save it as DOCX")
    if word.has_white_text:
        layout.notes.append("its white text was read, even where the page does not show it; save it as DOCX")
    return layout


def _with_usual_names(content: bytes) -> bytes:
    """The letter case of a stream's name does not count, but anydoc knows only Word's own."""
    for name in ("WordDocument", "0Table", "1Table", "Data"):
        usual = f"{name}\0".encode("utf-16-le")
        for found in re.finditer(re.escape(usual), content, re.IGNORECASE):
            if found[0] != usual and found.start() % _DIRECTORY_ENTRY_BYTES == 0:
                content = content[: found.start()] + usual + content[found.end() :]
    return content


class _Word:
    def __init__(self, main: bytearray, tables: bytearray) -> None:
        self.main, self.tables = main, tables
        self.has_white_text = False

    def table(self, number: int) -> memoryview:
        start, size = struct.unpack_from("<II", self.main, 0x9A + 8 * number)
        return memoryview(self.tables)[start : start + size]

    def restyle_styles(self) -> None:
        sheet = self.table(_STYLES)
        header, count, fixed = struct.unpack_from("<3H", sheet)
        at = header + 2
        for _ in range(count):
            style = sheet[at + 2 : (at := at + 2 + _short(sheet, at))]
            if style and (kind := style[2] & 15) in (1, 2):  # A paragraph's, or a run's.
                start = fixed + 4 + 2 * _short(style, fixed)
                if kind == 1:
                    start += 2 + (_short(style, start) + 1) // 2 * 2
                _restyle(style[start + 2 : start + 2 + _short(style, start)])

    def restyle_runs(self) -> Iterator[tuple[int, int]]:
        """Gives the ranges of bytes that are withdrawn."""
        index = self.table(_FORMAT_PAGES)
        count = len(index) // 8
        for number in set(struct.unpack_from(f"<{count}I", index, 4 * count + 4)):
            page = memoryview(self.main)[512 * number : 512 * number + 512]
            bounds = struct.unpack_from(f"<{page[511] + 1}I", page)
            places = [2 * half for half in page[4 * len(bounds) : 5 * len(bounds) - 1]]
            self.has_white_text |= any(_WHITE in bytes(page[at : at + 1 + page[at]]) for at in places if at)
            found = {at for at in set(places) if at and _restyle(page[at + 1 : at + 1 + page[at]])}
            yield from (run for at, run in zip(places, pairwise(bounds), strict=True) if at in found)

    def text(self, withdrawn: list[tuple[int, int]]) -> str:
        """One character for each that the file counts, with a mark for each withdrawn one."""
        table = self.table(_PIECES)
        while table[0] == 1:
            table = table[3 + _short(table, 1) :]
        count = (len(table) - 9) // 12
        pieces, size = [], 0
        for number, (first, last) in enumerate(pairwise(struct.unpack_from(f"<{count + 1}I", table, 5))):
            [place] = struct.unpack_from("<I", table, 11 + 4 * count + 8 * number)
            start, width = ((place - 2**30) // 2, 1) if place & 2**30 else (place, 2)
            stored = self.main[start : (end := start + width * (last - first))]
            if (size := size + len(stored)) > len(self.main):
                raise ValueError("its pieces overlap")
            piece = list(stored.decode("cp1252", "replace") if width == 1 else map(chr, memoryview(stored).cast("H")))
            nearby = withdrawn[max(0, bisect_right(withdrawn, (start,)) - 1) : bisect_right(withdrawn, (end,))]
            for left, right in nearby:
                for at in range((max(left, start) - start) // width, (min(right, end) - start) // width):
                    piece[at] = NoteMark.WITHDRAWN if piece[at] > " " else piece[at]
            pieces.append("".join(piece))
        return "".join(pieces)

    def comments(self, text: str) -> Iterator[Part]:
        authors, names = [], self.table(_AUTHORS)
        while names:
            authors.append(bytes(names[2 : (end := 2 + 2 * _short(names, 0))]).decode("utf-16-le"))
            names = names[end:]
        marks, starts = self.table(_COMMENT_MARKS), self.table(_COMMENT_TEXTS)
        for number in range(count := len(marks) // 34):
            start, end = struct.unpack_from("<II", starts, 4 * number)
            author = _short(marks, 4 * count + 24 + 30 * number)
            yield comment("".join(authors[author : author + 1]), " ".join(_lines(text[start:end])))


def _restyle(properties: memoryview) -> bool:
    """Rewrites a list of properties in place, and says whether it withdraws its text."""
    places: list[int] = []
    at = 0
    while at + 2 < len(properties):
        name = _short(properties, at)
        if name in _WITHDRAWING:
            places.append(at)
        elif name in (_ITALIC, _POSITION):
            struct.pack_into("<HB", properties, at, _ITALIC, name == _POSITION and properties[at + 2] == 1)
        at += 2 + (_OPERAND_BYTES[name >> 13] or 1 + properties[at + 2])
    # 1 is on, and 0x81 the opposite of the style.
    operand = max((properties[at + 2] for at in places), key=lambda value: (value == 1, value & 1), default=0)
    for at in places:
        struct.pack_into("<HB", properties, at, _STRIKE, operand)
    return bool(operand & 1)


def _short(data: memoryview, at: int) -> int:
    return int.from_bytes(data[at : at + 2], "little")


def _lines(text: str) -> list[str]:
    text = _FIELD_CODE.sub("", _FIELD_CODE.sub("", text))  # Twice, for a field inside another's code.
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")  # Joins pairs of surrogates.
    return [re.sub("[\0-\x1f]", " ", line.replace("\x1e", "-")) for line in text.split("\r")]
