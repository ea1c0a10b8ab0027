"""Which sentences bear on a topic, and which few of them make a brief."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import geometric_mean

from canon.agent.topics import Topic, related
from canon.reason.readers.chat.quote_matching import sentences_around
from canon.reason.readers.chat.wording import content_terms
from canon.record.documents import BlockKind, Document, Excerpt, Passage
from canon.text.negation import AUXILIARIES
from canon.text.quantities import Date, values
from canon.text.words import stemmer, words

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
_CUE_REACH = 14
"""In words: "may" bears on "terminate" from this far before it, and a little from just after it."""


@dataclass(frozen=True)
class WeighedPassage:
    passage: Passage
    score: float
    held: frozenset[str] = frozenset()
    """The words of the topic's subject that it, its paragraph or its headings hold."""
    bears: bool = True
    is_on_point: bool = False
    """Its headings name the whole subject, or it says "may terminate" where the goal asks for such a right."""


def weigh_passages(found: Iterable[Passage], topic: Topic, *, widened: bool) -> list[WeighedPassage]:
    """Best first. A section that is headed by the topic is read whole."""
    near = (_whole(one, topic) for passage in found for one in _with_its_section(passage, topic))
    passages = {place(passage): passage for passage in near}
    return ranked(_weighed(passage, topic, widened) for passage in passages.values() if is_statement(passage))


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


def select(candidates: Sequence[WeighedPassage], count: int) -> list[Passage]:
    """The best that say different things, from different sources and sections where there is a choice."""
    floor = _FLOOR * max((candidate.score for candidate in candidates), default=0)
    left = [(found.score, found.passage) for found in ranked(candidates)[: 10 * count] if found.score >= floor]
    chosen: list[Passage] = []
    while left and len(chosen) < count:
        _, taken = max(left, key=lambda item: item[0])
        chosen.append(taken)
        left = [(score * kept, other) for score, other in left if (kept := _still_new(other, taken))]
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
    return _terms(passage.text, passage.document.outline.language)


def is_statement(passage: Passage) -> bool:
    return not _is_heading(passage) and bool(terms_of(passage))


@lru_cache(maxsize=8192)
def _terms(text: str, language: str) -> frozenset[str]:
    return frozenset(content_terms(text, language))


def _weighed(passage: Passage, topic: Topic, widened: bool) -> WeighedPassage:
    """By how near each word of the subject is to the sentence."""
    document, block, language = passage.document, passage.block, passage.document.outline.language
    paragraph = document.passages[max(passage.number - 2, 0) : passage.number + 3]
    headings = " ".join(document.slice(span) for span in block.headings if span != document.passages[0].span)
    nearby = " ".join(near.text for near in paragraph if near.block is block)
    zones = ((1.0, completed(passage)), (0.7, headings), (0.3, passage.heading), (_NEARBY, nearby))
    stem, weights, held = stemmer(language), [], set()
    for word in topic.subject:
        own, any_related = (
            sum(weight for weight, text in zones if stems & _terms(text, language))
            for stems in ({stem(word)}, set(map(stem, [word, *related(word)])))
        )
        weights.append(own + 0.6 * (any_related - own))
        if any_related if widened else own:
            held.add(word)
    cued = _cue_nearness(passage, topic)
    # A geometric mean prefers a little of each word to a lot of one.
    score = geometric_mean([weight + 0.1 for weight in weights]) * _worth(passage, topic) * (1 + 2 * cued)
    bears = len(held) >= min(len(weights) // 2 + 1, 3) and max(weights) > _NEARBY
    is_headed = _terms(headings, language).issuperset(map(stem, topic.subject))
    return WeighedPassage(passage, score, frozenset(held), bears, is_headed or cued >= 0.5)


def _cue_nearness(passage: Passage, topic: Topic) -> float:
    """From 0 to 1: how near to a word of the subject a cue stands."""
    said, stem = words(completed(passage)), stemmer(passage.document.outline.language)
    subject, cues = set(map(stem, topic.subject)), [at for at, word in enumerate(said) if word in topic.cues]
    named = [at for at, word in enumerate(said) if stem(word) in subject]
    gaps = (at - cue if cue < at else _CUE_REACH / 2 + cue - at for cue in cues for at in named)
    return 1 - min([*gaps, _CUE_REACH]) / _CUE_REACH


def _worth(passage: Passage, topic: Topic) -> float:
    """How much a sentence says by itself: one that binds, or gives an amount, says more than a fragment."""
    text = completed(passage)
    said = words(text)
    factors = (
        (1.4, not topic.cues.isdisjoint(said)),
        (1.15, not _BINDING.isdisjoint(said)),
        (1.2, any(isinstance(value, Date) or value.measure for value in values(text))),
        (0.7, passage.block.kind is BlockKind.ROW),
        (0.8, not _LEANING.isdisjoint(said[:1])),
        (0.4, len(said) < 5 or text.rstrip().endswith(("?", "!"))),
        (0.7, passage.block.kind is BlockKind.PARAGRAPH and text[-1].isalnum()),
    )
    return math.prod(factor for factor, applies in factors if applies) * math.sqrt(min(1, _LONG / len(text)))


def _still_new(passage: Passage, taken: Passage) -> float:
    """The share of a sentence's worth that remains once a similar one is in the brief."""
    ours, theirs = terms_of(passage), terms_of(taken)
    alike = len(ours & theirs) / max(len(ours | theirs), 1)
    if words(completed(passage)) == words(completed(taken)):  # The same words in another order may be another party's.
        return 0
    if passage.document.source != taken.document.source:
        return 1 - alike / 2
    return (1 - alike / 2) * (0.85 if passage.block.headings == taken.block.headings else 0.92)


def _whole(passage: Passage, topic: Topic) -> Passage:
    """In place of an item, the words that introduce its list, if they name the subject: the other items count too."""
    language = passage.document.outline.language
    subject = _terms(" ".join(topic.subject), language)
    named = (above for above in lead_ins(passage) if subject <= _terms(above.text, language))
    above = next(named, None) if passage.block.kind is not BlockKind.ROW else None
    return sentences_around(above)[-1] if above else passage


def _with_its_section(passage: Passage, topic: Topic) -> list[Passage]:
    document, language = passage.document, passage.document.outline.language
    subject = _terms(" ".join(topic.subject), language)
    opened = {
        passage.span,
        *(one for one in passage.block.headings if subject <= _terms(document.slice(one), language)),
    }
    near = document.passages[max(passage.number - 20, 0) : passage.number + 20]
    return [other for other in near if other is passage or opened.intersection(other.block.headings)]


def _is_heading(passage: Passage) -> bool:
    """A contract often runs one into its paragraph: `21.6 Governing Law.`"""
    said = [word for word in re.findall(r"[^\W\d]+", passage.text) if len(word) > 3]
    is_title = 0 < len(said) <= _TITLE_WORDS and all(word[0].isupper() for word in said)
    is_bare = is_title and not passage.block.lead_in and not any(value.start for value in values(passage.text))
    has_verb = not AUXILIARIES.isdisjoint(words(passage.text))
    return passage.block.kind is BlockKind.HEADING or (
        is_bare and not has_verb and passage.block.kind is not BlockKind.ROW
    )
