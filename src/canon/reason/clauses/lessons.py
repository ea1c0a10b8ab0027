"""What a reviewer's decisions teach about one question: a finder of its own, made from a few documents.

A passage scores by the words that set the quoted passages apart from the rest of their documents, and by the shipped
finder that points to them, if one does. From so few examples this does as well as a fitted separator.
"""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import chain
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np

from canon.core.canonical import decode
from canon.core.records import Record
from canon.reason.clauses.documents import may_have
from canon.reason.clauses.features import Floats, Integers, Rows
from canon.reason.clauses.finder import Found, best_of, find, kind_scores, probability, vocabulary
from canon.reason.clauses.keys import with_pairs, word_keys
from canon.reason.clauses.kinds import kinds
from canon.reason.clauses.weights import LESSONS, path
from canon.record.documents import Document

_OWN, _ABOVE, _BESIDE = range(3)
"""Where a word stands. A feature is a word's key and this, in one number."""
_PLACES = 3
_KEPT = 1200
"""So many features have a weight."""
_KIND_WEIGHT, _TURNED_DOWN_WEIGHT, _UNKNOWN_RARITY = 0.5, 0.3, 9
_KIND_LEAD = 0.2
"""How far a kind's finder has to favour the quoted passages over the others."""
_ALIKE = 0.6
"""The share of their words and pairs that two passages need to have in common, to count as the same wording."""


class Marked(NamedTuple):
    """What a reviewer did in one document. With nothing quoted, they found nothing there."""

    document: Document
    quoted: Sequence[int]
    turned_down: Sequence[int] = ()
    """Both are numbers of passages."""


class Scorer(Record):
    features: tuple[int, ...]
    """In rising order."""
    weights: tuple[float, ...]
    kind: str | None
    """The kind of clause that the quoted passages seem to be."""

    def scores(self, document: Document) -> Floats:
        """About 1 for a passage that has all that the quoted ones share."""
        rows, known = _rows(document), np.array((*self.features, np.iinfo(np.int64).max))
        places = np.searchsorted(known, rows.columns)
        weights = np.where(known[places] == rows.columns, np.array((*self.weights, 0))[places], 0)
        scores = np.bincount(rows.rows, rows.values * weights, rows.height).astype(np.float64)
        return scores + _KIND_WEIGHT * _leaning(document, self.kind) if self.kind in kinds() else scores


class Lesson(Record):
    """Its words are hashed, but they could be guessed, so it is kept and erased like text of its documents."""

    originals: tuple[str, ...]
    """The SHA-256 of each document that it was drawn from. Erasure looks for these."""
    reader_was_right: float
    """In what share of the documents with an answer Canon had found the place by itself."""
    turned_down: tuple[tuple[int, ...], ...]
    """The keys of each passage that is no answer."""
    scorer: Scorer | None
    """None until someone has quoted a passage."""
    record: tuple[float, ...] = ()
    """How it did on each reviewed document when made without that one. See `_record`."""

    @classmethod
    @lru_cache(maxsize=256)
    def parse(cls, text: str) -> Self:
        return cls.model_validate_json(text)

    def is_turned_down(self, text: str) -> bool:
        return _is_among(_keys(text), self.turned_down)

    def find(self, document: Document) -> Found | None:
        if self.scorer is None or not document.passages:
            return None
        scores = self.scorer.scores(document)
        best = best_of(scores)
        given, fitted = signs(scores[best], self.record), _confidences()
        chances = probability(given @ fitted["choice"][:-1] + fitted["choice"][-1])
        presence = probability(given[0] @ fitted["presence"][:-1] + fitted["presence"][-1])
        if (kind := kinds().get(self.scorer.kind or "")) and may_have(document, kind):
            presence = np.sqrt(presence * find(document, kind).presence).round(3)  # It has seen far more without one.
        ranked = zip(best, np.minimum.accumulate(chances), strict=True)
        return Found(float(presence), [(document.passages[number], float(chance)) for number, chance in ranked])


def learn(marked: Sequence[Marked], originals: Sequence[str], reader_was_right: float) -> Lesson:
    quoted = [_keys(one.document.passages[number].text) for one in marked for number in one.quoted]
    refused = (_keys(one.document.passages[number].text) for one in marked for number in one.turned_down)
    return Lesson(
        originals=tuple(sorted(originals)),
        reader_was_right=reader_was_right,
        turned_down=tuple(keys for keys in refused if not _is_among(keys, quoted)),
        scorer=_scorer(marked),
        record=_record(marked) if quoted else (),
    )


def signs(best: Floats, record: Sequence[float]) -> Floats:
    """A row for each of the best scores."""
    of_answers, of_others, *rest = record
    rivals = np.where(np.arange(len(best)) == 0, best[:2].min(), best[0])
    level = np.clip((best - of_others) / max(of_answers - of_others, 0.15), -2, 2)
    own = [np.minimum(best, 1), level, np.tanh(3 * (best - rivals) / max(best[0], 0.1)), best < best[0]]
    return np.column_stack([*own, np.tile([of_answers, of_others, *rest], (len(best), 1))])


