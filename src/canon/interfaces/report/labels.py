"""The record's terms, for a reader who is no programmer."""

from canon.audit.diff.comparison import ReplayVerdict
from canon.checks.registry import MEANINGS
from canon.record.claims import Finding, Status
from canon.record.events import EventType
from canon.record.header import ReplayKind, RunMode, RunStatus
from canon.record.output import Decision
from canon.record.policy import ArbitrationRule

STATUSES = {
    Status.ANSWERED: "Answered",
    Status.SUPPORTED: "Supported",
    Status.CONTRADICTED: "Contradicted",
    Status.CONFLICTING: "Sources disagree",
    Status.INSUFFICIENT: "No evidence found",
    Status.DONE: "Done",
    Status.ERASED: "Erased",
    Status.REJECTED: "Rejected",
    Status.FAILED: "Failed",
    Status.WAITING: "Awaiting approval",
}

RUNS = {
    RunStatus.RUNNING: "In progress",
    RunStatus.COMPLETED: "Finished",
    RunStatus.FAILED: "Failed",
    RunStatus.REJECTED: "Rejected",
    RunStatus.WAITING: "Awaiting approval",
    RunStatus.INTERRUPTED: "Paused",
}

REVIEWS = {"open": "Not reviewed", "accepted": "Accepted", "corrected": "Corrected", "stale": "Needs a new look"}

_READERS = {
    "local": "Careful: reads for meaning, without sending anything anywhere",
    "local:small": "Lighter: quicker, and right less often",
    "lexical": "Quickest: only matches words, and is right least often",
}

UNFINISHED = {
    RunStatus.FAILED: "This review failed.",
    RunStatus.REJECTED: "This review was rejected.",
    RunStatus.WAITING: "This review waits for approval. Nothing in it is final.",
    RunStatus.INTERRUPTED: "This review is paused. Nothing in it is final.",
    RunStatus.RUNNING: "This review is still going on. Nothing in it is final.",
}

MODES = {
    RunMode.DRY_RUN: "This is a dry run: the plan was walked through, and no question was answered.",
    RunMode.UNSAFE: "This review was made in unsafe mode, so it can never be certified.",
}

UNCERTIFIABLE = "This review used more outside input than it declared, so it can never be certified."

ORIGINS = {
    ReplayKind.LIVE: "This repeats",
    ReplayKind.RECORDED: "This derives again, from the record alone,",
    ReplayKind.AGAINST: "This puts to newer or other documents the questions of",
    ReplayKind.OBSERVED: "This checks again, under its own rules,",
}

FORMS = {
    ReplayKind.LIVE: "repeats, on the documents as they were then found,",
    ReplayKind.RECORDED: "derives again, from the record alone,",
    ReplayKind.AGAINST: "puts to other documents the questions of",
    ReplayKind.OBSERVED: "checks again, under its own policy,",
}

VERDICTS = {
    ReplayVerdict.ACCEPTABLE: "Nothing differs.",
    ReplayVerdict.ACCEPTABLE_WITH_WARNINGS: "There are differences, and the first run allows them.",
    ReplayVerdict.UNACCEPTABLE: "There are differences that the first run does not allow.",
    ReplayVerdict.NON_CERTIFIABLE: "The replay cannot be certified.",
}

DECISIONS = {Decision.PASS: "Passed", Decision.ESCALATE: "Referred to a person", Decision.FAIL: "Refused"}

RULES = {
    ArbitrationRule.UNANIMOUS: "Every group of checks has to pass.",
    ArbitrationRule.QUORUM: "A quorum of the groups of checks decides. None can outvote a wrong quote or a gate.",
    ArbitrationRule.STRICT_FIRST_FAILURE: "The first group of checks that does not pass decides.",
}

USES = {
    "answer": "answers questions",
    "check": "checks statements",
    "retrieve": "finds passages",
    "pipeline": "writes a brief",
    "approval": "a person decides",
}

MILESTONES = {
    EventType.RUN_START: "The run started.",
    EventType.RUN_WAITING: "The run paused for approval.",
    EventType.HUMAN_INTERVENTION: "A person's decision was recorded.",
    EventType.EXECUTION_INTERRUPTED: "The run was interrupted.",
    EventType.RUN_RESUMED: "The run was resumed.",
    EventType.RUN_END: "The run ended.",
}

_EDITION_1 = {
    "each quote is exactly what its document says there": "evidence_hashes support_spans claim_mentions_evidence_hash",
    "each quote is from a document that was retrieved": (
        "bundle_evidence_ids_match_inputs claim_mentions_evidence_id claim_justifications"
    ),
    "no claim was found at odds with its quotes in numbers or negation": (
        "derived_claim_grounding finalize_present agent_brief"
    ),
    "the reasoning is recorded in full and in order": (
        "core_invariants tool_linkage reasoning_trace insufficient_reasoning required_steps unique_claim_ids "
        "trace_present agent_handoff agent_lifecycle"
    ),
    "the record holds all that it refers to": "claim_mentions_artifact_hash",
    "no claim weakens or rests on itself": "weakened_restatement circular_justification",
}
_MEANINGS = MEANINGS | {check: meaning for meaning, checks in _EDITION_1.items() for check in checks.split()}
CHECKS = {check: meaning[0].upper() + meaning[1:] for check, meaning in _MEANINGS.items()}
"""What each check makes sure of. Any other is shown by its name."""


def reader(name: str) -> str:
    return _READERS.get(name) or f"{name.partition(':')[2]}, a chat model that is sent passages of the documents"


def objection(found: Finding) -> str:
    return f"The check “{CHECKS.get(found.check, found.check)}” failed: {found.detail.removesuffix('.')}."
