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

_MATCHES, _CLEARLY, _BEYOND_DOUBT = 0.5, 0.7, 0.85
"""Of the probability of a kind, against all other kinds and against none."""
_STRANGE = 7
"""The rarity of an unknown word."""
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


def matched(text: str) -> str | None:
    kind, share = _likeliest(text)
    return kind if share >= _MATCHES else None


def is_marginal(text: str, kind: str, is_silent: bool = False) -> bool:
    """Whether it was only just matched to the kind. A silence needs a clearer match than a clause does."""
    return matched(text) == kind and _likeliest(text)[1] < (_BEYOND_DOUBT if is_silent else _CLEARLY)


def telling_word(text: str, kind: str) -> int | None:
    """The key of the text's word that speaks most for the kind."""
    rows, rarity, weights, _, biases = _fitted()
    column = list(kinds()).index(kind)
    known = [key for key in word_keys(text) if key in rows]
    return max(known, key=lambda key: rarity[rows[key]] * weights[rows[key] * len(biases) + column], default=None)


@lru_cache(maxsize=4096)
def _likeliest(text: str) -> tuple[str, float]:
    found = shares(text)
    best = max(found, key=found.__getitem__)
    alike = next((names for names in _ALIKE if best in names), (best,))
    return best, sum(found[name] for name in alike)


def shares(text: str) -> dict[str, float]:
    rows, rarity, weights, scale, biases = _fitted()
    words = word_keys(text)
    known = {rows[key] for key in with_pairs(words) if key in rows}
    # A word that no contract has is a sign of another subject, so the known ones count for less beside it.
    strange = [_STRANGE] * len(set(words) - rows.keys())
    scale /= math.hypot(*(rarity[row] for row in known), *strange) or 1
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
