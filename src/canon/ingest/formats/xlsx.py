"""Excel workbooks."""

import re
from collections.abc import Iterator
from functools import cache

from xlrd.formatting import excel_default_palette_b8

from canon.ingest.cells import EMPTY
from canon.ingest.formats.drawings import LARGE_PICTURE, chart_and_diagram_parts, drawn_text
from canon.ingest.formats.themes import Theme, lightened
from canon.ingest.layout import Layout, Part
from canon.ingest.notes import NoteMark
from canon.ingest.number_formats import BUILT_IN
from canon.ingest.package import TRUE, Element, Package, attribute, is_on, link_id, tag
from canon.ingest.sheets import LAST_COLUMN, Piece, Place, Sheet, Style, workbook
from canon.ingest.visibility import BLACK, WHITE, Appearance, Colour, hex_colour
from canon.record.documents import BlockKind

_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")
_REPAINTS = re.compile(rb"<(?:\w+:)?(?:tablePart|conditionalFormatting|picture)\b")
_COLOURED = re.compile(r"\[(?:black|blue|cyan|green|magenta|red|white|yellow|color)", re.IGNORECASE)
_THEME_ORDER = ("lt1", "dk1", "lt2", "dk2", *(f"accent{number}" for number in range(1, 7)), "hlink", "folHlink")
_NumberedColours = dict[tuple[str, str], Colour | None]
"""By `theme` or `indexed`, and number."""


def read(content: bytes) -> Layout:
    return workbook(sheets(content))


def sheets(content: bytes, *, with_hidden: bool = False) -> Iterator[Sheet]:
    package = Package(content)
    main = package.main("xl/workbook.xml")
    root, links = package.tree(main), package.links(main)
    if root.tag != "workbook":
        raise ValueError("it holds no workbook")
    theme = Theme.of(package, main)
    styles = _styles(package.tree(package.linked(main, "styles")), theme)
    shared = package.linked(main, "sharedStrings")
    strings = [_pieces(item) for item in package.stream(shared, "si")] if shared else []
    people = {
        person.get("id"): person.get("displayName", "") for person in package.tree(package.linked(main, "person"))
    }
    # A program that cannot calculate stores 0 for each formula, and asks for all to be calculated on opening.
    is_uncalculated = attribute(root.find("calcPr"), "fullCalcOnLoad") in TRUE
    for entry in root.iterfind("sheets/sheet"):
        sheet = Sheet(entry.get("name", ""), is_hidden=entry.get("state", "visible") != "visible")
        sheet.from_1904 = attribute(root.find("workbookPr"), "date1904") in TRUE
        if with_hidden or not sheet.is_hidden:
            part = links[link_id(entry)].part
            is_repainted = any(style.appearance.mark for style in styles) and _REPAINTS.search(package.read(part))
            in_force = list(map(_repainted, styles)) if is_repainted else styles
            _fill(
                sheet,
                package.stream(part, "row", "col", "mergeCell", "headerFooter"),
                strings,
                in_force,
                is_uncalculated,
            )
            _add_attached(sheet, package, part, people, theme)
        yield sheet


def least_rows(package: Package) -> int:
    """How many rows end in a value, which is known without parsing."""
    parts = (package.read(name) for name in package.archive.namelist() if "worksheets/sheet" in name)
    return sum(part.count(b"</v></c></row>") + part.count(b"</is></c></row>") for part in parts)


def _styles(root: Element, theme: Theme) -> list[Style]:
    codes = BUILT_IN | {
        int(found.get("numFmtId", 0)): found.get("formatCode", "") for found in root.iterfind("numFmts/*")
    }
    fonts, fills = dict(enumerate(root.findall("fonts/font"))), dict(enumerate(root.findall("fills/fill")))
    styles, numbered = [], _numbered_colours(root, theme)
    for style in root.iterfind("cellXfs/xf"):
        font, fill = fonts.get(int(style.get("fontId", 0)), root), fills.get(int(style.get("fillId", 0)), root)
        code = codes.get(int(style.get("numFmtId", 0)), "General")
        appearance = Appearance(
            is_struck=is_on(font.find("strike")),
            points=float(attribute(font.find("sz")) or 0) or None,
            colour=None if _COLOURED.search(code) else _colour(font.find("color"), numbered),
            background=_background(fill, numbered),
        )
        styles.append(Style(code, attribute(font.find("name")), is_on(font.find("b")), appearance))
    return styles or [Style()]


