"""Reading a manifest, a policy or a configuration strictly, with errors that name the key and the fix."""

import difflib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from canon.core.canonical import encode
from canon.core.errors import ContractError
from canon.core.records import Json
from canon.core.settings import settings

Model = TypeVar("Model", bound=BaseModel)


def read_config(path: Path, what: str) -> bytes:
    """The bytes of a file that has to be within the size limit. `what` is one word, and part of the error code."""
    limit = settings().max_config_bytes
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise ContractError(f"bad_{what}", f"Cannot read the {what} {path}: {error.strerror}.") from error
    if len(content) > limit:
        raise ContractError("too_large", f"{path} is over the limit of {limit:,} bytes (CANON_MAX_CONFIG_BYTES).")
    return content


def load(model: type[Model], path: Path, what: str) -> Model:
    return validate(model, parse_json(read_config(path, what), what, str(path)), what, str(path))


def parse_json(content: bytes, what: str, where: str) -> Json:
    try:
        data = json.loads(content, object_pairs_hook=_without_repeats)
    except RecursionError as error:
        raise _too_deep(where) from error
    except ValueError as error:
        raise ContractError(f"bad_{what}", f"{where} is not valid JSON: {error}.") from error
    check_depth(data, where)
    return data


def check_depth(data: Json, where: str) -> None:
    level = [data]
    for _ in range(settings().max_config_depth + 1):
        nested = {id(item): item for item in level if isinstance(item, dict | list)}.values()
        if not nested:
            return
        level = [inner for item in nested for inner in (item.values() if isinstance(item, dict) else item)]
    raise _too_deep(where)


def validate(model: type[Model], data: Json, what: str, where: str) -> Model:
    """Validate without coercion: the string "false" is no boolean."""
    try:
        return model.model_validate_json(encode(data), strict=True)
    except ContractError as error:
        raise ContractError(f"bad_{what}", f"{where}: {error}") from error
    except ValidationError as error:
        problems = "; ".join(_describe(problem, model) for problem in error.errors()[:5])
        raise ContractError(f"bad_{what}", f"{where}: {problems}.".replace("?.", "?")) from error


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Words for a name that is none of the known ones."""
    return f"{name!r} is not a known {kind}; use one of: {', '.join(known)}"


def _describe(problem: ErrorDetails, model: type[BaseModel]) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "missing":
        return f"{key} is missing; add it"
    if problem["type"] == "extra_forbidden":
        schema = model.model_json_schema()
        keys = [key for part in (schema, *schema.get("$defs", {}).values()) for key in part.get("properties", ())]
        written = str(problem["loc"][-1])
        close = difflib.get_close_matches(written.lower(), [key for key in keys if key != written], n=1, cutoff=0.7)
        return f"{key} is not a known key; " + (f"did you mean {close[0]}?" if close else "remove it")
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] != "value_error" and not isinstance(problem["input"], dict | list):
        message += f", not {json.dumps(problem['input'], default=str)[:80]}"
    return f"{key}: {message}" if key else message


def _without_repeats(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    members: dict[str, Json] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {key!r} appears twice; keep one")
        members[key] = value
    return members


def _too_deep(where: str) -> ContractError:
    limit = settings().max_config_depth
    return ContractError("too_deep", f"{where} is nested deeper than the limit of {limit} (CANON_MAX_CONFIG_DEPTH).")


def merged(base: Json, changes: Json) -> Json:
    """An object in `changes` alters only the keys that it gives, at any depth. Any other value replaces."""
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: merged(base.get(key), value) for key, value in changes.items()}
