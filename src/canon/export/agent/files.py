"""The result of a brief as its directory holds it."""

from collections.abc import Sequence

from canon.agent.trace_builder import PipelineRun
from canon.core.records import Json
from canon.record.claims import Citation

RESULT, BRIEF, TRACE = "result/final_result.json", "result/brief.txt", "trace/run_trace.json"


def final_result(run: PipelineRun) -> dict[str, Json]:
    result, trace, conclusion = run.result, run.trace, run.conclusion
    error = next((entry.error.to_json() for entry in trace.entries if entry.error), None)
    return {
        "run_id": trace.run_id,
        "verdict": result.decision.value,
        "confidence": result.confidence,
        "epistemic_status": result.epistemic_verdict.value,
        "stop_reason": result.stop_reason.value,
        "termination_reason": trace.termination_reason.value,
        "converged": trace.convergence.converged,
        "convergence_reason": trace.convergence_reason,
        "convergence_iterations": len(trace.convergence.rounds),
        "trace_path": TRACE,
        "runtime_version": trace.runtime_version,
        "model_metadata": result.model_metadata.to_json(),
        "task_goal": trace.task_goal,
        "status": conclusion.status.value,
        "brief": conclusion.answer,
        "open_points": list(result.brief.open_points),
        "citations": [citation.to_json() for citation in conclusion.citations],
        "claims": [claim.to_json() for claim in conclusion.claims],
        "nearest": [evidence.to_json() for evidence in conclusion.nearest],
        **({"reason_runs": given} if (given := trace.entries[0].output.get("reason_runs")) else {}),
    } | ({"error": error} if error else {})


def brief_text(run: PipelineRun) -> str:
    """The brief with its list of sources, or why there is none."""
    conclusion = run.conclusion
    if conclusion.answer:
        return f"{conclusion.answer}\n\nSources\n{_sources(conclusion.citations)}"
    reasons = {
        "insufficient": "The documents say nothing that bears on this goal.",
        "rejected": "No brief: verification refused every sentence.",
        "failed": "No brief: the run was aborted.",
    }
    return reasons[conclusion.status]


def _sources(citations: Sequence[Citation]) -> str:
    return "\n".join(f"[{number}] {cited.source}, {cited.where}" for number, cited in enumerate(citations, 1))
