"""One step of reasoning: a reader reads for one question, and what it proposes is put on record for the checks."""

from dataclasses import dataclass, replace

from canon.core.calls import Recorder
from canon.core.records import Json
from canon.index.contract import Hit
from canon.index.library import Library
from canon.reason.readers.interface import Proposal, Reader, ReaderContext, Reading
from canon.reason.steps.reading import read_in_steps
from canon.record.documents import Excerpt
from canon.record.output import Output
from canon.record.plan import Subject


def reason_about(reader: Reader, subject: Subject, library: Library, calls: Recorder) -> Output:
    examples = tuple(example.text for example in subject.examples if example.text and not example.is_lesson)
    context = _ConstrainedContext(
        library if library.dataset.sources else None,
        calls,
        reader.retrieval,
        subject.scope,
        subject.answer_type,
        examples,
        asked_scope=subject.scope,
        first_query=reader.first_query,
    )
    reading = read_in_steps(reader, subject, context)
    notes: dict[str, Json] = {}
    if reader.min_supports > 1:
        reading = _corroborated(reading, reader, subject, context)
        supports = min(map(_supports, reading.proposals), default=reader.min_supports)
        is_faulty = any(map(context.review, reading.proposals))  # A fault is shown as that, never as a silence.
        if supports < reader.min_supports and not is_faulty:
            reading, notes = reading.withheld(), {"abstained": "too_few_supports", "supports": supports}
    return context.submit(reading, reader.min_confidence, notes=notes)


@dataclass
class _ConstrainedContext(ReaderContext):
    first_query: str | None = None
    """Replaces the first search."""
    set_aside: tuple[Excerpt, ...] = ()
    """Searches leave out the passages that overlap these."""
    _replaced: str | None = None

    def is_set_aside(self, excerpt: Excerpt) -> bool:
        start, end = excerpt.span
        others = (other.span for other in self.set_aside if other.document.source == excerpt.document.source)
        return any(first < end and start < last for first, last in others)

    def _find(self, query: str) -> list[Hit]:
        if self.first_query and self._replaced in (None, query):
            self._replaced, query = query, self.first_query
        return [hit for hit in super()._find(query) if not self.is_set_aside(hit.passage)]


def _corroborated(reading: Reading, reader: Reader, subject: Subject, context: _ConstrainedContext) -> Reading:
    """Read again without the passages already quoted, for as long as that gives the same verdict from new ones."""
    while len(reading.proposals) == 1 and _supports(main := reading.proposals[0]) < reader.min_supports:
        context.set_aside = main.quotes
        again = read_in_steps(reader, subject, context)
        faulty = tuple(filter(context.review, again.proposals))
        reading = replace(reading, withdrawn=reading.withdrawn + again.withdrawn + faulty)
        if faulty or _verdict(again) != _verdict(reading):
            break
        quotes = (quote for proposal in again.proposals for quote in proposal.quotes)
        if not (fresh := tuple(quote for quote in quotes if not context.is_set_aside(quote))):
            break
        reading = replace(reading, proposals=(replace(main, quotes=main.quotes + fresh),))
    return reading


def _supports(proposal: Proposal) -> int:
    return len(proposal.claim().all_quotes)


def _verdict(reading: Reading) -> object:
    return reading.status, (reading.answer or "").casefold().rstrip(".").split()
