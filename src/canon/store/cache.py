"""The blobs used last, up to a fixed number of bytes."""

import threading
from collections import OrderedDict
from collections.abc import Callable

_BYTES = 16 * 1024 * 1024
_AT_LEAST = 4
"""So that one large document, its outline and its original can be held together."""


class RecentBlobs:
    def __init__(self) -> None:
        self._contents: OrderedDict[str, bytes] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def get(self, digest: str, load: Callable[[], bytes]) -> bytes:
        content = self._contents.get(digest)
        return self.add(digest, load() if content is None else content)

    def add(self, digest: str, content: bytes) -> bytes:
        with self._lock:
            self._size += len(content) - len(self._contents.pop(digest, b""))
            self._contents[digest] = content
            while self._size > _BYTES and len(self._contents) > _AT_LEAST:
                self._size -= len(self._contents.popitem(last=False)[1])
        return content
