"""Every check that Canon makes: on a claim, on a step, and on a run as a whole.

A released check never changes. To improve one, raise `EDITION`, retire the old row and add a new one with that
version. A recorded replay runs the edition that its step was judged under. Edition 1 is in `edition_1/`.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Generic, TypeVar

from canon.checks.arithmetic import calculate
from canon.checks.support import PASSED, Checked, answer_support, quote_support
from canon.core.blobs import Blobs
from canon.core.calls import CALCULATE, Call
from canon.core.canonical import sha256
from canon.core.config_files import unknown
from canon.core.errors import CanonError, ContractError
from canon.core.records import Json
from canon.record.claims import Claim, Finding, Outcome, Status, Submission
from canon.record.documents import Excerpt
from canon.record.header import Header
from canon.record.manifest import DatasetState
from canon.record.output import ArtifactScope, CheckPhase, Engine, Output
from canon.record.policy import VerificationPolicy
from canon.record.trace_hash import Tally

EDITION = 4
Case = TypeVar("Case")


@dataclass(frozen=True)
class Check(Generic[Case]):
    name: str
    meaning: str
    """What it makes sure of, in words that follow "that"."""
    run: Callable[[Case], Checked | None]
    """None where there is nothing of its kind to check. It then leaves no finding."""
    engine: Engine = Engine.CONTENT
    version: int = 2
    """The edition that brought it."""
    retired: int | None = None
    """The first edition without it."""


def run_checks(checks: Iterable[Check[Case]], case: Case, edition: int = EDITION) -> Iterator[Finding]:
    for check in checks:
        is_in_edition = check.version <= edition and (check.retired is None or edition < check.retired)
        if is_in_edition and (found := check.run(case)):
            yield _finding(check.name, *found, check.version)


@lru_cache(maxsize=256)
def _finding(check: str, outcome: Outcome, detail: str, version: int) -> Finding:
    """Nearly all are one of a few, and are quicker to compare as the same object."""
    return Finding(check=check, outcome=outcome, detail=detail, version=version)


def _unless(problem: object) -> Checked:
    """A pass, unless there is a problem. Callers write `condition and "what is wrong"`."""
    return (Outcome.FAILED, str(problem)) if problem else PASSED


@dataclass(frozen=True)
class ClaimCase:
    claim: Claim
    quotes: list[Excerpt]
    """Those of its quotes, and of its prior claims', that are what their documents hold."""
    is_marked_well: bool
    grounds: list[str]
    """The texts of those quotes, of its prior claims and of its calculation."""
    rejected_priors: list[str]
    retrieved: Collection[str]
    results: Mapping[str, Json]
    """Of the step's calculations, by call id."""


def _quote_bytes(case: ClaimCase) -> Checked | None:
    if len(case.quotes) < len(case.claim.all_quotes):
        return Outcome.FAILED, "a quote is empty, or is not what the kept document holds at its place"
    return _unless(not case.is_marked_well and "the answer is marked outside the first quote") if case.quotes else None


def _quotes_retrieved(case: ClaimCase) -> Checked | None:
    strangers = [quote.source for quote in case.claim.quotes if quote.document not in case.retrieved]
    return _unless(strangers and f"no search returned {strangers[0]}") if case.claim.quotes else None


def _calculation(case: ClaimCase) -> Checked | None:
    if (made := case.claim.calculation) is None:
        return None
    if made.call not in case.results:
        return Outcome.FAILED, f"the record holds no result of the call {made.call}"
    if made.call != Call(CALCULATE, made.request).id:
        return Outcome.NOT_CHECKED, "it was not made with Canon's own calculator"
    if calculate(made.request) != case.results[made.call]:
        return Outcome.FAILED, "done again, it gives another result"
    if made.request.get("operation") != "sum":
        return PASSED
    is_linked = {earlier.value for earlier in case.claim.builds_on if earlier.value} <= {
        value for _, value in made.request["terms"]
    }
    is_reported = case.claim.value == case.results[made.call].get("value")
    return _unless(not (is_linked and is_reported) and "it is not the sum of the claims that it rests on")


def _supported(edition: int, case: ClaimCase) -> Checked | None:
    claim = case.claim
    return quote_support(claim.statement, claim.stance, case.quotes, case.grounds, edition) if case.quotes else None


CLAIM_CHECKS: tuple[Check[ClaimCase], ...] = (
    Check(
        "claim_requires_evidence",
        "each claim has a quote",
        lambda case: None if case.claim.defects else _unless(not case.claim.all_quotes and "the claim quotes nothing"),
    ),
    Check(
        "confidence_in_range",
        "each confidence lies between 0 and 1",
        lambda case: _unless(not 0 <= case.claim.confidence <= 1 and f"it is {case.claim.confidence}"),
    ),
    Check("citation_bytes", "each quote is exactly what its document says there", _quote_bytes, Engine.SIGNATURE),
    Check("claim_supports_known_evidence", "each quote is from a document that was retrieved", _quotes_retrieved),
    Check(
        "prior_claim",
        "each claim that another builds on holds",
        lambda case: _unless(", ".join(case.rejected_priors)) if case.claim.builds_on else None,
    ),
    Check("calculation", "each calculation is right", _calculation),
    Check("quote_support", "the quotes bear out the claim", partial(_supported, 2), retired=3),
    Check("quote_support", "the quotes bear out the claim", partial(_supported, 3), version=3, retired=4),
    Check("quote_support", "the quotes bear out the claim", partial(_supported, 4), version=4),
)

ANSWER_CHECKS: tuple[Check[tuple[str, list[str]]], ...] = (
    Check("answer_support", "the quotes bear out the answer", lambda case: answer_support(*case)),
)
"""On a short answer, and the texts of all the claims behind it. They count for the main claim."""

