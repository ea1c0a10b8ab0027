"""Which sentences bear on a topic, and which few of them make a brief."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from statistics import fmean

from canon.agent.topics import RELATED, Topic
from canon.index.contract import Hit
from canon.reason.readers.chat.wording import content_terms
from canon.record.documents import BlockKind, Document, Excerpt, Passage
from canon.text.negation import AUXILIARIES
from canon.text.quantities import Date, values
from canon.text.words import language_of, stemmer, words

_BINDING = frozenset({"shall", "must", "may", "will", "agree", "agrees"})
_LEANING = frozenset({"it", "they", "these", "those", "such", "that", "however", "also", "otherwise"})
_BOILERPLATE = re.compile(r"heading|counterpart|severab|entire agreement|recital|whereas|contents|references", re.I)
_PREAMBLE = re.compile(
    r"(?!.*\b(?:not|if|unless)\b).*\bagree[sd]?\b.{0,60}\b(?:as follows|the following)\W*$", re.I | re.S
)
_SURVEYED = 2000
"""How many of a document's sentences a survey weighs."""
_TITLE_WORDS = 6
_LONG = 500
_NEARBY = 0.15
_FLOOR = 0.35
"""A sentence with less than this share of the best one's score would only pad the brief."""
_SAME = 0.75


@dataclass(frozen=True)
class WeighedPassage:
    passage: Passage
    score: float
    held: frozenset[str] = frozenset()
    """The words of the topic's subject that it, its paragraph or its headings hold."""
    bears: bool = True


