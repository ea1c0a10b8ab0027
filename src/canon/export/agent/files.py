"""What a brief puts into its directory."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import orjson

from canon.agent.trace_builder import PipelineRun
from canon.core.blobs import Blobs
from canon.core.canonical import encode, sha256
from canon.core.errors import CanonError, ContractError
from canon.core.records import Json
from canon.export.reason.directory import MANIFEST, RunDirectory
from canon.export.step_file import BLOBS, step_files
from canon.record.claims import Citation
from canon.record.history import StepRecord

RESULT, BRIEF, TRACE = "result/final_result.json", "result/brief.txt", "trace/run_trace.json"


def make_room(out: Path, docs: Path) -> None:
    """Find out before any model is paid for. Only an earlier run's files are ever replaced."""
    if out.resolve() == docs.resolve() or ((out / MANIFEST).exists() and not (out / TRACE).exists()):
        raise ContractError("bad_output", f"{out} holds other work. Give --out a folder of its own.")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CanonError("cannot_write", f"Cannot write to {out}: {error.strerror}.") from error


def publish(out: Path, run: PipelineRun, record: StepRecord, blobs: Blobs) -> None:
    """The manifest goes last, so a directory that was left half written does not replay."""
    directory = RunDirectory(out)
    files = {
        TRACE: run.trace.model_dump_json(indent=2).encode(),
        RESULT: orjson.dumps(final_result(run), option=orjson.OPT_INDENT_2),
        BRIEF: f"{brief_text(run)}\n".encode(),
        **step_files(record, blobs),
    }
    with suppress(CanonError, OSError):
        for name, digest in directory.manifest().items():
            if name == BLOBS + digest and name not in files and directory.read(name):
                (directory.root / name).unlink()
    for name, content in files.items():
        directory.write(name, content)
    directory.write(MANIFEST, encode({name: sha256(content) for name, content in files.items()}))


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
        "insufficient": "No brief: Canon found no passage that it can rest one on.",
        "rejected": "No brief: verification refused every sentence.",
        "failed": "No brief: the run was aborted.",
    }
    return "\n".join([reasons[conclusion.status], *run.result.brief.open_points])


def _sources(citations: Sequence[Citation]) -> str:
    return "\n".join(f"[{number}] {cited.source}, {cited.where}" for number, cited in enumerate(citations, 1))
