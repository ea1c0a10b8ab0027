"""Which sources a scope or a glob names."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable

from canon.core.errors import ContractError

_RECORD = re.compile(r"(\.jsonl|\.ndjson)#.*", re.IGNORECASE | re.DOTALL)
_MEMBER = re.compile(r"(\.(?:zip|mbox|mbx|p7m|pdf|do[ct][xm]|eml|msg)|(?:^|/)mbox)#", re.IGNORECASE)
"""Ends the name of a container within a source, as in `room.zip#leases/north.pdf`."""
_MESSAGE = re.compile(r"(?:\.mbox|\.mbx|(?:^|/)mbox)#", re.IGNORECASE)


def in_scope(scope: str | None, sources: tuple[str, ...]) -> tuple[str, ...]:
    """One source, else those within a file or a folder, else those that a glob matches. `sources` are sorted."""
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
    return tuple(source for source in sources if any(map(matches, spellings(source))))


def with_members(scope: str, sources: tuple[str, ...]) -> set[str]:
    """The sources that a scope names, the files within them, and the documents whose bytes hold them."""
    found = in_scope(scope, sources)
    containers = (source for source in found if _MEMBER.search(f"{source[-6:]}#"))
    members = (member for container in containers for member in _starting(f"{container}#", sources))
    around = {source[: end.end(1)] for source in found for end in _MEMBER.finditer(source)}
    return {*found, *members, *around.intersection(sources)}


def spellings(source: str) -> set[str]:
    """The paths that a glob may match it by. A container counts as a folder, and a record as its file."""
    return {source, file_of(source), _MEMBER.sub(r"\1/", source)} if "#" in source else {source}


def file_of(source: str) -> str:
    """The source itself, unless it is a record of a JSONL file. Any other file may have a # in its name."""
    return _RECORD.sub(r"\1", source)


def container_of(source: str) -> str:
    """The outermost file that holds it, or else its own."""
    return source[: end.end(1)] if (end := _MEMBER.search(source)) else file_of(source)


def is_numbered(source: str) -> bool:
    """Whether it lies in a mailbox. Its name is then only its place there, which says nothing of what it is."""
    return bool(_MESSAGE.search(source))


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
