"""Which kind of clause a freely worded question or statement means. Planning uses it, so it loads no library."""

import gzip
import math
from base64 import b64decode
from functools import cache, lru_cache
from typing import NamedTuple

from canon.core.canonical import decode
from canon.reason.clauses.keys import with_pairs, word_keys
from canon.reason.clauses.kinds import kinds
from canon.reason.clauses.weights import MATCHER, path

CLEARLY = 0.6
"""The least probability of a kind, against all other kinds and against none."""
_ALIKE = (("post-termination", "nda-survival"), ("employee-non-solicit", "nda-non-solicit"))
"""Kinds that the same words may mean, so that neither counts against the other."""


class _Fitted(NamedTuple):
    rows: dict[int, int]
    """By key."""
    rarity: list[float]
    weights: memoryview
    """Row by row: one for each kind, and then one for none."""
    scale: float
    biases: list[float]


@lru_cache(maxsize=4096)
def matched(text: str) -> str | None:
    found = shares(text)
    best = max(found, key=found.__getitem__)
    alike = next((names for names in _ALIKE if best in names), (best,))
    return best if sum(found[name] for name in alike) >= CLEARLY else None


def shares(text: str) -> dict[str, float]:
    rows, rarity, weights, scale, biases = _fitted()
    known = {rows[key] for key in with_pairs(word_keys(text)) if key in rows}
    scale /= math.hypot(*(rarity[row] for row in known)) or 1
    odds = [
        math.exp(bias + scale * math.fsum(rarity[row] * weights[row * len(biases) + column] for row in known))
        for column, bias in enumerate(biases)
    ]
    return {name: round(own / math.fsum(odds), 4) for name, own in zip(kinds(), odds[:-1], strict=True)}


@cache
def _fitted() -> _Fitted:
    stored = decode(gzip.decompress(path(MATCHER).read_bytes()))
    rows = {key: row for row, key in enumerate(stored["keys"])}
    weights = memoryview(b64decode(stored["weights"])).cast("b")
    return _Fitted(rows, stored["rarity"], weights, stored["scale"], stored["biases"])
