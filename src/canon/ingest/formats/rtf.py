"""Rich Text Format, restyled for anydoc."""

import re
from typing import NamedTuple

from canon.ingest.formats.converted import (
    AUTHOR_END,
    COMMENT,
    EMBEDDED_OBJECT,
    LABEL,
    LABEL_END,
    MARGIN,
    read_with_anydoc,
)
from canon.ingest.layout import Layout, ReadInner
from canon.ingest.notes import FAINT_TEXT, NoteMark
from canon.ingest.skipped import check_depth, check_size
from canon.ingest.visibility import BLACK, WHITE, Appearance, Colour

_TOKEN = re.compile(
    rb"\\[\\{}]|[{}]"
    rb"|\\(v|deleted|strike|striked|i|super|nosupersub|plain|bin|pict|fs|cf|highlight|cb|chcbpat)(\d*)(?![a-z])"
)
_STRAY_STAR = re.compile(rb"(\\[a-z]+-?\d* ?)\\\*(?=\\)")
"""A star that does not open its group marks only the next control word as optional. anydoc would drop the group."""
_MARGIN = re.compile(rb"\{\s*\\(?:header|footer)[lrf]?(?![a-z]) ?")
_COMMENT = re.compile(
    rb"(?:\{\\\*\\atnauthor ?([^{}]{0,500})\}(?:[^{}]|\{[^{}]{0,200}\}){0,100}?)?\{\\\*\\annotation(?![a-z]) ?"
)
_LIST_LABEL = re.compile(rb"\{\\(?:listtext|pntext)(?![a-z])((?:[^{}]|\{[^{}]{0,200}\}){0,1000})\}")
"""An item's number as it is shown, for programs that do not count."""
_LIST_MEMBERSHIP = re.compile(rb"(?<!\\)((?:\\\\)*)\\(?:ls\d+|pn(?![a-z]))")
_CHECK_BOX = re.compile(rb"\{\\field(?:(?!\\field).){0,1000}?FORMCHECKBOX(?:(?!\\field).){0,1000}?\\fldrslt", re.DOTALL)
_FILL = re.compile(rb"\\(?:cl|tr)?cbpat(\d+)|fillColor")
"""Of a paragraph, a cell or a shape."""
_UNSHOWN = {b"v", b"deleted"}
_BYTES_A_GROUP = 64


def read(content: bytes, read_inner: ReadInner) -> Layout:
    check_size(content.count(b"{") * _BYTES_A_GROUP)
    content, has_faint_text = _restyled(_STRAY_STAR.sub(rb"\1", content))
    content, labels = _LIST_LABEL.subn(_label, content)
    content = _LIST_MEMBERSHIP.sub(rb"\1\\unlisted", content) if labels else content
    content = _MARGIN.sub(lambda _: b"{\\footnote" + _escaped(MARGIN), content)
    content = _COMMENT.sub(
        lambda found: b"{\\footnote" + _escaped(COMMENT) + (found[1] or b"") + _escaped(AUTHOR_END), content
    )
    layout = read_with_anydoc(_CHECK_BOX.sub(_check_box, content), "rtf", read_inner)
    layout.notes += [EMBEDDED_OBJECT] * (rb"\objemb" in content)
    layout.notes += [f"{FAINT_TEXT}; save it as DOCX"] * has_faint_text
    return layout


class _Group(NamedTuple):
    """The formatting that is in force in a group."""

    switches: frozenset[bytes] = frozenset()
    points: float | None = None
    colour: Colour | None = None
    highlight: Colour | None = None

    def after(self, word: bytes, number: int | None, colours: dict[int | None, Colour]) -> "_Group":
        match word:
            case b"plain":
                return _Group()
            case b"fs":
                return self._replace(points=(number or 24) / 2)
            case b"cf":
                return self._replace(colour=colours.get(number))
            case b"highlight" | b"cb" | b"chcbpat":
                return self._replace(highlight=colours.get(number) if number else None)
            case b"nosupersub":
                return self._replace(switches=self.switches - {b"super"})
        return self._replace(switches=self.switches - {word} if number == 0 else self.switches | {word})

    def appearance(self, page: Colour | None) -> Appearance:
        return Appearance(
            is_hidden=bool(self.switches & _UNSHOWN),
            is_struck=bool(self.switches & {b"strike", b"striked"}),
            points=self.points,
            colour=self.colour or (self.highlight and BLACK),
            background=self.highlight or page,
        )

    def restyled(self, page: Colour | None) -> bytes:
        """The control words that tell anydoc of it."""
        mark = self.appearance(page).mark
        is_italic = mark is NoteMark.REDACTED if mark else b"super" in self.switches
        return b"\\strike%d\\i%d" % (bool(mark), is_italic)


def _restyled(content: bytes) -> tuple[bytes, bool]:
    """Also says whether it has white text, and shading that may or may not lie behind that."""
    colours = _colours(content)
    fills = {colours.get(int(number)) if number else BLACK for number in _FILL.findall(content)}
    page = WHITE if fills <= {None, WHITE} else None
    pieces: list[bytes] = []
    groups = [_Group()]
    copied = at = 0
    has_faint_text = False
    while token := _TOKEN.search(content, at):
        word, at = token[1], token.end()
        if token[0] == b"{":
            groups.append(groups[-1])
            check_depth(len(groups))
        elif token[0] == b"}" and len(groups) > 1:
            groups.pop()
        elif word == b"bin":
            at += int(token[2] or 0) + 1
        elif word == b"pict":
            if groups[-1].switches & _UNSHOWN:
                pieces += [content[copied : token.start()], b"\\*\\unshown"]
                copied = at
        elif word:
            groups[-1] = groups[-1].after(word, int(token[2]) if token[2] else None, colours)
            pieces += [content[copied : token.start()], b"\\plain" * (word == b"plain"), groups[-1].restyled(page)]
            has_faint_text |= word == b"cf" and groups[-1].appearance(page).is_faint
            copied = at
    if len(groups) > 1:
        raise ValueError("it ends too early")
    return b"".join([*pieces, content[copied:]]), has_faint_text


def _colours(content: bytes) -> dict[int | None, Colour]:
    """By number. The automatic colour has no entry."""
    table = re.search(rb"\\colortbl([^}]*)", content)
    entries = (re.findall(rb"\\(?:red|green|blue)(\d+)", entry) for entry in (table[1].split(b";") if table else ()))
    return {number: tuple(map(int, entry)) for number, entry in enumerate(entries) if len(entry) == 3}


def _label(group: re.Match[bytes]) -> bytes:
    start, end = (b"{\\plain%s}" % _escaped(mark) for mark in (LABEL, LABEL_END))
    return b"%s{\\plain%s}%s" % (start, re.sub(rb"\\(?:pard|s\d+)(?![a-z])", rb"\\unlisted", group[1]), end)


def _check_box(field: re.Match[bytes]) -> bytes:
    """Puts a ticked or empty box before a check box's field.

    A stored result of 25 means that it has its default state.
    """
    state = dict(re.findall(rb"\\ff(res|defres)(\d+)", field[0]))
    if not state:
        return field[0]
    result = state.get(b"res", b"25")
    return _escaped("☒" if (state.get(b"defres") if result == b"25" else result) == b"1" else "☐") + field[0]


def _escaped(character: str) -> bytes:
    return b"{\\uc0\\u%d}" % int.from_bytes(character.encode("utf-16-be"), signed=True)
