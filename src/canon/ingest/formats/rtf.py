"""Rich Text Format, restyled for anydoc."""

import re

from canon.ingest.formats.converted import AUTHOR_END, COMMENT, MARGIN, converted
from canon.ingest.layout import Layout
from canon.ingest.skipped import check_depth, check_size

_TOKEN = re.compile(rb"\\[\\{}]|[{}]|\\(v|deleted|strike|striked|i|super|nosupersub|plain|bin|cf)(\d*)(?![a-z])")
_MARGIN = re.compile(rb"\{\s*\\(?:header|footer)[lrf]?(?![a-z]) ?")
_COMMENT = re.compile(
    rb"(?:\{\\\*\\atnauthor ?([^{}]{0,500})\}(?:[^{}]|\{[^{}]{0,200}\}){0,100}?)?\{\\\*\\annotation(?![a-z]) ?"
)
_CHECK_BOX = re.compile(rb"\{\\field(?:(?!\\field).){0,1000}?FORMCHECKBOX(?:(?!\\field).){0,1000}?\\fldrslt", re.DOTALL)
_FILL = re.compile(rb"\\(?:(?:cl|ch|tr)?cbpat|cb|highlight)(\d+)|fillColor")
_WITHDRAWING = (b"v", b"deleted", b"strike", b"striked")
_BYTES_A_GROUP = 64


def read(content: bytes) -> Layout:
    check_size(content.count(b"{") * _BYTES_A_GROUP)
    content = _MARGIN.sub(lambda _: b"{\\footnote" + _escaped(MARGIN), _restyled(content))
    content = _COMMENT.sub(
        lambda found: b"{\\footnote" + _escaped(COMMENT) + (found[1] or b"") + _escaped(AUTHOR_END), content
    )
    return converted(_CHECK_BOX.sub(_check_box, content), "rtf")


def _restyled(content: bytes) -> bytes:
    whites = _invisible_colours(content)
    pieces: list[bytes] = []
    groups: list[frozenset[bytes]] = [frozenset()]  # For each open group, the withdrawing words that are in force.
    copied = at = 0
    while token := _TOKEN.search(content, at):
        word, is_on, at = token[1], token[2] != b"0", token.end()
        new = token[0]
        if new == b"{":
            groups.append(groups[-1])
            check_depth(len(groups))
        elif new == b"}" and len(groups) > 1:
            groups.pop()
        elif word == b"bin":
            at += int(token[2] or 0) + 1
        elif word == b"plain":
            groups[-1] = frozenset()
        elif word in _WITHDRAWING or (word == b"cf" and whites):
            is_on = token[2] in whites if word == b"cf" else is_on
            groups[-1] = groups[-1] | {word} if is_on else groups[-1] - {word}
            new = b"\\strike" if groups[-1] else b"\\strike0"
        elif word and word != b"cf":
            new = b"\\i" if word == b"super" and is_on else b"\\i0"
        if new != token[0]:
            pieces += [content[copied : token.start()], new]
            copied = at
    if len(groups) > 1:
        raise ValueError("it ends too early")
    return b"".join([*pieces, content[copied:]])


def _invisible_colours(content: bytes) -> set[bytes]:
    """The numbers of white in the table of colours, unless the document has something to set white text off."""
    table = re.search(rb"\\colortbl([^}]*)", content)
    colours = table[1].split(b";") if table else []
    whites = {b"%d" % at for at, colour in enumerate(colours) if colour.count(b"255") == colour.count(b"\\") == 3}
    return whites if set(_FILL.findall(content)) <= {b"0", *whites} else set()


def _check_box(field: re.Match[bytes]) -> bytes:
    """A result of 25 stands for the default."""
    state = dict(re.findall(rb"\\ff(res|defres)(\d+)", field[0]))
    if not state:
        return field[0]
    result = state.get(b"res", b"25")
    return _escaped("☒" if (state.get(b"defres") if result == b"25" else result) == b"1" else "☐") + field[0]


def _escaped(character: str) -> bytes:
    return b"{\\uc0\\u%d}" % int.from_bytes(character.encode("utf-16-be"), signed=True)
