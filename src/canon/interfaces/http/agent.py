"""A brief on a text that comes with the request. It always runs offline."""

from datetime import datetime
from functools import partial

from fastapi import Response
from pydantic import Field

from canon.agent.config import resolve
from canon.app.agent import AgentRun, run_on_text
from canon.core.records import Json, Record
from canon.export.agent.files import final_result
from canon.interfaces.http import guard
from canon.interfaces.http.errors import as_json
from canon.interfaces.http.guard import Calling

router = guard.router("agent")


class Goal(guard.Body):
    text: str = Field(min_length=1, max_length=200_000)
    task_goal: str = Field(min_length=1, max_length=4000)
    context_id: str = Field(default="api-v1", min_length=1, max_length=128)
    config: dict[str, Json] | None = None
    """Has no effect: a request cannot choose a model."""


class Briefed(Record):
    success: bool
    context_id: str
    result: dict[str, Json]
    error: dict[str, Json] | None
    trace_metadata: dict[str, Json]


@router.post("/v1/run", response_model=Briefed)
@router.post("/run", include_in_schema=False)
async def agent_run(body: Goal, caller: Calling) -> Response:
    """Write a brief on the text in which every sentence has a verified citation."""
    done = await caller.do(partial(run_on_text, body.text, body.context_id, resolve({"task_goal": body.task_goal})))
    problem = done.problem
    error = problem and {"code": "EXECUTION_FAILED", "message": problem.message, "http_status": 422}
    briefed = Briefed(
        success=problem is None,
        context_id=body.context_id,
        result=_result(done),
        error=error,
        trace_metadata=done.trace.model_dump(mode="json", exclude={"entries"}),
    )
    return as_json(briefed.to_json() | (error or {}), 422 if problem else 200)


def _result(run: AgentRun) -> dict[str, Json]:
    trace = run.trace
    seconds = (datetime.fromisoformat(trace.completed_at) - datetime.fromisoformat(trace.started_at)).total_seconds()
    return {
        "result": final_result(run) | {"trace_path": None},
        "stages": {entry.node: entry.status for entry in trace.entries},
        "audit_trail": [entry.to_json() for entry in trace.entries],
        "final_status": run.result.model_dump(mode="json", exclude={"brief"}),
        "cache_hit": False,
        "revision_history": trace.convergence.to_json()["rounds"],
        "telemetry": {"total_duration": seconds},
        "execution_path": [entry.node for entry in trace.entries],
        "warnings": list(run.dataset.warnings),
        "stored_run_id": run.stored_run_id,
    }
