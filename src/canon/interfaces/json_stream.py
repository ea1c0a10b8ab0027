"""One JSON document, written piece by piece, so that a run of any length fits in memory."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from itertools import islice
from pathlib import PurePath
from typing import Any

import orjson

_ITEMS_A_PIECE = 100
_OPTIONS = orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_NON_STR_KEYS


def json_chunks(value: Any) -> Iterator[bytes]:
    """An iterator is written as an array, one item a line, and is read only as it is written. So is a function."""
    if callable(value):
        yield from json_chunks(value())
    elif isinstance(value, Iterator):
        yield b"["
        for number, items in enumerate(iter(lambda: list(map(_dumps, islice(value, _ITEMS_A_PIECE))), [])):
            yield (b",\n" if number else b"\n") + b",\n".join(items)
        yield b"]"
    elif isinstance(value, dict):
        yield b"{"
        for number, (key, item) in enumerate(value.items()):
            yield (b"," if number else b"") + _dumps(str(key)) + b":"
            yield from json_chunks(item)
        yield b"}"
    else:
        yield _dumps(value)


def _dumps(value: Any) -> bytes:
    return orjson.dumps(value, _plain, _OPTIONS)


def _plain(value: Any) -> Any:
    if isinstance(value, PurePath):
        return str(value)
    if hasattr(value, "to_json"):
        return value.to_json()
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    raise TypeError(f"{type(value).__name__} cannot be written as JSON")
