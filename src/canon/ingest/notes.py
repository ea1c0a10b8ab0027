"""Warnings about what an extractor left out.

They name places and quote nothing, because they stay in the record when a document is erased. An extractor puts a
`NoteMark` where it leaves something out, and each mark becomes a warning.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum

from canon.ingest.layout import Layout, Part, compose
from canon.ingest.structure_detection import infer_structure
from canon.record.documents import REDACTED

_LISTED = 10
_CLAUSE = re.compile(r"\d+(?:\.\d+)+(?=\.? )|\d+(?=\. )")


class NoteMark(StrEnum):
    """Each is a Unicode noncharacter, which no document holds."""

    HIDDEN = "\ufdd0"
    STRUCK = "\ufdd1"
    DELETED = "\ufdd2"
    PROMPT = "\ufdd3"
    PICTURE = "\ufdd4"
    SYMBOL = "\ufdd5"
    WITHDRAWN = "\ufdd6"
    """Hidden, deleted or struck out, where the parser does not say which."""
    REDACTED = "\ufdd7"
    FAINT = "\ufdd8"
    """It follows text that is read, and that shows only if something of another colour lies behind it."""


MARKS = re.compile(f"[{''.join(NoteMark)}]")
_REDACTION = re.compile(rf"{NoteMark.REDACTED}(?:\s*{NoteMark.REDACTED})*")
_LEFT_OUT = {
    NoteMark.HIDDEN: "hidden text",
    NoteMark.STRUCK: "struck-out text",
    NoteMark.DELETED: "text deleted by a tracked change",
    NoteMark.WITHDRAWN: "hidden, deleted or struck-out text",
    NoteMark.REDACTED: "redacted text",
    NoteMark.PROMPT: "the prompt of a field that nobody filled in",
    NoteMark.PICTURE: "a picture or an embedded file",
    NoteMark.SYMBOL: "an unknown symbol",
}
FAINT_TEXT = "text in the page's own colour, which may not show, was read"
_WARNINGS = {mark: f"{what} was left out" for mark, what in _LEFT_OUT.items()} | {NoteMark.FAINT: FAINT_TEXT}


def short_list(places: Sequence[object]) -> str:
    """`2, 5 and 7`, or the first ten and how many more."""
    names = list(map(str, places[:_LISTED]))
    if len(places) > _LISTED:
        names.append(f"{len(places) - _LISTED:,} more")
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def counted(unit: str, places: Sequence[object]) -> str:
    """`row 2`, or `rows 2 and 5`."""
    return f"{unit}{'s' * (len(places) > 1)} {short_list(places)}"


def omission_warnings(marks: Iterable[tuple[str, object]], unit: str) -> list[str]:
    """One warning for each kind of mark, with its places."""
    places: dict[str, dict[object, None]] = defaultdict(dict)
    for mark, place in marks:
        places[mark][place] = None
    return [f"{_WARNINGS[mark]} at {counted(unit, list(places[mark]))}" for mark in NoteMark if mark in places]


def without_marks(text: str) -> str:
    """The text without its marks, and with single spaces. Only a redaction leaves a word behind."""
    return " ".join((text if text.isascii() else MARKS.sub("", _REDACTION.sub(_redacted, text))).split())


def _redacted(found: re.Match[str]) -> str:
    before, after = found.string[: found.start()][-1:], found.string[found.end() :][:1]
    return " " * before.isalnum() + REDACTED + " " * after.isalnum()


def layout_with_warnings(parts: Iterable[Part], notes: Iterable[str] = ()) -> Layout:
    """The layout of the parts, with a warning that names the line of each mark in the extracted text."""
    kept: list[Part] = []
    marks: list[tuple[str, int, str]] = []
    for part in parts:
        text = without_marks(part.text)
        clause = _CLAUSE.match(text)
        marks += [(mark, len(kept), clause[0] if clause else "") for mark in MARKS.findall(part.text)]
        if text:
            kept.append(part._replace(text=text))
    layout = compose(kept, notes)
    if marks:
        line, at, lines = 1, 0, []
        for region in layout.regions:
            line, at = line + layout.text.count("\n", at, region.start), region.start
            lines.append(line)
        lines.append(line)  # For marks after the last text.
        places = (
            (mark, f"{lines[index]} (clause {clause})" if clause else lines[index]) for mark, index, clause in marks
        )
        layout.notes += omission_warnings(places, "line")
    layout.regions = list(infer_structure(layout.text, layout.regions))
    return layout
