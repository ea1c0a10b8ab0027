"""Derive a run's trace again from its recorded tool results, with no corpus, model or network."""

from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import NoReturn

from canon.compat.reason.engine import reason
from canon.compat.reason.recorded import Recorded
from canon.compat.reason.run_directory import META, REPLAYED_TRACE, SPEC, RunDirectory, RunMeta
from canon.compat.reason.run_files import filed_trace
from canon.compat.reason.trace_file import dump_trace, parse_trace
from canon.core.canonical import sha256
from canon.core.config_files import read_config
from canon.core.errors import CanonError, ContractError
from canon.core.records import Json
from canon.index.library import Library
from canon.readers.registry import restore
from canon.record.v1.problem import ProblemSpec
from canon.record.v1.trace import Trace

_MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
"""What a reader may raise on a recorded result that is not of the shape its tool gives."""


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
    reader, library = restore(meta.reader), Library(_no_corpus) if meta.dataset_hash else None
    try:
        replayed = filed_trace(reason(spec, reader, library, Recorded.of(original, run.blobs())).trace)
    except (CanonError, *_MALFORMED) as error:
        raise ContractError("not_replayable", f"{trace_path} cannot be derived from its own record: {error}") from error
    again = dump_trace(replayed)
    summary = {"identical": again == content, **_differences(original, replayed)}
    return ReasonReplay(sha256(content), sha256(again), summary, run.write(REPLAYED_TRACE, again))


def _no_corpus() -> NoReturn:
    raise CanonError("not_recorded", "A replay reads no corpus.")


def _differences(original: Trace, replayed: Trace) -> dict[str, Json]:
    pairs = enumerate(zip_longest(original.events, replayed.events))
    return {
        "original_events": len(original.events),
        "replayed_events": len(replayed.events),
        "differing_events": [{"idx": n, "kind": (old or new).kind.value} for n, (old, new) in pairs if old != new],
    }
