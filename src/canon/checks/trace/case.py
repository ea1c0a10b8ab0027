"""A trace laid out for the checks: its records by id, and the bytes that they name."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from canon.core.canonical import encode
from canon.record.reasoning.claims import Claim, Conclusion, SupportKind, SupportRef
from canon.record.reasoning.plan import Plan
from canon.record.reasoning.problem import ProblemSpec
from canon.record.reasoning.trace import (
    ClaimEmitted,
    EvidenceRef,
    EvidenceRegistered,
    Finalized,
    StepFinished,
    ToolResult,
    ToolReturned,
    Trace,
)

Output = TypeVar("Output")


class CannotCheckError(Exception):
    """What a check needs is not there, so it is skipped."""


@dataclass(frozen=True)
class Case:
    spec: ProblemSpec
    plan: Plan
    trace: Trace
    read: Callable[[EvidenceRef], bytes]
    """The bytes of a piece of evidence, or a `CanonError` that says why not."""
    conclusion: Conclusion | None = None
    """What was reported, where that is held apart from the trace."""
    derive: Callable[[], Trace] | None = None
    """Makes the trace again from its step's record. The checks that judged that step then judge the claims' words."""

    @cached_property
    def derived(self) -> "Case | None":
        return replace(self, trace=self.derive(), derive=None) if self.derive else None

    @cached_property
    def claims(self) -> dict[str, Claim]:
        return {event.claim.id: event.claim for event in self.trace.all(ClaimEmitted)}

    @cached_property
    def evidence(self) -> dict[str, EvidenceRef]:
        return {event.evidence.id: event.evidence for event in self.trace.all(EvidenceRegistered)}

    @cached_property
    def results(self) -> dict[str, ToolResult]:
        """Of the calls that succeeded."""
        return {event.result.call_id: event.result for event in self.trace.all(ToolReturned) if event.result.success}

    @cached_property
    def finished(self) -> list[StepFinished]:
        return self.trace.all(StepFinished)

    @cached_property
    def final_ids(self) -> list[str]:
        return [name for output in self.outputs(Finalized) for name in output.final_claim_ids]

    def outputs(self, kind: type[Output]) -> list[Output]:
        return [event.output for event in self.finished if isinstance(event.output, kind)]

    def holds(self, support: SupportRef) -> bool:
        if support.kind is SupportKind.EVIDENCE:
            return support.ref_id in self.evidence
        return support.ref_id in (self.claims if support.kind is SupportKind.CLAIM else self.results)

    def content(self, support: SupportRef) -> bytes:
        """All the bytes of what a support names."""
        if not self.holds(support):
            raise CannotCheckError(f"{support.ref_id} is not in the trace")
        if support.kind is SupportKind.CLAIM:
            return self.claims[support.ref_id].statement.encode()
        if support.kind is SupportKind.TOOL_CALL:
            return encode(self.results[support.ref_id].result)
        return self.read(self.evidence[support.ref_id])
