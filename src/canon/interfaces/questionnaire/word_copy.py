"""Writing into the tables of a copy of someone's Word file."""

import io
import re
from copy import deepcopy

import docx
from docx.oxml.ns import qn
from lxml import etree

from canon.app.word_tables import WordTable, cell_text, word_tables
from canon.core.seals import MARK, sealed_archive
from canon.ingest.cells import Join
from canon.ingest.package import Element, Package, attribute, tag
from canon.ingest.sheets import Place
from canon.interfaces.spreadsheet.rows import fitted

_BOX = re.compile(r"[☐□]\s*([^☐□]*)")
_TICKED = re.compile(r"[☒☑]")
_PROMPT = re.compile(r"[\s_.…]*|\[[^\]]*\]|click (?:or tap )?here to enter text\.?|yes ?/ ?no(?: ?/ ?n/?a)?", re.I)
"""What stands in a cell until it is answered."""


class WordCopy:
    def __init__(self, content: bytes) -> None:
        Package(content)  # It refuses what would be too large once unpacked.
        self._document = docx.Document(io.BytesIO(content))
        self._tables = {table.name: table for table in word_tables(self._document.element)}

    def form(self, name: str) -> "TableCopy":
        return TableCopy(self._tables[name])

    def to_bytes(self) -> bytes:
        about = self._document.core_properties
        about.keywords = f"{about.keywords[:200]} {MARK}".strip()
        self._document.save(content := io.BytesIO())
        return sealed_archive(content.getvalue())


class TableCopy:
    def __init__(self, table: WordTable) -> None:
        self._table = table

    def headers(self, row: int) -> dict[int, str]:
        return {
            at: cell.text for at, cell in enumerate(self._table.rows[row]) if cell.text and cell.join is not Join.LEFT
        }

    def is_taken(self, place: Place) -> bool:
        if (cell := self._table.cells.get(place)) is None:
            return True
        text = cell_text(cell)
        return bool(_TICKED.search(text)) or not (_PROMPT.fullmatch(text) or _BOX.search(text))

    def choices(self, place: Place) -> list[str] | None:
        if (cell := self._table.cells.get(place)) is None:
            return None
        items = [attribute(item, "displayText") or attribute(item, "value") for item in cell.iter("{*}listItem")]
        return items or _labels(cell_text(cell)) or None

    def column_for(self, name: str, header: Place, beside: int) -> int:
        """A page has no room for one."""
        return beside

    def choose(self, place: Place, choice: str, like: Place) -> None:
        cell = self._table.cells[place]
        if not (boxes := _BOX.findall(cell_text(cell))):
            self.write(place, choice, like)
            return
        labels = _labels(cell_text(cell))
        _tick(cell, labels.index(choice) if choice in labels and len(labels) == len(boxes) else 0)

    def write(self, place: Place, text: str, like: Place) -> None:
        """It takes the place of a prompt, and goes under anything else."""
        cell, model = self._table.cells[place], self._table.cells[like]
        prompt = cell.find(".//{*}showingPlcHdr")
        if prompt is not None and (properties := prompt.getparent()) is not None:
            properties.remove(prompt)
            holder = next(properties.itersiblings("{*}sdtContent"))
        elif _PROMPT.fullmatch(cell_text(cell)):
            holder = cell
        else:
            cell.append(holder := cell.makeelement(qn("w:p")))
        etree.strip_elements(holder, qn("w:r"))
        next(holder.iter("{*}p"), holder).append(_run(text, model))


def _labels(text: str) -> list[str]:
    """Of check boxes, whether each stands before or after its word."""
    return (
        [label for label in (part.strip(" /,;") for part in re.split("[☐□]", text)) if label]
        if _BOX.search(text)
        else []
    )


def _tick(cell: Element, number: int) -> None:
    boxes = [(words, found.start()) for words in cell.iter("{*}t") for found in re.finditer("[☐□]", words.text or "")]
    words, at = boxes[number]
    words.text = f"{(words.text or '')[:at]}☒{(words.text or '')[at + 1 :]}"
    for control in words.iterancestors("{*}sdt"):
        for state in control.iterfind("{*}sdtPr/{*}checkbox/{*}checked"):
            state.set(qn("w14:val"), "1")


def _run(text: str, model: Element) -> Element:
    """In the font and size of the model's first words."""
    run, look, words = (model.makeelement(qn(name)) for name in ("w:r", "w:rPr", "w:t"))
    for theirs in model.findall(".//{*}r/{*}rPr")[:1]:
        look.extend(deepcopy(part) for part in theirs if tag(part) in ("rFonts", "sz"))
    words.text = fitted(text)
    run.extend([look, words])
    return run
