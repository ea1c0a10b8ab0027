"""The desk that a reader works at: it makes the calls and the searches, and writes each one into the trace."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from canon.checks.claims import judge
from canon.core.blobs import Blobs
from canon.core.calls import Call, Recorder
from canon.core.canonical import encode
from canon.core.errors import CanonError, UnavailableError
from canon.core.exports import entry_point
from canon.core.records import Json
from canon.index.contract import Contract, Hit
from canon.readers.interface import Proposal
from canon.record.citations import locate
from canon.record.claims import Finding, Place
from canon.record.documents import Excerpt
from canon.record.v1.trace import (
    EvidenceRef,
    EvidenceRegistered,
    ToolCall,
    ToolCalled,
    ToolResult,
    ToolReturned,
    TraceEventBase,
    corpus_uri,
)

if TYPE_CHECKING:
    from canon.index.library import Library


@dataclass
class TracingDesk:
    """Serves one question. A call that comes up twice is made once, and a passage is written down once."""

    library: "Library | None"
    """None where there are no documents: every search then finds nothing."""
    calls: Recorder
    contract: Contract
    scope: str | None = None
    first_query: str | None = None
    """Replaces the first search."""
    set_aside: tuple[Excerpt, ...] = ()
    """Searches leave out the passages that overlap these."""
    step_id: str = ""
    """The plan node that new events belong to."""
    events: list[TraceEventBase] = field(default_factory=list)
    queries: list[str] = field(default_factory=list)
    hits: list[Hit] = field(default_factory=list)
    evidence: dict[str, Place] = field(default_factory=dict)
    results: dict[str, ToolResult] = field(default_factory=dict)
    _replaced: str | None = None

    @property
    def blobs(self) -> Blobs:
        return self.calls.blobs

    def call(self, call: Call, act: Callable[[], Json]) -> Json:
        if earlier := self.results.get(call.id):
            return earlier.again()
        try:
            receipt = self.calls.call(call, act)
        except UnavailableError:
            raise
        except CanonError as error:
            self._record(call, ToolResult(call_id=call.id, success=False, error=f"{error.code}: {error}"))
            raise
        self._record(call, ToolResult(call_id=call.id, success=True, result=receipt))
        return receipt

    def search(self, query: str, top_k: int | None = None) -> list[Hit]:
        if self.library is None:
            return []
        if self.first_query and self._replaced in (None, query):
            self._replaced, query = query, self.first_query
        retrieve = entry_point("canon.index", "retrieve")
        found: list[Hit] = retrieve(self.library, self, query, self.contract, self.scope)
        hits = [hit for hit in found if not self.is_set_aside(hit.passage)][:top_k]
        if query not in self.queries:
            self.queries.append(query)
        self.hits += hits
        for hit in hits:
            self.register(hit.passage)
        return hits

    def review(self, proposal: Proposal) -> tuple[Finding, ...]:
        return judge(proposal, "", self.result_bytes)[-1].findings

    def is_set_aside(self, excerpt: Excerpt) -> bool:
        start, end = excerpt.span
        others = (other.span for other in self.set_aside if other.document.source == excerpt.document.source)
        return any(first < end and start < last for first, last in others)

    def register(self, excerpt: Excerpt) -> None:
        place = locate(excerpt)
        if (name := place.id) not in self.evidence:
            self.evidence[name] = place
            reference = EvidenceRef(
                id=name,
                uri=corpus_uri(place.source, place.span),
                sha256=place.sha256,
                span=place.span,
                chunk_id=name[-64:],
                source=place.source,
                document=place.document,
            )
            self.emit(EvidenceRegistered, evidence=reference)

    def result_bytes(self, call_id: str) -> bytes | None:
        """The canonical result of a call that succeeded here."""
        result = self.results.get(call_id)
        return encode(result.result) if result and result.success else None

    def emit(self, kind: type[TraceEventBase], **payload: object) -> None:
        self.events.append(kind(idx=len(self.events), step_id=self.step_id, **payload))

    def _record(self, call: Call, result: ToolResult) -> None:
        name, number = call.tool.name, len(self.results)
        made = ToolCall(id=call.id, tool_name=name, arguments=call.shown, step_id=self.step_id, call_idx=number)
        self.results[call.id] = result
        self.emit(ToolCalled, call=made)
        self.emit(ToolReturned, result=result)
