"""A citation as a bundle lists it, and the members that prove it."""

import re

from canon.core.blobs import Blobs
from canon.core.records import Json
from canon.record.citations import kept_outline
from canon.record.claims import Citation

_SUFFIX = re.compile(r"(\.jsonl)#|(\.[a-z]+)$")
_LISTED = {"source", "span", "quote", "sha256", "offsets", "line", "page"}


def listed_citation(cited: Citation) -> dict[str, Json]:
    return cited.model_dump(mode="json", include=_LISTED) | {"file": original_member(cited)}


def proving(citation: Citation, blobs: Blobs) -> dict[str, str]:
    """The members, with their digests. A plain text file is its own text, and is held once."""
    parts = {citation.document, kept_outline(blobs, citation.document).text_sha256} - {citation.original_sha256}
    return {original_member(citation): citation.original_sha256} | {f"content/{part}": part for part in sorted(parts)}


def original_member(citation: Citation) -> str:
    """Named by digest, as a source's name may be unsafe to unpack, and with its suffix, so that it opens."""
    suffix = _SUFFIX.search(citation.source.lower())
    return f"documents/{citation.original_sha256}{suffix[1] or suffix[2] if suffix else ''}"
