"""Linear models that choose among a contract's candidates for a key term, by the words around each.

`benchmarks/fit_key_terms.py` fits them on CUAD. Words are hashed, so the file of weights holds no text.
"""

import math
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

from canon.core.canonical import sha256
from canon.reason.steps.agreement import Agreement, Range
from canon.text.words import stemmer

WEIGHTS = "key_terms.npz"
NOTHING = ("nothing",)
"""The features of the choice that none of the candidates is right."""

_TOKEN = re.compile(r"[^\W\d_]+|\d+|[()\"“”:;,.]|_+|\*+")
_REACH = 260
"""In characters, on each side."""


class Candidate(NamedTuple):
    place: Range
    key: str
    """Candidates with the same key give the same answer."""
    features: Sequence[str]


def hashed(features: Iterable[str]) -> list[int]:
    return sorted({zlib.crc32(feature.encode()) for feature in features})


def score(chooser: str, features: Iterable[str]) -> float:
    weights = _weights()[chooser]
    return math.fsum(weights.get(feature, 0) for feature in hashed(features))


def ranked(chooser: str, candidates: Sequence[Candidate]) -> list[tuple[Candidate, float]]:
    """The best candidate for each answer, with the probability that this is the one answer. The likeliest is first."""
    scores = [score(chooser, candidate.features) for candidate in candidates]
    total = math.fsum(map(math.exp, (*scores, score(chooser, NOTHING))))
    best: dict[str, tuple[Candidate, float]] = {}
    for own, candidate in sorted(zip(scores, candidates, strict=True), key=lambda scored: -scored[0]):
        first, share = best.get(candidate.key, (candidate, 0))
        best[candidate.key] = first, share + math.exp(own) / total
    return sorted(((first, round(share, 3)) for first, share in best.values()), key=lambda found: -found[1])


def tokens(text: str) -> list[str]:
    stem = stemmer("en")
    found = _TOKEN.findall(text.casefold())
    return [
        "0" if token[0].isdigit() else '"' if token in "“”" else stem(token[:1] if token[0] in "_*" else token)
        for token in found
    ]


def surroundings(agreement: Agreement, place: Range) -> Iterator[str]:
    """What stands beside a place, in its sentence and above it, and how far into the document it lies."""
    text, (start, end) = agreement.text, place
    before, after = tokens(text[max(0, start - _REACH) : start])[::-1], tokens(text[end : end + _REACH])
    for side, words in (("<", before), (">", after)):
        yield from (f"{side}{' '.join(words[:count])}|" for count in (1, 2, 3))
        yield from (f"{side}4 {word}" for word in words[:4])
        yield from (f"{side}10 {word}" for word in words[:10])
        yield from (f"{side}12 {first} {second}" for first, second in pairwise(words[:12]))
    first, last = agreement.sentence(place)
    yield from (f"before {word}" for word in tokens(text[max(first, start - 2 * _REACH) : start]))
    yield from (f"after {word}" for word in tokens(text[end : min(last, end + 2 * _REACH)]))
    opening = tokens(text[first : min(start, first + 60)])
    yield from (f"opens {' '.join(opening[:count])}" for count in (1, 2, 3))
    yield from (f"above {word}" for word in tokens(text[max(0, first - 60) : first])[-4:])
    passage = agreement.passage_at(start)
    yield from (
        f"heading {word}" for span in passage.block.headings[-1:] for word in tokens(agreement.document.slice(span))
    )
    yield from (
        "candidate",
        f"at {size(start / 100)}",
        f"tenth {10 * start // len(text)}",
        f"long {size(last - first)}",
    )
    clause = passage.clause
    yield "in no clause" if not clause else "in a schedule" if re.match("[A-Z][a-z]", clause) else "in a clause"


def size(number: float) -> int:
    """One step for each doubling."""
    return int(math.log2(1 + number))


@cache
def version() -> str:
    return sha256(files(__package__).joinpath(WEIGHTS).read_bytes())[:16]


@cache
def _weights() -> dict[str, dict[int, float]]:
    import numpy as np

    with files(__package__).joinpath(WEIGHTS).open("rb") as file, np.load(file) as stored:
        return {name: dict(stored[name].tolist()) for name in stored.files}
