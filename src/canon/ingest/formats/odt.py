"""OpenDocument text, restyled for anydoc."""

import io
import zipfile

from lxml import etree

from canon.ingest.formats.converted import AUTHOR_END, COMMENT, MARGIN, converted
from canon.ingest.layout import Layout
from canon.ingest.notes import NoteMark
from canon.ingest.package import Element, Package, attribute, tag
from canon.ingest.skipped import NEEDS_PASSWORD, SkipError, SkipReason

_TEXT, _STYLE, _FO = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("text", "style", "xsl-fo-compatible")
)
_MARGINS = [f"{_STYLE}{kind}{pages}" for kind in ("header", "footer") for pages in ("", "-left", "-first")]


def read(content: bytes) -> Layout:
    package = Package(content)
    if "META-INF/manifest.xml" in package and b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise SkipError(SkipReason.ENCRYPTED, NEEDS_PASSWORD)
    root = package.xml("content.xml")
    styles = package.xml("styles.xml") if "styles.xml" in package else etree.Element("absent")
    if (body := root.find("{*}body/{*}text")) is None:
        raise ValueError("it holds no text document")
    _move_margins(styles, root, body)
    has_fill = any(_is_filled(element) for tree in (root, styles) for element in tree.iter(etree.Element))
    for properties in (*root.iter("{*}text-properties"), *styles.iter("{*}text-properties")):
        _restyle(properties, has_fill)
    for element in list(body.iter(etree.Element)):
        _rewrite(element)
    for number, note in enumerate(body.iter(f"{_TEXT}note")):
        note.set(f"{_TEXT}id", f"note{number}")
    changed = {"content.xml": etree.tostring(root), "styles.xml": etree.tostring(styles)}
    with zipfile.ZipFile(restyled := io.BytesIO(), "w") as archive:
        for name in package.archive.namelist():
            archive.writestr(name, changed.get(name) or package.read(name))
    return converted(restyled.getvalue(), "odt")


def _move_margins(styles: Element, root: Element, body: Element) -> None:
    """Each becomes a note. Its automatic styles come along, under names that the body's own do not have."""
    own = styles.findall("{*}automatic-styles/{*}style")
    names = {attribute(style, "name") for style in own}
    if (automatic := root.find("{*}automatic-styles")) is not None:
        for style in own:
            style.set(f"{_STYLE}name", f"margin-{attribute(style, 'name')}")
            automatic.append(style)
    for margin in list(styles.iter(*_MARGINS)):
        for element in margin.iter(etree.Element):
            if (name := element.get(f"{_TEXT}style-name")) in names:
                element.set(f"{_TEXT}style-name", f"margin-{name}")
        if attribute(margin, "display") != "false":
            etree.SubElement(body, f"{_TEXT}p").append(margin)
            _make_note(margin, MARGIN, list(margin))


def _is_filled(element: Element) -> bool:
    colour = element.get(f"{_FO}background-color", "transparent")
    return colour.lower() not in ("transparent", "#ffffff") or tag(element) == "image"


def _restyle(properties: Element, has_fill: bool) -> None:
    """White text counts as hidden only in a document that has nothing to set it off."""
    is_white = attribute(properties, "color").lower() == "#ffffff" and not has_fill
    if is_white or attribute(properties, "display") == "none":
        properties.set(f"{_STYLE}text-line-through-style", "solid")
    is_raised = attribute(properties, "text-position").startswith(("super", *"123456789"))
    properties.set(f"{_FO}font-style", "italic" if is_raised else "normal")


def _rewrite(element: Element) -> None:
    match tag(element):
        case "annotation":
            blocks = [child for child in element if tag(child) in ("p", "list")]
            _make_note(element, f"{COMMENT}{element.findtext('{*}creator', '')}{AUTHOR_END}", blocks)
        case "change":
            _replace(element, "span", NoteMark.DELETED)
        case "placeholder":
            _replace(element, "span", NoteMark.PROMPT)
        case "page-number" | "page-count":
            _replace(element, "span", "")
        case "hidden-text" if attribute(element, "is-hidden") == "true":
            _replace(element, "span", NoteMark.HIDDEN)
        case "hidden-paragraph" if attribute(element, "is-hidden") == "true":
            _replace(next(element.iterancestors("{*}p", "{*}h")), "p", NoteMark.HIDDEN)
        case "section" if attribute(element, "display") == "none" or attribute(element, "is-hidden") == "true":
            _replace(element, "p", NoteMark.HIDDEN)
        case "fieldmark" if attribute(element, "type").endswith("CHECKBOX"):
            is_checked = any(attribute(given, "value") == "true" for given in element)
            _replace(element, "span", "☒ " if is_checked else "☐ ")


def _replace(element: Element, name: str, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = f"{_TEXT}{name}", text


def _make_note(element: Element, opening: str, blocks: list[Element]) -> None:
    _replace(element, "note", "")
    body = etree.SubElement(element, f"{_TEXT}note-body")
    etree.SubElement(body, f"{_TEXT}p").text = opening
    body.extend(blocks)
