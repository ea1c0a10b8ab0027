"""The findings on a run of format 1, in today's form. The runtime reaches this edition only through here."""

from collections.abc import Iterable

from canon.checks.edition_1 import briefs, rules
from canon.checks.edition_1.contradictions import contradictions
from canon.checks.trace.review import review
from canon.core.blobs import Blobs
from canon.core.errors import CanonError
from canon.record import claims as today
from canon.record.format_1 import Output, unsealed
from canon.record.history import StepRecord
from canon.record.output import Engine, EngineFindings
from canon.record.policy import VerificationPolicy
from canon.record.reasoning import claims

_REVIEWS = {"reason_trace": review, "agent_trace": briefs.review}


def step_findings(stored: Output, blobs: Blobs, policy: VerificationPolicy) -> list[EngineFindings]:
    cost, limit = policy.rule_cost, policy.max_rule_cost
    content = (
        *rules.claim_findings(stored.conclusion, blobs),
        rules.finding("verification_cost_budget", f"the rules cost {cost}, over {limit}" if cost > limit else None),
        *_trace_findings(stored, blobs),
    )
    signature = (
        *(rules.check_citation(citation, blobs) for citation in stored.conclusion.citations),
        rules.artifact_finding(stored, blobs),
    )
    return [
        EngineFindings(engine=Engine.CONTENT, findings=_converted(content)),
        EngineFindings(engine=Engine.SIGNATURE, findings=_converted(signature)),
    ]


def flow_findings(records: Iterable[StepRecord]) -> EngineFindings:
    return EngineFindings(engine=Engine.CONTRADICTION, findings=_converted(contradictions(records)))


def _converted(old: Iterable[claims.Finding]) -> tuple[today.Finding, ...]:
    return tuple(today.Finding.model_validate(found.to_json()) for found in old)


def _trace_findings(stored: Output, blobs: Blobs) -> Iterable[claims.Finding]:
    if stored.trace is None:
        return [rules.finding("trace_present", "the step has claims and no trace")] if stored.conclusion.claims else []
    try:
        trace, conclusion = blobs.get(stored.trace.content_hash), unsealed(stored.conclusion, blobs)
        return _REVIEWS[stored.trace.artifact_type](trace, conclusion, blobs)
    except CanonError as error:
        return [rules.finding("trace_present", error.message)]
