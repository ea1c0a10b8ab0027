"""The documents that a run had, and which of them go by another name in a later run."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from pathlib import PurePosixPath

from canon.core.canonical import fingerprint
from canon.record.each import folder_of
from canon.record.scopes import in_scope


class Inventory:
    """The SHA-256 of each source that a run had."""

    def __init__(self, digests: Mapping[str, str]) -> None:
        self.digests = digests
        sources = tuple(sorted(self.digests))
        self.in_scope = cache(lambda scope: in_scope(scope, sources))
        self.basis = cache(lambda scope: fingerprint({name: self.digests[name] for name in self.in_scope(scope)}))


def renamed_between(then: Mapping[str, str], now: Mapping[str, str], recorded: Mapping[str, str]) -> dict[str, str]:
    """The new name of each source, by its bytes or else by what the later run `recorded`.

    The record has every name that a document has had, and another document may have taken one of them since.
    """
    unchanged = renamed_unchanged(then, now)
    come = now.keys() - then.keys() - {*unchanged.values()}
    left = (old for old in recorded if old in then and old not in unchanged and then[old] != now.get(old))
    last_names = {recorded[old]: old for old in sorted(left, key=lambda old: old not in now) if recorded[old] in come}
    return {old: new for new, old in last_names.items()} | unchanged


def moved_scope(scope: str | None, then: Inventory, now: Inventory, renamed: Mapping[str, str]) -> str | None:
    """The name that a scope's file or folder has moved to, if it has."""
    if scope is None or not renamed:
        return None
    if scope in renamed:
        return renamed[scope]
    names = () if now.in_scope(scope) else then.in_scope(scope)
    folders = {folder_of(renamed[name]) for name in names if name in renamed}
    return folders.pop() if len(folders) == 1 else None


def renamed_unchanged(then: Mapping[str, str], now: Mapping[str, str]) -> dict[str, str]:
    """The new name of each source whose very bytes have gone to another. Copies pair up by their files' names."""
    left: defaultdict[str, list[str]] = defaultdict(list)
    came: defaultdict[str, list[str]] = defaultdict(list)
    for sources, others, found in ((then, now, left), (now, then, came)):
        for source in sorted(sources, key=lambda source: (PurePosixPath(source).name, source)):
            if others.get(source) != sources[source]:
                found[sources[source]].append(source)
    return {old: new for digest, olds in left.items() for old, new in zip(olds, came[digest], strict=False)}
