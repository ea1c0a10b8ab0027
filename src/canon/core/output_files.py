"""Writing a file that the user named."""

import os
import shutil
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from canon.core.errors import CanonError, ContractError


def check_target(path: Path, suffixes: Collection[str], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse a path that a result could not be written to, or that is one of its inputs under any name."""
    if path.suffix.lower() not in suffixes:
        raise ContractError("bad_out", f"Cannot write {path}: end the name in {' or '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise ContractError("bad_out", f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise ContractError("bad_out", f"Cannot write {path}: it is a folder, or lies in a read-only one.")
    if any(_is_same_file(path, given) for given in inputs if given):
        raise input_error(path, "an input of this run")


def _is_same_file(path: Path, other: Path) -> bool:
    return path.samefile(other) if path.exists() and other.exists() else path.resolve() == other.resolve()


def input_error(path: Path, what: str) -> ContractError:
    return ContractError("bad_out", f"{path} is {what}, and would be overwritten. Name another file.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a temporary file that replaces `path` when the block ends, and takes over its permissions."""
    draft = path.with_name(f".canon-{uuid.uuid4().hex[:12]}.part")
    try:
        if path.is_file():
            draft.touch(0o600)
        yield draft
        if path.is_file():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        message = f"Cannot write {path}: {error.strerror}. If a program has it open, close it."
        raise CanonError("write_failed", message) from error
    finally:
        draft.unlink(missing_ok=True)
