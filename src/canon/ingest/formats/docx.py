"""Word documents as Word shows them, with tracked changes as accepted."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from canon.ingest.appendices import appendices, comment
from canon.ingest.formats.docx_numbers import Numbering
from canon.ingest.formats.docx_styles import Properties, WordStyles, appearance
from canon.ingest.formats.drawings import LARGE_PICTURE, chart_and_diagram_parts, picture_crop, picture_size
from canon.ingest.formats.embedded import embedded_file
from canon.ingest.formats.equations import equation
from canon.ingest.formats.inner_files import InnerFiles
from canon.ingest.layout import Layout, Part, ReadInner
from canon.ingest.notes import NoteMark, layout_with_warnings, without_marks
from canon.ingest.package import TRUE, Element, Package, attribute, is_on, link_id
from canon.ingest.paragraphs import heading_or_paragraph, split_at_line_breaks, superscript
from canon.ingest.rich_tables import RichCell, table_parts
from canon.ingest.symbols import from_symbol_font
from canon.ingest.visibility import Colour, hex_colour
from canon.record.documents import BlockKind

_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_WRAPPERS = ("sdt", "sdtContent", "customXml", "ins", "moveTo")
_HEADING = re.compile(r"heading ?([1-9])")


def read(content: bytes, read_inner: ReadInner) -> Layout:
    word = _Word(Package(content), InnerFiles(read_inner))
    if (body := word.root.find("body")) is None:
        raise ValueError("it has no body")
    parts = list(word.blocks(body))
    parts += appendices(list(word.footnotes()), list(word.comments()), word.margins())
    return layout_with_warnings(parts, word.inner.notes)


@dataclass
class _Paragraph:
    style: str
    background: Colour | None
    pieces: list[str] = field(default_factory=list)
    attached: list[Part] = field(default_factory=list)
    """The parts that come from its text boxes, charts and pictures."""


class _Word:
    def __init__(self, package: Package, inner: InnerFiles) -> None:
        self.package, self.inner = package, inner
        self.main = package.main("word/document.xml")
        self.root = package.tree(self.main)
        self.links = package.links(self.main)
        self.styles = WordStyles(self._part("styles"))
        self.numbering = Numbering(self._part("numbering"))
        self.page_colour = hex_colour(attribute(self.root.find("background"), "color") or "FFFFFF")
        self.fields: list[bool] = []
        """For each field that is open, whether its result has begun. Before that comes its code."""
        self.referred: list[tuple[str, str]] = []
        self.commented: dict[str, str] = defaultdict(str)
        self.open_comments: set[str] = set()
        self.has_plain_text = False
        """Whether text that is not bold has been read since this was last reset."""

    def blocks(self, container: Element) -> Iterator[Part]:
        carried: list[str] = []
        for element in _children(container):
            if element.tag == "p":
                yield from self._paragraph(element, carried)
            elif element.tag == "tbl":
                yield from table_parts(self._cells(element))
            elif element.tag == "sdt":
                yield Part(BlockKind.PARAGRAPH, NoteMark.PROMPT)
            elif element.tag == "altChunk":
                yield from self._imported(element)
        yield Part(BlockKind.PARAGRAPH, "".join(carried))

    def footnotes(self) -> Iterator[Part]:
        found = {
            (note.tag, attribute(note, "id")): note for kind in ("footnotes", "endnotes") for note in self._part(kind)
        }
        for key in dict.fromkeys(self.referred):
            yield from self.blocks(found[key]) if key in found else ()

    def comments(self) -> Iterator[Part]:
        self.open_comments.clear()
        for found in self._part("comments"):
            text = " ".join(part.text for part in self.blocks(found))
            yield comment(attribute(found, "author"), text, self.commented[attribute(found, "id")])

    def margins(self) -> Iterator[str]:
        """The headers and footers that some page shows."""
        has_even = is_on(self._part("settings").find("evenAndOddHeaders"))
        used: dict[str, None] = {}
        in_force = {}
        for section in self.root.iter("sectPr"):
            for reference in section.iter("headerReference", "footerReference"):
                in_force[reference.tag, attribute(reference, "type")] = self.links[link_id(reference)].part
            is_shown = {"first": is_on(section.find("titlePg")), "even": has_even}
            used |= {part: None for (_, pages), part in in_force.items() if is_shown.get(pages, True)}
        for part in used:
            self.links = self.package.links(part)
            root = self.package.tree(part)
            yield from (block.text.replace(NoteMark.PICTURE, "") for block in self.blocks(root))
            yield from (watermark.get("string", "") for watermark in root.iter("textpath"))

    def _part(self, kind: str) -> Element:
        return self.package.tree(self.package.linked(self.main, kind))

    def _imported(self, chunk: Element) -> list[Part]:
        """A file that Word merges into the document on opening it."""
        link = self.links.get(link_id(chunk))
        if link is None or link.part not in self.package:
            return [Part(BlockKind.PARAGRAPH, NoteMark.PICTURE)]
        # Word tells the kind by its content, as it does for a DOC file.
        return self.inner.imported(self.package.read(link.part), "text" if link.part.endswith(".txt") else "doc")

    def _paragraph(self, element: Element, carried: list[str]) -> Iterator[Part]:
        """The parts of a paragraph.

        If its closing mark is deleted or hidden, its text is `carried` into the next one.
        """
        style, properties = self.styles.of(element), self.styles.paragraph(element)
        paragraph = _Paragraph(style, self.styles.background(element, properties, self.page_colour))
        self._read(element, paragraph)
        closing = self.styles.run(element.find("pPr/rPr"), style)
        carried += paragraph.pieces
        if not ("del" in closing or "moveFrom" in closing or is_on(closing.get("vanish"))):
            text = "".join(carried)
            carried.clear()
            if not self.styles.name(style).startswith("toc "):
                yield from split_at_line_breaks(self._part_of(text, style, properties))
        yield from paragraph.attached

    def _part_of(self, text: str, style: str, properties: Properties) -> Part:
        label = self.numbering.next(properties, style)
        if label and without_marks(text):
            text = f"{label.text} {text}"
        if label and label.is_bullet:
            return Part(BlockKind.ITEM, text, series=f"depth {label.depth}")
        if (name := self.styles.name(style)) == "title":
            return heading_or_paragraph(text, 0)
        named = _HEADING.fullmatch(name)
        level = int(attribute(properties.get("outlineLvl")) or (int(named[1]) - 1 if named else 9))
        return heading_or_paragraph(text, level + 1) if level < 9 else Part(BlockKind.PARAGRAPH, text)

    def _read(self, container: Element, paragraph: _Paragraph) -> None:
        for element in container:
            match element.tag:
                case "r":
                    self._run(element, paragraph)
                case "oMath" | "oMathPara":
                    paragraph.pieces.append(equation(element))
                case "del" | "moveFrom":
                    paragraph.pieces.append(NoteMark.DELETED)
                case "sdt" if _is_prompt(element):
                    paragraph.pieces.append(NoteMark.PROMPT)
                case "commentRangeStart" if len(self.open_comments) < 100:
                    self.open_comments.add(attribute(element, "id"))
                case "commentRangeEnd":
                    self.open_comments.discard(attribute(element, "id"))
                case name if name not in ("pPr", "sdtPr", "rt"):
                    self._read(element, paragraph)

    def _run(self, run: Element, paragraph: _Paragraph) -> None:
        properties = self.styles.run(run.find("rPr"), paragraph.style)
        look = appearance(properties, paragraph.background)
        mark = look.mark
        text = ""
        for element in run:
            if element.tag == "fldChar":
                text += self._field(element)
            elif all(self.fields):
                text += self._content(element, attribute(properties.get("rFonts"), "ascii"), paragraph, mark)
        if not text.strip():
            paragraph.pieces.append(text)
        elif mark:
            paragraph.pieces.append(mark)
        else:
            is_raised = attribute(properties.get("vertAlign")) == "superscript"
            paragraph.pieces.append(superscript(text, "".join(paragraph.pieces[-2:])) if is_raised else text)
            paragraph.pieces[-1] = look.shown(paragraph.pieces[-1])
            self.has_plain_text |= not is_on(properties.get("b"))
            for key in self.open_comments:
                self.commented[key] = (self.commented[key] + text)[:200]

    def _content(self, element: Element, font: str, paragraph: _Paragraph, mark: NoteMark | None) -> str:
        match element.tag:
            case "t":
                return from_symbol_font((element.text or "").replace("\n", " "), font)
            case "sym":
                character = from_symbol_font(chr(int(attribute(element, "char"), 16)), attribute(element, "font"))
                return NoteMark.SYMBOL if "\uf000" <= character <= "\uf0ff" else character
            case "ruby":
                return "".join(text.text or "" for text in element.iterfind("rubyBase//t"))
            case "footnoteReference" | "endnoteReference" if not mark:
                self.referred.append((str(element.tag).removesuffix("Reference"), attribute(element, "id")))
            case "drawing" | "pict" | "object":
                if mark is NoteMark.HIDDEN or attribute(element.find("*/docPr"), "hidden") in TRUE:
                    return NoteMark.HIDDEN
                return self._drawing(element, paragraph)
        return _CHARACTERS.get(str(element.tag), "")

    def _field(self, element: Element) -> str:
        """Follows the nesting of fields. A check box or a drop-down list of an older form keeps its state here."""
        step = attribute(element, "fldCharType")
        if step != "begin":
            self.fields[-1:] = [True] if step == "separate" else []
            return ""
        self.fields.append(False)
        if (box := element.find("ffData/checkBox")) is not None:
            state = box.find("checked")
            return "☒" if is_on(box.find("default") if state is None else state) else "☐"
        if (choices := element.find("ffData/ddList")) is not None:
            chosen = int(attribute(choices.find("result")) or attribute(choices.find("default")) or 0)
            return "".join(map(attribute, choices.findall("listEntry")[chosen : chosen + 1]))
        return ""

    def _drawing(self, drawing: Element, paragraph: _Paragraph) -> str:
        boxes = drawing.findall(".//txbxContent")
        nested = {inner for box in boxes for inner in box.iterdescendants("txbxContent")}
        parts = [part for box in boxes if box not in nested for part in self.blocks(box)]
        parts += chart_and_diagram_parts(drawing, self.package, self.links)
        width, height = picture_size(drawing)
        is_large = min(width, height) > LARGE_PICTURE or width > 1.5 * LARGE_PICTURE
        in_body = drawing.getroottree().getroot() is self.root
        if drawing.tag == "object" and in_body and embedded_file(drawing, self.package, self.links):
            return ""  # It is a document of its own.
        pictures = list(drawing.iter("blip", "imagedata"))
        scans = [self._scanned(picture) for picture in pictures] if is_large and in_body and not boxes else []
        paragraph.attached += [*parts, *(part for scan in scans for part in scan)]
        is_picture = min(width, height) > LARGE_PICTURE or drawing.tag != "drawing" or scans
        is_read = all(scans) if scans else bool(parts)
        return NoteMark.PICTURE if (pictures or drawing.tag == "object") and is_picture and not is_read else ""

    def _scanned(self, picture: Element) -> list[Part]:
        link = self.links.get(link_id(picture, "embed") or link_id(picture))
        if link is None or link.part not in self.package:
            return []
        return self.inner.scanned(self.package.read(link.part), picture_crop(picture))

    def _cells(self, table: Element) -> list[list[RichCell]]:
        rows: list[list[RichCell]] = []
        above: dict[int, tuple[int, int]] = {}  # By column: the row and place of the cell that a merged one continues.
        for row in _children(table):
            if row.tag != "tr":
                continue
            if row.find("trPr/del") is not None:
                rows.append([RichCell([Part(BlockKind.PARAGRAPH, NoteMark.DELETED)])])
                above = {}
                continue
            column = int(attribute(row.find("trPr/gridBefore")) or 0)
            rows.append([RichCell([], column)] if column else [])
            for element in (child for child in _children(row) if child.tag in ("tc", "sdt")):
                cell = self._cell(element, is_header=is_on(row.find("trPr/tblHeader")))
                if _continues(element.find("tcPr/vMerge")) and column in above:
                    number, place = above[column]
                    rows[number][place] = rows[number][place]._replace(rows=len(rows) - number)
                elif _continues(element.find("tcPr/hMerge")) and rows[-1]:
                    rows[-1][-1] = rows[-1][-1]._replace(columns=rows[-1][-1].columns + cell.columns)
                else:
                    above[column] = (len(rows) - 1, len(rows[-1]))
                    rows[-1].append(cell)
                column += cell.columns
        return rows

    def _cell(self, element: Element, is_header: bool) -> RichCell:
        self.has_plain_text = False
        parts = list(self.blocks(element)) if element.tag == "tc" else [Part(BlockKind.PARAGRAPH, NoteMark.PROMPT)]
        columns = int(attribute(element.find("tcPr/gridSpan")) or 1)
        return RichCell(parts, columns, bold=is_header or not self.has_plain_text)


def _children(container: Element) -> Iterator[Element]:
    """The children, with content controls unwrapped. One that only shows its prompt is given as it is."""
    for child in container:
        if child.tag in _WRAPPERS and not _is_prompt(child):
            yield from _children(child)
        else:
            yield child


def _is_prompt(control: Element) -> bool:
    return is_on(control.find("sdtPr/showingPlcHdr"))


def _continues(merge: Element | None) -> bool:
    return merge is not None and attribute(merge) != "restart"
