"""Retrieval contracts to ranked passages."""

from canon.core.exports import lazy

__getattr__ = lazy(__name__, Library="library", retrieve="library", enforce_contract="library", tool="library")