def _numbered_colours(styles: Element, theme: Theme) -> _NumberedColours:
    own = [hex_colour(entry.get("rgb")) for entry in styles.iterfind("colors/indexedColors/*")]
    palette = own or [*excel_default_palette_b8[:8], *excel_default_palette_b8]
    tables = {"theme": map(theme.colours.get, _THEME_ORDER), "indexed": palette}
    return {(name, str(number)): colour for name, table in tables.items() for number, colour in enumerate(table)}


def _background(fill: Element, numbered: _NumberedColours) -> Colour | None:
    pattern = fill.find("patternFill")
    kind = None if pattern is None else pattern.get("patternType", "none")
    return WHITE if kind == "none" else _colour(fill.find("patternFill/fgColor"), numbered) if kind == "solid" else None


def _colour(element: Element | None, numbered: _NumberedColours) -> Colour | None:
    if element is None or element.get("auto") in TRUE:
        return BLACK
    named = (numbered.get((name, element.get(name, ""))) for name in ("theme", "indexed"))
    colour, tint = next(filter(None, named), hex_colour(element.get("rgb"))), float(element.get("tint") or 0)
    return colour and lightened(colour, 1 - abs(tint), max(tint, 0))


def _repainted(style: Style) -> Style:
    """On a sheet whose tables, conditional formats or picture may give any cell other colours."""
    return style._replace(appearance=style.appearance._replace(background=None, page=style.appearance.background))


def _fill(
    sheet: Sheet, elements: Iterator[Element], strings: list[list[Piece]], styles: list[Style], is_uncalculated: bool
) -> None:
    row = -1
    for element in elements:
        is_hidden = element.get("hidden") in TRUE or float(element.get("ht") or element.get("width") or 1) == 0
        if (name := tag(element)) == "mergeCell":
            first, _, last = element.get("ref", "").partition(":")
            sheet.merged.append((place_of(first), place_of(last or first)))
        elif name == "headerFooter":
            is_used = {"first": element.get("differentFirst") in TRUE, "even": element.get("differentOddEven") in TRUE}
            for margin in element:
                if is_used.get(tag(margin)[: -len("Header")], True):
                    sheet.add_margin(_unescaped(margin.text))
        elif name == "col" and is_hidden:
            left, right = int(element.get("min", 1)), int(element.get("max", 1))
            sheet.hidden_columns.update(range(left - 1, min(right, LAST_COLUMN)))
        elif name == "row":
            row, column = int(element.get("r") or row + 2) - 1, -1
            if is_hidden:
                sheet.hidden_rows.add(row)
            for cell in element.iterchildren("{*}c"):
                column = _column(reference.rstrip("0123456789")) if (reference := cell.get("r")) else column + 1
                if not len(cell):
                    continue
                style = styles[index if (index := int(cell.get("s") or 0)) < len(styles) else 0]
                if (value := _value(cell, strings, is_uncalculated)) is None:
                    sheet.uncomputed.append((row, column))
                else:
                    sheet.put((row, column), value, style)


def _value(cell: Element, strings: list[list[Piece]], is_uncalculated: bool) -> float | list[Piece] | None:
    """None for a formula without a stored value."""
    children = {tag(child): child for child in cell}
    kind, stored = cell.get("t"), (children["v"].text or "").strip() if "v" in children else ""
    if "is" in children:
        return _pieces(children["is"])
    if "f" in children and ((stored == "0" and is_uncalculated) or not (stored or (kind == "str" and "v" in children))):
        return None
    if not stored:
        return []
    match kind:
        case "s":
            return strings[int(stored)]
        case "b":
            return [Piece("TRUE" if stored in TRUE else "FALSE")]
        case "str" | "e":
            return [Piece(_unescaped(stored))]
        case "d":
            return [Piece(stored.removesuffix("Z").removesuffix("T00:00:00"))]
    return float(stored)


def _pieces(text: Element) -> list[Piece]:
    pieces = []
    for child in text:
        if (name := tag(child)) == "t":
            pieces.append(Piece(_unescaped(child.text)))
        elif name == "r":
            font = child.find("{*}rPr")
            struck = None if font is None else is_on(font.find("{*}strike"))
            pieces.append(Piece(_unescaped(child.findtext("{*}t")), struck))
    return pieces


