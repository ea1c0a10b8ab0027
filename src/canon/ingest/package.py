"""The zipped XML parts of an Office or OpenDocument file."""

import io
import posixpath
import zipfile
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from canon.ingest.file_types import OLE
from canon.ingest.skipped import NEEDS_PASSWORD, SkipError, SkipReason, check_size

Element = etree._Element

TRUE = ("1", "true")
_BYTES_A_NODE = 64
_BYTES_A_STREAMED_NODE = 12


class Link(NamedTuple):
    kind: str
    """The last word of the relationship's type, such as `styles`."""
    part: str


class Package:
    def __init__(self, content: bytes) -> None:
        if content.startswith(OLE) and "EncryptedPackage".encode("utf-16-le") in content:
            raise SkipError(SkipReason.ENCRYPTED, NEEDS_PASSWORD)
        self.archive = zipfile.ZipFile(io.BytesIO(content))
        members = self.archive.infolist()
        check_size(sum(member.file_size for member in members))
        if any(member.flag_bits & 1 for member in members):
            raise SkipError(SkipReason.ENCRYPTED, NEEDS_PASSWORD)
        self._members = {member.filename.replace("\\", "/").lower(): member for member in members}
        self._size = 0

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._members

    def read(self, part: str) -> bytes:
        if part not in self:
            raise SkipError(SkipReason.DAMAGED, f"its part {part} is missing")
        return unzipped(self.archive, self._members[part.lower()])

    def xml(self, part: str) -> Element:
        """The part as it is."""
        return parsed_xml(self._counted(part, _BYTES_A_NODE))

    def tree(self, part: str | None) -> Element:
        """The part without namespaces in its tags, as those differ between Strict and Transitional files.

        Of content that is there twice, for newer and older programs, one choice is kept.
        """
        root = self.xml(part) if part else etree.Element("absent")
        etree.strip_elements(root, etree.Entity, with_tail=False)
        for choices in list(root.iter("{*}AlternateContent")):
            del choices[1:]
        for element in root.iter():
            element.tag = tag(element)
        etree.strip_tags(root, "AlternateContent", "Choice", "Fallback")
        return root

    def stream(self, part: str, *tags: str) -> Iterator[Element]:
        """The elements of these names, one at a time, for a part that is too large to hold as a tree."""
        source = io.BytesIO(self._counted(part, _BYTES_A_STREAMED_NODE))
        for _, element in etree.iterparse(source, tag=[f"{{*}}{name}" for name in tags], resolve_entities=False):
            yield element
            element.clear()

    def main(self, usual: str) -> str:
        return self.linked("", "officeDocument") or usual

    def links(self, part: str) -> dict[str, Link]:
        """The other parts that this one refers to, by the id that it uses."""
        folder, name = posixpath.split(part)
        relationships = posixpath.join(folder, "_rels", f"{name}.rels")
        return {
            link.get("Id", ""): Link(
                link.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", "")))).lstrip("/"),
            )
            for link in (self.xml(relationships) if relationships in self else ())
            if link.get("TargetMode") != "External"
        }

    def linked(self, part: str, kind: str) -> str | None:
        """The part of this kind that belongs to `part`: the one linked, else the one of that name beside it."""
        found = [link.part for link in self.links(part).values() if link.kind == kind]
        beside = posixpath.join(posixpath.dirname(part), f"{kind}.xml")
        return next((name for name in (*found, beside) if name in self), None)

    def _counted(self, part: str, bytes_a_node: int) -> bytes:
        """A parsed node takes far more memory than its markup, so nodes count towards the size limit."""
        content = self.read(part)
        self._size += _nodes(content) * bytes_a_node
        check_size(self._size)
        return content


def parsed_xml(content: bytes) -> Element:
    """No entity is expanded, and the parser refuses more than 256 levels."""
    check_size(_nodes(content) * _BYTES_A_NODE)
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    return etree.fromstring(content.lstrip(), parser)


def _nodes(xml: bytes) -> int:
    return xml.count(b"<") - xml.count(b"</") // 2


def zipped(parts: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return content.getvalue()


def unzipped(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Never more than the size that the member declares. `zipfile` can keep to that only for the usual compression."""
    if member.flag_bits & 1:
        raise SkipError(SkipReason.ENCRYPTED, NEEDS_PASSWORD)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise SkipError(SkipReason.UNSUPPORTED, "it is compressed in an unusual way; unpack it first")
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)


def tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str = "val") -> str:
    """In any namespace. Empty if the element or its attribute is missing."""
    found = () if element is None else element.items()
    return next((value for key, value in found if key.rpartition("}")[2] == name), "")


def link_id(element: Element | None, name: str = "id") -> str:
    """The attribute that holds the id of a relationship."""
    found = () if element is None else element.items()
    return next((value for key, value in found if key.endswith(f"relationships}}{name}")), "")


def is_on(switch: Element | None) -> bool:
    """A switch such as `<b/>` is on unless its value says otherwise."""
    return switch is not None and attribute(switch) not in ("0", "false", "off")
