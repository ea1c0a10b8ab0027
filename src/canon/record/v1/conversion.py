"""A format-1 step in today's terms: its output for display, and the findings of its own checks for arbitration."""

from collections.abc import Iterable

from canon.core.blobs import Blobs
from canon.core.errors import CanonError
from canon.record import claims as today
from canon.record.output import Conclusion, Engine, EngineFindings, Output, answer_digest
from canon.record.policy import VerificationPolicy
from canon.record.v1 import brief_checks, claims, rules, trace_checks
from canon.record.v1.redaction import unsealed

_REVIEWS = {"reason_trace": trace_checks.review, "agent_trace": brief_checks.review}


def converted(stored: claims.Output) -> Output:
    old = stored.conclusion
    conclusion = Conclusion(
        status=old.status,
        confidence=old.confidence,
        answer_sha256=answer_digest(old.answer),
        claims=[{"id": claim.id, "status": claim.status} for claim in old.claims],
        cited=[citation.place for citation in old.citations],
        words=sum(len(claim.statement.split()) for claim in old.claims),
    )
    return Output(
        format=2,
        evidence=old.evidence,
        nearest=old.nearest,
        artifacts=stored.artifacts,
        ranking=stored.ranking,
        conclusion=conclusion,
    )


def wording(stored: claims.Output) -> today.Wording:
    old = stored.conclusion
    statements = {claim.id: claim.statement for claim in rules.standing(old)}
    return today.Wording(answer=old.answer, citations=old.citations, statements=statements)


def step_findings(stored: claims.Output, blobs: Blobs, policy: VerificationPolicy) -> list[EngineFindings]:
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
        EngineFindings(engine=Engine.CONTENT, findings=findings(content)),
        EngineFindings(engine=Engine.SIGNATURE, findings=findings(signature)),
    ]


def findings(old: Iterable[claims.Finding]) -> tuple[today.Finding, ...]:
    return tuple(today.Finding.model_validate(found.to_json()) for found in old)


def _trace_findings(stored: claims.Output, blobs: Blobs) -> Iterable[claims.Finding]:
    if stored.trace is None:
        return [rules.finding("trace_present", "the step has claims and no trace")] if stored.conclusion.claims else []
    try:
        trace, conclusion = blobs.get(stored.trace.content_hash), unsealed(stored.conclusion, blobs)
        return _REVIEWS[stored.trace.artifact_type](trace, conclusion, blobs)
    except CanonError as error:
        return [rules.finding("trace_present", error.message)]
