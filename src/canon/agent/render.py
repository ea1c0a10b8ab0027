"""From a verified draft to the results of its questions, and from their outline to the text of the brief."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from canon.agent.draft import Draft, Sentence, TopicDraft
from canon.agent.memo import outline
from canon.agent.results import BriefResult, BriefResults
from canon.agent.selection import place
from canon.core.blobs import Blobs
from canon.core.phrases import joined
from canon.reason.readers.interface import Doubt, Gap, Proposal, Reading
from canon.record.citations import locate
from canon.record.claims import BriefLine, BriefSection, Status
from canon.record.documents import enclosing

_MAY_ANSWER = "A passage may answer."
_NOT_FOUND = "The search found no passage, which does not show that there is none."
_LOOSE_ENDS = {
    "The passage has a blank or a redaction.": re.compile(r"_{3,}|\[[\s●•*.]*\]|\bTB[DC]\b"),
    "The passage refers to an attachment.": re.compile(r"\b(?:Annex|Appendix|Exhibit|Schedule) [A-Z\d]{1,3}\b"),
}
_NAMED = 5


@dataclass
class Layout:
    """The claims of a brief, each once, with the sections and the results that show them."""

    proposals: dict[tuple[object, ...], Proposal] = field(default_factory=dict)
    sections: list[BriefSection] = field(default_factory=list)
    results: list[BriefResult] = field(default_factory=list)
    alerts: list[str] = field(default_factory=list)

    def add(self, title: str, result: BriefResult, sentences: Sequence[Sentence] = ()) -> None:
        """Items of one list share the lines that introduce them."""
        lines: dict[int, BriefLine] = {}
        for sentence in sentences:
            for depth, proposal in enumerate((*sentence.lead_ins, sentence.proposal)):
                self.proposals.setdefault(key := _key(proposal), proposal)
                number = list(self.proposals).index(key)
                lines.setdefault(number, BriefLine(claim=number, depth=depth))
        self.sections += [BriefSection(title=title, lines=lines.values())] if lines else []
        self.results.append(result.but(claims=tuple(lines), is_reworded=any(one.is_reworded for one in sentences)))

    @property
    def record(self) -> BriefResults:
        return BriefResults(results=self.results, alerts=self.alerts)

    def open_points(self, blobs: Blobs) -> list[str]:
        facts = self.record.facts(0, [proposal.claim() for proposal in self.proposals.values()], blobs)
        points = (*outline.missing(facts), *outline.still_open(facts))
        return [*(f"{point.opening} {point.plain}" for point in points), *self.alerts]

    def reading(self, draft: Draft) -> Reading:
        withdrawn = tuple(draft.withdrawn)
        if not self.proposals:
            is_absent = not withdrawn and all(result.gap is Gap.ABSENT for result in self.results)
            status = Status.ANSWERED if withdrawn else Status.INSUFFICIENT
            return Reading(status, proposals=withdrawn, gap=Gap.ABSENT if is_absent else None)
        disagree = any(result.status is Status.CONFLICTING for result in self.results)
        doubt = Doubt.UNSURE if any(result.caution for result in self.results) else None
        status = Status.CONFLICTING if disagree else Status.ANSWERED
        return Reading(status, None, draft.confidence, tuple(self.proposals.values()), withdrawn, doubt=doubt)


def lay_out(draft: Draft) -> Layout:
    """By topic, and then by document. A disputed sentence stands beside its rivals."""
    layout = Layout()
    for part in draft.parts:
        question, disputed = part.topic.heading, {_key(side.proposal)[1:] for sides in part.disputes for side in sides}
        cited = _by_source([*part.sentences, *(side for sides in part.disputes for side in sides)])
        undisputed = _by_source([one for one in part.sentences if _key(one.proposal)[1:] not in disputed])
        for source in sorted({*undisputed, *(set(part.contracts) - set(cited))}):
            sentences = undisputed.get(source, [])
            result = _found(part, source, sentences) if sentences else _silence(part, source)
            where = source if source in part.contracts else _where(source, sentences)
            also = f" (see also {joined(result.see_also)})" if result.see_also else ""
            layout.add(f"{question}: " * (len(draft.parts) > 1) + where + also, result, sentences)
        for sides in part.disputes:
            conflict = BriefResult(question=question, status=Status.CONFLICTING)
            layout.add(f"Sources disagree: {' and '.join(_by_source(sides))}", conflict, sides)
        if not cited and not part.contracts:
            layout.add("", _silence(part))
        layout.alerts += _left_out(part, list(cited))
    if draft.dropped:
        layout.alerts.append(f"Sentences dropped because their quotes did not bear them out: {draft.dropped}.")
    return layout


def _found(part: TopicDraft, source: str, sentences: Sequence[Sentence]) -> BriefResult:
    passages, answer = [passage for one in sentences for passage in one.passages], part.answers.get(source)
    own = [found for found in part.candidates if found.bears and found.passage.document.source == source]
    cautions = [said for said, sign in _LOOSE_ENDS.items() if any(sign.search(one.text) for one in passages)]
    if any(passage.ocr for passage in passages):
        cautions.insert(0, Doubt.SCAN.sentence)
    if answer and answer.is_contract and not (answer.is_sure and answer.passages):
        is_on_point = any(found.is_on_point and found.passage in passages for found in own)
        cautions[:0] = [] if is_on_point else ["Canon is not sure that this is the clause."]
    cited = {number for passage in passages for number in enclosing(passage.clause or "")}
    further = [found.passage for found in own if found.is_on_point and found.passage.clause not in (None, *cited)]
    numbers = dict.fromkeys(passage.clause or "" for passage in sorted(further[:_NAMED], key=place))
    return BriefResult(
        question=part.topic.heading,
        source=source,
        status=Status.ANSWERED,
        caution=next(iter(cautions), None),
        see_also=[number for number in numbers if numbers.keys().isdisjoint(enclosing(number)[:-1])],
    )


def _silence(part: TopicDraft, source: str = "") -> BriefResult:
    """That there is nothing is said only where the reader read it all, is confident, and the search agrees."""
    answers = [part.answers[source]] if source else list(part.answers.values())
    result = BriefResult(question=part.topic.heading, source=source)
    found = [one for one in part.candidates if one.bears and source in ("", one.passage.document.source)]
    has_the_words = any(len(one.held) == len(part.topic.subject) for one in found)
    if answers and all(answer.is_absent for answer in answers) and not has_the_words and (source or not part.unread):
        return result.but(gap=Gap.ABSENT)
    leads = [*(answer.nearest for answer in answers if not answer.is_absent), *(one.passage for one in found)]
    near = next(filter(None, leads), None)
    return result.but(gap=Gap.UNSURE, nearest=near and locate(near), caution=_MAY_ANSWER if near else _NOT_FOUND)


def _left_out(part: TopicDraft, cited: list[str]) -> Iterator[str]:
    """A short brief is a selection, and has to say so."""
    on = f" on “{part.topic.label}”" if part.topic.label else ""
    if cited and part.missing:
        yield f"Nothing cited{on} mentions: {', '.join(part.missing)}."
    if part.contracts and part.unread:
        yield f"The search ranks {len(part.answers)} documents first{on}. The other {part.unread:,} were not read."
    quoted = {place(passage) for sentence in part.sentences for passage in sentence.passages}
    rest = {found.passage.document.source for found in part.others if place(found.passage) not in quoted}
    if rest and len(part.sentences) >= part.quota:
        uncited = sorted(rest - set(cited))
        names = joined([*uncited[:_NAMED], *(["others"] if uncited[_NAMED:] else [])])
        yield (
            f"The documents say more{on} than this brief has room for (max_sentences)."
            + f" Not cited: {names}." * bool(uncited)
        )


def _where(source: str, sentences: Sequence[Sentence]) -> str:
    """With the innermost heading that all of them stand under."""
    passages = [sentence.passages[0] for sentence in sentences]
    document = passages[0].document
    shared = [span for span in passages[0].block.headings if all(span in one.block.headings for one in passages)]
    section = document.slice(shared[-1]) if shared else document.outline.title
    return " > ".join(filter(None, (source, " ".join(section.split()))))


def _by_source(sentences: Sequence[Sentence]) -> dict[str, list[Sentence]]:
    groups: dict[str, list[Sentence]] = {}
    for sentence in sorted(sentences, key=lambda sentence: place(sentence.passages[0])):
        groups.setdefault(sentence.passages[0].document.source, []).append(sentence)
    return groups


def _key(proposal: Proposal) -> tuple[object, ...]:
    return proposal.statement, *((quote.document.id, quote.span) for quote in proposal.quotes)
