"""The Bates numbers that are stamped on the pages of a production, such as `HARLOW0004411`."""

import re
from collections import Counter
from typing import NamedTuple

from canon.ingest.pages.lines import Line, View, WordRun, lines_of

_STAMP = re.compile(
    r"(?:^|(?<=[-–—|] ))(?P<prefix>(?:[A-Z][A-Za-z\d&]*[-_.]+|[A-Z][A-Z\d&]*? ?){0,3}?)(?P<number>\d{4,10})$"
)
_MARGIN = 0.1
"""Of the page's height."""


class Stamp(NamedTuple):
    label: str
    line: Line
    """The run that it stands in, as a line of its own."""


def cut_stamps(views: list[View]) -> dict[int, Stamp]:
    """Take the stamps off the views. A stamp counts with the pages, or else is padded with zeros after a prefix."""
    found = [
        (view, line, run, stamp)
        for view in views
        for line in view.lines
        if not view.is_main or min(line.top - view.box.top, view.box.bottom - line.bottom) < _MARGIN * view.box.height
        for run in line.runs
        if len(run.text) < 100 and (stamp := _STAMP.search(run.text))
    ]
    series = Counter((stamp["prefix"], int(stamp["number"]) - view.page) for view, _, _, stamp in found)
    stamps: dict[int, Stamp] = {}
    for view, line, run, stamp in found:
        prefix, number = stamp.groups()
        counts = series[prefix, int(number) - view.page] > 1
        is_padded = number.startswith("0") and len(number) > 4
        if (counts and (prefix or is_padded)) or (prefix and is_padded and (line.y > view.box.y or not view.is_main)):
            _take(view, line, run)
            stamps[view.page] = Stamp(stamp[0], lines_of([run], view.page)[0])
    return stamps


def _take(view: View, line: Line, run: WordRun) -> None:
    if line in view.lines:
        at = view.lines.index(line)
        view.lines[at : at + 1] = lines_of((other for other in line.runs if other is not run), view.page)
