"""Reason about one problem, and leave a run directory that verifies and replays on its own."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from canon.app.reason_limits import Metered, limits
from canon.app.reason_step import constrained, reason_from
from canon.core.canonical import fingerprint, sha256
from canon.core.config_files import load
from canon.core.errors import ContractError
from canon.core.progress import Progress, silent
from canon.core.settings import settings
from canon.core.version import VERSION
from canon.export.reason.directory import TRACE, RunDirectory, RunMeta, invariant_checksum, run_id
from canon.export.reason.files import filed_trace, publish, run_files
from canon.export.reason.trace_file import dump_trace, parse_trace
from canon.index.library import Library, tools
from canon.ingest.dataset import Dataset, scan
from canon.reason.readers.interface import Reader
from canon.reason.readers.registry import dump
from canon.reason.verification import VerificationReport
from canon.record.citations import cite, kept_excerpt
from canon.record.claims import Citation
from canon.record.history import CallKey, Effect
from canon.record.output import Failure
from canon.record.reasoning.claims import Conclusion
from canon.record.reasoning.problem import ProblemSpec
from canon.record.reasoning.trace import RuntimeDescriptor, ToolCalled, ToolDescriptor, ToolReturned
from canon.runtime.user_steps import UserStep, code_digest


@dataclass(frozen=True)
class ReasonRun:
    run_dir: Path
    meta: RunMeta
    fingerprint: str
    conclusion: Conclusion
    nearest: tuple[Citation, ...]
    report: VerificationReport
    dataset: Dataset | None


def load_problem(path: Path) -> tuple[ProblemSpec, Path | None]:
    spec = load(ProblemSpec, path, "spec")
    return spec, locate_corpus(spec, path.parent)


def locate_corpus(spec: ProblemSpec, folder: Path) -> Path | None:
    """It is tried from the spec's folder, then from the working directory."""
    if (named := spec.rules.corpus_path) is None:
        return None
    return folder / named if os.path.exists(folder / named) else Path(named)  # noqa: PTH110


def run_problem(
    spec: ProblemSpec,
    corpus: Path | None,
    reader: Reader,
    artifacts_dir: Path,
    *,
    preset: str = "default",
    seed: int = 0,
    leave_out: Sequence[Path] = (),
    progress: Progress = silent,
    functions: Mapping[str, UserStep] | None = None,
) -> ReasonRun:
    """`corpus` is where the spec's `corpus_path` leads. A run that is already there is served from its record."""
    _admit(spec, corpus)
    meter = Metered(limits())

    def watched(label: str, done: int, total: int) -> None:
        meter.check()
        progress(label, done, total)

    own = [*leave_out, artifacts_dir / "runs", artifacts_dir / "eval"]
    dataset = _scanned(corpus, own, meter, watched) if corpus else None
    library = Library(lambda: dataset, watched, functions) if dataset else None
    reader = constrained(reader, spec.rules)
    runtime = _described(reader, dataset, functions or {})
    run = RunDirectory(artifacts_dir / "runs" / run_id(spec.id, preset, seed, runtime))
    if recorded := run.root.is_dir():
        run.demand_intact(run.read(TRACE) if (run.root / TRACE).exists() else b"")
        meter.blobs.contents |= run.blobs().contents
    elif library:
        reader.prepare(watched)
    reasoning = reason_from(spec, reader, library, meter, _receipts(run) if recorded else {})
    meter.check()

    trace = dump_trace(filed_trace(reasoning.trace))
    meta = RunMeta(
        run_id=run.root.name,
        spec_id=spec.id,
        plan_id=reasoning.plan.id,
        trace_id=reasoning.trace.id,
        preset=preset,
        seed=seed,
        runtime=runtime.kind,
        runtime_descriptor=runtime,
        runtime_fingerprint=fingerprint(runtime),
        invariant_checksum=invariant_checksum(reasoning.plan.id, trace, runtime),
        producer_version=VERSION,
        reader=dump(reader),
        dataset_hash=dataset.hash if dataset else None,
    )
    if not recorded:
        files = run_files(reasoning, meta, meter.blobs)
        meter.limits.enforce("run_disk_quota_bytes", sum(map(len, files.values())))
        if not publish(run.root, files):
            return run_problem(
                spec,
                corpus,
                reader,
                artifacts_dir,
                preset=preset,
                seed=seed,
                leave_out=leave_out,
                progress=progress,
                functions=functions,
            )
    found, report = reasoning.conclusion, run.verify(trace, TRACE)
    nearest = tuple(cite(kept_excerpt(meter.blobs, near)) for near in found.nearest)
    return ReasonRun(run.root, meta, sha256(trace), found, nearest, report, dataset)


def _admit(spec: ProblemSpec, corpus: Path | None) -> None:
    if len(spec.description) > (limit := settings().max_question_chars):
        raise ContractError(
            "too_large", f"The description is over the limit of {limit:,} characters (CANON_MAX_QUESTION_CHARS)."
        )
    if corpus is None and (spec.rules.needs_retrieval or spec.rules.corpus_path):
        raise ContractError(
            "bad_spec", "The spec needs retrieval and has no corpus. Set constraints.corpus_path to a file or a folder."
        )


def _scanned(corpus: Path, own: Sequence[Path], meter: Metered, progress: Progress) -> Dataset:
    if meter.limits.retrieval_corpus_max_bytes:
        files = corpus.rglob("*") if corpus.is_dir() else [corpus]
        meter.limits.enforce("retrieval_corpus_max_bytes", sum(file.stat().st_size for file in files if file.is_file()))
    return scan(corpus, leave_out=own, progress=progress)


def _described(reader: Reader, dataset: Dataset | None, functions: Mapping[str, UserStep]) -> RuntimeDescriptor:
    """It covers the reader, the user's code and the documents, so a change to any makes another run."""
    data = [dataset.hash, dataset.extractors] if dataset else None
    config = fingerprint([VERSION, reader.version, dump(reader), data, *map(code_digest, functions.values())])
    described = [
        ToolDescriptor(name=used.name, version=used.version, config_fingerprint=config)
        for used in (*tools(reader.retrieval), *reader.tools())
    ]
    return RuntimeDescriptor(kind="canon", mode="live", tools=described)


def _receipts(run: RunDirectory) -> dict[CallKey, Effect]:
    trace, receipts = parse_trace(run.read(TRACE), TRACE), {}
    for called, returned in zip(trace.all(ToolCalled), trace.all(ToolReturned), strict=False):
        call, result = called.call, returned.result
        code, _, message = (result.error or "").partition(": ")
        error = None if result.success else Failure(code=code, message=message)
        receipts[call.id, 0] = Effect(
            call=call.id, tool=call.tool_name, version="", shown=call.arguments, receipt=result.result, error=error
        )
    return receipts
