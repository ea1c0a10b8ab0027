"""The tables of a Word file as grids, with the element behind each cell so that it can be filled in."""

from collections.abc import Iterator
from typing import NamedTuple

from canon.ingest.cells import EMPTY, Cell, Join, Row
from canon.ingest.package import Element, attribute, is_on, tag


class WordTable(NamedTuple):
    name: str
    rows: list[Row]
    cells: dict[tuple[int, int], Element]
    """By row and column, without the places that a merged cell covers."""


def word_tables(body: Element) -> Iterator[WordTable]:
    """One whose first row already asks is given a header above it, as row 0."""
    for number, table in enumerate(body.iter("{*}tbl"), 1):
        lines = [list(_row(row)) for row in table.iter("{*}tr") if next(row.iterancestors("{*}tbl")) is table]
        asks = next((at for at, (cell, _) in enumerate(lines[0] if lines else ()) if cell.text.endswith("?")), None)
        if asks is not None and not any("question" in cell.text.casefold().split() for cell, _ in lines[0]):
            names = {asks: "Question", asks + 1: "Answer"}
            lines.insert(0, [(Cell(names.get(at, "")), None) for at in range(len(lines[0]))])
        width = max(map(len, lines), default=0)
        rows = [[cell for cell, _ in line] + [EMPTY] * (width - len(line)) for line in lines]
        cells = {(y, x): one for y, line in enumerate(lines) for x, (_, one) in enumerate(line) if one is not None}
        yield WordTable(f"table {number}", rows, cells)


def _row(row: Element) -> Iterator[tuple[Cell, Element | None]]:
    yield from [(EMPTY, None)] * _count(row.find("{*}trPr/{*}gridBefore"), 0)
    for element in (cell for cell in row.iter("{*}tc") if next(cell.iterancestors("{*}tr")) is row):
        merge, runs = element.find("{*}tcPr/{*}vMerge"), list(_shown_runs(element))
        is_covered = merge is not None and attribute(merge) != "restart"
        is_bold = bool(runs) and all(is_on(run.find("{*}rPr/{*}b")) for run in runs if _text(run).strip())
        cell = Cell(cell_text(element), is_bold, Join.ABOVE if is_covered else None)
        yield cell, None if is_covered else element
        yield from [(cell._replace(join=Join.LEFT), None)] * (_count(element.find("{*}tcPr/{*}gridSpan"), 1) - 1)


def _count(element: Element | None, default: int) -> int:
    """Word's tables have 63 columns at most."""
    return min(int(attribute(element) or default), 63)


def cell_text(cell: Element) -> str:
    paragraphs = (part for part in cell.iter("{*}p") if next(part.iterancestors("{*}tc")) is cell)
    return " ".join(" ".join("".join(map(_text, _shown_runs(part))) for part in paragraphs).split())


def _shown_runs(element: Element) -> Iterator[Element]:
    """Without hidden text, and without a prompt such as "Click here to enter text"."""
    for run in element.iter("{*}r"):
        controls = run.iterancestors("{*}sdt")
        is_prompt = any(is_on(control.find("{*}sdtPr/{*}showingPlcHdr")) for control in controls)
        if not is_prompt and not is_on(run.find("{*}rPr/{*}vanish")):
            yield run


def _text(run: Element) -> str:
    spaces = {"tab": " ", "br": " ", "noBreakHyphen": "-"}
    return "".join(child.text or "" if tag(child) == "t" else spaces.get(tag(child), "") for child in run)
