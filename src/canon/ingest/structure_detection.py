"""Headings and list items that nothing marks as such, told from paragraphs by their wording."""

import re
from collections.abc import Iterator

from canon.ingest.layout import Region
from canon.record.documents import BlockKind

STOPS = tuple(".!?:;。！？：；")
MARKER = re.compile(
    r"(?:(?P<bullet>[-*+•◦▪■●○·‣–—\ue000-\uf8ff])|(?P<decimal>\d{1,3}(?:\.\d{1,3})+)\.?"
    r"|(?P<open>\()?(?P<label>\d{1,3}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})(?P<close>[.)]))\s+(?=\S)"
)
_DIVISION = re.compile(r"(?i:article|section|part|chapter|schedule|annex|appendix|exhibit|§) ?[\dIVXA-Z]+\b")
_TITLED_DIVISION = re.compile(
    r"(?:Article|ARTICLE|Section|SECTION|Clause|CLAUSE|§) ?(?:\d+(?P<decimal>\.\d+)?|[IVX]+)\b[.:]?\s+(?:[-–—]\s+)?"
    r"(?P<title>[A-Z][^.:\d]{2,100}?)(?:\.?$|[.:](?=\s+[^\sa-z])|(?=\s+\d+\.\d))"
)
_RECITALS = ("recitals", "witnesseth", "preamble")
_BARE_NUMBER = re.compile(r"\d\d?\s+(?=\D+$)")
_RUN_IN_TITLE = re.compile(r"([^.:\d]{3,70}[.:])\s+(?=[^\sa-z\d])")
_MINOR_WORDS = frozenset(("with", "from", "upon", "under", "into", "over", "and/or"))
_TOP_LEVEL = 10
"""The level of the outermost inferred heading. It is below every heading that a format marks itself."""


def infer_structure(text: str, regions: list[Region], marks_headings: bool = False) -> Iterator[Region]:
    """The regions, with the paragraphs that read like headings or list items changed into those.

    No heading is inferred if the format `marks_headings` itself.
    """
    letter = before = ""
    for region in regions:
        words = text[region.start : region.end]
        marker = MARKER.match(words)
        series = _series(marker, letter) if marker else ""
        in_list = before in (":", ";")
        may_head = not marks_headings and not (in_list and marker)
        if region.kind is not BlockKind.PARAGRAPH or (marks_headings and not marker):
            yield region
        elif (division := _TITLED_DIVISION.match(words)) and _is_title_case(division["title"]):
            end = region.start + division.end()
            yield Region(BlockKind.HEADING, region.start, end, _TOP_LEVEL + 1 + bool(division["decimal"]))
            yield region._replace(start=end)
        elif may_head and region is not regions[-1] and (level := _heading_level(words, marker)):
            yield region._replace(kind=BlockKind.HEADING, level=_TOP_LEVEL + level, series=series)
        elif may_head and marker and series[0] == "1" and (title := _run_in_title(words, marker)):
            level = _TOP_LEVEL + _depth(marker)
            yield Region(BlockKind.HEADING, region.start, region.start + title.end(1), level, series)
            yield region._replace(start=region.start + title.end())
        elif marker:
            letter = marker["label"] if series.strip("(.)") in ("a", "A") else letter
            yield region._replace(kind=BlockKind.ITEM, series=series, label=marker["decimal"] or marker["label"] or "")
        elif in_list and (words[0].islower() or words.endswith((";", "; and", "; or"))):
            yield region._replace(kind=BlockKind.ITEM, series="unmarked")
        else:
            yield region
        before = ";" if words.endswith(("; and", "; or")) else words[-1:]


def starts_item(before: str, line: str) -> bool:
    """Whether a line opens a list item, and is not a wrapped line that happens to start like one."""
    marker = MARKER.match(line)
    return bool(marker and (marker["bullet"] or before.endswith((*STOPS, ",", " and", " or"))))


def continues_sentence(before: str, line: str) -> bool:
    """Whether a line can only be the rest of the sentence before it."""
    return line[0].islower() and not before.endswith(STOPS) and not MARKER.match(line)


def _heading_level(line: str, marker: re.Match[str] | None) -> int:
    """0 for a line that is no heading."""
    if len(line) > 100 or (marker and (marker["bullet"] or marker["close"] == ")")):
        return 0
    number = marker or _BARE_NUMBER.match(line)
    title = line[number.end() :] if number else line
    count = len(title.split())
    if (
        count > 12
        or re.search(r": |[a-z]{4}\. ", title)
        or title.endswith((",", ";", ":", " and", " or"))
        or not title[0].isupper()
    ):
        return 0
    if title.endswith(STOPS) and not (marker and _is_title_case(title) and count <= 6):
        return 0
    if title.replace(" ", "").lower() in _RECITALS:
        return 9  # The next heading of any kind ends them.
    if number:
        return _depth(marker)
    if _DIVISION.match(title) or title.isupper():
        return 1
    return 2 if (_is_title_case(title) or count <= 4) and not any(map(str.isdigit, title)) else 0


def _run_in_title(words: str, marker: re.Match[str]) -> re.Match[str] | None:
    title = _RUN_IN_TITLE.match(words, marker.end())
    if title and title[1][0].isupper() and _is_title_case(title[1]) and len(title[1].split()[-1]) > 4:
        return title
    return None


def _is_title_case(title: str) -> bool:
    return not any(word[0].islower() for word in title.split() if len(word) > 3 and word not in _MINOR_WORDS)


def _depth(marker: re.Match[str] | None) -> int:
    return 2 + (marker["decimal"].count(".") if marker and marker["decimal"] else 0)


def _series(marker: re.Match[str], last_letter: str) -> str:
    """The marker's style, written as that of a first item: `(c)` gives `(a)`."""
    if marker["bullet"] or marker["decimal"]:
        return marker["bullet"] or re.sub(r"\d+", "1", marker["decimal"])
    label = marker["label"]
    roman = len(label) > 1 or (label in "ivxIVX" and last_letter != chr(ord(label) - 1))
    first = "1" if label.isdigit() else "i" if roman else "a"
    return (marker["open"] or "") + (first.upper() if label.isupper() else first) + marker["close"]
