"""Listings, inspections, explanations and validations, as a person reads them."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from canon.audit.explanation import ClaimExplanation, FailureExplanation, Ground
from canon.audit.validate.store import Validation
from canon.core.canonical import encode
from canon.interfaces.cli.show_plan import show_declarations, show_rows
from canon.interfaces.cli.show_result import QUOTES_ONLY, citation_view, indented, result_view
from canon.interfaces.cli.show_run import show_ending, show_notices
from canon.interfaces.cli.terminal import local_time, plain, say
from canon.record.claims import Finding, Outcome
from canon.record.header import ReplayKind, RunMode
from canon.record.history import StepVerdict
from canon.record.reasoning.claims import Claim, wording
from canon.store.results import Result
from canon.store.run import RunSummary, StoredRun


def show_inspection(run: StoredRun, *, with_events: bool) -> None:
    header, summary, standing = run.header, run.summary, run.standing
    show_declarations(header.plan, header.policy)
    rows = {"Mode": header.mode + (f", {as_replay(summary, header.origin.run_id)}" if header.origin else "")}
    rows |= {"Started": local_time(summary.started_at), "Last event": local_time(summary.updated_at)}
    show_rows(rows | {"Trace hash": standing.trace_hash, "Chain head": summary.chain_head})
    history = run.history()
    for record in history.steps_so_far() if header.mode is not RunMode.DRY_RUN else ():
        result = Result.of(record, run.blobs)
        say("", result_view(result), *map(indented, _review_lines(record.review)))
        if result.claim_id:
            say(indented(Text(f"Claim {result.claim_id[:21]}", "dim")))
    for phase, review in history.flow.items():
        say("", Text(f"The flow, {phase.replace('_', '-')}", "bold cyan"), *map(indented, _review_lines(review)))
    say("", Text(QUOTES_ONLY, "dim"))
    for event in run.events() if with_events else ():
        step = "" if event.step_index is None else f"step {event.step_index}"
        say(f"{event.event_index:>6}  {event.timestamp_utc[11:23]}  {event.event_type:<25} {step}".rstrip())
    show_notices(run)
    show_ending(run)


def as_replay(run: RunSummary, original: str) -> str:
    if run.replay_form is ReplayKind.AGAINST:
        return f"replay of {original} against other documents"
    return f"{run.replay_form} replay of {original}"


def _review_lines(review: StepVerdict) -> Iterator[RenderableType]:
    if judgement := review.judgement:
        objections = judgement.objections
        found = f"{len(objections)} failed" if objections else "none failed"
        yield Text(f"Checks of the quotes and the record: {found} ({judgement.decision})", "dim")
        yield from map(_finding_line, objections)
    if (approval := review.approval) and review.decided_at:
        verb = "Approved" if approval.approved else "Rejected"
        when = f"in run {approval.carried_from}" if approval.carried_from else f"on {local_time(review.decided_at)}"
        yield plain(f"{verb} by {approval.by} {when}, over digest {approval.digest[:12]}", "dim")


def _finding_line(finding: Finding) -> Text:
    style = {Outcome.PASSED: "green", Outcome.NOT_CHECKED: "yellow", Outcome.FAILED: "red"}[finding.outcome]
    detail = f": {finding.detail}" if finding.detail else ""
    return Text.assemble((f"{finding.outcome.replace('_', ' ')} ", style), plain(f"{finding.check}{detail}"))


def show_failure(explained: FailureExplanation) -> None:
    for step in explained.steps:
        say(plain(f"Step {step.step_index} ({step.id}) {step.question or ''}".rstrip(), "bold cyan"))
        lines = list(map(_finding_line, step.findings)) or [plain(f"{step.error.message} [{step.error.code}]")]
        for call in step.calls:
            outcome = f"failed: {call.error.message}" if call.error else f"replied, for {call.tokens} tokens"
            lines.append(plain(f"The call to {call.tool} {outcome}", "dim"))
        say(*map(indented, lines), "")
    if cause := explained.cause:
        say(f"Run {explained.run_id} is {explained.status}: {cause.message} [{cause.code}, {cause.failure_class}]")
    else:
        say(f"Run {explained.run_id} is {explained.status}, and nothing in it has failed.")


def show_claim(explained: ClaimExplanation) -> None:
    result = explained.result
    say(result_view(result))
    if explained.clause:
        say(indented(plain(f"The passage is from the finder for the kind of clause “{explained.clause}”.", "dim")))
    say("", Text("Claim", "bold"), indented(_claim_line(explained.claim)))
    say(*(indented(line, 4) for ground in explained.grounds for line in _ground_lines(ground)))
    for finding in (explained.claim.structured or {}).get("findings", ()):
        say(indented(_finding_line(Finding.model_validate(finding)), 4))
    if judgement := explained.judgement:
        say("", Text("Findings", "bold"))
        say(*(indented(_finding_line(found)) for found in judgement.findings))
        votes = ", ".join(f"{engine} {vote}" for engine, vote in judgement.votes.items())
        say("", f"Decision: {judgement.decision} ({votes}), under policy {explained.policy_fingerprint}")
    say(f"From step {result.step_index} of run {explained.run_id}.")


def _claim_line(claim: Claim) -> Text:
    return plain(f"{wording(claim)} ({claim.status}, {claim.id[:21]})")


def _ground_lines(ground: Ground) -> Iterator[RenderableType]:
    if cited := ground.citation:
        yield citation_view(cited, f"bytes {cited.span[0]} to {cited.span[1]}, sha256 {cited.sha256[:12]}")
        if ground.finding:
            yield indented(_finding_line(ground.finding))
    elif ground.claim:
        yield Text("builds on: ") + _claim_line(ground.claim)
        yield from (indented(line) for inner in ground.grounds for line in _ground_lines(inner))
    elif call := ground.call:
        yield plain(f"{call.tool} {encode(call.shown).decode()} gave {encode(call.receipt).decode()}")
    else:
        yield Text(f"a {ground.kind} that the record does not hold", "red")


def show_validation(validation: Validation) -> None:
    say(*(plain(problem, "red") for problem in validation.problems))
    say(*(f"Ledger head of {tenant}, after run {own.runs:,}: {own.head}" for tenant, own in validation.ledgers.items()))
    counted = f"finished runs: {validation.runs:,}, unfinished: {validation.unfinished:,}"
    is_damaged = bool(validation.problems)
    say(Text(f"The store is {'damaged' if is_damaged else 'valid'} ({counted}).", "red" if is_damaged else "green"))
