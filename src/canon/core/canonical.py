"""The one canonical encoding (RFC 8785), and the digests and ids made from it.

orjson is far quicker, so `rfc8785` is used only where the two differ. A property test holds that they agree.
"""

import hashlib
import re
from contextlib import suppress
from enum import Enum

import orjson
import rfc8785
from pydantic import BaseModel

from canon.core.errors import ContractError
from canon.core.records import Json

_SAFE_INTEGER = 2**53
_AS_IT_IS = frozenset({str, bool, type(None)})
_ZEROS, _EXPONENT = re.compile(rb"\.0(?:\b|000)"), re.compile(rb"e[-+]?\d{1,3}[,\]}]")
"""In numbers that orjson may spell otherwise than RFC 8785. It also writes null for NaN and infinity."""


def encode(value: object) -> bytes:
    """Canonical JSON of plain data, enums and records."""
    try:
        return orjson.dumps(_prepared(value), option=orjson.OPT_SORT_KEYS)
    except (TypeError, ValueError, RecursionError) as error:
        raise ContractError("not_json", f"A value cannot be recorded as JSON: {error}") from error


def compact(record: BaseModel) -> bytes:
    """A record as it is stored: without the fields that have their default, so that a new field changes no hash."""
    plain = record.model_dump(mode="json", exclude_defaults=True)
    with suppress(TypeError):
        written = orjson.dumps(plain, option=orjson.OPT_SORT_KEYS | orjson.OPT_STRICT_INTEGER)
        if not (b"null" in written or _ZEROS.search(written) or _EXPONENT.search(written) or _has_astral(written)):
            return written
    return encode(plain)


def _has_astral(written: bytes) -> bool:
    """Whether it has a character above U+FFFF. Only those sort otherwise in UTF-16, as RFC 8785 does, than in UTF-8."""
    return not written.isascii() and max(written) >= 0xF0


def decode(content: bytes | str) -> Json:
    return orjson.loads(content)


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def fingerprint(value: object) -> str:
    return sha256(encode(value))


def content_id(kind: str, value: object) -> str:
    return f"{kind}_v1_{fingerprint(value)}"


def _prepared(value: Json) -> Json:
    """Plain data for orjson. A value that orjson would spell otherwise than RFC 8785 is spelled by `rfc8785`."""
    kind = type(value)
    if kind in _AS_IT_IS or (kind is int and abs(value) < _SAFE_INTEGER):
        return value
    if isinstance(value, dict):
        items = {key: item if type(item) in _AS_IT_IS else _prepared(item) for key, item in value.items()}
        return items if "".join(items).isascii() else _in_utf16_order(items)
    if isinstance(value, list | tuple):
        return [item if type(item) in _AS_IT_IS else _prepared(item) for item in value]
    if isinstance(value, Enum):
        return _prepared(value.value)
    if isinstance(value, int):
        if abs(value) >= _SAFE_INTEGER and rfc8785.dumps(float(min(abs(value), 10**21))) != b"%d" % abs(value):
            raise ValueError("a whole number is too large to keep exactly; make it a string")
        return value if abs(value) < _SAFE_INTEGER else orjson.Fragment(b"%d" % value)
    if isinstance(value, float):
        value = float(value)
        return value if 1e-4 <= abs(value) < 1e15 and value % 1 else orjson.Fragment(rfc8785.dumps(value))
    if isinstance(value, BaseModel):
        return _prepared(value.model_dump(mode="json"))
    if isinstance(value, str):
        return str(value)
    raise TypeError(f"{kind.__name__} is not a JSON type")


def _in_utf16_order(items: dict[str, Json]) -> orjson.Fragment:
    keys = sorted(items, key=lambda key: key.encode("utf-16-be"))
    members = (orjson.dumps(key) + b":" + orjson.dumps(items[key], option=orjson.OPT_SORT_KEYS) for key in keys)
    return orjson.Fragment(b"{" + b",".join(members) + b"}")
