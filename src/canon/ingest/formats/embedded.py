"""The file behind an object that is embedded in an Office document ([MS-OLEDS])."""

from pathlib import PurePosixPath, PureWindowsPath
from typing import NamedTuple

from olefile import OleFileIO

from canon.ingest.file_types import OLE, SUFFIXES, real_format
from canon.ingest.package import Element, Link, Package, link_id

_PACKED = "\x01Ole10Native"
_OWN_STREAMS = {"WordDocument": ".doc", "Workbook": ".xls", "__properties_version1.0": ".msg"}


class EmbeddedFile(NamedTuple):
    suffix: str
    content: bytes


def embedded_file(element: Element, package: Package, links: dict[str, Link]) -> EmbeddedFile | None:
    """None for an object that is no file, such as an equation."""
    link = links.get(link_id(element.find("OLEObject")) or link_id(element.find("objectEmbed")))
    if link is None or link.part not in package:
        return None
    content = package.read(link.part)
    if not content.startswith(OLE):
        return EmbeddedFile(PurePosixPath(link.part).suffix, content)
    try:
        with OleFileIO(content) as ole:
            return _within(ole, content)
    except (OSError, ValueError):  # Its document then warns of an object that was left out.
        return None


def _within(ole: OleFileIO, content: bytes) -> EmbeddedFile | None:
    if suffix := next((suffix for name, suffix in _OWN_STREAMS.items() if ole.exists(name)), None):
        return EmbeddedFile(suffix, content)
    for name in filter(ole.exists, ("CONTENTS", "Package", "package_stream")):
        inner = ole.openstream(name).read()
        if (found := real_format(inner, "text")) != "text":
            return EmbeddedFile(SUFFIXES[found][0], inner)
    return _unpacked(ole.openstream(_PACKED).read()) if ole.exists(_PACKED) else None


def _unpacked(stream: bytes) -> EmbeddedFile:
    """After six bytes come a label and a path, four bytes, and then a second path and the file, each after its size."""
    _, path, rest = stream[6:].split(b"\0", 2)
    start = 12 + int.from_bytes(rest[4:8], "little")
    size = int.from_bytes(rest[start - 4 : start], "little")
    return EmbeddedFile(PureWindowsPath(path.decode("latin-1")).suffix[:9], rest[start : start + size])
