"""Writing text into a copy of someone's workbook.

It edits the XML in place, because a library that loads and saves a workbook drops what it does not know, such as
shapes, check boxes and newer kinds of validation.
"""

import io
import re
import zipfile
from bisect import bisect_left
from collections.abc import Iterator
from copy import deepcopy

from lxml import etree

from canon.core.seals import MARK, sealed_archive
from canon.ingest.cells import EMPTY
from canon.ingest.formats import xlsx
from canon.ingest.formats.xlsx import place_of
from canon.ingest.package import Element, Package, link_id, tag
from canon.ingest.sheets import Place, Sheet, cell_name
from canon.interfaces.spreadsheet.heights import LINE_POINTS, MOST_POINTS, lines_of
from canon.interfaces.spreadsheet.rows import fitted

_RANGE = re.compile(r"(?:(?P<sheet>.+)!)?(?P<cells>\$?[A-Z]{1,3}\$?\d+(?::\$?[A-Z]{1,3}\$?\d+)?)")
_PROMPT = re.compile(r"\W*(?:please )?(?:select|choose)(?: one| an? \w+)?\W*", re.IGNORECASE)
_PLAIN_WIDTH, _NEW_WIDTH = 8, 60
_FILLED = 0.9
"""The share of its width that a line takes up before a word wraps."""


class WorkbookCopy:
    def __init__(self, content: bytes) -> None:
        self._package = package = Package(content)
        main = package.main("xl/workbook.xml")
        self._changed = {main: package.xml(main)}
        links, sheets = package.links(main), self._changed[main].iterfind("{*}sheets/{*}sheet")
        self._parts = {sheet.get("name"): links[link_id(sheet)].part for sheet in sheets}
        for calculation in self._changed[main].iterfind("{*}calcPr"):
            calculation.set("fullCalcOnLoad", "1")  # A score may depend on the answers.
        _mark(self._changed[main])
        styles = package.linked(main, "styles")
        self._styles = self._part(styles).find("{*}cellXfs") if styles else None
        self._wrapping: dict[int, int] = {}
        self._sheets = {sheet.name: sheet for sheet in xlsx.sheets(content, with_hidden=True)}
        self._names = {name.get("name", ""): name.text or "" for name in self._changed[main].iter("{*}definedName")}

    def form(self, name: str) -> "SheetCopy":
        return SheetCopy(self._part(self._parts[name]), self._sheets[name], self)

    def listed(self, formula: str, sheet: Sheet) -> list[str]:
        """The entries of a drop-down list, which may lie in other cells. One that has to be computed has none."""
        formula = self._names.get(formula.removeprefix("="), formula).removeprefix("=")
        if formula.startswith('"'):
            return [entry.strip() for entry in formula.strip('"').split(",")]
        found = _RANGE.fullmatch(formula)
        source = self._sheets.get(found["sheet"].strip("'").replace("''", "'")) if found and found["sheet"] else sheet
        if not found or not source:
            return []
        [area] = _areas(found["cells"].replace("$", ""))
        cells = (((row, at), cell) for row, line in sorted(source.cells.items()) for at, cell in line.items())
        return [cell.text for place, cell in cells if _holds(area, place)]

    def wrapping(self, style: int) -> int:
        """A style like this one, in which text wraps."""
        if self._styles is None or style >= len(self._styles):
            return 0
        if style not in self._wrapping:
            self._styles.append(new := deepcopy(self._styles[style]))
            if (alignment := new.find("{*}alignment")) is None:
                new.insert(0, alignment := _new(new, "alignment"))
            alignment.set("wrapText", "1")
            new.set("applyAlignment", "1")
            self._styles.set("count", str(len(self._styles)))
            self._wrapping[style] = len(self._styles) - 1
        return self._wrapping[style]

    def to_bytes(self) -> bytes:
        changed = {name.lower(): root for name, root in self._changed.items()}
        with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name in self._package.archive.namelist():
                root = changed.get(name.replace("\\", "/").lower())
                if root is None:
                    archive.writestr(name, self._package.archive.read(name))
                else:
                    archive.writestr(name, etree.tostring(root, encoding="UTF-8", standalone=True))
        return sealed_archive(content.getvalue())

    def _part(self, name: str) -> Element:
        if name not in self._changed:
            self._changed[name] = self._package.xml(name)
        return self._changed[name]


