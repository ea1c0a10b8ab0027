"""Documents of Word 97-2003, restyled for anydoc. It skips headers, comments and text boxes, so those are read here."""

import io
import re
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise

from olefile import OleFileIO

from canon.ingest.appendices import comment
from canon.ingest.file_types import OLE
from canon.ingest.formats.converted import BLOT, EMBEDDED_OBJECT, read_with_anydoc
from canon.ingest.formats.doc_file import Style, WordFile, properties, short
from canon.ingest.formats.doc_numbers import Numbers
from canon.ingest.formats.exports import read_export
from canon.ingest.layout import Layout, Part, ReadInner
from canon.ingest.notes import FAINT_TEXT, NoteMark
from canon.ingest.skipped import NEEDS_PASSWORD, SkipError, SkipReason
from canon.ingest.visibility import BLACK, WHITE, Appearance, Colour
from canon.record.documents import BlockKind

# The places of tables in the file's header.
_COMMENT_MARKS, _COMMENT_TEXTS, _AUTHORS, _SHAPES = 4, 5, 36, 40
# The names of properties.
_STRIKE, _ITALIC, _POSITION, _SIZE = 0x0837, 0x0836, 0x2A48, 0x4A43
_NUMBERED_COLOUR, _COLOUR, _HIGHLIGHT, _RUN_SHADING = 0x2A42, 0x6870, 0x2A0C, 0xCA71
_RUN_STYLE, _IN_TABLE = 0x4A30, 0x2416
_WITHDRAWING = (_STRIKE, 0x2A53, 0x083C, 0x0800)  # Also struck twice, hidden, and deleted.
_SHADING = (0x442D, 0xC64D, 0xD609, 0xD612, 0xD660, 0xD670, 0x563A)  # Of a paragraph, a cell, or a table's style.
_NUMBERED_COLOURS = {1: BLACK, 8: WHITE}
_DIRECTORY_ENTRY_BYTES = 128
_WORD_97 = 0xC1
_IS_ENCRYPTED, _USES_TABLE_1 = 0x0100, 0x0200
_FIELD_CODE = re.compile("\x13[^\x13\x14\x15]*[\x14\x15]")
_Unseen = tuple[int, int, NoteMark]
"""A range of bytes, and what stands in its place."""


def read(content: bytes, read_inner: ReadInner) -> Layout:
    if not content.startswith(OLE):
        return read_export(content, read_inner, plain="text")
    with OleFileIO(file := io.BytesIO(_with_usual_names(content)), write_mode=True) as ole:
        main = ole.openstream("WordDocument").read()
        version, flags = struct.unpack_from("<2xH6xH", main)
        if flags & _IS_ENCRYPTED:
            raise SkipError(SkipReason.ENCRYPTED, NEEDS_PASSWORD)
        if version < _WORD_97:
            raise SkipError(SkipReason.UNSUPPORTED, "it is older than Word 97; save it as DOCX")
        table_name = "1Table" if flags & _USES_TABLE_1 else "0Table"
        word = WordFile(main, ole.openstream(table_name).read())
        text, paragraph_ends = _text(word, _restyle(word))
        ends = accumulate(struct.unpack_from("<8I", main, 0x4C), initial=0)
        body, _, margins, _, comments, _, boxes, margin_boxes = (text[start:end] for start, end in pairwise(ends))
        paragraphs = (_lines(paragraph)[0] for paragraph in re.split("[\r\a]", body)[:-1])
        numbers = Numbers(word, list(zip(paragraphs, paragraph_ends, strict=False)))
        ole.write_stream("WordDocument", bytes(word.main))
        ole.write_stream(table_name, bytes(word.tables))
        content = file.getvalue()
    after = [Part(BlockKind.PARAGRAPH, line) for line in _lines(boxes)]
    notes = _comments(word, comments)
    layout = read_with_anydoc(
        content, "doc", read_inner, numbers.label_of, after, notes, _lines(margins + margin_boxes)
    )
    if "FORMCHECKBOX" in text or "FORMDROPDOWN" in text:
        layout.notes.append("the choices in its check boxes and drop-down lists were not read; save it as DOCX")
    if _has_faint_text(word):
        layout.notes.append(f"{FAINT_TEXT}; save it as DOCX")
    if re.search("\x13 *EMBED ", body):
        layout.notes.append(EMBEDDED_OBJECT)
    if numbers.are_some_missing:
        layout.notes.append("the numbers of some of its paragraphs were not read; save it as DOCX")
    return layout


def _with_usual_names(content: bytes) -> bytes:
    """The letter case of a stream's name does not count, but anydoc knows only Word's own."""
    for name in ("WordDocument", "0Table", "1Table", "Data"):
        usual = f"{name}\0".encode("utf-16-le")
        for found in re.finditer(re.escape(usual), content, re.IGNORECASE):
            if found[0] != usual and found.start() % _DIRECTORY_ENTRY_BYTES == 0:
                content = content[: found.start()] + usual + content[found.end() :]
    return content


def _restyle(word: WordFile) -> list[_Unseen]:
    """White text counts as hidden only where no shading or shape can set it off."""
    shaded = _maybe_shaded(word)
    for style in word.styles().values():
        _rewrite(style.of_run, None)
    marks: dict[int, NoteMark | None] = {}
    for place, stored in {run.place: run.properties for run in word.runs()}.items():
        mark = _appearance(stored, None if place in shaded else WHITE).mark
        marks[place] = (mark or NoteMark.WITHDRAWN) if _rewrite(stored, mark) else None
    return sorted((run.start, run.end, mark) for run in word.runs() if (mark := marks[run.place]))


