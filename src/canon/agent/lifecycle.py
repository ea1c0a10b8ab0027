"""The phases of a pipeline, who acts in each, and which may follow which. Only the orchestrator moves between them."""

from enum import StrEnum

from canon.core.errors import CanonError
from canon.core.records import Record


class Phase(StrEnum):
    INIT = "INIT"
    PLAN = "PLAN"
    EXECUTE = "EXECUTE"
    JUDGE = "JUDGE"
    VERIFY = "VERIFY"
    FINALIZE = "FINALIZE"
    DONE = "DONE"
    ABORTED = "ABORTED"


class Role(StrEnum):
    PLANNER = "planner"
    READER = "reader"
    SUMMARIZER = "summarizer"
    CRITIQUE = "critique"
    JUDGE = "judge"
    VERIFIER = "verifier"
    ORCHESTRATOR = "orchestrator"


class Definition(Record):
    name: str
    roles: dict[Phase, tuple[Role, ...]]
    transitions: dict[Phase, tuple[Phase, ...]]
    versions: dict[Role, str]
    """Raise a role's version when the same input could make it write another brief."""


DEFINITION = Definition(
    name="auditable-doc-pipeline",
    roles={
        Phase.PLAN: (Role.PLANNER,),
        Phase.EXECUTE: (Role.READER, Role.SUMMARIZER, Role.CRITIQUE),
        Phase.JUDGE: (Role.JUDGE,),
        Phase.VERIFY: (Role.VERIFIER,),
        Phase.FINALIZE: (Role.ORCHESTRATOR,),
    },
    transitions={
        Phase.INIT: (Phase.PLAN, Phase.ABORTED),
        Phase.PLAN: (Phase.EXECUTE, Phase.ABORTED),
        Phase.EXECUTE: (Phase.JUDGE, Phase.ABORTED),
        Phase.JUDGE: (Phase.VERIFY, Phase.ABORTED),
        Phase.VERIFY: (Phase.FINALIZE, Phase.PLAN, Phase.ABORTED),
        Phase.FINALIZE: (Phase.DONE, Phase.ABORTED),
        Phase.DONE: (),
        Phase.ABORTED: (),
    },
    versions=dict.fromkeys(Role, "1") | {Role.READER: "3", Role.SUMMARIZER: "3"},
)

ROUND = (Phase.PLAN, Phase.EXECUTE, Phase.JUDGE, Phase.VERIFY)
"""A revision goes through all of these again, so no sentence reaches a brief past the verifier."""


def advance(path: tuple[Phase, ...], phase: Phase) -> tuple[Phase, ...]:
    if phase not in DEFINITION.transitions[path[-1]]:
        raise CanonError("bad_transition", f"The pipeline may not go from {path[-1]} to {phase}.")
    return (*path, phase)
