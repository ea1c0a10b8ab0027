"""The words and figures of the shapes, charts and diagrams in Office files (DrawingML)."""

from collections.abc import Iterator

from canon.ingest.formats.equations import equation
from canon.ingest.layout import Part
from canon.ingest.notes import NoteMark
from canon.ingest.number_formats import displayed
from canon.ingest.package import Element, Link, Package, attribute, link_id
from canon.ingest.paragraphs import raised
from canon.record.documents import BlockKind

LARGE_PICTURE = 2_000_000
"""The width and height, in EMU (about 5.5 cm), from which a picture is more than a logo."""


def drawn_text(paragraph: Element) -> str:
    pieces = [""]
    for run in paragraph:
        text = "\n" if run.tag == "br" else equation(run)  # Of a plain run, that is its text.
        properties = run.find("rPr")
        if text.strip() and attribute(properties, "strike") in ("sngStrike", "dblStrike"):
            text = NoteMark.STRUCK
        elif attribute(properties, "baseline")[:1] not in ("", "0", "-"):
            text = raised(text, pieces[-1])
        pieces.append(text)
    return "".join(pieces)


def drawn(drawing: Element, package: Package, links: dict[str, Link]) -> Iterator[Part]:
    if chart := links.get(link_id(drawing.find(".//chart"))):
        yield from _chart(package.tree(chart.part))
    if diagram := links.get(link_id(drawing.find(".//relIds"), "dm")):
        for paragraph in package.tree(diagram.part).iter("p"):
            yield Part(BlockKind.ITEM, drawn_text(paragraph), series="diagram")


def _chart(root: Element) -> Iterator[Part]:
    """A row for each category of each series."""
    title = _words(root.find("chart/title"))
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
            shown = displayed(float(value), code) if code and value[-1].isdigit() else value
            points.setdefault(point.get("idx", ""), shown)
    return points


def _words(element: Element | None) -> str:
    return "" if element is None else "".join(text.text or "" for text in element.iter("t", "v"))
