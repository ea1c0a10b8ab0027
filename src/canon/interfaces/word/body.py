"""Adding to the end of a Word document, in time that does not grow with its length.

The library's own methods search the whole body for its end, and all styles for a name, each time they are called.
"""

from collections.abc import Callable
from copy import deepcopy
from functools import cache
from typing import Any

from docx.document import Document
from docx.oxml import OxmlElement
from docx.table import Table, _Cell
from docx.text.paragraph import Paragraph

from canon.interfaces.word.styles import element, new_table


class Body:
    def __init__(self, document: Document) -> None:
        self._document, self._end = document, document.element.body.sectPr
        self._blank_tables: dict[tuple[str, ...], tuple[Any, Any]] = {}

    def add_paragraph(self, text: str = "", style: str | None = None) -> Paragraph:
        added: Any = OxmlElement("w:p")
        self._end.addprevious(added)
        paragraph = Paragraph(added, self._document)
        if style:
            set_style(paragraph, style)
        if text:
            paragraph.add_run(text)
        return paragraph

    def add_heading(self, text: str, level: int) -> None:
        self.add_paragraph(text, f"Heading {level}")

    def add_table(self, columns: dict[str, float]) -> Callable[[], list[_Cell]]:
        """Gives a function that adds a row, which is never split over two pages, and gives its cells."""
        if (key := tuple(columns)) not in self._blank_tables:
            self._blank_tables[key] = self._blank_table(columns)
        header, blank_row = self._blank_tables[key]
        table = Table(deepcopy(header), self._document)
        self._end.addprevious(table._tbl)

        def add_row() -> list[_Cell]:
            table._tbl.append(row := deepcopy(blank_row))
            return [_Cell(cell, table) for cell in row.tc_lst]

        return add_row

    def _blank_table(self, columns: dict[str, float]) -> tuple[Any, Any]:
        """A table with only its header, and an empty row for it. Neither is in the document."""
        table = new_table(self._document, columns)
        blank_row = table.add_row()._tr  # type: ignore[no-untyped-call]
        for row in table._tbl.tr_lst:
            row.get_or_add_trPr().append(element("<w:cantSplit/>"))
        table._tbl.remove(blank_row)
        self._document.element.body.remove(table._tbl)
        return table._tbl, blank_row


def set_style(paragraph: Paragraph, name: str) -> None:
    """Of a paragraph that has no properties yet."""
    paragraph._p.insert(0, deepcopy(_properties(name)))


@cache
def _properties(style: str) -> Any:
    return element(f'<w:pPr><w:pStyle w:val="{style.replace(" ", "")}"/></w:pPr>')
