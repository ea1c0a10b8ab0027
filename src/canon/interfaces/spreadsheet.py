"""Results as CSV or XLSX, one row a result. No cell is ever read as a formula."""

import csv
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from canon.core.output_files import check_target, replacing

if TYPE_CHECKING:
    from canon.record.claims import Citation
    from canon.store.results import Result

Cell = str | int | float | None
_Rows = Iterable[dict[str, Cell]]

_WIDTHS = {
    "id": 10,
    "question": 45,
    "scope": 24,
    "status": 13,
    "answer": 35,
    "confidence": 12,
    "source": 24,
    "page": 7,
    "line": 7,
    "quote": 70,
    "other_citations": 50,
    "nearest": 50,
    "error": 30,
    "span_start": 11,
    "span_end": 11,
    "sha256": 66,
    "claim_id": 76,
}
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x0c\x0e-\x1f\ufffe\uffff]")
_LONGEST_CELL = 32_767


def write_results(path: Path, results: Iterable["Result"]) -> None:
    check_target(path, WRITERS)
    with replacing(path) as draft:
        WRITERS[path.suffix.lower()](draft, map(_row, results))


def _row(result: "Result") -> dict[str, Cell]:
    row: dict[str, Cell] = {
        "id": result.id,
        "question": result.question,
        "scope": result.scope,
        "status": result.status.value,
        "answer": result.answer,
        "confidence": None if result.confidence is None else round(result.confidence, 3),
        "other_citations": _listed(result.citations[1:]),
        "nearest": _listed(result.nearest),
        "error": result.error.message if result.error else None,
        "claim_id": result.claim_id,
    }
    for best in result.citations[:1]:
        row |= {"source": best.source, "page": best.page, "line": best.line, "quote": best.quote}
        row |= {"span_start": best.span[0], "span_end": best.span[1], "sha256": best.sha256}
    return {name: _fitted(value) if isinstance(value, str) else value for name, value in row.items()}


def _listed(citations: Iterable["Citation"]) -> str:
    places = ((cited, f"page {cited.page}" if cited.page else f"line {cited.line}") for cited in citations)
    return "\n".join(f"{cited.source}, {place}: {' '.join(cited.quote.split())}" for cited, place in places)


def _fitted(text: str) -> str:
    """Within what a cell can hold. Excel counts its limit in UTF-16 units."""
    text = _CONTROLS.sub("\ufffd", text)
    units = text.encode("utf-16-le")
    if len(units) < 2 * _LONGEST_CELL:
        return text
    return units[: 2 * (_LONGEST_CELL - 2)].decode("utf-16-le", "ignore") + "…"


def _write_csv(path: Path, rows: _Rows) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel takes a file without a BOM for ANSI.
        writer = csv.DictWriter(file, list(_WIDTHS), quoting=csv.QUOTE_NONNUMERIC)
        writer.writeheader()
        writer.writerows({name: _defused(value) for name, value in row.items()} for row in rows)


def _defused(value: Cell) -> Cell:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _write_xlsx(path: Path, rows: _Rows) -> None:
    import xlsxwriter

    with path.open("wb") as file, xlsxwriter.Workbook(file, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet("Results")
        wrapped = workbook.add_format({"text_wrap": True, "valign": "top"})
        for column, width in enumerate(_WIDTHS.values()):
            sheet.set_column(column, column, width, wrapped)
        sheet.write_row(0, 0, list(_WIDTHS), workbook.add_format({"bold": True}))
        number = 0
        for number, row in enumerate(rows, 1):
            for column, value in enumerate(map(row.get, _WIDTHS)):
                if isinstance(value, int | float):
                    sheet.write_number(number, column, value)
                elif value:
                    sheet.write_string(number, column, value)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, number, len(_WIDTHS) - 1)


WRITERS: dict[str, Callable[[Path, _Rows], None]] = {".csv": _write_csv, ".xlsx": _write_xlsx}
