"""From scores to a total order: by score to six decimals, then by source, then by place in the document."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from canon.index.contract import Contract, Mode
from canon.index.lexical import lexical_scores
from canon.index.postings import Array
from canon.index.shards import Shard

_DECIMALS = 6


class Ranked(NamedTuple):
    source: str
    number: int
    score: float
    why: dict[str, float]


def rank(shards: Sequence[Shard], query: str, contract: Contract) -> list[Ranked]:
    if contract.mode is Mode.LEXICAL:
        return _best(shards, lexical_scores(shards, query, contract), contract.top_k)
    from canon.index.dense import dense_scores

    dense = dense_scores(shards, query, contract.model)
    if contract.mode is Mode.DENSE:
        return _best(shards, dense, contract.top_k)
    lexical = _scaled(lexical_scores(shards, query, contract), 1 - contract.dense_share)
    both = [words | meaning for words, meaning in zip(lexical, _scaled(dense, contract.dense_share), strict=True)]
    return _best(shards, both, contract.top_k)


def _scaled(parts: list[dict[str, Array]], highest: float) -> list[dict[str, Array]]:
    """The parts, scaled so that the best passage's add up to `highest`."""
    top = max(float(np.max(sum(named.values()))) for named in parts)
    return [{name: part * (highest / top if top > 0 else 0) for name, part in named.items()} for named in parts]


def _best(shards: Sequence[Shard], parts: Sequence[dict[str, Array]], count: int) -> list[Ranked]:
    """The passages whose parts add up to the most. One that scores nothing is not a result."""
    totals = [np.round(sum(named.values()), _DECIMALS) for named in parts]
    leading = np.concatenate([_highest(total, count) for total in totals])
    floor = max(_highest(leading, count).min(), 10.0**-_DECIMALS)
    found = []
    for shard, named, total in zip(shards, parts, totals, strict=True):
        candidates = np.flatnonzero(total >= floor)
        for at in candidates[np.argsort(-total[candidates], kind="stable")[:count]].tolist():
            why = {name: round(float(part[at]), _DECIMALS) for name, part in named.items()}
            found.append(Ranked(*shard.place(at), float(total[at]), why))
    return sorted(found, key=lambda ranked: (-ranked.score, ranked.source, ranked.number))[:count]


def _highest(scores: Array, count: int) -> Array:
    return scores if len(scores) <= count else -np.partition(-scores, count)[:count]
