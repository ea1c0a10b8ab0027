"""The record's terms, for a reader who is no programmer."""

from collections.abc import Iterable

from canon.audit.diff.comparison import ReplayVerdict
from canon.checks.registry import MEANINGS
from canon.record.claims import Finding, Status
from canon.record.events import EventType
from canon.record.header import ReplayKind, RunMode, RunStatus
from canon.record.output import Ruling
from canon.record.policy import ArbitrationRule
from canon.review.doubt import ABSENT

STATUSES = {
    Status.ANSWERED: "Answered",
    Status.SUPPORTED: "Supported",
    Status.CONTRADICTED: "Contradicted",
    Status.CONFLICTING: "Sources disagree",
    Status.INSUFFICIENT: ABSENT,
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

_MODES = {
    RunMode.DRY_RUN: "This is a dry run: the plan was walked through, and no question was answered.",
    RunMode.UNSAFE: "This review was made in unsafe mode, so it can never be certified.",
}

_UNCERTIFIABLE = "This review used more outside input than it declared, so it can never be certified."

ORIGINS = {
    ReplayKind.LIVE: "This repeats",
    ReplayKind.RECORDED: "This derives again, from the record alone,",
    ReplayKind.AGAINST: "This asks newer or other documents the same questions as",
    ReplayKind.OBSERVED: "This checks again, under its own rules,",
}

VERDICTS = {
    ReplayVerdict.ACCEPTABLE: "Nothing differs.",
    ReplayVerdict.ACCEPTABLE_WITH_WARNINGS: "It differs only in ways that the earlier review's rules allow.",
    ReplayVerdict.UNACCEPTABLE: "It does not reproduce the earlier review.",
    ReplayVerdict.NON_CERTIFIABLE: "It cannot be certified as reproducing the earlier review.",
}

_DIFFERENCES = {
    "the documents": "dataset",
    "the questions or settings": "plan_hash",
    "how text is taken from the files": "environment_fingerprint",
    "the rules for accepting an answer": "verification_policy_fingerprint",
    "your organisation's own program, or what it gave": "step_code artifacts",
    "the passages that were considered": "evidence",
    "the answers or how they were reached": "events statuses failed_steps",
    "new text that bears on an answer": "new_evidence",
    "how many answers stayed the same": "claim_overlap",
    "how often the sources disagree": "contradiction_delta",
    "the use of outside services": "entropy non_certifiable",
    "how the review ended": "status arbitration_decision",
}
_DIFFERS = {key: words for words, keys in _DIFFERENCES.items() for key in keys.split()}

CHANGES = {
    "added": "was added",
    "removed": "was removed",
    "edited": "was edited",
    "new_evidence": "has new text on this",
    "erased": "was erased, and the decision's text with it",
}
"""What has happened to a document since a decision."""

DECISIONS = {Ruling.PASS: "Passed", Ruling.ESCALATE: "Referred to a person", Ruling.FAIL: "Refused"}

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
    EventType.RUN_START: "The review started.",
    EventType.RUN_WAITING: "The review paused for approval.",
    EventType.HUMAN_INTERVENTION: "A person's decision was recorded.",
    EventType.EXECUTION_INTERRUPTED: "The review was interrupted.",
    EventType.RUN_RESUMED: "The review was resumed.",
    EventType.RUN_END: "The review ended.",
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
_SUPPORT = {
    "quote_support": "the claim was compared with its quotes in numbers, dates and negation",
    "answer_support": "the words of the short answer stand in its quotes",
}
"""The checks' own wording is part of stored records, and would be read as "the answer is right"."""
_MEANINGS = MEANINGS | _SUPPORT | {check: says for says, checks in _EDITION_1.items() for check in checks.split()}
CHECKS = {check: meaning[0].upper() + meaning[1:] for check, meaning in _MEANINGS.items()}
"""What each check makes sure of. Any other is shown by its name."""


def caution(mode: RunMode, is_certifiable: bool) -> str | None:
    return _MODES.get(mode, None if is_certifiable else _UNCERTIFIABLE)


def differences(keys: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(_DIFFERS.get(key, "how the review was set up") for key in keys))


def reader(name: str, destination: str | None) -> str:
    """`destination` is where the server's chat model is."""
    model = name.partition(":")[2]
    if name.lower().startswith("local+"):
        return f"Careful, then {model}: sends text to {destination} only where Canon is unsure"
    return _READERS.get(name) or f"{model}, a chat model: sends the documents to {destination}"


def objection(found: Finding) -> str:
    return f"The check “{CHECKS.get(found.check, found.check)}” failed: {found.detail.removesuffix('.')}."
