"""A Word document that is saved as one XML file, as the DOCX file that it stands for."""

import base64

from lxml import etree

from canon.ingest.list_numbers import WORD_FORMS
from canon.ingest.package import Element, attribute, tag, zipped

_REVISIONS = {"Word.Insertion": "ins", "Word.Deletion": "del"}
_LIST_NAMES = {"lists": "numbering", "listDef": "abstractNum", "list": "num", "ilst": "abstractNumId"}
_LIST_NAMES |= {"listPr": "numPr", "ilfo": "numId", "nfc": "numFmt"}
_MARGIN_LINK = "{relationships}id"


def as_docx(root: Element) -> bytes:
    return zipped(_flat_parts(root) if tag(root) == "package" else _parts_of_2003(root))


def _flat_parts(root: Element) -> dict[str, bytes]:
    parts = {}
    for part in root.iterfind("{*}part"):
        xml = part.find("{*}xmlData/*")
        binary = base64.b64decode(part.findtext("{*}binaryData", ""))
        parts[attribute(part, "name").lstrip("/")] = binary if xml is None else etree.tostring(xml)
    return parts


def _parts_of_2003(root: Element) -> dict[str, bytes]:
    """Word 2003 has the same paragraphs and tables, but keeps notes, comments and headers in the body."""
    etree.strip_tags(root, "{*}sect", "{*}sub-section", "{*}pBdrGroup", "{*}content")
    etree.strip_elements(root, "{*}binData", with_tail=False)
    for element in root.iter(*(f"{{*}}{name}" for name in _LIST_NAMES)):
        if (name := _LIST_NAMES[tag(element)]) == "numFmt":
            element.attrib.update(dict.fromkeys(element.keys(), WORD_FORMS.get(int(attribute(element) or 0), "")))
        element.tag = name
        element.set(f"{name}Id", attribute(element, "listDefId") or attribute(element, "ilfo"))
    parts = {name: etree.Element(name) for name in ("footnotes", "comments", "header")}
    for number, element in enumerate(list(root.iterfind("{*}body//*"))):
        kind = attribute(element, "type") if tag(element) == "annotation" else tag(element)
        if kind in _REVISIONS:
            element.tag = _REVISIONS[kind]
        elif kind in ("footnote", "endnote"):
            element.addprevious(etree.Element("footnoteReference", id=str(number)))
            etree.SubElement(parts["footnotes"], "footnote", id=str(number)).extend(list(element))
        elif kind == "Word.Comment":
            etree.SubElement(parts["comments"], "comment", author=attribute(element, "author")).extend(list(element))
        elif kind in ("hdr", "ftr"):
            parts["header"].extend(list(element))
            element.addprevious(etree.Element("headerReference", {_MARGIN_LINK: "header"}))
    parts |= {"document": root} | {tag(part): part for part in root.iterchildren("{*}styles", "numbering")}
    links = b'<Relationships><Relationship Id="header" Type="header" Target="header.xml"/></Relationships>'
    return {f"word/{name}.xml": etree.tostring(part) for name, part in parts.items()} | {
        "word/_rels/document.xml.rels": links
    }