def weigh_hits(hits: Sequence[Hit], topic: Topic, *, widened: bool) -> list[WeighedPassage]:
    """Best first. A list that a hit introduces, and a section that is headed by the topic, are read whole."""
    best = max((hit.score for hit in hits), default=0) or 1
    retrieved = {place(hit.passage): hit.score / best for hit in reversed(hits)}
    passages = {place(passage): passage for hit in hits for passage in _with_context(hit.passage, topic)}
    found = {at: _presence(passage, topic, widened) for at, passage in passages.items() if is_statement(passage)}
    # A word that few of the hits hold tells them apart.
    rarity = [
        math.log(2 + len(found) / (1 + sum(word in held for _, held in found.values()))) for word in topic.subject
    ]
    candidates = []
    for at, (weights, held) in found.items():
        # A geometric mean prefers a little of each word to a lot of one.
        mean = math.exp(fmean([math.log(weight + 0.1) for weight in weights], rarity))
        bears = len(held) >= min(len(weights) // 2 + 1, 3) and max(weights) > _NEARBY
        score = (mean + 0.5 * retrieved.get(at, 0)) * _worth(passages[at], topic)
        candidates.append(WeighedPassage(passages[at], score, held, bears))
    return ranked(candidates)


def weigh_document(document: Document, topic: Topic) -> list[WeighedPassage]:
    """For a summary: the sentences that open a section and use the words that the whole document is about."""
    passages = document.passages[:_SURVEYED]
    passages = tuple(filter(is_statement, passages)) or tuple(p for p in passages if not _is_heading(p))
    counts = Counter(term for passage in passages for term in terms_of(passage))
    weights = [sum(math.log1p(counts[term]) for term in terms_of(p)) / (len(terms_of(p)) + 5) for p in passages]
    top = max(weights, default=0) or 1
    found, sections = [], set()
    for number, (passage, weight) in enumerate(zip(passages, weights, strict=True)):
        headings, worth = passage.block.headings, _worth(passage, topic)
        opens_section, opens_block = headings not in sections, passage.span == passage.block.sentences[0]
        opens = 0.4 / max(len(headings), 1) * opens_section + 0.1 * opens_block
        if worth >= 1:
            sections.add(headings)
        if headings and _BOILERPLATE.search(document.slice(headings[-1])):
            worth /= 4
        if not topic.cues:
            found.append(WeighedPassage(passage, (weight / top + opens + 2 / (3 + number)) * worth))
        elif not topic.cues.isdisjoint(words(completed(passage))):
            found.append(WeighedPassage(passage, (weight / top + opens) * worth))
    top = max((candidate.score for candidate in found), default=0) or 1
    return [WeighedPassage(candidate.passage, candidate.score / top) for candidate in found]


def select(candidates: Sequence[WeighedPassage], count: int) -> list[WeighedPassage]:
    """The best that say different things, from different sources and sections where there is a choice."""
    floor = _FLOOR * max((candidate.score for candidate in candidates), default=0)
    left = [(candidate.score, candidate) for candidate in candidates if candidate.score >= floor]
    chosen: list[WeighedPassage] = []
    while left and len(chosen) < count:
        _, taken = max(left, key=lambda item: item[0])
        chosen.append(taken)
        left = [
            (score * kept, other)
            for score, other in left
            if other is not taken and (kept := _still_new(other.passage, taken.passage))
        ]
    return chosen


def ranked(candidates: Iterable[WeighedPassage]) -> list[WeighedPassage]:
    return sorted(candidates, key=lambda found: (not found.bears, -round(found.score, 9), place(found.passage)))


def place(passage: Passage) -> tuple[str, int]:
    return passage.document.source, passage.number


def lead_ins(passage: Passage) -> list[Excerpt]:
    """What an item or a row completes. "The parties agree as follows:" adds nothing to a clause."""
    found = (lead_in for lead_in in passage.lead_ins if lead_in.span != passage.span)
    return [lead_in for lead_in in found if any(map(str.isalpha, lead_in.text)) and not _PREAMBLE.match(lead_in.text)]


def completed(passage: Passage) -> str:
    return " ".join(excerpt.text for excerpt in (*lead_ins(passage), passage))


def terms_of(passage: Passage) -> frozenset[str]:
    return _terms(passage.text, language(passage.document))


@lru_cache(maxsize=64)
def language(document: Document) -> str:
    return language_of(document.text[:20_000].decode(errors="ignore"))


def related(word: str) -> list[str]:
    return _related_by_stem().get(stemmer("en")(word), [])


@cache
def _related_by_stem() -> dict[str, list[str]]:
    return {stemmer("en")(word): group for group in RELATED for word in group}


@lru_cache(maxsize=8192)
def _terms(text: str, language: str) -> frozenset[str]:
    return frozenset(content_terms(text, language))


def _presence(passage: Passage, topic: Topic, widened: bool) -> tuple[list[float], frozenset[str]]:
    """How near each word of the subject is to the sentence, and which are near at all."""
    document, block = passage.document, passage.block
    paragraph = document.passages[max(passage.number - 2, 0) : passage.number + 3]
    zones = (
        (1.0, completed(passage)),
        (0.7, " ".join(document.slice(span) for span in block.headings if span != document.passages[0].span)),
        (0.3, passage.heading),
        (_NEARBY, " ".join(near.text for near in paragraph if near.block is block)),
    )
    stem, weights, held = stemmer(language(document)), [], set()
    for word in topic.subject:
        own, any_related = (
            sum(weight for weight, text in zones if stems & _terms(text, language(document)))
            for stems in ({stem(word)}, set(map(stem, [word, *related(word)])))
        )
        weights.append(own + 0.6 * (any_related - own))
        if any_related if widened else own:
            held.add(word)
    return weights, frozenset(held)


def _worth(passage: Passage, topic: Topic) -> float:
    """How much a sentence says by itself: one that binds, or gives an amount, says more than a fragment."""
    text = completed(passage)
    said = words(text)
    factors = (
        (1.6, not topic.cues.isdisjoint(said)),
        (1.15, not _BINDING.isdisjoint(said)),
        (1.2, any(isinstance(value, Date) or value.measure for value in values(text))),
        (0.7, passage.block.kind is BlockKind.ROW),
        (0.8, not _LEANING.isdisjoint(said[:1])),
        (0.4, len(said) < 5 or text.rstrip().endswith((":", "?", "!"))),
        (0.7, passage.block.kind is BlockKind.PARAGRAPH and text[-1].isalnum()),
    )
    return math.prod(factor for factor, applies in factors if applies) * math.sqrt(min(1, _LONG / len(text)))


def _still_new(passage: Passage, taken: Passage) -> float:
    """The share of a sentence's worth that remains once a similar one is in the brief."""
    ours, theirs = terms_of(passage), terms_of(taken)
    alike = len(ours & theirs) / max(len(ours | theirs), 1)
    if passage.document.source != taken.document.source:
        return 0 if ours == theirs else 1 - alike / 2
    if alike >= _SAME and passage.block.kind is not BlockKind.ROW:
        return 0
    return (1 - alike / 2) * (0.85 if passage.block.headings == taken.block.headings else 0.92)


def _with_context(passage: Passage, topic: Topic) -> list[Passage]:
    document = passage.document
    subject = _terms(" ".join(topic.subject), language(document))
    titled = [span for span in passage.block.headings if subject <= _terms(document.slice(span), language(document))]
    opened = {passage.span, *titled}
    near = document.passages[max(passage.number - 20, 0) : passage.number + 20]
    return [other for other in near if other is passage or opened & {*other.block.headings, *other.block.lead_in}]


def is_statement(passage: Passage) -> bool:
    return not _is_heading(passage) and bool(terms_of(passage))


def _is_heading(passage: Passage) -> bool:
    """A contract often runs one into its paragraph: `21.6 Governing Law.`"""
    said = [word for word in re.findall(r"[^\W\d]+", passage.text) if len(word) > 3]
    is_title = 0 < len(said) <= _TITLE_WORDS and all(word[0].isupper() for word in said)
    is_bare = is_title and not passage.block.lead_in and not any(value.start for value in values(passage.text))
    has_verb = not AUXILIARIES.isdisjoint(words(passage.text))
    return passage.block.kind is BlockKind.HEADING or (
        is_bare and not has_verb and passage.block.kind is not BlockKind.ROW
    )
