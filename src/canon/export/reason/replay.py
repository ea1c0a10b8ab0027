"""Derive a run's trace again from what its reader proposed and the documents that it kept, with no reader."""

from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from canon.checks.trace.case import CannotCheckError
from canon.core.canonical import sha256
from canon.core.config_files import read_config
from canon.core.errors import CanonError, ContractError
from canon.core.records import Json
from canon.export.reason import edition_1
from canon.export.reason.directory import EDITION, META, REPLAYED_TRACE, SPEC, RunDirectory, RunMeta
from canon.export.reason.trace_file import dump_trace, parse_trace
from canon.record.reasoning.problem import ProblemSpec
from canon.record.reasoning.trace import (
    Trace,
)


@dataclass(frozen=True)
class ReasonReplay:
    original_trace_fingerprint: str
    replayed_trace_fingerprint: str
    diff_summary: dict[str, Json]
    replay_trace_path: Path

    @property
    def identical(self) -> bool:
        return self.original_trace_fingerprint == self.replayed_trace_fingerprint


def replay_run(trace_path: Path) -> ReasonReplay:
    content, run = read_config(trace_path, "trace"), RunDirectory.of(trace_path)
    original = parse_trace(content, str(trace_path))
    run.demand_intact(content)
    spec, meta = run.load(ProblemSpec, SPEC), run.load(RunMeta, META)
    try:
        if EDITION in original.metadata:
            replayed = run.derived(spec, meta.reader.get("retrieval", {}))[0].trace
        else:
            replayed = edition_1.derived(original, spec, run.blobs(), meta.reader.get("min_confidence") or 0)
    except (CanonError, CannotCheckError, ValueError, TypeError) as error:
        raise ContractError("not_replayable", f"{trace_path} cannot be derived from its own record: {error}") from error
    again = dump_trace(replayed)
    summary = {"identical": again == content, **_differences(original, replayed)}
    return ReasonReplay(sha256(content), sha256(again), summary, run.write(REPLAYED_TRACE, again))


def _differences(original: Trace, replayed: Trace) -> dict[str, Json]:
    pairs = enumerate(zip_longest(original.events, replayed.events))
    return {
        "original_events": len(original.events),
        "replayed_events": len(replayed.events),
        "differing_events": [{"idx": n, "kind": (old or new).kind.value} for n, (old, new) in pairs if old != new],
    }
