"""Write a brief, and leave a directory from which it can be derived again."""

import logging
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import orjson

from canon.agent.config import Logging, PipelineConfig
from canon.agent.lifecycle import DEFINITION
from canon.agent.pipeline import Orchestrator
from canon.agent.topics import topics
from canon.agent.trace import RunTrace
from canon.agent.trace_builder import PipelineRun
from canon.app.agent_inputs import ReasonInput, find_reason_runs, orchestrator_over
from canon.app.agent_step import attempt
from canon.checks.edition_1.briefs import review
from canon.core.blobs import MemoryBlobs
from canon.core.calls import Unrecorded
from canon.core.canonical import encode, fingerprint, sha256
from canon.core.errors import CanonError, ContractError
from canon.core.progress import Progress, silent
from canon.core.records import Json
from canon.core.settings import settings
from canon.export.agent.files import BRIEF, RESULT, TRACE, brief_text, final_result
from canon.export.reason.directory import BLOBS, MANIFEST, RunDirectory
from canon.index.library import Library
from canon.ingest.dataset import Dataset, scan
from canon.record.plan import Subject
from canon.record.reasoning.claims import Finding, Outcome


@dataclass(frozen=True)
class AgentRun:
    run: PipelineRun
    findings: tuple[Finding, ...]
    dataset: Dataset | None
    """None for a brief from reason runs."""
    blobs: MemoryBlobs

    @property
    def problem(self) -> CanonError | None:
        """Why the run is no success: what aborted it, its own veto, or a check that it failed."""
        if error := self.run.error:
            return error if isinstance(error, CanonError) else CanonError("interrupted", "The run was interrupted.")
        objections = "; ".join(found.detail for found in self.findings if found.outcome is not Outcome.PASSED)
        return CanonError("brief_rejected", f"The brief is not accepted: {objections}.") if objections else None


def run_agent(docs: Path, config: PipelineConfig, out: Path | None = None, progress: Progress = silent) -> AgentRun:
    """A run that aborts is returned, and written to `out`, like any other: see `problem`."""
    given, subject, blobs = _admitted(docs, config, out, progress), Subject("", config.task_goal), MemoryBlobs()
    if out:
        _make_room(out, docs)
    config.prepare(progress)
    if isinstance(given, Dataset):
        dataset, orchestrator_for = given, partial(Orchestrator.of, config, subject, Library(lambda: given, progress))
    else:
        dataset, orchestrator_for = None, partial(orchestrator_over, given, config)
    run = attempt(subject, orchestrator_for, Unrecorded(blobs), dataset_hash=_hash(given))
    if out:
        _publish(RunDirectory(out), run, blobs)
    _log(run.trace, config.logging)
    return AgentRun(run, review(run.to_bytes(), run.conclusion, blobs), dataset, blobs)


def run_on_text(text: str, config: PipelineConfig) -> AgentRun:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "text.txt")).write_bytes(text.encode(errors="replace"))
        return run_agent(path, config)


def preview(docs: Path, config: PipelineConfig, out: Path | None = None, progress: Progress = silent) -> Json:
    """What a run would do. It loads no model, sends nothing and writes no output."""
    given = _admitted(docs, config, out, progress)
    if isinstance(given, Dataset):
        found = {
            "topics": [topic.title for topic in topics(config.task_goal) if topic.title],
            "documents": len(given.sources),
            "skipped": [item.to_json() for item in given.skipped],
        }
    else:
        found = {"reason_runs": [run.identity["run_id"] for run in given]}
    if config.chat:
        config.chat.check_access()
    return {
        "dry_run": True,
        "task_goal": config.task_goal,
        "dataset_hash": _hash(given),
        **found,
        "tools": [f"{tool.name} {tool.version}" for tool in config.tools()],
        "config": config.to_json(),
        "config_hash": fingerprint(config),
        "pipeline_definition_hash": fingerprint(DEFINITION),
    }


def _hash(given: Dataset | list[ReasonInput]) -> str:
    return given.hash if isinstance(given, Dataset) else f"sha256:{fingerprint([run.identity for run in given])}"


def _admitted(docs: Path, config: PipelineConfig, out: Path | None, progress: Progress) -> Dataset | list[ReasonInput]:
    if not config.task_goal.strip():
        raise ContractError("bad_goal", "The goal is empty. Say what the brief should be about.")
    if len(config.task_goal) > (limit := settings().max_question_chars):
        raise ContractError(
            "too_large", f"The goal is over the limit of {limit:,} characters (CANON_MAX_QUESTION_CHARS)."
        )
    if runs := find_reason_runs(docs):
        if config.tools():
            raise ContractError("bad_config", f"{docs} holds reason runs, which are not read again. Give no reader.")
        return runs
    if config.retrieval.retriever:
        raise ContractError("bad_config", "agent run loads no code. Use a retriever in a manifest's pipeline task.")
    own = [Path(folder) for folder in (out, config.logging.log_dir) if folder]
    return scan(docs, leave_out=own, progress=progress)


def _make_room(out: Path, docs: Path) -> None:
    """Find out before any model is paid for. Only an earlier run's files are ever replaced."""
    if out.resolve() == docs.resolve() or ((out / MANIFEST).exists() and not (out / TRACE).exists()):
        raise ContractError("bad_output", f"{out} holds other work. Give --out a folder of its own.")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CanonError("cannot_write", f"Cannot write to {out}: {error.strerror}.") from error


def _publish(directory: RunDirectory, run: PipelineRun, blobs: MemoryBlobs) -> None:
    """The manifest goes last, so a directory that was left half written does not replay."""
    files = {
        TRACE: run.trace.model_dump_json(indent=2).encode(),
        RESULT: orjson.dumps(final_result(run), option=orjson.OPT_INDENT_2),
        BRIEF: f"{brief_text(run)}\n".encode(),
        **{BLOBS + digest: blob for digest, blob in blobs.contents.items()},
    }
    with suppress(CanonError, OSError):
        for name, digest in directory.manifest().items():
            if name == BLOBS + digest and name not in files and directory.read(name):
                (directory.root / name).unlink()
    for name, content in files.items():
        directory.write(name, content)
    directory.write(MANIFEST, encode({name: sha256(content) for name, content in files.items()}))


def _log(trace: RunTrace, config: Logging) -> None:
    """One line for each role's turn. The trace is the record; this is for log collectors."""
    if not config.log_dir:
        return
    lines = []
    for entry in trace.entries:
        level = "info" if entry.status == "success" else "error"
        if logging.getLevelName(level.upper()) >= logging.getLevelName(config.log_level.upper()):
            event = {"time": entry.end_time, "level": level, "run_id": trace.run_id, "node": entry.node}
            event |= {"status": entry.status} | ({"error": entry.error.code} if entry.error else {})
            lines.append(encode(event).decode() if config.structured_logging else " ".join(event.values()))
    path = Path(config.log_dir, config.log_file_name)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as log:
            log.writelines(f"{line}\n" for line in lines)
    except OSError as error:
        raise CanonError("cannot_write", f"Cannot write the log {path}: {error.strerror}.") from error
