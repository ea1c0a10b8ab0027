"""PowerPoint presentations. Each slide is a page: its title, its shapes from the top down, its notes and comments."""

import re
from collections.abc import Iterator
from itertools import accumulate

from canon.ingest.appendices import comment
from canon.ingest.formats.drawings import LARGE_PICTURE, chart_and_diagram_parts, drawn_text
from canon.ingest.formats.slide_backgrounds import Background, box
from canon.ingest.formats.themes import Theme
from canon.ingest.layout import Layout, Part, compose
from canon.ingest.notes import MARKS, NoteMark, counted, omission_warnings, without_marks
from canon.ingest.numerals import numeral
from canon.ingest.package import TRUE, Element, Package, attribute, link_id
from canon.ingest.paragraphs import split_at_line_breaks
from canon.ingest.rich_tables import RichCell, table_parts
from canon.ingest.visibility import WHITE
from canon.record.documents import BlockKind

_SHAPES = ("sp", "grpSp", "graphicFrame", "pic")
_TITLES = ("title", "ctrTitle")
_FURNITURE = ("sldNum", "sldImg")
_NUMBERING = re.compile(r"(alpha|roman|)(Uc)?.*?(ParenBoth|ParenR|Plain|)$")
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}", "": "{}."}


def read(content: bytes) -> Layout:
    package = Package(content)
    main = package.main("ppt/presentation.xml")
    root, links = package.tree(main), package.links(main)
    if root.tag != "presentation":
        raise ValueError("it holds no presentation")
    size = [int(attribute(root.find("sldSz"), side) or 2**62) for side in ("cx", "cy")]
    people = (person for kind in ("commentAuthors", "authors") for person in package.tree(package.linked(main, kind)))
    authors = {person.get("id"): person.get("name", "") for person in people}
    slides: list[list[Part]] = []
    hidden, marks = [], []
    layouts: dict[str | None, Background] = {}
    for number, entry in enumerate(root.iterfind("sldIdLst/sldId"), 1):
        slide = _Slide(package, links[link_id(entry)].part, size, layouts)
        if is_hidden := slide.root.get("show") in ("0", "false"):
            hidden.append(number)
        parts = [] if is_hidden else [*slide.parts(number), *slide.remarks(authors)]
        marks += [(mark, number) for part in parts for mark in MARKS.findall(part.text)]
        slides.append([part._replace(text=text) for part in parts if (text := without_marks(part.text))])
    layout = compose((part for parts in slides for part in parts), omission_warnings(marks, "slide"))
    if hidden:
        layout.notes.append(f"the hidden {counted('slide', hidden)} {'were' if len(hidden) > 1 else 'was'} not read")
    starts = [*(region.start for region in layout.regions), len(layout.text)]
    layout.pages = [starts[first] for first in accumulate(map(len, slides[:-1]), initial=0)]
    return layout


