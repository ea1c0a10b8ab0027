"""Tables whose columns are ruled, and ruled frames that only divide a page."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

import numpy as np

from canon.ingest.pages.lines import Line, WordRun, lines_from_top
from canon.ingest.pages.page import Box, Place
from canon.ingest.pages.rows import Frame, Row, Table, is_figure, rows_of

_SLACK = 3
"""Rules that come this close, in points, meet."""
_MAX_CROSSINGS = 4_000_000
"""More rules than a table has: the page is a map or a drawing."""
_FRAME_LINES = 6
_FRAME_CHARS = 1500


def find_ruled_tables(runs: list[WordRun], rules: list[Box], page: int) -> Iterator[Table | Frame]:
    for across, down in _grids(rules):
        grid = Box.around([*across, *down])
        inside = [run for run in runs if grid.holds(run)]
        if len(inside) < 2 or not any(grid.left + _SLACK < rule.x < grid.right - _SLACK for rule in down):
            continue
        cells = _cells(inside, across, down, grid, page)
        if _is_frame(cells):
            yield [[run for line in lines for run in line.runs] for lines in cells.values()]
        elif table := _table(cells, page):
            yield table
        else:
            continue
        runs = [run for run in runs if not grid.holds(run)]


def _grids(rules: list[Box]) -> list[tuple[list[Box], list[Box]]]:
    """Each set of level and upright rules that touch, the smallest first."""
    down = [rule.turned(3) for rule in _merged(rule.turned(1) for rule in rules if rule.height > rule.width)]
    across = _merged(rule for rule in rules if rule.width > rule.height) if down else []
    if not 0 < len(across) * len(down) <= _MAX_CROSSINGS:
        return []
    left, y, right, _ = np.array([rule.edges for rule in across]).T[:, :, None]
    x, top, _, bottom = np.array([rule.edges for rule in down]).T
    touch = (left - _SLACK <= x) & (x <= right + _SLACK) & (top - _SLACK <= y) & (y <= bottom + _SLACK)
    grids = []
    while touch.any():
        rows = np.arange(len(across)) == touch.any(axis=1).argmax()
        while (reached := touch[:, touch[rows].any(axis=0)].any(axis=1)).sum() > rows.sum():
            rows = reached
        columns = touch[rows].any(axis=0)
        grids.append(([across[at] for at in np.flatnonzero(rows)], [down[at] for at in np.flatnonzero(columns)]))
        touch[rows] = False
    return sorted(grids, key=lambda grid: Box.around([*grid[0], *grid[1]]).area)


def _merged(level: Iterable[Box]) -> list[Box]:
    """Pieces of one rule as one, with no thickness."""
    rules = list(level)
    heights = _snapped(rule.y for rule in rules)
    merged: list[Box] = []
    for y, left, right in sorted((heights[rule.y], rule.left, rule.right) for rule in rules):
        if merged and merged[-1].top == y and left <= merged[-1].right + _SLACK:
            merged[-1].right = max(merged[-1].right, right)
        else:
            merged.append(Box(left, y, right, y))
    return merged


def _snapped(values: Iterable[float]) -> dict[float, float]:
    snapped, first = {}, -np.inf
    for value in sorted(set(values)):
        first = value if value - first > _SLACK else first
        snapped[value] = first
    return snapped


def _cells(runs: list[WordRun], across: list[Box], down: list[Box], grid: Box, page: int) -> dict[Place, list[Line]]:
    """The lines in each box that the rules make, from the top left."""
    x, y = np.array([(run.x, run.y) for run in runs]).T[:, :, None]

    def nearest(at: np.ndarray, rules: np.ndarray, along: np.ndarray, low: float, high: float) -> list[list[float]]:
        place, start, end = rules.T
        passes = (start <= along) & (along <= end)
        before, after = np.where(passes & (place <= at), place, low), np.where(passes & (place > at), place, high)
        return [before.max(axis=1).tolist(), after.min(axis=1).tolist()]

    lefts, rights = nearest(x, np.array([(r.left, r.top, r.bottom) for r in down]), y, grid.left, grid.right)
    tops, bottoms = nearest(y, np.array([(r.top, r.left, r.right) for r in across]), x, grid.top, grid.bottom)
    xs, ys = _snapped([*lefts, *rights]), _snapped([*tops, *bottoms])
    boxes: dict[Place, list[WordRun]] = defaultdict(list)
    for run, left, top, right, bottom in zip(runs, lefts, tops, rights, bottoms, strict=True):
        boxes[xs[left], ys[top], xs[right], ys[bottom]].append(run)
    return {box: lines_from_top(boxes[box], page) for box in sorted(boxes, key=lambda box: (box[1], box[0]))}


def _is_frame(cells: dict[Place, list[Line]]) -> bool:
    """Whether the boxes hold whole columns of text, or tables of their own."""
    tall = [lines for lines in cells.values() if len(lines) >= _FRAME_LINES]
    with_tables = [lines for lines in tall if sum(map(_is_label_and_figure, lines)) > 2]
    longest = max((sum(len(line.text) for line in lines if line.runs[0].is_prose) for lines in tall), default=0)
    return len({top for _, top, _, _ in cells}) <= 4 and (len(with_tables) > 1 or longest > _FRAME_CHARS)


def _is_label_and_figure(line: Line) -> bool:
    return is_figure(line.runs[-1].text) and not is_figure(line.runs[0].text)


def _table(cells: dict[Place, list[Line]], page: int) -> Table | None:
    xs = sorted({x for left, _, right, _ in cells for x in (left, right)})
    tops = sorted({top for _, top, _, _ in cells})
    by_row = [list(boxes) for _, boxes in groupby(cells, key=lambda box: box[1])]
    divided = [boxes for boxes in by_row if len(boxes) > 1]
    if not divided or _has_unruled_columns(cells):
        return None
    uses = Counter(x for boxes in divided for x in {x for left, _, right, _ in boxes for x in (left, right)})
    if divided[1:] and len(xs) - 1 > max(map(len, divided)) and sum(uses[x] == 1 for x in xs) > len(xs) / 3:
        # A form: each row is divided in its own way.
        return Table(page, [], [[[r for line in cells[box] for r in line.runs] for box in boxes] for boxes in by_row])
    slots: list[list[WordRun]] = [[] for _ in tops]
    columns: dict[WordRun, range] = {}
    for (left, top, right, bottom), lines in cells.items():
        spanned = range(bisect_left(xs, left), bisect_left(xs, right))
        for line in lines:
            is_merged = len(lines) < _FRAME_LINES
            first = bisect_left(tops, top) if is_merged else max(bisect_right(tops, line.y) - 1, 0)
            for slot in slots[first : bisect_left(tops, bottom) if is_merged else first + 1]:
                slot += line.runs
            for run in line.runs:
                own = min(max(bisect_right(xs, run.x) - 1, 0), len(xs) - 2)
                columns[run] = spanned if len(line.runs) == 1 and spanned else range(own, own + 1)

    def split(line: Line) -> Row:
        if len(columns[line.runs[0]]) == len(xs) - 1:  # A title, or the name of a section.
            return [list(line.runs), *([] for _ in xs[2:])]
        row: Row = [[] for _ in xs[1:]]
        for run in line.runs:
            for column in columns[run]:
                row[column].append(run)
        return row

    groups = [[split(line) for line in lines_from_top(slot, page)] for slot in slots if slot]
    return Table(page, list(pairwise(xs)), rows_of(groups, is_ruled=True))


def _has_unruled_columns(cells: dict[Place, list[Line]]) -> bool:
    """Whether most lines of some column hold several figures."""
    counts: dict[float, list[bool]] = defaultdict(list)
    for (left, *_), lines in cells.items():
        counts[left] += (sum(is_figure(run.text) for run in line.runs) > 1 for line in lines)
    return any(sum(lines) > max(1, len(lines) / 2) for lines in counts.values())
