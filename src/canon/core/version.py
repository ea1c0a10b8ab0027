"""The version of Canon that is installed."""

import os
from functools import cache
from importlib.metadata import version
from pathlib import Path

VERSION = version("canon-flows")


@cache
def installation() -> list[tuple[str, int, int]]:
    """The name, size and time of each of Canon's own files. Unlike `VERSION`, it changes with any upgrade or edit."""
    found = []
    for folder, inner, names in os.walk(Path(__file__).parents[1]):
        inner[:] = set(inner) - {"__pycache__"}
        statuses = ((name, Path(folder, name).stat()) for name in names)
        found += [(name, status.st_size, status.st_mtime_ns // 10**6) for name, status in statuses]
    return sorted(found)
