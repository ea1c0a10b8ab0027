"""OpenDocument text, restyled for anydoc."""

from lxml import etree

from canon.ingest.formats.converted import AUTHOR_END, COMMENT, EMBEDDED_OBJECT, MARGIN, read_with_anydoc
from canon.ingest.formats.odf import OdfStyles, margins, parts
from canon.ingest.formats.odt_numbers import write_numbers
from canon.ingest.layout import Layout, ReadInner
from canon.ingest.notes import NoteMark
from canon.ingest.package import Element, Package, attribute, tag, zipped
from canon.ingest.visibility import WHITE, Appearance, Colour, hex_colour

_TEXT, _STYLE, _FO = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("text", "style", "xsl-fo-compatible")
)


def read(content: bytes, read_inner: ReadInner) -> Layout:
    package = Package(content)
    root, styles = parts(package)
    if (body := root.find("{*}body/{*}text")) is None:
        raise ValueError("it holds no text document")
    _move_margins(styles, root, body)
    known = OdfStyles(styles, root)
    known.mark_unseen(body, Appearance(background=_page_colour(styles)))
    for properties in (*root.iter("{*}text-properties"), *styles.iter("{*}text-properties")):
        _restyle(properties)
    for element in list(body.iter(etree.Element)):
        _rewrite(element)
    etree.strip_elements(body, "{*}tracked-changes", with_tail=False)  # Its paragraphs are not to be counted.
    write_numbers(body, known, styles, root)
    for number, note in enumerate(body.iter(f"{_TEXT}note")):
        note.set(f"{_TEXT}id", f"note{number}")
    changed = {"content.xml": etree.tostring(root), "styles.xml": etree.tostring(styles)}
    restyled = zipped({name: changed.get(name) or package.read(name) for name in package.archive.namelist()})
    layout = read_with_anydoc(restyled, "odt", read_inner)
    if next(body.iter("{*}object", "{*}object-ole"), None) is not None:
        layout.notes.append(EMBEDDED_OBJECT)
    return layout


def _move_margins(styles: Element, root: Element, body: Element) -> None:
    """Moves page headers and footers into the body as notes, which anydoc keeps.

    Their styles come along under new names.
    """
    own = styles.findall("{*}automatic-styles/{*}style")
    names = {attribute(style, "name") for style in own}
    if (automatic := root.find("{*}automatic-styles")) is not None:
        for style in own:
            style.set(f"{_STYLE}name", f"margin-{attribute(style, 'name')}")
            automatic.append(style)
    for margin in margins(styles):
        for element in margin.iter(etree.Element):
            if (name := element.get(f"{_TEXT}style-name")) in names:
                element.set(f"{_TEXT}style-name", f"margin-{name}")
        etree.SubElement(body, f"{_TEXT}p").append(margin)
        _make_note(margin, MARGIN, list(margin))


def _page_colour(styles: Element) -> Colour | None:
    """Not known if any page has a colour or a picture of its own."""
    pages = list(styles.iter("{*}page-layout-properties"))
    colours = {hex_colour(attribute(page, "background-color")) for page in pages}
    has_picture = any(attribute(page.find("{*}background-image"), "href") for page in pages)
    return WHITE if colours <= {None, WHITE} and not has_picture else None


def _restyle(properties: Element) -> None:
    properties.set(f"{_STYLE}text-line-through-style", "none")  # What was struck is already a mark.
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
