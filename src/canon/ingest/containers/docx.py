"""The files that a Word document shows as embedded objects."""

from collections.abc import Iterator
from typing import BinaryIO

from canon.ingest.containers.member import Member, member_in_memory
from canon.ingest.formats.embedded import embedded_file
from canon.ingest.package import Package, is_on

_WITHDRAWN = ("del", "moveFrom")


def members(file: BinaryIO) -> Iterator[Member]:
    package = Package(file.read())
    links = package.links(main := package.main("word/document.xml"))
    if not any(link.kind in ("oleObject", "package") for link in links.values()):
        return
    for number, element in enumerate(package.tree(main).iter("object"), 1):
        is_hidden = any(is_on(run.find("rPr/vanish")) for run in element.iterancestors("r"))
        is_deleted = next(element.iterancestors(*_WITHDRAWN), None) is not None
        if not (is_hidden or is_deleted) and (found := embedded_file(element, package, links)):
            yield member_in_memory(f"embedded {number}{found.suffix}", found.content)
