"""Derive a brief again from its directory alone, from its recorded claims and turns, with no reader."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from canon.agent.trace import RunTrace
from canon.agent.trace_builder import PipelineRun, pipeline_run
from canon.core.blobs import MemoryBlobs
from canon.core.canonical import decode, encode, sha256
from canon.core.config_files import load, parse_json
from canon.core.errors import CanonError
from canon.core.records import Json
from canon.export.agent import edition_1
from canon.export.agent.files import BRIEF, RESULT, TRACE, final_result
from canon.export.reason.directory import RunDirectory
from canon.export.step_file import BLOBS, STEP, StepFile
from canon.record.plan import Subject

_OUTCOME = ("verdict", "confidence", "epistemic_status", "stop_reason", "status", "brief", "citations")


@dataclass(frozen=True)
class AgentRecord:
    """A run's directory, read."""

    trace: RunTrace
    result: dict[str, Json]
    step: bytes | None
    """None in a directory of 0.1.0 or 0.2.0."""
    blobs: MemoryBlobs
    faults: list[str]
    """How its files depart from its manifest."""


def read_record(path: Path) -> AgentRecord:
    """`path` is the trace, or the directory itself."""
    path = path / TRACE if path.is_dir() else path
    trace, directory = load(RunTrace, path, "trace"), RunDirectory(path.absolute().parent.parent)
    manifest, step, blobs = directory.manifest(), None, MemoryBlobs()
    faults = [f"{name} is not in the manifest" for name in (TRACE, RESULT, BRIEF) if name not in manifest]
    for name, digest in manifest.items():
        content = None
        with suppress(CanonError):
            content = path.read_bytes() if name == TRACE else directory.read(name)
        if content is None or sha256(content) != digest:
            faults.append(f"{name} is missing" if content is None else f"{name} has changed")
        elif name == STEP:
            step = content
        elif name.startswith(BLOBS):
            blobs.put(content)
    result = parse_json(directory.read(RESULT), "run", RESULT)
    return AgentRecord(trace, result if isinstance(result, dict) else {}, step, blobs, faults)


def replay_agent(record: AgentRecord) -> list[str]:
    """How the record differs from what its claims, its documents and its roles' turns lead to. Empty if they match."""
    try:
        if record.step:
            again, objections = _derived(record.step, record.trace, record.blobs), []
        else:
            again = edition_1.derived(record.trace, record.result, record.blobs)
            objections = edition_1.objections(again, record.blobs)
    except (CanonError, ValueError, LookupError, TypeError):
        return [*record.faults, "the result cannot be derived from the record"]
    return [
        *record.faults,
        *_differences("the result", record.result, final_result(again)),
        *_differences("the trace", record.trace.to_json(), again.trace.to_json()),
        *objections,
    ]


def _derived(step: bytes, trace: RunTrace, blobs: MemoryBlobs) -> PipelineRun:
    concluded = StepFile.model_validate_json(step).concluded(
        "pipeline", Subject("", trace.task_goal, trace.scope), blobs
    )
    again = pipeline_run(concluded, blobs, trace.config, trace.dataset_hash)
    return replace(again, trace=again.trace.but(runtime_version=trace.runtime_version))


def compare(record: AgentRecord, run: PipelineRun) -> list[str]:
    """How a new run came out otherwise than the recorded one."""
    before, after = ({key: result.get(key) for key in _OUTCOME} for result in (record.result, final_result(run)))
    return [*record.faults, *_differences("the result", before, after)]


def _with_keys_of(recorded: Json, derived: Json) -> Json:
    """`derived`, with each citation cut down to the recorded fields, since a later Canon may have added some."""
    if isinstance(recorded, dict) and isinstance(derived, dict):
        keys = recorded if "quote" in derived else derived
        return {key: _with_keys_of(recorded.get(key), derived.get(key)) for key in keys}
    if isinstance(recorded, list) and isinstance(derived, list) and len(recorded) == len(derived):
        return list(map(_with_keys_of, recorded, derived))
    return derived


def _differences(what: str, recorded: dict[str, Json], derived: dict[str, Json]) -> Iterator[str]:
    derived = _with_keys_of(recorded, decode(encode(derived)))
    for key in recorded | derived:
        if (before := recorded.get(key)) != (after := derived.get(key)):
            short = all(len(str(value)) < 40 for value in (before, after))
            yield f"{what} differs in {key}" + (f": recorded {before}, now {after}" if short else "")