class SheetCopy:
    def __init__(self, root: Element, sheet: Sheet, book: WorkbookCopy) -> None:
        self._root, self._sheet, self._book = root, sheet, book
        self._new_columns = 0
        self._rows: dict[int, Element] = {}
        self._cells: dict[Place, Element] = {}
        row = -1
        for element in root.iterfind("{*}sheetData/{*}row"):
            row, column = int(element.get("r") or row + 2) - 1, -1
            self._rows[row] = element
            for cell in element.iterchildren("{*}c"):
                column = place_of(cell.get("r", ""))[1] if cell.get("r") else column + 1
                cell.set("r", cell_name((row, column)))
                self._cells[row, column] = cell
        for dimension in root.findall("{*}dimension"):
            root.remove(dimension)
        self._merged = [area for found in root.iter("{*}mergeCell") for area in _areas(found.get("ref", ""))]
        self._lists = [
            (area, book.listed("".join(rule.xpath("*[local-name()='formula1']//text()")), sheet))
            for rule in root.iter("{*}dataValidation")
            if rule.get("type") == "list"
            for area in _areas(rule.get("sqref") or rule.findtext("{*}sqref", ""))
        ]

    def headers(self, row: int) -> dict[int, str]:
        return {at: cell.text for at, cell in self._sheet.cells[row].items() if at not in self._sheet.hidden_columns}

    def column_for(self, name: str, header: Place, beside: int) -> int:
        column = self._first_free_column() + self._new_columns
        self._new_columns += 1
        self._set_width(column, _NEW_WIDTH)
        self.write((header[0], column), name, like=header)
        return column

    def _first_free_column(self) -> int:
        used = [column for line in self._sheet.cells.values() for column in line]
        used += [column for (_, column), cell in self._cells.items() if cell.find("{*}f") is not None]
        used += [last[1] for _, last in self._merged if last[1] < 1000]
        hidden = [(int(c.get("min", 1)), int(c.get("max", 1))) for c in self._root.iterfind("{*}cols/{*}col[@hidden]")]
        return max([*used, *(last - 1 for _, last in hidden if last < 1000)], default=-1) + 1

    def is_taken(self, place: Place) -> bool:
        cell = self._cells.get(place)
        is_covered = any(_holds(area, place) and area[0] != place for area in self._merged)
        text = self._sheet.cells.get(place[0], {}).get(place[1], EMPTY).text
        is_filled = bool(text) and not _PROMPT.fullmatch(text)
        return is_filled or is_covered or (cell is not None and cell.find("{*}f") is not None)

    def choices(self, place: Place) -> list[str] | None:
        return next((entries for area, entries in self._lists if _holds(area, place)), None)

    def choose(self, place: Place, choice: str, like: Place) -> None:
        self.write(place, choice, like)

    def write(self, place: Place, text: str, like: Place) -> None:
        row = self._rows[place[0]]
        if (cell := self._cells.get(place)) is None:
            columns = [place_of(other.get("r", ""))[1] for other in row.iterchildren("{*}c")]
            row.insert(bisect_left(columns, place[1]), cell := _new(row, "c", r=cell_name(place)))
        cell[:] = [string := _new(cell, "is")]
        string.append(words := _new(cell, "t"))
        words.text = re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", fitted(text))
        cell.set("t", "inlineStr")
        cell.set("s", str(self._book.wrapping(int(cell.get("s") or self._cells[like].get("s") or 0))))
        row.attrib.pop("spans", "")
        texts = {like: self._sheet.cells[like[0]].get(like[1], EMPTY).text, place: text}
        needed = LINE_POINTS * max(lines_of(text, _FILLED * self._width_at(at)) for at, text in texts.items())
        if needed > float(row.get("ht") or LINE_POINTS):
            row.attrib.update({"ht": str(min(needed, MOST_POINTS)), "customHeight": "1"})

    def _width_at(self, place: Place) -> float:
        """In characters, with the cells that it is merged with."""
        first, last = next((area for area in self._merged if area[0] == place), (place, place))
        ranges = [
            (int(one.get("min", 1)), int(one.get("max", 1)), float(one.get("width") or _PLAIN_WIDTH))
            for one in self._root.iterfind("{*}cols/{*}col")
        ]
        columns = range(first[1] + 1, last[1] + 2)
        return sum(next((wide for low, high, wide in ranges if low <= at <= high), _PLAIN_WIDTH) for at in columns)

    def _set_width(self, column: int, width: int) -> None:
        """Ranges of columns may not overlap, so one that takes in this column is cut around it."""
        if (columns := self._root.find("{*}cols")) is None:
            data = next(child for child in self._root if tag(child) == "sheetData")
            data.addprevious(columns := _new(data, "cols"))
        number = column + 1
        ranges = [_new(columns, "col", min=str(number), max=str(number), width=str(width), customWidth="1")]
        for old in columns:
            first, last = int(old.get("min", 1)), int(old.get("max", 1))
            for start, end in ((first, min(last, number - 1)), (max(first, number + 1), last)):
                if start <= end:
                    ranges.append(part := deepcopy(old))
                    part.attrib.update({"min": str(start), "max": str(end)})
        columns[:] = sorted(ranges, key=lambda part: int(part.get("min", 1)))


def _mark(workbook: Element) -> None:
    """A defined name is kept by every spreadsheet program, and needs no new part."""
    if (names := workbook.find("{*}definedNames")) is None:
        before = [child for child in workbook if tag(child) in ("sheets", "functionGroups", "externalReferences")]
        before[-1].addnext(names := _new(workbook, "definedNames"))
    if all(name.get("name") != MARK for name in names):
        names.append(mark := _new(names, "definedName", name=MARK))
        mark.text = "1"


def _new(beside: Element, name: str, /, **attributes: str) -> Element:
    """In the same namespace, which differs between Strict and Transitional files."""
    return beside.makeelement(etree.QName(etree.QName(beside).namespace, name).text, attributes)


def _areas(references: str) -> Iterator[tuple[Place, Place]]:
    for reference in references.split():
        first, _, last = reference.partition(":")
        yield place_of(first), place_of(last or first)


def _holds(area: tuple[Place, Place], place: Place) -> bool:
    (top, left), (bottom, right) = area
    return top <= place[0] <= bottom and left <= place[1] <= right
