"""What OpenDocument texts and spreadsheets share: their package, and how their styles make text appear."""

import re
from collections.abc import Iterator

from lxml import etree

from canon.ingest.package import Element, Package, attribute, tag
from canon.ingest.skipped import NEEDS_PASSWORD, SkipError, SkipReason
from canon.ingest.visibility import Appearance, hex_colour

_MARGINS = [f"{{*}}{kind}{pages}" for kind in ("header", "footer") for pages in ("", "-left", "-first")]
_FAMILIES = {"p": "paragraph", "h": "paragraph", "span": "text", "a": "text", "frame": "graphic"}


def parts(package: Package) -> tuple[Element, Element]:
    """The content, and the styles."""
    if "META-INF/manifest.xml" in package and b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise SkipError(SkipReason.ENCRYPTED, NEEDS_PASSWORD)
    return package.xml("content.xml"), package.xml("styles.xml") if "styles.xml" in package else etree.Element("absent")


def margins(styles: Element) -> Iterator[Element]:
    """The page headers and footers that are switched on."""
    return (margin for margin in list(styles.iter(*_MARGINS)) if attribute(margin, "display") != "false")


class OdfStyles:
    def __init__(self, *roots: Element) -> None:
        """Of two styles of one name, the later root's counts."""
        found = (style for root in roots for style in root.iter("{*}style"))
        self._styles = {(attribute(style, "family"), attribute(style, "name")): style for style in found}
        self._known: dict[tuple[str, str], dict[str, str]] = {}

    def properties(self, family: str, name: str) -> dict[str, str]:
        """By name, without namespaces, and with those of the style's parents."""
        if (family, name) not in self._known:
            self._known[family, name] = {}  # Ends a circle of styles that are based on each other.
            if (style := self._styles.get((family, name))) is not None:
                own = {str(key).rpartition("}")[2]: value for group in (style, *style) for key, value in group.items()}
                self._known[family, name] = self.properties(family, attribute(style, "parent-style-name")) | own
        return self._known[family, name]

    def of(self, element: Element) -> dict[str, str]:
        return self.properties(_FAMILIES.get(tag(element), tag(element)), attribute(element, "style-name"))

    def mark_unseen(self, element: Element, around: Appearance) -> None:
        """Puts a mark in place of each text within the element that a person does not read."""
        if tag(element) in ("frame", "custom-shape"):
            around = around._replace(background=None)
        own = appearance(self.of(element), around)
        element.text = element.text and own.shown(element.text)
        for child in element.iterchildren(etree.Element):
            self.mark_unseen(child, Appearance() if tag(child) == "annotation" else own)
            child.tail = child.tail and own.shown(child.tail)


def appearance(properties: dict[str, str], around: Appearance) -> Appearance:
    if "display" in properties:
        around = around._replace(is_hidden=properties["display"] == "none")
    if "text-line-through-style" in properties:
        around = around._replace(is_struck=properties["text-line-through-style"] != "none")
    if size := re.fullmatch(r"(\d*\.?\d+)pt", properties.get("font-size", "")):
        around = around._replace(points=float(size[1]))
    if "color" in properties:
        around = around._replace(colour=hex_colour(properties["color"]))
    if properties.get("use-window-font-color") == "true":
        around = around._replace(colour=None)
    return around._replace(background=hex_colour(properties.get("background-color")) or around.background)
