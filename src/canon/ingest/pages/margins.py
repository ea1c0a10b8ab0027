"""Page numbers and running heads, told from content that only stands where they would."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from canon.ingest.pages.lines import Line, View

_MARGIN = 0.085
"""The depth of the top and the bottom margin, as a share of the page's height."""
_NUMBER_MARGIN = 0.2
_PAGE_WORD = r"(?:page|seite|página|pagina|pag\.|pg\.?|p\.)"
_OF = r"(?:of|/|von|de|di|sur|van)"
_NUMBER = r"(?:(?-i:[A-Z])-)?\d{1,4}|(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3})"
_ALONE = re.compile(rf"[-–—\s]*(?:{_PAGE_WORD}\s*)?({_NUMBER})(?:\s*{_OF}\s*\d+)?[-–—\s]*", re.I)
_IN_LINE = re.compile(
    rf"\b{_PAGE_WORD}\s*(\d{{1,4}})\b|(?:^|[|•·–—] |- )(\d{{1,4}})(?= ?{_OF} ?\d+$|$| [|•·–—-])", re.I
)
_STRAY = re.compile(rf"[-–—\s]*({_PAGE_WORD}\s*)?((?-i:[A-Z])-)?(\d{{1,4}})(?:\s*{_OF}\s*\d+)?[-–—.\s]*", re.I)
_DOCKET_PAGE = re.compile(r"Page ?[Il]D\W*\d+", re.I)
"""A United States court counts the pages of the whole case too."""
_LABELLED = re.compile(r"([^:]+): ")


class Margin(NamedTuple):
    label: str
    """The page's number, as it is printed."""
    lines: list[Line]
    """The running heads that are new on this page."""


def cut_margins(views: list[View], page_count: int) -> dict[int, Margin]:
    """Take page numbers and running heads off the views. A head is handed back each time that it changes."""
    marked = [(view, line, _fingerprint(line)) for view in views for line in view.lines if _is_in_margin(line, view)]
    pages: dict[_Fingerprint, set[int]] = defaultdict(set)
    values: dict[str, set[_Fingerprint]] = defaultdict(set)
    for view, line, mark in marked:
        pages[mark].add(view.page)
        if labelled := _LABELLED.match(line.text):
            values[labelled[1]].add(mark)
    content = {mark for marks in values.values() if len(marks) > 1 for mark in marks}
    needed = min(3, max(2, page_count))
    margins: dict[int, Margin] = defaultdict(lambda: Margin("", []))
    for view, line, mark in marked:
        on, page = pages[mark], view.page
        is_number = bool(_ALONE.fullmatch(line.text))
        counts_pages = mark.offset is not None and (len(on) > 1 or mark.offset == 0)
        if not (counts_pages or (len(on) >= needed and mark not in content and not is_number)):
            continue
        view.lines.remove(line)
        if counts_pages:
            margins[page] = margins[page]._replace(label=_page_number(line)[0])
        alternates = page - 2 in on and (page - 4 in on or page + 2 in on)
        if not (is_number or page - 1 in on or alternates):
            margins[page].lines.append(line)
    for line, (view, label) in dict(_stray_numbers(views)).items():
        view.lines.remove(line)
        if not margins[view.page].label and all(other.top < line.bottom for other in view.lines):
            margins[view.page] = margins[view.page]._replace(label=label)
    return margins


def _stray_numbers(views: list[View]) -> Iterator[tuple[Line, tuple[View, str]]]:
    """Finds old page numbers in the middle of pages, as a reprinted filing has. They count up, and lie far apart."""
    series: dict[str, list[tuple[View, Line, str]]] = defaultdict(list)
    for view in filter(lambda view: view.is_main, views):
        for line in view.lines:
            if not (found := _STRAY.fullmatch(line.runs[0].text) or _STRAY.fullmatch(line.runs[-1].text)):
                continue
            rest = line.text.replace(found[0], "", 1).strip()
            is_alone = not rest and line.x > 0.3 * view.box.width + view.box.left
            near = (other for other in view.lines if -0.5 < (other.top - line.top) / max(line.height, 1) < 2.5)
            if (is_alone or (found[1] and found[0] == line.runs[0].text)) and list(near) == [line]:
                series[f"{found[2]} {rest}"].append((view, line, (found[2] or "") + found[3]))
    for members in series.values():
        for (first, upper, number), (second, lower, following) in pairwise(members):
            pages = second.page - first.page + (lower.y - upper.y) / first.box.height
            if _value(following) == _value(number) + 1 and 0.2 < pages < 3:
                yield from ((upper, (first, number)), (lower, (second, following)))


class _Fingerprint(NamedTuple):
    """What a running line has in common with itself on other pages."""

    text: str
    """Without the page number."""
    offset: int | None
    """The printed page number less the page's place in the file."""


def _fingerprint(line: Line) -> _Fingerprint:
    number, rest = _page_number(line)
    return _Fingerprint(_DOCKET_PAGE.sub("", rest), _value(number) - line.page if number else None)


def _page_number(line: Line) -> tuple[str, str]:
    """A number that is set as a page number would be, and the rest of the line. "Invoice 4103" has none."""
    for run in (line, line.runs[-1], line.runs[0]):
        if found := _ALONE.fullmatch(run.text):
            return found[1], line.text.replace(run.text, "", 1).strip()
    for run in line.runs:
        if found := _IN_LINE.search(run.text):
            return found[1] or found[2], line.text.replace(found[0], "", 1).strip()
    return "", line.text


def _value(number: str) -> int:
    if number[-1].isdigit():
        return int(number.rpartition("-")[2])
    digits = [{"i": 1, "v": 5, "x": 10}[letter] for letter in number.casefold() if letter in "ivx"]
    return sum(-digit if digit < after else digit for digit, after in zip(digits, [*digits[1:], 0], strict=False))


def _is_in_margin(line: Line, view: View) -> bool:
    if not view.is_main:
        return len(view.lines) <= 4
    edge = _edge(line, view)
    if edge > _NUMBER_MARGIN or len(line.text) > 200:
        return False
    inward = 1 if line.y < view.box.y else -1
    steps = sorted((inward * (other.top - line.top) / max(line.height, 1), _edge(other, view)) for other in view.lines)
    if _ALONE.fullmatch(line.text):
        if sum(abs(step) < 0.5 for step, _ in steps) == 1:
            return edge < _MARGIN or steps[0][0] > -0.5
        edge = edge if steps[0][0] <= -0.5 else 0
    if line.left > view.box.x and sum(step < 0.5 for step, _ in steps) == 1:  # Alone, and set to the right.
        return edge <= _MARGIN
    reach = 0.0
    for step, depth in steps:  # Lines that follow one another closely, out of the margin, are the body.
        if 0.5 < step < reach + 1.5:
            reach, edge = step, max(edge, depth)
    return edge <= _MARGIN


def _edge(line: Line, view: View) -> float:
    """How far the line is from the top or the bottom, as a share of the page's height."""
    return min(line.top - view.box.top, view.box.bottom - line.bottom) / max(view.box.height, 1)