class _Slide:
    def __init__(self, package: Package, part: str, size: list[int], layouts: dict[str | None, Background]) -> None:
        self.package, self.size = package, size
        self.root, self.links = package.tree(part), package.links(part)
        self.background = Background.of(package, self.root, package.linked(part, "slideLayout"), layouts)

    def parts(self, number: int) -> Iterator[Part]:
        shapes = _in_order(self.root.iterfind("cSld/spTree/*"))
        titles = [shape for shape in shapes if _role(shape) in _TITLES]
        title = " ".join(part.text for shape in titles for part in self._shape(shape))
        yield Part(BlockKind.HEADING, title if without_marks(title) else f"Slide {number}{title}", level=1)
        for shape in shapes:
            if _role(shape) not in _TITLES:
                yield from self._shape(shape) if self._is_on_slide(shape) else _marked(shape)

    def remarks(self, authors: dict[str | None, str]) -> Iterator[Part]:
        for kind, part in self.links.values():
            if kind == "notesSlide":
                shapes = (shape for shape in self.package.tree(part).iter("sp") if _role(shape) == "body")
                paper = Background(self.background.theme._replace(names=Theme().names), WHITE, [])
                notes = [found for shape in shapes for found in self._shape(shape, paper)]
                if any(without_marks(note.text) for note in notes):
                    yield Part(BlockKind.HEADING, "Speaker notes", level=2)
                yield from notes
            elif kind == "comments":
                for found in self.package.tree(part).iter("cm", "reply"):
                    text = found.findtext("text") or " ".join(map(drawn_text, found.iterfind("txBody/p")))
                    yield comment(authors.get(found.get("authorId"), ""), text)

    def _is_on_slide(self, shape: Element) -> bool:
        left, top, width, height = box(shape)
        return left < self.size[0] and top < self.size[1] and left + width >= 0 and top + height >= 0

    def _shape(self, shape: Element, paper: Background | None = None) -> Iterator[Part]:
        if attribute(shape.find("*/cNvPr"), "hidden") in TRUE:
            yield from _marked(shape)
        elif shape.tag == "grpSp":
            yield from (part for inner in _in_order(shape.iterchildren()) for part in self._shape(inner))
        elif (table := shape.find(".//tbl")) is not None:
            yield from table_parts(list(_cells(table, self.background)))
        elif shape.tag == "sp" and _role(shape) not in _FURNITURE:
            yield from _paragraphs(shape, paper or self.background, has_bullets=_role(shape) in ("body", "obj"))
        elif parts := list(chart_and_diagram_parts(shape, self.package, self.links)):
            yield from parts
        elif shape.tag != "sp" and min(box(shape)[2:]) > LARGE_PICTURE:
            yield Part(BlockKind.PARAGRAPH, NoteMark.PICTURE)


def _in_order(elements: Iterator[Element]) -> list[Element]:
    """By top, then left. A placeholder that takes its place from the slide's layout has none, and comes first."""
    return sorted((shape for shape in elements if shape.tag in _SHAPES), key=lambda shape: box(shape)[1::-1])


def _role(shape: Element) -> str:
    placeholder = shape.find("*/nvPr/ph")
    return "" if placeholder is None else placeholder.get("type", "obj")


def _marked(shape: Element) -> list[Part]:
    return [Part(BlockKind.PARAGRAPH, NoteMark.HIDDEN)] if any(text.text for text in shape.iter("t")) else []


def _paragraphs(shape: Element, background: Background, has_bullets: bool = False) -> Iterator[Part]:
    counts: dict[int, int] = {}
    behind = background.behind(shape) if shape.find(".//rPr/solidFill") is not None else None
    for paragraph in shape.iterfind("txBody/p"):
        if not (text := drawn_text(paragraph, background.theme, behind, background.colour or WHITE)).strip():
            continue
        depth, numbering = int(attribute(paragraph.find("pPr"), "lvl") or 0), paragraph.find("pPr/buAutoNum")
        counts = {at: count for at, count in counts.items() if at < depth + (numbering is not None)}
        if numbering is not None and (style := _NUMBERING.match(numbering.get("type", ""))):
            counts[depth] = counts.get(depth, int(numbering.get("startAt", 1)) - 1) + 1
            label = numeral(counts[depth], style[1] + "upper" * bool(style[2]))
            text = f"{_PUNCTUATION[style[3]].format(label)} {text}"
        is_item = depth in counts or paragraph.find("pPr/buChar") is not None
        is_item |= has_bullets and paragraph.find("pPr/buNone") is None
        yield from split_at_line_breaks(
            Part(BlockKind.ITEM if is_item else BlockKind.PARAGRAPH, text, series=f"depth {depth}")
        )


def _cells(table: Element, background: Background) -> Iterator[list[RichCell]]:
    for number, row in enumerate(table.iterfind("tr")):
        is_header = not number and attribute(table.find("tblPr"), "firstRow") in TRUE
        yield [
            RichCell(
                list(_paragraphs(cell, background)),
                int(cell.get("gridSpan", 1)),
                int(cell.get("rowSpan", 1)),
                is_header,
            )
            for cell in row.iterfind("tc")
            if cell.get("hMerge") not in TRUE and cell.get("vMerge") not in TRUE
        ]
