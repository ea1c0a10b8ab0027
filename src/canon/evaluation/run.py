"""Score a reader against a suite's gold answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from canon.checks.conclusion import conclude
from canon.core.blobs import MemoryBlobs
from canon.core.calls import Unrecorded
from canon.core.canonical import encode, sha256
from canon.core.errors import CanonError, UnavailableError
from canon.core.output_files import replacing
from canon.core.progress import Progress, silent
from canon.core.records import Json
from canon.evaluation.measures import Scored, calibration, summarise
from canon.evaluation.suite import GoldCase, load_suite
from canon.index.library import Library
from canon.ingest.dataset import Dataset
from canon.reason.execution import reason_about
from canon.reason.readers.interface import Reader, ReadingKind
from canon.reason.readers.registry import dump
from canon.record.claims import Citation, Outcome, Status
from canon.record.history import CallKey, Effect
from canon.record.output import Conclusion
from canon.runtime.gate import LoneGate
from canon.runtime.user_steps import UserStep


@dataclass(frozen=True)
class Evaluation:
    summary: dict[str, Json]
    path: Path
    """Of the summary's file."""
    failures: list[dict[str, Json]]
    """The cases that failed verification or raised an error. A wrong answer that verifies is not one of them."""
    dataset: Dataset | None = None


@dataclass(frozen=True)
class _Trial:
    scored: Scored
    problems: list[str]
    gold_rank: int | None = None
    """Where among the retrieved passages the gold evidence first came, from 1."""
    receipts: dict[CallKey, Effect] = field(default_factory=dict)


def evaluate(
    name: str,
    reader_for: Callable[[ReadingKind], Reader],
    artifacts_dir: Path,
    *,
    preset: str = "default",
    seed: int = 0,
    progress: Progress = silent,
    functions: Mapping[str, UserStep] | None = None,
) -> Evaluation:
    """Each case is read twice: as configured, then with no floor on confidence, from the same calls, to calibrate."""
    suite = load_suite(name, progress)
    readers = {job: reader_for(job) for job in dict.fromkeys(case.job for case in suite.cases)}
    for reader in readers.values():
        reader.prepare(progress)
    library = Library(lambda: suite.dataset, progress, functions)
    results, unfloored, rows = [], [], []
    for done, case in enumerate(suite.cases, 1):
        reader, live = readers[case.job], Unrecorded(MemoryBlobs())
        first = second = _try(case, reader, library, LoneGate(live))
        if first.scored.conclusion.status is not Status.FAILED:
            second = _try(case, reader.but(min_confidence=0), library, LoneGate(live, first.receipts))
        results.append(first.scored)
        unfloored.append(second.scored)
        rows.append(_row(first))
        progress("Evaluating", done, len(suite.cases))

    citations = [citation for result in results for citation in result.wording.citations]
    summary = {
        "suite": suite.name,
        "cases": len(results),
        **summarise(results, [row["gold_rank"] for row in rows]),
        "bad_citations": sum(not _is_intact(citation, suite.dataset) for citation in citations),
        "calibration": calibration(unfloored),
        "dataset_hash": suite.dataset.hash,
        "readers": {job.value: dump(reader) for job, reader in readers.items()},
        "preset": preset,
        "seed": seed,
    }
    return replace(write_evaluation(summary, rows, artifacts_dir), dataset=suite.dataset)


def write_evaluation(summary: dict[str, Json], rows: list[dict[str, Json]], artifacts_dir: Path) -> Evaluation:
    out = artifacts_dir / "eval" / summary["suite"]
    _write(out / "cases.jsonl", b"".join(encode(row) + b"\n" for row in rows))
    failures = [{"id": row["id"], "problems": row["problems"]} for row in rows if row["problems"]]
    return Evaluation(summary, _write(out / "summary.json", encode(summary)), failures)


def _try(case: GoldCase, reader: Reader, library: Library, gate: LoneGate) -> _Trial:
    try:
        record = gate.record(case.job, case.subject, reason_about(reader, case.subject, library, gate))
        concluded = conclude(record, gate.blobs)
    except UnavailableError:
        raise
    except CanonError as error:
        return _Trial(Scored(case, Conclusion(status=Status.FAILED)), [f"{error.code}: {error}"])
    record.output = concluded.output
    scored = Scored(case, concluded.output.conclusion, record.wording(gate.blobs))
    problems = [f"{found.check}: {found.detail}" for found in concluded.findings if found.outcome is Outcome.FAILED]
    retrieved = concluded.output.evidence[: concluded.submission.notes["retrieved"]] if concluded.submission else ()
    rank = next((rank for rank, place in enumerate(retrieved, 1) if scored.is_gold(place)), None)
    return _Trial(scored, problems, rank, record.receipts)


def _write(path: Path, content: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(content)
    return path


def _row(trial: _Trial) -> dict[str, Json]:
    case, conclusion = trial.scored.case, trial.scored.conclusion
    return {
        **case.model_dump(mode="json", include={"id", "question", "statement", "scope", "expect"}, exclude_none=True),
        **conclusion.model_dump(mode="json", include={"status", "confidence"}),
        **trial.scored.wording.model_dump(mode="json", include={"answer", "citations"}),
        "right": trial.scored.right,
        "fault": trial.scored.fault,
        "gold_rank": trial.gold_rank,
        "problems": trial.problems,
    }


def _is_intact(citation: Citation, dataset: Dataset) -> bool:
    """Against the file on disk, where the span is into it."""
    document = dataset.document(citation.source)
    cited = (dataset.original(document) if citation.offsets == "file" else document.text)[slice(*citation.span)]
    return bool(cited) and (cited, sha256(cited)) == (citation.quote.encode(), citation.sha256)
