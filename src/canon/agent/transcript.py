"""What the roles did while a brief was written. It is kept with the submission, and quotes no document."""

from enum import StrEnum

from pydantic import Field

from canon.agent.convergence import Convergence, Verdict
from canon.agent.lifecycle import Phase, Role
from canon.core.records import Json, Record
from canon.record.output import Failure


class StopReason(StrEnum):
    USER_INTERRUPTION = "user_interruption"
    CONVERGENCE_REACHED = "convergence_reached"
    CONFIDENCE_THRESHOLD_MET = "confidence_threshold_met"
    BUDGET_EXCEEDED = "budget_exceeded"
    MAX_ITERATIONS = "max_iterations"
    VERIFICATION_VETO = "verification_veto"
    FATAL_FAILURE = "fatal_failure"
    EPISTEMIC_FAILURE = "epistemic_failure"
    """The documents do not cover the goal, and no search is left to try."""


class ModelMetadata(Record):
    provider: str
    model_name: str
    temperature: float | None = Field(ge=0, le=2)
    max_tokens: int = Field(ge=0)


class RoleTurn(Record):
    role: Role
    phase: Phase
    iteration: int
    start_time: str
    end_time: str
    calls: tuple[str, ...] = ()
    """Their ids. The gate has recorded the calls themselves."""
    output: dict[str, Json] = {}
    scores: dict[str, float] = {}
    verdict: Verdict | None = None
    error: Failure | None = None
    is_interrupted: bool = False


class Transcript(Record):
    path: tuple[Phase, ...]
    turns: tuple[RoleTurn, ...]
    convergence: Convergence
    stop: StopReason
    model: ModelMetadata
    versions: dict[Role, str] = dict.fromkeys(Role, "1") | {Role.READER: "2", Role.SUMMARIZER: "2"}
    """Of the roles. The default is for a transcript that was stored without them."""
