"""The index in shards, each cached by its content, so that an edit rebuilds only the shard that holds it."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from canon.core.canonical import sha256
from canon.core.progress import Progress
from canon.index.postings import REVISION, Array, Postings, build
from canon.index.windows import Window
from canon.ingest import cache
from canon.ingest.dataset import Dataset
from canon.ingest.parallel import spread
from canon.ingest.versions import extractor_versions

_MEAN_SHARD_BYTES = 2_000_000
_WORTH_CACHING_BYTES = 20_000


@dataclass(frozen=True, eq=False)
class Shard:
    sources: tuple[str, ...]
    language: str
    postings: Postings
    size: int
    """In bytes of text."""
    windows: dict[int, list[tuple[Window, Array]]] = field(default_factory=dict)
    """By their size, each with its passages' numbers. Filled in by the first search that embeds everything."""

    @cached_property
    def firsts(self) -> dict[str, int]:
        """The number of each document's first passage."""
        return dict(zip(self.sources, self.postings.firsts.tolist(), strict=False))

    @cached_property
    def weights(self) -> Array:
        """A heading is short and says little, so at full weight it would outrank the text under it."""
        return np.where(self.postings.is_heading, 0.5, 1.0)

    def place(self, passage: int) -> tuple[str, int]:
        """The source of one of the shard's passages, and its number there."""
        document = int(self.postings.firsts.searchsorted(passage, "right")) - 1
        return self.sources[document], passage - int(self.postings.firsts[document])


@dataclass(frozen=True)
class _Plan:
    key: str
    part: Dataset = field(compare=False)
    size: int

    @classmethod
    def of(cls, part: Dataset) -> "_Plan":
        contents = "\n".join([f"{source}\0{entry.sha256}" for source, entry in part.entries.items()])
        key = "postings " + sha256(f"{REVISION} {extractor_versions()} {contents}".encode())
        return cls(key, part, sum(entry.text_size for entry in part.entries.values()))


def shards(dataset: Dataset, sources: Sequence[str], progress: Progress) -> list[Shard]:
    plans = list(_plans(dataset, sources))
    keys = [plan.key for plan in plans if plan.size > _WORTH_CACHING_BYTES]
    found = cache.get_many(keys) if keys else {}
    found |= {plan.key: _small_shard(plan) for plan in plans if plan.size <= _WORTH_CACHING_BYTES}
    missing = [plan for plan in plans if plan.key not in found]
    size = sum(plan.size for plan in missing)
    for done, (content, plan) in enumerate(zip(spread(_build, missing, size), missing, strict=True), 1):
        found[plan.key] = content
        if len(missing) > 1:
            progress("Indexing", done, len(missing))
    return [
        Shard(plan.part.sources, plan.part.language, Postings.from_bytes(found[plan.key]), plan.size) for plan in plans
    ]


def _plans(dataset: Dataset, sources: Sequence[str]) -> Iterator[_Plan]:
    """Whether a shard ends at a document depends on that document alone, so an edit moves no other boundary."""
    runs: dict[str, list[str]] = {}
    closed = []
    for source in sources:
        entry = dataset.entries[source]
        runs.setdefault(entry.language, []).append(source)
        if zlib.crc32(source.encode()) % _MEAN_SHARD_BYTES < entry.text_size:
            closed.append(runs.pop(entry.language))
    for run in (*closed, *runs.values()):
        yield _Plan.of(dataset.part(run))


def _build(plan: _Plan) -> bytes:
    content = build(plan.part.documents(plan.part.sources), plan.part.language).to_bytes()
    if plan.size > _WORTH_CACHING_BYTES:
        cache.put({plan.key: content})
    return content


_small_shard = lru_cache(maxsize=64)(_build)
"""One that is not worth a visit to the cache is kept in memory, for a server that is asked about it again."""