def _scorer(marked: Sequence[Marked]) -> Scorer | None:
    answering = [one for one in marked if one.quoted]
    if not answering:
        return None
    taught = [_means(one.document, tuple(one.quoted)) for one in answering]
    features, documents = np.unique(np.concatenate([own.features for own in taught]), return_counts=True)
    wanted, usual = _average(taught, features), _average([_means(one.document, None) for one in marked], features)
    unwanted = _average([_means(one.document, tuple(one.turned_down)) for one in marked if one.turned_down], features)
    # A word that no labelled contract has is as a rule a name, unless several of the quotes have it.
    columns = vocabulary().columns((features // _PLACES).astype(np.uint32))
    rarity = np.where(
        columns >= 0, vocabulary().rarity[columns] ** 2, _UNKNOWN_RARITY * np.where(documents > 1, 1, 0.3)
    )
    weights = rarity**2 * (wanted - usual - _TURNED_DOWN_WEIGHT * unwanted) / (np.sum((rarity * wanted) ** 2) + 1e-9)
    kept = np.sort(np.argsort(-np.abs(weights), kind="stable")[:_KEPT])
    leads = np.mean([_leads(one.document, tuple(one.quoted)) for one in answering], axis=0).round(3)
    kind = list(kinds())[leads.argmax()] if leads.max() > _KIND_LEAD else None
    return Scorer(features=features[kept].tolist(), weights=weights[kept].round(3).tolist(), kind=kind)


class _Means(NamedTuple):
    features: Integers
    values: Floats


@lru_cache(maxsize=256)
def _means(document: Document, numbers: tuple[int, ...] | None) -> _Means:
    """Over these passages, or over all."""
    rows = _rows(document)
    chosen = np.arange(rows.height) if numbers is None else np.array(numbers)
    is_chosen = np.isin(rows.rows, chosen)
    features, places = np.unique(rows.columns[is_chosen], return_inverse=True)
    values = np.bincount(places, rows.values[is_chosen], len(features)) / len(chosen)
    return _Means(features, np.asarray(values))


def _average(each: Sequence[_Means], features: Integers) -> Floats:
    """Of these features. Each document counts the same."""
    values = np.zeros(len(features))
    for own in each:
        _, ours, theirs = np.intersect1d(features, own.features, assume_unique=True, return_indices=True)
        values[ours] += own.values[theirs] / len(each)
    return values


def _record(marked: Sequence[Marked]) -> tuple[float, ...]:
    """The usual score of an answer and of the best other passage, how often the answer came first, and how often there
    was one. Each starts from one usual case, since there may be few."""
    answers, others, firsts = [0.4], [0.3], [0.5]
    for one in marked:
        if scorer := _scorer([other for other in marked if other is not one]):
            scores = scorer.scores(one.document)
            others.append(np.delete(scores, list(one.quoted)).max(initial=0))
            if one.quoted:
                answers.append(scores[list(one.quoted)].max())
                firsts.append(answers[-1] > others[-1])
    with_answer = sum(bool(one.quoted) for one in marked)
    odds = math.log((with_answer + 1) / (len(marked) - with_answer + 1))
    return tuple(round(figure, 3) for figure in (fmean(answers), fmean(others), fmean(firsts), odds))


@lru_cache(maxsize=64)
def _rows(document: Document) -> Rows:
    """Its columns are features. A lesson has no vocabulary but its own, so it suits any language."""
    passages = document.passages
    words = [word_keys(passage.text) for passage in passages]
    above = [word_keys(" ".join(map(document.slice, (*p.block.headings[-1:], *p.block.lead_in)))) for p in passages]
    parts = [
        _part(list(map(with_pairs, words)), _OWN, 1, 20),
        _part(above, _ABOVE, 0.3, 1),
        _part([[], *words[:-1]], _BESIDE, 0.3, 10),
        _part([*words[1:], []], _BESIDE, 0.3, 10),
    ]
    rows, columns, values = map(np.concatenate, zip(*parts, strict=True))
    return Rows(rows, columns, values, len(passages))


def _part(texts: list[list[int]], place: int, weight: float, floor: int) -> tuple[Integers, Integers, Floats]:
    distinct = [sorted(set(keys)) for keys in texts]
    sizes = np.array(list(map(len, distinct)), np.int64)
    keys = np.fromiter(chain.from_iterable(distinct), np.int64)
    return (
        np.repeat(np.arange(len(texts)), sizes),
        keys * _PLACES + place,
        np.repeat(weight / np.sqrt(sizes + floor), sizes),
    )


@lru_cache(maxsize=256)
def _leads(document: Document, quoted: tuple[int, ...]) -> Floats:
    """For each kind: how much more its finder leans to a quoted passage than to any other."""
    leanings = np.column_stack([_leaning(document, kind) for kind in kinds()])
    return np.asarray(
        leanings[list(quoted)].max(axis=0) - np.delete(leanings, quoted, axis=0).max(axis=0, initial=0) / 2
    )


def _leaning(document: Document, kind: str) -> Floats:
    if not may_have(document, kinds()[kind]):
        return np.zeros(len(document.passages))
    return np.clip(kind_scores(document, list(kinds()).index(kind)) + 0.8, 0, 1.5)


def _keys(text: str) -> tuple[int, ...]:
    return tuple(sorted(set(with_pairs(word_keys(text)))))


def _is_among(keys: Sequence[int], others: Sequence[Sequence[int]]) -> bool:
    return any(len(set(keys).intersection(other)) >= _ALIKE * len({*keys, *other}) for other in others)


@cache
def _confidences() -> dict[str, Floats]:
    return {name: np.array(weights) for name, weights in decode(path(LESSONS).read_bytes()).items()}
