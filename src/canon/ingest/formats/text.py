"""Plain text, hard-wrapped or one paragraph a line, whose structure shows only in how its lines look."""

import re
from collections.abc import Iterator
from itertools import pairwise

from canon.ingest.document import BlockKind, Offsets
from canon.ingest.layout import Layout, Reason, Region, SkipError
from canon.ingest.sentences import Range

BOM = "\ufeff"
LINE_END = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"[^\r\n\f]+")
_WRAP_WIDTHS = range(45, 135)
_MARKER = re.compile(
    r"(?:(?P<bullet>[-*+•◦▪■●○·‣–—\ue000-\uf8ff])|(?P<decimal>\d{1,3}(?:\.\d{1,3})+)\.?"
    r"|(?P<open>\()?(?P<label>\d{1,3}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})(?P<close>[.)]))\s+(?=\S)"
)
_DIVISION = re.compile(
    r"(?:article|section|part|chapter|schedule|annex|appendix|exhibit|§)\s*[\dIVXA-Z]", re.IGNORECASE
)
_RULE = re.compile(r"[-=_*~#]{3,}")
_STOPS = tuple(".!?:;。！？：；")


def read(content: bytes) -> Layout:
    layout = decoded(content)
    layout.regions = regions(layout.text)
    return layout


def decoded(content: bytes) -> Layout:
    """A text with no regions yet. Only UTF-8 keeps the offsets of the file, its BOM included."""
    if b"\0" not in content[:4096] and len((text := content.decode(errors="ignore")).encode()) == len(content):
        return Layout(text, [], Offsets.FILE)
    import chardet

    encoding = chardet.detect(content, max_bytes=len(content), prefer_superset=True)["encoding"]
    if encoding is None:
        raise SkipError(Reason.UNSUPPORTED, "it holds binary data, not text")
    return Layout(content.decode(encoding, "replace"), [], notes=[f"not UTF-8, so it was read as {encoding}"])


def regions(text: str) -> list[Region]:
    return classified(text, list(_paragraphs(text)))


def classified(text: str, paragraphs: list[Range]) -> list[Region]:
    """Tell headings and list items from paragraphs by their wording."""
    found: list[Region] = []
    letter = ""
    for number, (start, end) in enumerate(paragraphs, 1):
        words = text[start:end]
        marker = _MARKER.match(words)
        before = text[found[-1].end - 1] if found else ""
        if number < len(paragraphs) and before not in (":", ";") and (level := _heading_level(words, marker)):
            found.append(Region(BlockKind.HEADING, start, end, level))
        elif marker:
            series = _series(marker, letter)
            letter = marker["label"] if series.strip("(.)") in ("a", "A") else letter
            found.append(Region(BlockKind.ITEM, start, end, series=series))
        elif before in (":", ";") and (words[0].islower() or words.endswith((";", "; and", "; or"))):
            found.append(Region(BlockKind.ITEM, start, end, series="unmarked"))
        else:
            found.append(Region(BlockKind.PARAGRAPH, start, end))
    return found


def starts_item(before: str, line: str) -> bool:
    """Whether a line opens a list item, and is not a wrapped line that happens to start like one."""
    marker = _MARKER.match(line)
    return bool(marker and (marker["bullet"] or before.endswith((*_STOPS, ",", " and", " or"))))


def _paragraphs(text: str) -> Iterator[Range]:
    lines = [
        (match.end() - len(match[0].lstrip()), stripped, len(match[0].rstrip()))
        for match in _LINE.finditer(text, text.startswith(BOM))
        if (stripped := match[0].strip()) and not _RULE.fullmatch(stripped)
    ]
    if not lines:
        return
    width = sorted(length for *_, length in lines)[len(lines) * 9 // 10]
    start = lines[0][0]
    for (at, line, length), (next_at, next_line, _) in pairwise(lines):
        gap = text[at + len(line) : next_at]
        full = width in _WRAP_WIDTHS and length + len(next_line.split(maxsplit=1)[0]) >= width * 0.85
        runs_on = next_line[0].islower() and not line.endswith(_STOPS) and not _MARKER.match(next_line)
        if len(LINE_END.findall(gap)) > 1 or starts_item(line, next_line) or not (full or runs_on):
            yield start, at + len(line)
            start = next_at
    yield start, lines[-1][0] + len(lines[-1][1])


def _heading_level(line: str, marker: re.Match[str] | None) -> int:
    """0 for a line that is no heading."""
    if len(line) > 100 or (marker and (marker["bullet"] or marker["close"] == ")")):
        return 0
    title = line[marker.end() :] if marker else line
    words = title.split()
    if len(words) > 12 or ": " in title or title.endswith((",", ";", ":")) or not title[0].isupper():
        return 0
    capitalised = all(not word[0].islower() for word in words if len(word) > 4)
    if title.endswith(_STOPS) and not (marker and capitalised and len(words) <= 6):
        return 0
    if marker:
        return 2 + (marker["decimal"] or "").count(".")
    if _DIVISION.match(title) or title.isupper():
        return 1
    return 2 if capitalised or len(words) <= 4 else 0


def _series(marker: re.Match[str], last_letter: str) -> str:
    """The marker's style, written as that of a first item: `(c)` gives `(a)`."""
    if marker["bullet"] or marker["decimal"]:
        return marker["bullet"] or re.sub(r"\d+", "1", marker["decimal"])
    label = marker["label"]
    roman = len(label) > 1 or (label in "ivxIVX" and last_letter != chr(ord(label) - 1))
    first = "1" if label.isdigit() else "i" if roman else "a"
    return (marker["open"] or "") + (first.upper() if label.isupper() else first) + marker["close"]