def _unescaped(text: str | None) -> str:
    return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), text or "")


def _add_attached(sheet: Sheet, package: Package, part: str, people: dict[str | None, str], theme: Theme) -> None:
    """Comments, check boxes and text boxes, which are parts of their own."""
    for kind, name in package.links(part).values():
        if name not in package:
            continue
        if kind == "threadedComment":
            for found in package.tree(name).iter("threadedComment"):
                author = people.get(found.get("personId"), "")
                sheet.comments.append((place_of(found.get("ref", "A1")), author, found.findtext("text", "")))
        elif kind == "comments":
            root = package.tree(name)
            authors = dict(enumerate(author.text or "" for author in root.iter("author")))
            for found in root.iter("comment"):
                author = authors.get(int(found.get("authorId", 0)), "")
                if not author.startswith("tc="):  # A stand-in for a threaded comment.
                    pieces = (piece for body in found.findall("text") for piece in _pieces(body))
                    text = "".join(piece.text for piece in pieces if not piece.struck)
                    sheet.comments.append((place_of(found.get("ref", "A1")), author, text))
        elif kind in ("oleObject", "package"):
            sheet.has_embedded_file = True
        elif kind == "drawing":
            _add_drawings(sheet, package, name, theme)
        elif kind == "vmlDrawing" and b"ObjectType" in (drawing := package.read(name)):
            _add_check_boxes(sheet, drawing.decode(errors="replace"))


def _add_drawings(sheet: Sheet, package: Package, part: str, theme: Theme) -> None:
    links = package.links(part)
    for anchor in package.tree(part):
        place = (int(anchor.findtext("from/row") or 0), int(anchor.findtext("from/col") or 0))
        last = (int(anchor.findtext("to/row") or place[0]), int(anchor.findtext("to/col") or place[1]))
        if not (sheet.is_shown(place) or sheet.is_shown(last)) or attribute(anchor.find(".//cNvPr"), "hidden") in TRUE:
            continue
        place = place if sheet.is_shown(place) else last
        parts = [
            Part(
                BlockKind.PARAGRAPH, drawn_text(paragraph, theme, theme.colour(paragraph.find("../../spPr/solidFill")))
            )
            for paragraph in anchor.iter("p")
        ]
        for frame in anchor.iter("graphicFrame"):
            parts += list(chart_and_diagram_parts(frame, package, links)) or [
                Part(BlockKind.PARAGRAPH, NoteMark.PICTURE)
            ]
        is_large = last[0] - place[0] > 10 or int(attribute(anchor.find("ext"), "cy") or 0) > LARGE_PICTURE
        if is_large and anchor.find(".//pic") is not None:
            parts.append(Part(BlockKind.PARAGRAPH, NoteMark.PICTURE))
        sheet.add_drawn(place, parts)


def _add_check_boxes(sheet: Sheet, drawing: str) -> None:
    """Excel's VML is often not well-formed XML, so it is read as HTML."""
    from selectolax.lexbor import LexborHTMLParser

    for data in LexborHTMLParser(drawing).css("[objecttype=Checkbox], [objecttype=Radio]"):
        fields = {node.tag: node.text().strip() for node in data.traverse()}
        if data.parent and "visibility:hidden" not in (data.parent.attrs.get("style") or ""):
            left, _, top, _, _, _, bottom, _ = map(int, fields["x:anchor"].split(","))
            label = " ".join(word for node in data.parent.css("div") for word in node.text().split())
            place = ((top + bottom) // 2, left)
            before = sheet.cells.get(place[0], {}).get(left, EMPTY).text
            sheet.put(place, [Piece(f"{before} {'☒' if fields.get('x:checked') == '1' else '☐'} {label}")], Style())


def place_of(reference: str) -> Place:
    letters = reference.rstrip("0123456789")
    return int(reference[len(letters) :]) - 1, _column(letters)


@cache
def _column(letters: str) -> int:
    if not re.fullmatch(r"[A-Z]{1,3}", letters := letters.replace("$", "").upper()):
        raise ValueError(f"{letters[:10]!r} names no column")
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1