def _maybe_shaded(word: WordFile) -> set[int]:
    """The places of the properties of runs that may have something behind them. A shape may lie anywhere."""
    if word.table(_SHAPES):
        return {run.place for run in word.runs()}
    styles, paragraphs = word.styles(), sorted(word.paragraphs(), key=lambda one: one.start)
    in_tables = {one.start for one in paragraphs if any(name == _IN_TABLE for name, *_ in properties(one.properties))}
    shaded_styles = {key for key in styles if any(_is_shaded(one.of_paragraph) for one in _lineage(styles, key))}
    shaded = {one.start for one in paragraphs if one.style in shaded_styles or _is_shaded(one.properties)}
    if shaded & in_tables:  # The end of a row holds the shading of its cells.
        shaded |= in_tables
    spans = [(one.start, one.end) for one in paragraphs if one.start in shaded]
    before = ((run, bisect_left(spans, (run.end,))) for run in word.runs())
    return {run.place for run, count in before if count and spans[count - 1][1] > run.start}


def _is_shaded(stored: memoryview) -> bool:
    return any(name in _SHADING and operand[1:].strip(b"\0\xff") for name, operand, _ in properties(stored))


def _lineage(styles: dict[int, Style], key: int) -> list[Style]:
    """The style, and those that it is based on."""
    found: dict[int, Style] = {}
    while key in styles and key not in found:
        found[key], key = styles[key], styles[key].base
    return list(found.values())


def _has_faint_text(word: WordFile) -> bool:
    """Whether white text is left once the rest has been struck, or a style in use gives it."""
    styles, own = word.styles(), [run.properties for run in word.runs()]
    used = {one.style for one in word.paragraphs()}
    used |= {short(operand, 0) for stored in own for name, operand, _ in properties(stored) if name == _RUN_STYLE}
    inherited = [style.of_run for key in used for style in _lineage(styles, key)]
    return any(_appearance(stored, WHITE).mark for stored in (*own, *inherited))


def _appearance(stored: memoryview, behind: Colour | None) -> Appearance:
    """Its size and colours. Word turns text of the automatic colour white on dark shading, but not on a highlight."""
    found = {name: operand for name, operand, _ in properties(stored)}
    colour = _colour(found.get(_COLOUR, b"")) or _NUMBERED_COLOURS.get(short(found.get(_NUMBERED_COLOUR, b""), 0))
    behind = _colour(found.get(_RUN_SHADING, b"")[5:9]) or behind
    if highlight := short(found.get(_HIGHLIGHT, b""), 0):
        colour, behind = colour or BLACK, _NUMBERED_COLOURS.get(highlight)
    return Appearance(points=short(found.get(_SIZE, b""), 0) / 2 or None, colour=colour, background=behind)


def _colour(stored: bytes) -> Colour | None:
    return tuple(stored[:3]) if stored[3:] == b"\0" else None


def _rewrite(stored: memoryview, mark: NoteMark | None) -> bool:
    """Rewrites a list of properties in place, and says whether it withdraws its text."""
    if mark and len(stored) > 2:  # Nothing else about such a run matters, so each three bytes say that it is struck.
        stored[:] = (struct.pack("<HB", _STRIKE, 1) * (len(stored) // 3)).ljust(len(stored), b"\0")
        return True
    withdrawing = []
    for found in properties(stored):
        if found.name in _WITHDRAWING:
            withdrawing.append(found)
        elif found.name in (_ITALIC, _POSITION):
            found.place[:] = struct.pack("<HB", _ITALIC, found.name == _POSITION and found.operand == b"\1")
    # 1 is on, and 0x81 the opposite of the style.
    operand = max((found.operand[0] for found in withdrawing), key=lambda value: (value == 1, value & 1), default=0)
    for found in withdrawing:
        found.place[:] = struct.pack("<HB", _STRIKE, operand)
    return bool(operand & 1)


def _text(word: WordFile, unseen: list[_Unseen]) -> tuple[str, list[int]]:
    """With a mark for each unseen letter, and the byte at which each paragraph ends. Redacted letters are blotted."""
    pieces: list[str] = []
    paragraph_ends: list[int] = []
    for piece in word.pieces():
        start, end, width = piece
        text = list(word.characters(piece))
        paragraph_ends += (start + width * at for at, letter in enumerate(text) if letter in "\r\a")
        for left, right, mark in unseen[max(0, bisect_right(unseen, (start,)) - 1) : bisect_right(unseen, (end,))]:
            for at in range((max(left, start) - start) // width, (min(right, end) - start) // width):
                if text[at] > " ":
                    text[at] = mark
                    if mark is NoteMark.REDACTED:
                        word.main[start + width * at : start + width * (at + 1)] = ord(BLOT).to_bytes(width, "little")
        pieces.append("".join(text))
    return "".join(pieces), paragraph_ends


def _comments(word: WordFile, text: str) -> Iterator[Part]:
    authors, names = [], word.table(_AUTHORS)
    while names:
        authors.append(bytes(names[2 : (end := 2 + 2 * short(names, 0))]).decode("utf-16-le"))
        names = names[end:]
    marks, starts = word.table(_COMMENT_MARKS), word.table(_COMMENT_TEXTS)
    for number in range(count := len(marks) // 34):
        start, end = struct.unpack_from("<II", starts, 4 * number)
        author = short(marks, 4 * count + 24 + 30 * number)
        yield comment("".join(authors[author : author + 1]), " ".join(_lines(text[start:end])))


def _lines(text: str) -> list[str]:
    text = _FIELD_CODE.sub("", _FIELD_CODE.sub("", text))  # Twice, for a field inside another's code.
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")  # Joins pairs of surrogates.
    return [re.sub("[\0-\x1f]", " ", line.replace("\x1e", "-")) for line in text.split("\r")]
