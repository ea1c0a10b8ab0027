"""Words as numbers. They are hashed, so the fitted weights hold no text."""

import re
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

from canon.text.words import stemmer

FIRST_PAIR = 1 << 31
"""The keys of words are below it, and those of pairs are not."""

_TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+|\d+|[$%€£]|\*+|_{2,}")
_SPELLINGS = re.compile(r"(?<=licen)c|(?<=fav)ou|(?<=..i)s(?=e[sd]?$|ing$|ation)")
_AMERICAN = {"c": "s", "ou": "o", "s": "z"}


@lru_cache(maxsize=100_000)
def word_key(word: str) -> int:
    """British and American spellings share a key, and so do numbers with as many digits."""
    if word[0].isalpha():
        word = stemmer("en")(_SPELLINGS.sub(lambda found: _AMERICAN[found[0]], word))
    else:
        word = "0" * min(len(word), 4) if word[0].isdigit() else word[0]
    return crc32(word.encode()) >> 1


def word_keys(text: str) -> list[int]:
    return list(map(word_key, _TOKEN.findall(text.lower())))


def with_pairs(words: list[int]) -> list[int]:
    return [*words, *((first * 2654435761 + second) % FIRST_PAIR + FIRST_PAIR for first, second in pairwise(words))]
