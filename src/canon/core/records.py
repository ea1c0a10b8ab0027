"""The base of every record: frozen, typed, and closed to unknown keys."""

import ast
import inspect
import textwrap
from collections.abc import Mapping
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

Json = Any
"""Plain JSON data. It belongs at the edges: in receipts, event payloads and files."""

Span = tuple[int, int]
"""A half-open range of UTF-8 bytes."""


def without_none(values: Mapping[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in values.items() if value is not None}


class Ranked(StrEnum):
    """Its members are compared by their order of declaration."""

    @cached_property
    def rank(self) -> int:
        return list(type(self)).index(self)


def _describe_fields(schema: dict[str, Json], record: type[BaseModel]) -> None:
    """Put each field's docstring into the JSON schema. Pydantic's own option reads the source at every start."""
    for declaring in reversed([base for base in record.__mro__ if issubclass(base, Record)]):
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(declaring))).body
        for field, after in pairwise(ast.iter_child_nodes(definition)):
            match field, after:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    key = record.model_fields[name].alias or name if name in record.model_fields else None
                    if key in schema.get("properties", ()):
                        schema["properties"][key]["description"] = inspect.cleandoc(text)


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False, json_schema_extra=_describe_fields
    )

    def to_json(self) -> dict[str, Json]:
        return self.model_dump(mode="json")

    def but(self, **changes: object) -> Self:
        """A copy with other values, which are not validated."""
        return self.model_copy(update=changes)
