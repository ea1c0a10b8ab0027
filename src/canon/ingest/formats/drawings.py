"""The words and figures of the shapes, charts and diagrams in Office files (DrawingML)."""

import re
from collections.abc import Iterator

from canon.ingest.formats.equations import equation
from canon.ingest.formats.themes import Theme, share
from canon.ingest.layout import Part
from canon.ingest.number_formats import displayed
from canon.ingest.package import Element, Link, Package, attribute, link_id
from canon.ingest.paragraphs import superscript
from canon.ingest.visibility import WHITE, Appearance, Colour
from canon.record.documents import BlockKind

LARGE_PICTURE = 2_000_000
"""The width and height, in EMU (about 5.5 cm), from which a picture is more than a logo."""
_NO_THEME = Theme()
_NUMBER = re.compile(r"-?\d*\.?\d+(?:[eE][-+]?\d+)?")
_EMU = {"pt": 12_700, "px": 9_525, "in": 914_400, "cm": 360_000, "mm": 36_000}
_VML_LENGTH = re.compile(r"(?<![\w-])(width|height): ?(\d*\.?\d+)(pt|px|in|cm|mm)")


def drawn_text(
    paragraph: Element, theme: Theme = _NO_THEME, behind: Colour | None = None, page: Colour | None = WHITE
) -> str:
    """`behind` is the colour of what it stands on, if that is known."""
    pieces = [""]
    for run in paragraph:
        text = "\n" if run.tag == "br" else equation(run)  # Of a plain run, that is its text.
        properties = run.find("rPr")
        highlight = run.find("rPr/highlight")
        is_clear = run.find("rPr/noFill") is not None or any(
            not share(a) for a in run.iterfind("rPr/solidFill/*/alpha")
        )
        appearance = Appearance(
            is_hidden=is_clear and run.find("rPr/ln/solidFill") is None,
            is_struck=attribute(properties, "strike") in ("sngStrike", "dblStrike"),
            points=int(attribute(properties, "sz") or 0) / 100 or None,
            colour=theme.colour(run.find("rPr/solidFill")),
            background=behind if highlight is None else theme.colour(highlight),
            page=page,
        )
        text = appearance.shown(text)
        if attribute(properties, "baseline")[:1] not in ("", "0", "-"):
            text = superscript(text, pieces[-1])
        pieces.append(text)
    return "".join(pieces)


def picture_size(drawing: Element) -> tuple[float, float]:
    """Its width and height in EMU. An older (VML) shape gives them in its CSS."""
    style = attribute(drawing.find("shape"), "style")
    lengths = {side: float(size) * _EMU[unit] for side, size, unit in _VML_LENGTH.findall(style)}
    width, height = (int(attribute(drawing.find("*/extent"), side) or 0) for side in ("cx", "cy"))
    return lengths.get("width", width), lengths.get("height", height)


def picture_crop(picture: Element) -> tuple[float, ...]:
    """The shares that are cut off at its left, top, right and bottom."""
    if picture.tag == "blip":
        return tuple(_share(attribute(picture.find("../srcRect"), side), 100_000) for side in "ltrb")
    return tuple(_share(attribute(picture, f"crop{side}"), 1) for side in ("left", "top", "right", "bottom"))


def _share(text: str, whole: int) -> float:
    return float(text.rstrip("%f") or 0) / {"%": 100, "f": 2**16}.get(text[-1:], whole)


def chart_and_diagram_parts(drawing: Element, package: Package, links: dict[str, Link]) -> Iterator[Part]:
    if chart := links.get(link_id(drawing.find(".//chart"))):
        yield from _chart(package.tree(chart.part))
    if diagram := links.get(link_id(drawing.find(".//relIds"), "dm")):
        for paragraph in package.tree(diagram.part).iter("p"):
            yield Part(BlockKind.ITEM, drawn_text(paragraph), series="diagram")


def _chart(root: Element) -> Iterator[Part]:
    """A row for each category of each series, and one for the titles that those rows do not give."""
    title = _words(root.find("chart/title"))
    axes = [f"Axis: {words}" for found in root.iterfind("chart/plotArea/*/title") if (words := _words(found))]
    if axes or (title and root.find(".//ser//pt") is None):
        yield Part(BlockKind.ROW, " | ".join([f"Chart: {title}" if title else "Chart", *axes]))
    for series in root.iter("ser"):
        name = series.findtext("tx//v") or "Value"
        categories = _points(series, "cat") or _points(series, "xVal")
        for index, value in (_points(series, "val") or _points(series, "yVal")).items():
            cells = (f"Chart: {title}" if title else "Chart", categories.get(index), f"{name}: {value}")
            yield Part(BlockKind.ROW, " | ".join(filter(None, cells)))


def _points(series: Element, name: str) -> dict[str, str]:
    code = series.findtext(f"{name}//formatCode")
    points: dict[str, str] = {}
    for point in series.iterfind(f"{name}//pt"):
        if value := point.findtext("v"):
            shown = displayed(float(value), code) if code and _NUMBER.fullmatch(value) else value
            points.setdefault(point.get("idx", ""), shown)
    return points


def _words(element: Element | None) -> str:
    return "" if element is None else "".join(text.text or "" for text in element.iter("t", "v"))
