"""The first event of a record says what the run set out to do, and the last how it stands."""

from enum import StrEnum
from typing import Literal

from pydantic import NonNegativeFloat, NonNegativeInt

from canon.core.records import Record
from canon.record.claims import Status
from canon.record.entropy import NonDeterminismPolicy
from canon.record.manifest import Exhaustion
from canon.record.output import Failure, Ruling
from canon.record.plan import ExecutionPlan
from canon.record.policy import VerificationPolicy

DIRECTORY = "directory"
"""The key under `platform` that says where `reason run` or `agent run` exported the run to."""


class RunMode(StrEnum):
    PLAN = "plan"
    DRY_RUN = "dry-run"
    LIVE = "live"
    OBSERVE = "observe"
    UNSAFE = "unsafe"


class RunStatus(StrEnum):
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    REJECTED = "rejected"
    WAITING = "waiting"
    INTERRUPTED = "interrupted"

    @property
    def is_final(self) -> bool:
        return self in (RunStatus.COMPLETED, RunStatus.FAILED, RunStatus.REJECTED)


class ExecutionBudget(Record):
    """None is no limit."""

    step_limit: NonNegativeInt | None = None
    token_limit: NonNegativeInt | None = None
    """On the tokens that providers report, plus the words in claims."""
    artifact_limit: NonNegativeInt | None = None
    artifact_step_limit: NonNegativeInt | None = None
    evidence_limit: NonNegativeInt | None = None
    trace_event_limit: NonNegativeInt | None = None
    """Checked around each step. The events that end a run are always written."""
    call_limit: NonNegativeInt | None = None
    """On attempts at external calls, retries included."""
    time_limit: NonNegativeFloat | None = None
    """Seconds of running, checked before each step and each call. A pause does not count."""
    cpu_time_limit: NonNegativeFloat | None = None
    """Seconds of this process's processor time since the run began or was resumed, checked as `time_limit` is."""


class SkippedFile(Record):
    source: str
    reason: str
    detail: str = ""


class DatasetRecord(Record):
    """The data as the run found it."""

    hash: str
    location: str
    documents: int
    inventory: str
    """The digest of a JSON object that gives each source's SHA-256."""
    skipped: tuple[SkippedFile, ...] = ()
    warnings: tuple[str, ...] = ()
    extractors: dict[str, str] = {}
    """The version of each stage that its documents went through. Format 1 has only the plan's list of all stages."""
    key: str | None = None
    """Which dataset it is, whatever that is called. Runs of 0.1.0 and 0.2.0 have none."""
    home: str | None = None
    """The real path of `location`, where that is the dataset's own folder."""
    inode: str | None = None
    """Of that folder, with its time of creation. It tells one that was moved from one that only looks alike."""
    wider_run: str | None = None
    """The run that last read the files which this one leaves out."""
    renamed: dict[str, str] = {}
    """For each name that a document has had in earlier runs, the name that it or its next version has now."""


class ReplayKind(StrEnum):
    """How a run goes over an earlier one."""

    LIVE = "live"
    RECORDED = "recorded"
    AGAINST = "against"
    OBSERVED = "observed"

    @property
    def is_from_record(self) -> bool:
        """Whether the run takes over the earlier one's proposals, and reads no document itself."""
        return self in (ReplayKind.RECORDED, ReplayKind.OBSERVED)


class Origin(Record):
    run_id: str
    form: ReplayKind


class Header(Record):
    format: Literal[1, 2]
    run_id: str
    mode: RunMode
    plan: ExecutionPlan
    plan_hash: str
    policy: VerificationPolicy | None
    """None in a dry run, which verifies nothing."""
    dataset: DatasetRecord
    nondeterminism_policy: NonDeterminismPolicy | None = None
    budget: ExecutionBudget = ExecutionBudget()
    strict: bool = False
    code: dict[str, str] = {}
    """For each step of the user's, the digest of the file that defines it."""
    origin: Origin | None = None
    parent_flow_id: str | None = None
    child_flow_ids: tuple[str, ...] = ()
    preset: str | None = None
    name: str | None = None
    """Of the review, where a person gave one."""
    reworded: dict[str, str] = {}
    """For each question that means the same as one decided earlier in the dataset, that one. Both are digests."""
    platform: dict[str, str] = {}
    """Recorded, and never a difference between runs."""

    @property
    def extractors(self) -> dict[str, str]:
        return self.dataset.extractors or self.plan.environment

    @property
    def policy_fingerprint(self) -> str | None:
        return self.policy.fingerprint if self.policy else None


class Pending(Record):
    """What a waiting run asks a person to decide."""

    step_index: int | None
    reason: str
    digest: str


class RunState(Record):
    status: RunStatus
    trace_hash: str
    statuses: dict[Status, int] = {}
    """How many steps ended each way."""
    decision: Ruling | None = None
    """The worst that arbitration reached anywhere in the run."""
    contradiction_count: int = 0
    exhaustion: Exhaustion | None = None
    non_certifiable: bool = False
    error: Failure | None = None
    pending: Pending | None = None
    notices: tuple[str, ...] = ()
    """Where steps were done otherwise than the plan says, because Canon has changed since."""
