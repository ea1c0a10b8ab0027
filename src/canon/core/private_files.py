"""The store holds documents' text, so its files and folders are made for their owner alone."""

import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from canon.core.operating_system import IS_WINDOWS

FILE, FOLDER = 0o600, 0o700


def make_folder(folder: Path) -> None:
    """With those above it that are missing. One that is there keeps its mode."""
    for missing in reversed([place for place in (folder, *folder.parents) if not place.exists()]):
        missing.mkdir(FOLDER, exist_ok=True)


def new_file(path: Path) -> Path:
    """Make it before anything is written to it. One that is there keeps its mode."""
    path.touch(FILE)
    return path


def is_public(path: Path) -> bool:
    """Whether every account on the machine may read it. On Windows, a file has the rights of its folder."""
    return not IS_WINDOWS and bool(path.stat().st_mode & stat.S_IROTH)


def make_private(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(FileNotFoundError, PermissionError):  # Only its owner can.
            path.chmod(FOLDER if path.is_dir() else FILE)
