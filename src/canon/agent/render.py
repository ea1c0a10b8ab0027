"""From a verified draft to the claims and the layout of a brief."""

import re
from collections.abc import Iterator, Sequence

from canon.agent.draft import Draft, Sentence, TopicDraft
from canon.agent.questions import Answers
from canon.agent.selection import place
from canon.core.phrases import joined
from canon.reason.readers.interface import Gap, Proposal, Reading
from canon.record.citations import cite, locate
from canon.record.claims import BriefLine, BriefSection, Status, in_order_of_citation

_NAMED = 5
_LOOSE_ENDS = {
    "has a blank that is not filled in": re.compile(r"_{3,}|\[[\s●•*.]*\]|\bTB[DC]\b"),
    "refers to an attachment; read it too": re.compile(r"\b(?:Annex|Appendix|Exhibit|Schedule) [A-Z\d]{1,3}\b"),
}

_Outline = list[tuple[str, list[tuple[Proposal, int]]]]
"""Each section's title and lines, each line with its depth."""


def lay_out(draft: Draft) -> tuple[Reading, list[BriefSection], list[str]]:
    """The brief's claims, sections and open points. The claims are judged as any reader's are."""
    outline = _outline(draft)
    proposals = {_key(proposal): proposal for _, lines in outline for proposal, _ in lines}
    withdrawn = tuple(draft.withdrawn)
    if not proposals:
        gap = (
            Gap.ABSENT
            if not withdrawn and all(part.answers and part.answers.is_absent for part in draft.parts)
            else None
        )
        status = Status.ANSWERED if withdrawn else Status.INSUFFICIENT
        return Reading(status, proposals=withdrawn, gap=gap), [], [*_gaps(draft)]
    status = Status.CONFLICTING if draft.disputes else Status.ANSWERED
    reading = Reading(status, None, draft.confidence, tuple(proposals.values()), withdrawn)
    numbers = {key: number for number, key in enumerate(proposals)}
    sections = [
        BriefSection(title=title, lines=[BriefLine(claim=numbers[_key(line)], depth=depth) for line, depth in lines])
        for title, lines in outline
    ]
    return reading, sections, [*_gaps(draft), *_loose_ends(reading), *_left_out(draft)]


def _outline(draft: Draft) -> _Outline:
    """By topic, then by source and section in the documents' order. A disputed sentence stands beside its rivals."""
    shown = {_key(side.proposal)[1:] for sides in draft.disputes for side in sides}
    sections: dict[str, list[Sentence]] = {}
    for part in draft.parts:
        for sentence in sorted(part.sentences, key=lambda sentence: place(sentence.passages[0])):
            if (key := _key(sentence.proposal)) not in shown and key[1:] not in shown:
                shown.add(key)
                topic = f"{part.topic.title[:1].upper()}{part.topic.title[1:]}: " if len(draft.parts) > 1 else ""
                sections.setdefault(topic + _where(sentence), []).append(sentence)
    disputes = [(f"Sources disagree: {' and '.join(_sources(sides))}", sides) for sides in draft.disputes]
    return [(title, list(_lines(sentences))) for title, sentences in (*sections.items(), *disputes)]


def _lines(sentences: Sequence[Sentence]) -> Iterator[tuple[Proposal, int]]:
    """Items of one list share the lines that introduce them."""
    above: list[tuple[object, ...]] = []
    for sentence in sentences:
        chain = (*sentence.lead_ins, sentence.proposal)
        keys = [_key(line) for line in chain]
        yield from ((line, depth) for depth, line in enumerate(chain) if keys[: depth + 1] != above[: depth + 1])
        above = keys


def _where(sentence: Sentence) -> str:
    passage = sentence.passages[0]
    document, headings = passage.document, passage.block.headings
    section = document.slice(headings[-1]) if headings else document.outline.title
    return " > ".join(filter(None, (document.source, " ".join(section.split()))))


def _sources(sentences: Sequence[Sentence]) -> list[str]:
    return list(dict.fromkeys(sentence.passages[0].document.source for sentence in sentences))


def _key(proposal: Proposal) -> tuple[object, ...]:
    return proposal.statement, *((quote.document.source, quote.span) for quote in proposal.quotes)


def _gaps(draft: Draft) -> Iterator[str]:
    for part in draft.parts:
        yield from _gaps_on(part, part.answers or Answers())
    if draft.dropped:
        yield f"Sentences dropped because their quotes did not bear them out: {draft.dropped}."


def _gaps_on(part: TopicDraft, answers: Answers) -> Iterator[str]:
    """That the documents have nothing on it is said only where the reader is confident of that."""
    title, cited = f"“{part.topic.title}”", set(_sources(part.sentences))
    if answers.is_absent and not cited:
        yield f"The documents have nothing on {title}."
    elif part.topic.title and not cited and not answers.possible:
        yield f"The search found no passage on {title}. That does not show that there is none."
    elif cited and part.missing:
        yield f"Nothing cited on {title} mentions: {', '.join(part.missing)}."
    if answers.is_clause and not answers.is_absent and (lacking := [one for one in answers.absent if one not in cited]):
        yield f"There is nothing on {title} in {joined(lacking, 'or')}."
    for near in answers.possible if answers.is_clause else answers.possible[: 0 if cited else _NAMED]:
        yield f"A passage may be on {title}; read it: {near.document.source}, {cite(near).where}."


def _loose_ends(reading: Reading) -> Iterator[str]:
    quotes = {locate(quote): quote.text for proposal in reading.proposals for quote in proposal.quotes}
    for number, cited in enumerate(in_order_of_citation([proposal.claim() for proposal in reading.proposals]), 1):
        yield from (f"[{number}] {what}." for what, sign in _LOOSE_ENDS.items() if sign.search(quotes[cited]))


def _left_out(draft: Draft) -> Iterator[str]:
    """A short brief is a selection, and has to say so."""
    sentences = (*draft.sentences, *(side for sides in draft.disputes for side in sides))
    cited = {place(passage) for sentence in sentences for passage in sentence.passages}
    for part in draft.parts:
        rest = [found.passage for found in part.candidates if found.bears and place(found.passage) not in cited]
        if len(part.sentences) >= part.quota and rest and not part.clauses:
            yield _more(part, sorted({passage.document.source for passage in rest} - {source for source, _ in cited}))


def _more(part: TopicDraft, uncited: list[str]) -> str:
    on = f" on “{part.topic.title}”" if part.topic.title else ""
    others = " and others" if len(uncited) > _NAMED else ""
    where = f" Not cited: {', '.join(uncited[:_NAMED])}{others}." if uncited else ""
    return f"The documents say more{on} than fits in max_sentences.{where}"
