"""The base of every record: frozen, typed, and closed to unknown keys."""

from enum import StrEnum
from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

Json = Any
"""Plain JSON data. It belongs at the edges: in receipts, event payloads and files."""

Span = tuple[int, int]
"""A half-open range of UTF-8 bytes."""


class Ranked(StrEnum):
    """Its members are compared by their order of declaration."""

    @cached_property
    def rank(self) -> int:
        return list(type(self)).index(self)


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    def to_json(self) -> dict[str, Json]:
        return self.model_dump(mode="json")

    def but(self, **changes: object) -> Self:
        """A copy with other values, which are not validated."""
        return self.model_copy(update=changes)
