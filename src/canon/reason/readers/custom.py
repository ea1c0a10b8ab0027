"""The reader that asks a function of the user's. As a chat model's, its answers are only proposals."""

from dataclasses import asdict

from canon.core.calls import Call, Tool
from canon.core.custom import Answer, Query, Quote
from canon.core.records import Json
from canon.index.contract import Contract
from canon.index.custom import Function
from canon.reason.readers.chat.prompt import ShownPassages
from canon.reason.readers.chat.quote_matching import find_quote, sentences_around
from canon.reason.readers.chat.wording import weigh
from canon.reason.readers.interface import Proposal, Reader, ReaderContext, Reading, ReadingKind
from canon.record.claims import Finding, Stance, Status
from canon.record.documents import Excerpt

_MIN_QUOTED_WORDS = 0.2
"""The share of a statement's content words that the quotes for or against it must hold."""


class FunctionReader(Reader, Function):
    job: ReadingKind
    retrieval: Contract = Contract(top_k=8)

    def tools(self) -> tuple[Tool, ...]:
        return (self.tool(),)

    def read(self, question: str, context: ReaderContext) -> Reading:
        excerpts = ShownPassages.around(hit.passage for hit in context.search(question)).passages
        if not excerpts or (library := context.library) is None:
            return Reading(Status.INSUFFICIENT)
        shown = {_as_quote(excerpt): excerpt for excerpt in excerpts}
        query = Query(text=question, job=self.job.value, top_k=self.retrieval.top_k, params=self.params)

        def act() -> Json:
            return [asdict(answer) for answer in self.replies(Answer, library.functions, query, tuple(shown))]

        request = [asdict(query), [asdict(quote) for quote in shown]]
        replies = context.call(Call(self.tool(), request, {"passages": len(shown)}, has_text=True), act)
        answers = [Answer(**reply | {"quotes": [Quote(**quote) for quote in reply["quotes"]]}) for reply in replies]
        proposals = tuple(self._proposal(question, answer, shown) for answer in answers)
        if not proposals:
            return Reading(Status.INSUFFICIENT)
        if self.job is ReadingKind.CHECK:
            sides = {Status.CONTRADICTED if answer.contradicts else Status.SUPPORTED for answer in answers}
            return Reading(Status.CONFLICTING if len(sides) > 1 else sides.pop(), proposals=proposals)
        texts = [" ".join((a.text or p.statement).split()) for a, p in zip(answers, proposals, strict=True)]
        distinct = {text.casefold(): text for text in texts}.values()
        status = Status.CONFLICTING if len(distinct) > 1 else Status.ANSWERED
        return Reading(status, "; ".join(distinct), proposals=proposals)

    def _proposal(self, question: str, answer: Answer, shown: dict[Quote, Excerpt]) -> Proposal:
        found = [_anchored(quote, shown) for quote in answer.quotes]
        quotes = tuple(dict.fromkeys([*(some[0] for some in found if some), *(e for some in found for e in some)]))
        defects = tuple(
            Finding.failed("quote_found", f"quote {number} is in no passage that was shown, word for word")
            for number, some in enumerate(found, 1)
            if not some
        )
        if self.job is ReadingKind.CHECK:
            defects += weigh(question, quotes, question, _MIN_QUOTED_WORDS, 1).findings
            stance = Stance.DENIES if answer.contradicts else Stance.ASSERTS
            return Proposal(question, quotes, answer.confidence, stance, defects=defects)
        statement = " ".join(quotes[0].text.split()) if quotes else answer.text or ""
        mark = find_quote(quotes[0], answer.text) if quotes and answer.text else None
        return Proposal(statement, quotes, answer.confidence, mark=mark, defects=defects)


def _as_quote(excerpt: Excerpt) -> Quote:
    first = sentences_around(excerpt)[0]
    return Quote(excerpt.document.source, excerpt.text, " > ".join(filter(None, (first.heading, first.lead_in))))


def _anchored(quote: Quote, shown: dict[Quote, Excerpt]) -> list[Excerpt]:
    """Its whole sentences, then whatever introduces them. Of passages with the same words, the heading tells which."""
    for passage in sorted(shown, key=lambda passage: (passage != quote, passage.heading != quote.heading)):
        if passage.source == quote.source and (found := find_quote(shown[passage], quote.text)):
            sentences = sentences_around(found)
            spans = [(sentences[0].span[0], sentences[-1].span[1]), *sentences[0].block.lead_in]
            return [Excerpt(found.document, span) for span in spans]
    return []
