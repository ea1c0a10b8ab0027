"""Tables that show only in how their cells line up."""

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

import numpy as np

from canon.ingest.pages.lines import Line, WordRun, lines_from_top, split_at_gaps
from canon.ingest.pages.page import Box
from canon.ingest.pages.rows import Column, Frame, Row, Table, is_figure, rows_of
from canon.ingest.structure_detection import STOPS

_LIST_LABEL = re.compile(r"\W|\d+(?:\.\d+)*\.?|\(?\w{1,4}[.)]")
_OPENING = re.compile(r"/[sS]/|(?:If to|To|[A-Z][A-Za-z]+(?: [a-z]+)?:)(?= |$)|[A-Z]\w+:")
_PAUSE, _MAX_GAP = 0.6, 2.5
"""Room between two lines, in line heights, that may end a table, and that does."""
_CLAUSE_CHARS = 300
"""Text of this length beside a label is a paragraph with a hanging title."""


def find_aligned_tables(runs: list[WordRun], rules: list[Box], page: int) -> Iterator[Table | Frame]:
    """`runs` are in the order in which the page draws them."""
    order = {run: at for at, run in enumerate(runs)}
    for band in _bands(lines_from_top(runs, page)):
        columns = _columns(band)
        if len(columns) < 2:
            continue
        members = sorted((run for line in band for run in line.runs), key=order.__getitem__)
        if (gutter := _between_parties(band)) is not None:
            sides = ([run for line in band for run in line.runs if (run.x < gutter) == side] for side in (True, False))
            yield list(sides)
        elif (gutter := _page_gutter(members, columns)) is not None:
            yield from find_aligned_tables([run for run in members if run.x < gutter], rules, page)
            yield from find_aligned_tables([run for run in members if run.x >= gutter], rules, page)
        elif rows := _rows(band, columns, rules):
            yield Table(page, columns, rows)


def _gaps(line: Line) -> list[Column]:
    """The gaps between the line's runs, apart from one after a list item's label."""
    is_item = len(line.runs) == 2 and _LIST_LABEL.fullmatch(line.runs[0].text) and not is_figure(line.runs[1].text)
    return [] if is_item else [(a.right, b.left) for a, b in pairwise(line.runs) if a.right <= b.left + 1]


def _bands(lines: list[Line]) -> Iterator[list[Line]]:
    """The stretches of lines that may be one table each."""
    start = done = 0
    while start < len(lines):
        if not _gaps(lines[start]):
            start += 1
            continue
        end, last, usual, extra = start + 1, lines[start], 0.0, 0.0
        for before, line in pairwise(lines[start:]):
            gap = (line.top - before.bottom) / max(line.height, 1)
            extra = max(extra, gap - usual) if end > start + 1 else 0
            starts_another = extra > _PAUSE and not _gaps(line) and is_figure(lines[start].runs[-1].text)
            if gap > _MAX_GAP or starts_another or _ends_table(last, line, extra):
                break
            if _gaps(line):
                last, usual, extra = line, max(usual, gap), 0
            end += 1
        left = min(line.left for line in lines[start:end])
        while start > done and _heads_columns(lines[start - 1], lines[start], left):
            start -= 1
        if sum(bool(_gaps(line)) for line in lines[start:end]) > 1:
            yield lines[start:end]
        start = done = end


def _ends_table(last: Line, line: Line, extra: float) -> bool:
    """Whether the line is running text, or the head of another table.

    `last` is the last line with a gap, and `extra` the room since then, beyond what is usual between rows.
    """
    gaps = _gaps(last)
    if not _gaps(line):
        is_next_item = len(line.runs) == 2 and line.runs[0].right < last.left
        return is_next_item or (line.left < gaps[0][0] and line.right > gaps[0][1])
    bridges = any(run.left < left and right < run.right for run in line.runs for left, right in gaps)
    has_figure = [any(is_figure(run.text) for run in one.runs) for one in (last, line)]
    return extra > _PAUSE and (bridges or (not has_figure[1] and (has_figure[0] or extra > 2 * _PAUSE)))


def _heads_columns(line: Line, below: Line, left: float) -> bool:
    """Whether a line above the table is the top of a cell, and no title."""
    if below.top - line.bottom > _PAUSE * line.height or line.height > 1.15 * below.height:
        return False
    if below.runs[1:] and below.text[0].islower() and is_figure(below.runs[-1].text):
        return line.right < below.runs[1].left and not line.text.endswith(STOPS)
    is_within = line.right < below.right + 2 * line.height or abs(line.x - below.runs[-1].x) < line.height
    return is_within and line.left > left + 0.35 * (below.right - left)


