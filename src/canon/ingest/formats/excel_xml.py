"""A workbook that is saved as one XML file (XML Spreadsheet 2003)."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from canon.ingest.number_formats import BUILT_IN
from canon.ingest.package import TRUE, Element, attribute, tag
from canon.ingest.sheets import LAST_COLUMN, LAST_ROW, Piece, Place, Sheet, Style
from canon.ingest.visibility import BLACK, WHITE, Appearance, hex_colour

_NAMED_FORMATS = {
    "General Number": 0,
    "Fixed": 2,
    "Standard": 4,
    "Currency": 4,
    "Percent": 10,
    "Scientific": 11,
    "General Date": 22,
    "Long Date": 14,
    "Medium Date": 15,
    "Short Date": 14,
    "Long Time": 19,
    "Medium Time": 18,
    "Short Time": 20,
}
_CODES = {name: BUILT_IN.get(number, "General") for name, number in _NAMED_FORMATS.items()}
_CODES |= {"Euro Currency": '"€"#,##0.00', "Yes/No": '"Yes";"Yes";"No"', "True/False": '"True";"True";"False"'}
_CODES |= {"On/Off": '"On";"On";"Off"'}


def sheets(root: Element) -> Iterator[Sheet]:
    styles: dict[str, Style] = {}
    for found in root.iterfind("{*}Styles/{*}Style"):
        styles[attribute(found, "ID")] = _style(found, styles.get(attribute(found, "Parent") or "Default", Style()))
    for source in root.iterfind("{*}Worksheet"):
        is_hidden = "Hidden" in source.findtext("{*}WorksheetOptions/{*}Visible", "")
        sheet = Sheet(attribute(source, "Name"), is_hidden)
        if not is_hidden:
            _fill(sheet, source, styles)
        yield sheet


def _style(element: Element, parent: Style) -> Style:
    code, font, bold, appearance = parent
    if given := attribute(element.find("{*}NumberFormat"), "Format"):
        code = _CODES.get(given, given)
    if (found := element.find("{*}Font")) is not None:
        font, bold = attribute(found, "FontName"), attribute(found, "Bold") in TRUE
        appearance = Appearance(
            is_struck=attribute(found, "StrikeThrough") in TRUE,
            points=float(attribute(found, "Size") or 0) or None,
            colour=hex_colour(attribute(found, "Color")) or BLACK,
            background=appearance.background,
        )
    if (found := element.find("{*}Interior")) is not None:
        appearance = appearance._replace(background=hex_colour(attribute(found, "Color")) or WHITE)
    return Style(code, font, bold, appearance)


def _fill(sheet: Sheet, source: Element, styles: dict[str, Style]) -> None:
    column_styles: dict[int, str] = {}
    for columns, element in _numbered(source.iterfind("{*}Table/{*}Column"), "Span", LAST_COLUMN):
        sheet.hidden_columns.update(columns if attribute(element, "Hidden") in TRUE else ())
        column_styles |= dict.fromkeys(columns, attribute(element, "StyleID"))
    for rows, row in _numbered(source.iterfind("{*}Table/{*}Row"), "Span", LAST_ROW):
        if attribute(row, "Hidden") in TRUE:
            sheet.hidden_rows.add(rows.start)
        for columns, cell in _numbered(row.iterfind("{*}Cell"), "MergeAcross", LAST_COLUMN):
            place, down = (rows.start, columns.start), int(attribute(cell, "MergeDown") or 0)
            name = attribute(cell, "StyleID") or attribute(row, "StyleID") or column_styles.get(columns.start)
            _put(sheet, place, cell, styles.get(name or "Default", Style()))
            if down or len(columns) > 1:
                sheet.merged.append((place, (rows.start + down, columns[-1])))
    for margin in source.iterfind("{*}WorksheetOptions/{*}PageSetup/*"):
        sheet.add_margin(attribute(margin, "Data"))


def _numbered(elements: Iterator[Element], span: str, last: int) -> Iterator[tuple[range, Element]]:
    """Each with the places that it covers. It follows the one before, unless it gives its `Index`."""
    end = 0
    for element in elements:
        start = max(end, int(attribute(element, "Index") or 0) - 1)
        if (end := start + 1 + max(0, int(attribute(element, span) or 0))) > last:
            raise ValueError("a cell lies outside its sheet")
        yield range(start, end), element


def _put(sheet: Sheet, place: Place, cell: Element, style: Style) -> None:
    for comment in cell.iterfind("{*}Comment"):
        sheet.comments.append((place, attribute(comment, "Author"), "".join(comment.itertext())))
    if (data := cell.find("{*}Data")) is None:
        sheet.uncomputed += [place] * bool(attribute(cell, "Formula"))
        return
    kind, stored = attribute(data, "Type"), (data.text or "").strip()
    if kind == "Number" and stored:
        sheet.put(place, float(stored), style)
    elif kind == "DateTime" and stored:
        days = (datetime.fromisoformat(stored).replace(tzinfo=None) - datetime(1899, 12, 30)) / timedelta(days=1)
        sheet.put(place, days, style._replace(code=BUILT_IN[14]) if style.code == "General" else style)
    elif kind == "Boolean":
        sheet.put(place, [Piece("TRUE" if stored in TRUE else "FALSE")], style)
    else:
        sheet.put(place, list(_pieces(data)), style)


def _pieces(element: Element, struck: bool | None = None) -> Iterator[Piece]:
    yield Piece(element.text or "", struck)
    for child in element:
        yield from _pieces(child, tag(child) == "S" or struck)
        yield Piece(child.tail or "", struck)
