"""Retrieval contracts to ranked passages."""

from canon.core.exports import lazy

__getattr__ = lazy(
    __name__, Library="index.library", retrieve="index.library", enforce_contract="index.library", tool="index.library"
)
