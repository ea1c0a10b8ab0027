"""`canon.reason.reason`: one step outside a run, under the constraints that a problem may set."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from canon.checks.conclusion import conclude
from canon.core.calls import Recorder
from canon.core.records import Json
from canon.index.contract import Hit
from canon.index.library import Library
from canon.reason.readers.interface import Proposal, Reader, ReaderContext, Reading
from canon.reason.traces import Reasoning, reasoning
from canon.record.documents import Excerpt
from canon.record.history import CallKey, Effect
from canon.record.plan import Subject
from canon.record.reasoning.problem import Constraints, ProblemSpec
from canon.runtime.gate import LoneGate


def reason(spec: ProblemSpec, reader: Reader, library: Library | None, calls: Recorder) -> Reasoning:
    """Answer or check what the spec describes. An error from the reader or from a call passes up to the caller."""
    return reason_from(spec, reader, library, calls, {})


def reason_from(
    spec: ProblemSpec, reader: Reader, library: Library | None, calls: Recorder, known: Mapping[CallKey, Effect]
) -> Reasoning:
    """The known calls are served, and not made again."""
    rules, question, gate = spec.rules, spec.description, LoneGate(calls, known)
    reader, required = constrained(reader, rules), rules.min_supports_per_claim
    context = _ConstrainedContext(library, gate, reader.retrieval, rules.scope, first_query=rules.query)
    reading = _corroborated(question, reader, context, required)
    notes: dict[str, Json] = {}
    supports = min(map(_supports, reading.proposals), default=required)
    if supports < required and not any(map(context.review, reading.proposals)):  # A fault is no want of evidence.
        reading, notes = reading.withheld(), {"abstained": "too_few_supports", "supports": supports}
    output = context.submit(reading, reader.min_confidence, notes=notes)
    record = gate.record(rules.job, Subject("", question, rules.scope), output)
    record.output = conclude(record, gate.blobs).output
    return reasoning(spec, record, gate.blobs, reader.retrieval.to_json())


def constrained(reader: Reader, rules: Constraints) -> Reader:
    """The reader with the spec's retrieval settings in place of its own."""
    given = {key: value for key in ("top_k", "bm25_k1", "bm25_b") if (value := getattr(rules, key)) is not None}
    return reader.but(retrieval=reader.retrieval.but(**given)) if given else reader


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


def _corroborated(question: str, reader: Reader, context: _ConstrainedContext, required: int) -> Reading:
    """Read again without the passages already quoted, for as long as that gives the same verdict from new ones."""
    reading = reader.read(question, context)
    while len(reading.proposals) == 1 and _supports(main := reading.proposals[0]) < required:
        context.set_aside = main.quotes
        again = reader.read(question, context)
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
