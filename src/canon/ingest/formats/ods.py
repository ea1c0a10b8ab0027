"""OpenDocument spreadsheets, which store each cell's text as it is displayed."""

import re
from collections.abc import Iterable, Iterator
from itertools import product

from canon.ingest.formats.odf import OdfStyles, appearance, margins, parts
from canon.ingest.layout import Layout, Part
from canon.ingest.notes import NoteMark
from canon.ingest.package import Element, Package, attribute, tag
from canon.ingest.sheets import LAST_COLUMN, LAST_ROW, Piece, Place, Sheet, Style, workbook
from canon.ingest.tables import check_cells
from canon.ingest.visibility import Appearance
from canon.record.documents import BlockKind

_GROUP = re.compile("table-(?:row-group|column-group|(?:header-)?(?:rows|columns))")
_SPACES = {"s": " ", "tab": " ", "line-break": "\n"}
_FIELDS = ("sheet-name", "page-number", "page-count", "date", "time", "title", "file-name")
"""Those of a page header. They are filled in on printing."""
_DAY_AND_MONTH = re.compile(r"(0?[1-9]|1[012])[-/.](?!\1\D)(0?[1-9]|1[012])[-/.]\d{2,4}")


def read(content: bytes) -> Layout:
    root, common = parts(Package(content))
    if (body := root.find("{*}body/{*}spreadsheet")) is None:
        raise ValueError("it holds no spreadsheet")
    styles = OdfStyles(common, root)
    return workbook(_sheet(table, styles, common) for table in body.iterfind("{*}table"))


def _sheet(table: Element, styles: OdfStyles, common: Element) -> Sheet:
    properties = styles.of(table)
    sheet = Sheet(attribute(table, "name"), is_hidden=properties.get("display") == "false")
    if sheet.is_hidden:
        return sheet
    _fill(sheet, table, styles)
    _add_shapes(sheet, table.iterfind("{*}shapes/*"), (0, 0), styles)
    for page in common.iter("{*}master-page"):
        if attribute(page, "name") == properties.get("master-page-name"):
            sheet.margins += (_text(line, _FIELDS) for margin in margins(page) for line in margin.iter("{*}p"))
    return sheet


def _fill(sheet: Sheet, table: Element, styles: OdfStyles) -> None:
    column_styles: dict[int, str] = {}
    for columns, column in _repeated(_within(table, "table-column"), "columns", LAST_COLUMN):
        sheet.hidden_columns.update(columns if _is_hidden(column) else ())
        column_styles |= dict.fromkeys(columns, attribute(column, "default-cell-style-name"))
    count = 0
    for rows, row in _repeated(_within(table, "table-row"), "rows", LAST_ROW):
        for columns, cell in _repeated(row, "columns", LAST_COLUMN):
            if tag(cell) != "table-cell":
                continue
            place = (rows.start, columns.start)
            name = attribute(cell, "style-name") or attribute(row, "default-cell-style-name")
            properties = styles.properties("table-cell", name or column_styles.get(columns.start, ""))
            _add_attached(sheet, place, cell, styles)
            if text := _value(cell, styles, appearance(properties, Appearance())):
                check_cells(count := count + len(rows) * len(columns))
                sheet.hidden_rows.update(rows if _is_hidden(row) else ())
                for repeat in product(rows, columns):
                    sheet.put(repeat, [Piece(text)], Style(bold=properties.get("font-weight") == "bold"))
            elif attribute(cell, "formula") and not attribute(cell, "value-type") and cell.find("{*}p") is None:
                sheet.uncomputed.append(place)


def _within(element: Element, name: str) -> Iterator[Element]:
    for child in element:
        if tag(child) == name:
            yield child
        elif _GROUP.fullmatch(tag(child)):
            yield from _within(child, name)


def _repeated(elements: Iterable[Element], unit: str, last: int) -> Iterator[tuple[range, Element]]:
    start = 0
    for element in elements:
        end = start + max(1, int(attribute(element, f"number-{unit}-repeated") or 1))
        yield range(start, min(end, max(last, start + 1))), element
        start = end


def _is_hidden(line: Element) -> bool:
    return attribute(line, "visibility") in ("collapse", "filter")


def _value(cell: Element, styles: OdfStyles, around: Appearance) -> str:
    """A date whose day and month could be read the other way round is followed by its ISO form."""
    if not (lines := cell.findall("{*}p")):  # Some programs store only the value.
        kinds = ("string-value", "date-value", "boolean-value", "value")
        return around.shown(next(filter(None, (attribute(cell, kind) for kind in kinds)), ""))
    for line in lines:
        styles.mark_unseen(line, around)
    text, date = "\n".join(map(_text, lines)), attribute(cell, "date-value")
    if not text and attribute(cell, "value") not in ("", "0"):  # Its number format shows nothing.
        return NoteMark.HIDDEN
    return f"{text} ({date[:10]})" if date and _DAY_AND_MONTH.match(text) else text


def _add_attached(sheet: Sheet, place: Place, cell: Element, styles: OdfStyles) -> None:
    down, across = (int(attribute(cell, f"number-{unit}-spanned") or 1) - 1 for unit in ("rows", "columns"))
    if down or across:
        sheet.merged.append((place, (place[0] + down, place[1] + across)))
    for note in cell.iterfind("{*}annotation"):
        styles.mark_unseen(note, Appearance())
        sheet.comments.append((place, note.findtext("{*}creator", ""), " ".join(map(_text, note.iter("{*}p")))))
    _add_shapes(sheet, (child for child in cell if tag(child) not in ("p", "annotation")), place, styles)


def _add_shapes(sheet: Sheet, shapes: Iterable[Element], place: Place, styles: OdfStyles) -> None:
    for shape in shapes:
        styles.mark_unseen(shape, Appearance(background=None))
        if next(shape.iter("{*}image", "{*}object"), None) is not None:
            sheet.marks.append((NoteMark.PICTURE, place))
        sheet.add_drawn(place, (Part(BlockKind.PARAGRAPH, _text(line)) for line in shape.iter("{*}p")))


def _text(element: Element, leave_out: tuple[str, ...] = ()) -> str:
    pieces = [_SPACES.get(tag(element), element.text or "")]
    for child in element:
        pieces += ["" if tag(child) in leave_out else _text(child, leave_out), child.tail or ""]
    return "".join(pieces)
