"""Which sources a scope or a glob names."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable

from canon.core.errors import ContractError

_RECORD = re.compile(r"(\.jsonl|\.ndjson)#.*", re.IGNORECASE | re.DOTALL)


def in_scope(scope: str | None, sources: tuple[str, ...]) -> tuple[str, ...]:
    """One source, else those of a JSONL file or a folder, else those that a glob matches. `sources` are sorted."""
    if scope is None:
        return sources
    path = as_path(scope)
    for spelling in (scope, path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path)):
        at = bisect_left(sources, spelling)
        if sources[at : at + 1] == (spelling,):
            return (spelling,)
    if found := _starting(path + "#", sources) or _starting(path.rstrip("/") + "/", sources):
        return found
    matches = glob_matcher((path,))
    return tuple(source for source in sources if matches(source) or matches(file_of(source)))


def file_of(source: str) -> str:
    """The source itself, unless it is a record of a JSONL file. Any other file may have a # in its name."""
    return _RECORD.sub(r"\1", source)


def as_path(scope: str) -> str:
    return scope.replace("\\", "/").removeprefix("./")


def glob_matcher(globs: tuple[str, ...]) -> Callable[[str], bool]:
    if not globs:
        return lambda name: False
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(glob.lower().removeprefix("./") for glob in globs)
    except ValueError as error:
        raise ContractError("bad_glob", f"{error}. Write it like '*.pdf' or 'leases/**'.") from error
    return lambda name: spec.match_file(name.lower())


def _starting(prefix: str, sources: tuple[str, ...]) -> tuple[str, ...]:
    after = prefix[:-1] + chr(ord(prefix[-1]) + 1)
    return sources[bisect_left(sources, prefix) : bisect_left(sources, after)]
