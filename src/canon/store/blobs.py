"""Blobs as a store serves them: checked against their digests, and the ones used last kept at hand."""

import threading
from collections import OrderedDict
from collections.abc import Callable

from canon.core.blobs import Blobs, MissingBlobError
from canon.core.canonical import sha256
from canon.core.errors import CanonError

_BYTES = 16 * 1024 * 1024
_AT_LEAST = 4
"""So that one large document, its outline and its original can be held together."""
_BYTES_READ_AHEAD = 64 * 1024 * 1024


class RecentBlobs:
    def __init__(self, most_bytes: int = _BYTES) -> None:
        self._most_bytes = most_bytes
        self._contents: OrderedDict[str, bytes] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def get(self, digest: str, load: Callable[[], bytes]) -> bytes:
        with self._lock:
            if (content := self._contents.get(digest)) is not None:
                self._contents.move_to_end(digest)
                return content
        return self.add(digest, load())

    def add(self, digest: str, content: bytes) -> bytes:
        with self._lock:
            self._size += len(content) - len(self._contents.pop(digest, b""))
            self._contents[digest] = content
            while self._size > self._most_bytes and len(self._contents) > _AT_LEAST:
                self._size -= len(self._contents.popitem(last=False)[1])
        return content


class WithoutErased:
    """What was erased from a run stays erased from it, even if other runs hold the same content."""

    def __init__(self, blobs: Blobs, erased: Callable[[], frozenset[str]]) -> None:
        self._blobs, self._erased, self.put = blobs, erased, blobs.put

    def get(self, digest: str) -> bytes:
        if digest in self._erased():
            raise MissingBlobError("erased", "That was drawn from a document which has been erased.")
        return self._blobs.get(digest)

    def __contains__(self, digest: str) -> bool:
        return digest not in self._erased() and digest in self._blobs


class ReadOnlyBlobs:
    def __init__(self, find: Callable[[str], dict[str, bytes]], has: Callable[[str], bool]) -> None:
        """`find` gives the blob if it is there, and may give others with it."""
        self._find, self._has = find, has
        self._recent, self._unchecked = RecentBlobs(), RecentBlobs(_BYTES_READ_AHEAD)

    def get(self, digest: str) -> bytes:
        return self._recent.get(digest, lambda: self._checked(digest))

    def put(self, content: bytes) -> str:
        raise CanonError("record_closed", "Nothing can be added to a stored run.")

    def __contains__(self, digest: str) -> bool:
        return self._has(digest)

    def _checked(self, digest: str) -> bytes:
        content = self._unchecked.get(digest, lambda: self._fetched(digest))
        if sha256(content) != digest:
            raise MissingBlobError(
                "record_damaged", f"The content kept as {digest} was altered. Run: canon validate db"
            )
        return content

    def _fetched(self, digest: str) -> bytes:
        found = self._find(digest)
        if (content := found.pop(digest, None)) is None:
            raise MissingBlobError.of(digest)
        for other, extra in found.items():
            self._unchecked.add(other, extra)
        return content
