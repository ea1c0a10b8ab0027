"""A document's passages as rows of numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from canon.reason.clauses.keys import FIRST_PAIR, with_pairs, word_keys
from canon.reason.clauses.weights import FINDERS, path
from canon.record.documents import Document

Keys = NDArray[np.uint32]
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

_SHORT = 150
"""Added to a passage's squared length, so that a few words count for less than a sentence."""
_OWN, _HEADING, _LEAD_IN, _BESIDE = 1.3, 0.25, 0.25, 0.25
_PLACES = 16


@cache
def fitted_arrays() -> dict[str, NDArray[Any]]:
    with np.load(path(FINDERS)) as file:
        return dict(file)


class Rows(NamedTuple):
    """A sparse matrix. A cell that is listed twice holds the sum."""

    rows: Integers
    columns: Integers
    values: Floats
    height: int

    def times(self, weights: NDArray[Any]) -> Floats:
        return np.bincount(self.rows, self.values * weights[self.columns], self.height).astype(np.float64)


@dataclass(frozen=True)
class Vocabulary:
    keys: Keys
    """In rising order, so the words come before the pairs."""
    rarity: Floats

    @cached_property
    def words(self) -> int:
        return int(np.searchsorted(self.keys, FIRST_PAIR))

    @property
    def width(self) -> int:
        """Of `rows_of`: words and pairs, then the words of three kinds of context, then places."""
        return len(self.keys) + 3 * self.words + _PLACES

    def columns(self, keys: Keys) -> Integers:
        """-1 for a key that it does not have."""
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[places] == keys, places, -1)

    def weighted(self, texts: Sequence[list[int]], floor: float = 0) -> Rows:
        """Each text's known keys by their rarity, scaled to a length of at most one."""
        rows = np.repeat(np.arange(len(texts)), [len(keys) for keys in texts])
        columns = self.columns(np.fromiter(chain.from_iterable(texts), np.uint32))
        rows, columns = np.divmod(np.unique((rows * len(self.keys) + columns)[columns >= 0]), len(self.keys))
        values = self.rarity[columns]
        lengths = np.sqrt(np.bincount(rows, values**2, len(texts)) + floor)
        return Rows(rows, columns, values / lengths[rows], len(texts))

    def rows_of(self, document: Document) -> Rows:
        """For each passage: its own words, its heading's, its lead-in's, its neighbours', and where it stands."""
        passages, height = document.passages, len(document.passages)
        words = [word_keys(passage.text) for passage in passages]
        headings = [word_keys(document.slice(p.block.headings[-1]) if p.block.headings else "") for p in passages]
        own, beside = self.weighted(list(map(with_pairs, words)), _SHORT), self.weighted(words)
        numbers, first = np.arange(height), len(self.keys)
        everywhere = Rows(numbers, numbers, np.ones(height), height)
        parts = [
            (own, 0, _OWN),
            (self.weighted(headings), first, _HEADING),
            (self.weighted([word_keys(passage.lead_in) for passage in passages]), first + self.words, _LEAD_IN),
            *(
                (beside._replace(rows=beside.rows + ahead), first + 2 * self.words, _BESIDE / abs(ahead))
                for ahead in (-1, 1, 2)
            ),
            (everywhere._replace(columns=np.searchsorted(2 ** np.arange(7), numbers)), self.width - _PLACES, 0.2),
            (everywhere._replace(columns=8 * numbers // max(1, height)), self.width - _PLACES // 2, 0.1),
        ]
        rows = np.concatenate([part.rows for part, _, _ in parts])
        columns = np.concatenate([part.columns + start for part, start, _ in parts])
        values = np.concatenate([part.values * weight for part, _, weight in parts])
        is_inside = (rows >= 0) & (rows < height)
        return Rows(rows[is_inside], columns[is_inside], values[is_inside], height)
