"""The documents that a run had, and which of them go by another name in a later run."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from pathlib import PurePosixPath

from canon.core.canonical import decode, fingerprint
from canon.record.scopes import in_scope


class Inventory:
    """The SHA-256 of each source that a run had."""

    def __init__(self, content: bytes) -> None:
        self.digests: dict[str, str] = decode(content)
        sources = tuple(sorted(self.digests))
        self.in_scope = cache(lambda scope: in_scope(scope, sources))
        self.basis = cache(lambda scope: fingerprint({name: self.digests[name] for name in self.in_scope(scope)}))


def renamed_unchanged(then: Mapping[str, str], now: Mapping[str, str]) -> dict[str, str]:
    """The new name of each source whose very bytes have gone to another. Copies pair up by their files' names."""
    left: defaultdict[str, list[str]] = defaultdict(list)
    came: defaultdict[str, list[str]] = defaultdict(list)
    for sources, others, found in ((then, now, left), (now, then, came)):
        for source in sorted(sources, key=lambda source: (PurePosixPath(source).name, source)):
            if others.get(source) != sources[source]:
                found[sources[source]].append(source)
    return {old: new for digest, olds in left.items() for old, new in zip(olds, came[digest], strict=False)}
