"""From scores to a total order: by score to six decimals, then by source, then by place in the document."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from canon.index.postings import Array
from canon.index.shards import Shard

DECIMALS = 6


class Ranked(NamedTuple):
    source: str
    number: int
    score: float
    why: dict[str, float]


def best(shards: Sequence[Shard], parts: Sequence[dict[str, Array]], count: int) -> list[Ranked]:
    """The passages whose parts add up to the most. One that scores nothing is not a result."""
    totals = [np.round(sum(named.values()), DECIMALS) for named in parts]
    leading = np.concatenate([_highest(total, count) for total in totals])
    floor = max(_highest(leading, count).min(), 10.0**-DECIMALS)
    found = []
    for shard, named, total in zip(shards, parts, totals, strict=True):
        candidates = np.flatnonzero(total >= floor)
        for at in candidates[np.argsort(-total[candidates], kind="stable")[:count]].tolist():
            why = {name: round(float(part[at]), DECIMALS) for name, part in named.items()}
            found.append(Ranked(*shard.place(at), float(total[at]), why))
    return sorted(found, key=lambda ranked: (-ranked.score, ranked.source, ranked.number))[:count]


def _highest(scores: Array, count: int) -> Array:
    return scores if len(scores) <= count else -np.partition(-scores, count)[:count]