READER_DEFECTS = {
    "passage_offered": "the model cites only passages that it was shown",
    "quote_found": "each quote that the model gave is in its passage",
    "quote_wording": "the model says no more than its quotes do",
    "verdict_given": "the model gave a verdict",
}
"""What a reader may find wrong with its own claim. It can reject the claim that way, and can never pass it."""


@dataclass(frozen=True)
class StepCase:
    output: Output
    submission: Submission | None
    blobs: Blobs
    policy: VerificationPolicy


def _cost(case: StepCase) -> Checked:
    cost, limit = case.policy.rule_cost, case.policy.max_rule_cost
    return _unless(cost > limit and f"the rules cost {cost}, over {limit}")


def _veto(case: StepCase) -> Checked | None:
    veto = case.submission and case.submission.veto
    return (Outcome.FAILED, f"the pipeline vetoed its own brief ({veto})") if veto else None


def _kept_content(case: StepCase) -> Checked | None:
    digests = [made.content_hash for made in case.output.artifacts if made.scope is not ArtifactScope.EPHEMERAL]
    try:
        altered = [digest for digest in digests if sha256(case.blobs.get(digest)) != digest]
    except CanonError as error:
        return Outcome.FAILED, error.message
    return _unless(altered and f"the content kept as {altered[0]} has another digest") if digests else None


STEP_CHECKS: tuple[Check[StepCase], ...] = (
    Check("verification_cost_budget", "the policy's rules stay within their cost", _cost),
    Check("agent_verdict", "the pipeline stands by its brief", _veto),
    Check("artifact_store_integrity", "the record holds all that it refers to", _kept_content, Engine.SIGNATURE),
)


@dataclass(frozen=True)
class RunCase:
    header: Header
    tally: Tally
    policy: VerificationPolicy


def _required_evidence(case: RunCase) -> Checked | None:
    missing = ", ".join(sorted(case.tally.missing_evidence))
    return _unless(missing and f"the run does not cite {missing}") if case.policy.required_evidence else None


def _randomness(case: RunCase) -> Checked | None:
    rules, tolerance = case.policy.rules, case.policy.randomness_tolerance
    random = ", ".join(rule.rule_id for rule in rules if rule.randomness_requirement.rank > tolerance.rank)
    return _unless(random and f"{random} is more random than {tolerance}") if rules else None


def _contradiction(case: RunCase) -> Checked | None:
    steps, statuses = case.tally.contradicting, case.tally.statuses
    has_verdicts = statuses[Status.SUPPORTED] + statuses[Status.CONTRADICTED] > 1
    return _unless(steps and f"step {steps[0]} gives the opposite of an earlier verdict") if has_verdicts else None


RUN_CHECKS: tuple[Check[RunCase], ...] = (
    Check("required_evidence", "the run cites what the policy requires", _required_evidence),
    Check("rule_randomness_exceeds_policy", "no rule is more random than the policy allows", _randomness),
    Check("direct_contradiction", "no statement has opposite verdicts", _contradiction, Engine.CONTRADICTION),
)


def _gate(name: str, meaning: str, breaches: Callable[[RunCase], int], complaint: str) -> Check[RunCase]:
    return Check(name, meaning, lambda case: _unless((n := breaches(case)) and complaint.format(n)), Engine.GATES)


GATES = {
    CheckPhase.PRE_EXECUTION: (
        _gate(
            "dataset_frozen",
            "the set of documents is declared frozen",
            lambda case: case.header.plan.manifest.dataset.dataset_state is not DatasetState.FROZEN,
            "the dataset is not frozen",
        ),
        _gate(
            "no_skipped_files",
            "every file could be read",
            lambda case: len(case.header.dataset.skipped),
            "files skipped: {}",
        ),
    ),
    CheckPhase.POST_EXECUTION: (
        _gate(
            "all_answered",
            "every question found evidence",
            lambda case: case.tally.statuses[Status.INSUFFICIENT],
            "results that are insufficient: {}",
        ),
        _gate(
            "no_conflicts",
            "no sources disagree",
            lambda case: case.tally.statuses[Status.CONFLICTING],
            "results whose sources disagree: {}",
        ),
    ),
}
"""The conditions that a manifest may name under `verification_gates`."""

_ALL_GATES = [gate for gates in GATES.values() for gate in gates]
_ALL: list[Check[Json]] = [*CLAIM_CHECKS, *ANSWER_CHECKS, *STEP_CHECKS, *RUN_CHECKS, *_ALL_GATES]
GATE_NAMES = tuple(gate.name for gate in _ALL_GATES)
MEANINGS = {check.name: check.meaning for check in _ALL} | READER_DEFECTS
ENGINES = {check.name: check.engine for check in _ALL}

_ALWAYS_HOLD = (
    *("unique_claim_ids", "bundle_evidence_ids_match_inputs", "weakened_restatement", "circular_justification"),
    *("claim_mentions_evidence_id", "claim_mentions_evidence_hash", "claim_mentions_artifact_hash"),
)
"""Checks of edition 1 that a policy may still name. No result that is derived from its claims can break them."""


def check_policy(policy: VerificationPolicy) -> None:
    """Refuse a policy that names a check which does not exist."""
    of_claims = (*(check.name for check in CLAIM_CHECKS), *_ALWAYS_HOLD)
    for key, names, known in (
        ("rules", [rule.rule_id for rule in policy.rules], of_claims),
        ("fail_on", policy.fail_on, (*ENGINES, *_ALWAYS_HOLD)),
        ("escalate_on", policy.escalate_on, (*ENGINES, *_ALWAYS_HOLD)),
    ):
        if strangers := [name for name in names if name not in known]:
            raise ContractError("bad_policy", f"The policy's {key}: {unknown('rule', strangers[0], known)}.")
