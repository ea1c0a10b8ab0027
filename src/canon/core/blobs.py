"""Bytes kept once and named by digest, so that a record can name text without holding it."""

from typing import Protocol

from canon.core.canonical import sha256
from canon.core.errors import CanonError


class MissingBlobError(CanonError):
    @classmethod
    def of(cls, digest: str) -> "MissingBlobError":
        return cls("evidence_missing", f"The record does not hold the content with digest {digest}.")

    @property
    def is_damage(self) -> bool:
        """Whether the content was altered, and not just withheld from a bundle or erased."""
        return self.code == "record_damaged"


class Blobs(Protocol):
    def put(self, content: bytes) -> str:
        """Keep the content and return its SHA-256."""

    def get(self, digest: str) -> bytes:
        """The content kept under this digest, or `MissingBlobError`."""

    def __contains__(self, digest: str) -> bool: ...


class MemoryBlobs:
    def __init__(self, contents: dict[str, bytes] | None = None) -> None:
        self.contents = contents or {}

    def put(self, content: bytes) -> str:
        digest = sha256(content)
        self.contents[digest] = content
        return digest

    def get(self, digest: str) -> bytes:
        if digest not in self.contents:
            raise MissingBlobError.of(digest)
        return self.contents[digest]

    def __contains__(self, digest: str) -> bool:
        return digest in self.contents
