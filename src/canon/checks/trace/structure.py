"""The checks that need no evidence: is the record well formed, complete, and at one with itself?

Each yields what is wrong.
"""

from collections import Counter
from collections.abc import Iterator

from canon.checks.trace.case import Case
from canon.record.claims import ClaimStatus
from canon.record.reasoning.claims import SupportKind
from canon.record.reasoning.plan import Plan, StepKind
from canon.record.reasoning.trace import (
    ClaimEmitted,
    Derived,
    EvidenceRegistered,
    Gathered,
    Insufficient,
    StepFinished,
    StepStarted,
    ToolCalled,
    ToolReturned,
    Trace,
    Verified,
    reasoning_hash,
)


def validate_plan(plan: Plan) -> list[str]:
    """What is wrong with a plan; nothing if it is a graph without cycles, named by its content."""
    problems = [] if plan.nodes else ["the plan has no steps"]
    earlier: set[str] = set()
    for node in plan.nodes:
        if node.id != node.content_id() or node.id in earlier or node.kind is not node.step.kind:
            problems.append(f"the {node.kind} step is repeated, or does not match its id or its kind")
        if not earlier.issuperset(node.dependencies):
            problems.append(f"the {node.kind} step depends on one that does not come before it")
        earlier.add(node.id)
    if not earlier.issuperset(end for edge in plan.edges for end in edge):
        problems.append("an edge names no step of the plan")
    if plan.id != plan.content_id():
        problems.append("the plan does not match its id")
    return problems


def validate_trace(trace: Trace, plan: Plan | None = None) -> list[str]:
    """What is wrong with a trace; nothing if its events are in order, each inside its step, and follow the plan."""
    problems = [] if trace.id == trace.content_id() else ["the trace does not match its id"]
    running, started = None, []
    for number, event in enumerate(trace.events):
        opens = type(event) is StepStarted
        if event.idx != number or running != (None if opens else event.step_id):
            return [*problems, f"event {number} is out of order, or outside its step"]
        if opens:
            running = event.step_id
            started.append(running)
        elif type(event) is StepFinished:
            running = None
    if running:
        problems.append("the last step never finished")
    if plan and (trace.plan_id, trace.spec_id, started) != (plan.id, plan.spec_id, [node.id for node in plan.nodes]):
        problems.append("the trace does not follow this plan")
    return problems


def core_invariants(case: Case) -> Iterator[str]:
    """Spec, plan and trace match their ids and each other, and the events are in order."""
    yield from validate_plan(case.plan)
    yield from validate_trace(case.trace, case.plan)
    if (case.plan.spec_id, case.plan.problem) != (case.spec.id, case.spec.description):
        yield "the plan is not for this problem"
    if len(case.claims) + len(case.evidence) != len(case.trace.all(ClaimEmitted) + case.trace.all(EvidenceRegistered)):
        yield "a claim or a piece of evidence is recorded twice"


def tool_linkage(case: Case) -> Iterator[str]:
    """Each call has one result, which follows it."""
    calls, returns = case.trace.all(ToolCalled), case.trace.all(ToolReturned)
    called_at = {event.call.id: event.idx for event in calls}
    returned = Counter(event.result.call_id for event in returns)
    for number, event in enumerate(calls):
        if returned[event.call.id] != 1 or called_at[event.call.id] != event.idx:
            yield f"{event.call.id} is not made once and answered once"
        if (event.call.call_idx, event.call.step_id) != (number, event.step_id):
            yield f"{event.call.id} is misnumbered, or names another step"
    for reply in returns:
        if called_at.get(reply.result.call_id, reply.idx) >= reply.idx:
            yield f"the result at event {reply.idx} follows no call"
        if reply.result.success == (reply.result.error is not None):
            yield f"the result at event {reply.idx} must be either a success or an error"


def claim_justifications(case: Case) -> Iterator[str]:
    """Each support names evidence, a validated claim or a successful call in the trace."""
    for claim in case.claims.values():
        for support in claim.supports:
            if not case.holds(support):
                yield f"{claim.id} rests on {support.ref_id}, which is not in the trace"
            elif support.kind is SupportKind.CLAIM and case.claims[support.ref_id].status is not ClaimStatus.VALIDATED:
                yield f"{claim.id} rests on {support.ref_id}, which is not validated"
    for output in case.outputs(Gathered):
        yield from (
            f"{name} was gathered, but is not in the trace" for name in output.evidence_ids if name not in case.evidence
        )


def reasoning_trace(case: Case) -> Iterator[str]:
    """Claims match their ids, the verify step and the digest in the metadata."""
    claims = case.claims.values()
    yield from (f"{claim.id} does not match its id" for claim in claims if claim.id != claim.content_id())
    if case.trace.metadata.get("reasoning_sha256") != reasoning_hash(claims):
        yield "the reasoning hash in the metadata is not that of the claims"
    if any(output.claim_ids != tuple(case.claims) for output in case.outputs(Derived)):
        yield "the derive step lists other claims than the trace holds"
    for output in case.outputs(Verified):
        verdicts = dict.fromkeys(output.validated_claim_ids, ClaimStatus.VALIDATED)
        verdicts |= dict.fromkeys(output.rejected_claim_ids, ClaimStatus.REJECTED)
        if verdicts != {claim.id: claim.status for claim in claims}:
            yield "the verify step does not give each claim the status that it has"


def insufficient_reasoning(case: Case) -> Iterator[str]:
    """There is a final claim or an insufficiency output, not both."""
    claimed, abstained = bool(case.final_ids), bool(case.outputs(Insufficient))
    if claimed and abstained:
        yield "there is both a final claim and a finding of insufficient evidence"
    if not claimed and not abstained:
        yield "there is neither a final claim nor a finding of insufficient evidence"


def required_steps(case: Case) -> Iterator[str]:
    """All five steps finished. Insufficiency stands for `derive`."""
    kinds = {node.id: node.kind for node in case.plan.nodes}
    done = {
        (kinds.get(event.step_id), "derive" if isinstance(event.output, Insufficient) else event.output.type)
        for event in case.finished
    }
    yield from (f"no {kind} step finished with its output" for kind in StepKind if (kind, kind.value) not in done)
