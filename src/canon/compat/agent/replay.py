"""Derive a brief again from its directory alone, with no documents, models or network."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from canon.brief.config import resolve
from canon.brief.pipeline import PipelineRun, attempt
from canon.compat.agent.run import BRIEF, RESULT, TRACE, final_result
from canon.compat.agent.trace import Exchange, RunTrace
from canon.compat.reason.run_directory import BLOBS, RunDirectory
from canon.core.blobs import Blobs, MemoryBlobs
from canon.core.calls import Call
from canon.core.canonical import decode, encode, sha256
from canon.core.config_files import load, parse_json
from canon.core.errors import CanonError, UnavailableError
from canon.core.records import Json
from canon.index.library import Library
from canon.record.claims import Outcome
from canon.record.v1.brief_checks import review

_MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
"""What a role may raise on a receipt that is not of the shape its tool gives."""
_OUTCOME = ("verdict", "confidence", "epistemic_status", "stop_reason", "status", "brief", "citations")


@dataclass(frozen=True)
class AgentRecord:
    """A run's directory, read."""

    trace: RunTrace
    result: dict[str, Json]
    blobs: MemoryBlobs
    faults: list[str]
    """How its files depart from its manifest."""


def read_record(path: Path) -> AgentRecord:
    """`path` is the trace, or the directory itself."""
    path = path / TRACE if path.is_dir() else path
    trace, directory = load(RunTrace, path, "trace"), RunDirectory(path.absolute().parent.parent)
    manifest, blobs = directory.manifest(), MemoryBlobs()
    faults = [f"{name} is not in the manifest" for name in (TRACE, RESULT, BRIEF) if name not in manifest]
    for name, digest in manifest.items():
        content = None
        with suppress(CanonError):
            content = path.read_bytes() if name == TRACE else directory.read(name)
        if content is None or sha256(content) != digest:
            faults.append(f"{name} is missing" if content is None else f"{name} has changed")
        elif name.startswith(BLOBS):
            blobs.put(content)
    result = parse_json(directory.read(RESULT), "run", RESULT)
    return AgentRecord(trace, result if isinstance(result, dict) else {}, blobs, faults)


def replay_agent(record: AgentRecord) -> list[str]:
    """How the record differs from what its receipts lead to. Empty if they match."""
    trace = record.trace
    config, calls = resolve(trace.config, "The recorded configuration"), _Recorded(trace, record.blobs)
    try:
        again = attempt(trace.task_goal, config, Library(_no_documents), calls, trace.scope, trace.dataset_hash)
    except _MALFORMED:
        return [*record.faults, "a receipt in the trace is malformed"]
    findings = review(again.to_bytes(), again.conclusion, record.blobs) if again.conclusion.answer else ()
    return [
        *record.faults,
        *_differences("the result", record.result, final_result(again) | {"runtime_version": trace.runtime_version}),
        *_differences("the trace", _timeless(trace), _timeless(again.trace)),
        *(f"{f.check}: {f.detail}" for f in findings if f.outcome is not Outcome.PASSED and f.check != "agent_verdict"),
    ]


def compare(record: AgentRecord, run: PipelineRun) -> list[str]:
    """How a new run came out otherwise than the recorded one."""
    before, after = ({key: result.get(key) for key in _OUTCOME} for result in (record.result, final_result(run)))
    return [*record.faults, *_differences("the result", before, after)]


class _Recorded:
    def __init__(self, trace: RunTrace, blobs: Blobs) -> None:
        self.blobs = blobs
        self._receipts: dict[str, deque[Exchange]] = defaultdict(deque)
        self._outages: dict[str, Exchange] = {}
        for exchange in (exchange for entry in trace.entries for exchange in entry.calls):
            if exchange.transient:
                self._outages[exchange.id] = exchange
            else:
                self._receipts[exchange.id].append(exchange)

    def call(self, call: Call, act: Callable[[], Json]) -> Json:
        exchange = self._receipts[call.id].popleft() if self._receipts[call.id] else self._outages.get(call.id)
        if exchange is None:
            raise CanonError("receipt_missing", f"The trace holds no receipt for this call to {call.tool.name}.")
        if exchange.error:
            raise (UnavailableError if exchange.transient else CanonError)(exchange.error.code, exchange.error.message)
        return exchange.receipt


def _no_documents() -> NoReturn:
    raise CanonError("receipt_missing", "A replay reads no documents.")


def _timeless(trace: RunTrace) -> dict[str, Json]:
    entries = [
        entry.but(start_time="", end_time="", calls=tuple(call for call in entry.calls if not call.transient))
        for entry in trace.entries
    ]
    return trace.but(started_at="", completed_at="", runtime_version="", entries=tuple(entries)).to_json()


def _differences(what: str, recorded: dict[str, Json], derived: dict[str, Json]) -> Iterator[str]:
    derived = decode(encode(derived))
    for key in recorded | derived:
        if (before := recorded.get(key)) != (after := derived.get(key)):
            short = all(len(str(value)) < 40 for value in (before, after))
            yield f"{what} differs in {key}" + (f": recorded {before}, now {after}" if short else "")