def _columns(band: list[Line]) -> list[Column]:
    """The columns of a band. A gap divides two if more lines have it than run across it."""
    gaps = np.array([gap for line in band for gap in _gaps(line)])
    extents = np.array([(run.left, run.right) for line in band for run in line.runs])
    bridges = (extents[:, :1] < gaps[:, 0]) & (gaps[:, 1] < extents[:, 1:])
    shared = ((gaps[:, :1] <= gaps[:, 1]) & (gaps[:, 0] <= gaps[:, 1:])).sum(axis=0)
    spans = bridges[:, shared > np.maximum(bridges.sum(axis=0), 1)].any(axis=1)
    columns: list[Column] = []
    for left, right in sorted(extents[~spans].tolist()):
        if columns and left < columns[-1][1]:
            columns[-1] = (columns[-1][0], max(columns[-1][1], right))
        else:
            columns.append((left, right))
    return columns


def _between_parties(band: list[Line]) -> float | None:
    """Where the addresses or signatures of two parties stand side by side, the place at which the second starts."""
    for line in band:
        if opening := _OPENING.match(line.text):
            for run in line.runs[1:]:
                if (other := _OPENING.match(run.text)) and other[0] == opening[0]:
                    return run.left - 1
    return None


def _page_gutter(runs: list[WordRun], columns: list[Column]) -> float | None:
    """Where the columns are those of the page and not of a table, the place between the first two."""
    texts = [[run for run in runs if left <= run.x <= right] for left, right in columns]
    is_prose = [sum(run.is_prose for run in text) > max(1, len(text) / 2) for text in texts]
    gutters = [(before[1] + after[0]) / 2 for before, after in pairwise(columns)]
    if all(is_prose) and all(sum(run.starts_midway for run in text) >= len(text) / 4 for text in texts):
        return gutters[0]
    is_drawn_apart = [sum((a.x < x) != (b.x < x) for a, b in pairwise(runs)) == 1 for x in gutters]
    for at, gutter in enumerate(gutters):
        if is_drawn_apart[at] and not (all(is_drawn_apart[:at]) or all(is_drawn_apart[at + 1 :])):
            return gutter  # Each side is drawn row by row, as a table of its own.
        left, right = [run for run in runs if run.x < gutter], [run for run in runs if run.x >= gutter]
        baselines = {round(run.bottom) + slack for run in left for slack in (-1, 0, 1)}
        is_level = sum(round(run.bottom) in baselines for run in right) > 0.7 * len(right)
        is_listed = all(len(text) >= 0.9 * len(texts[at]) and not text[0].is_prose for text in texts[at + 1 :] if text)
        if is_drawn_apart[at] and (not is_level or is_prose[at + 1] or (is_prose[at] and not is_listed)):
            return gutter
    return None


def _rows(band: list[Line], columns: list[Column], rules: list[Box]) -> list[Row]:
    box = Box.around(band)
    has_rule = [_is_ruled_between(a, b, rules, box) for a, b in pairwise(band)]
    steps = [(b.y - a.y) / max(a.height, 1) for a, b in pairwise(band)]
    wide = min(1.5, 1.2 * max(min(steps), 1))
    is_ruled = sum(has_rule) > 1 and median(steps) < 3 and sum(has_rule) > len(band) / 5
    groups = [[_split(band[0], columns)]]
    for line, step, ruled in zip(band[1:], steps, has_rule, strict=True):
        if ruled or step > wide:
            groups.append([])
        groups[-1].append(_split(line, columns))
    rows = rows_of(groups, is_ruled)
    while rows and len({run for cell in rows[-1] for run in cell[:1]}) < 2:
        rows.pop()
    longest = max((sum(len(run.text) for run in cell) for row in rows for cell in row), default=0)
    return [] if len(rows) < 2 or (len(columns) == 2 and longest > _CLAUSE_CHARS) else rows


def _is_ruled_between(above: Line, below: Line, rules: list[Box], table: Box) -> bool:
    """Whether a rule as wide as the table lies between the two lines."""
    between = (rule for rule in rules if above.y < rule.y < below.y and rule.width > rule.height)
    return (
        sum(max(0, min(rule.right, table.right) - max(rule.left, table.left)) for rule in between) > 0.9 * table.width
    )


def _split(line: Line, columns: list[Column]) -> Row:
    """A run goes into each column that it reaches, except that a long label stays in the first."""
    row: Row = [[] for _ in columns]
    gaps = [(before[1], after[0]) for before, after in pairwise(columns)]
    for run in (part for whole in line.runs for part in split_at_gaps(whole, gaps)):
        reach = [min(run.right, right) - max(run.left, left) for left, right in columns]
        reached = [at for at, length in enumerate(reach) if length > 0] or [reach.index(max(reach))]
        for at in reached[:1] if reached[0] == 0 else reached:
            row[at].append(run)
    return row
