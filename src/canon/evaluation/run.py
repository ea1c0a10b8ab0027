"""Score a reader against a suite's gold answers."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from canon.compat.reason.engine import reason
from canon.compat.reason.recorded import Recorded
from canon.compat.reason.run_directory import RunDirectory
from canon.compat.reason.trace_file import jsonl
from canon.core.blobs import MemoryBlobs
from canon.core.calls import Recorder, Unrecorded
from canon.core.canonical import encode, sha256
from canon.core.errors import CanonError, UnavailableError
from canon.core.progress import Progress, silent
from canon.core.records import Json
from canon.evaluation.measures import Scored, calibration, summarise
from canon.evaluation.suite import GoldCase, Suite, load_suite
from canon.index.library import Library
from canon.ingest.dataset import Dataset
from canon.readers.interface import Reader, ReadingKind
from canon.readers.registry import dump
from canon.record.claims import Citation, Conclusion, Outcome, Status
from canon.record.v1.trace import Gathered, StepFinished, Trace
from canon.record.v1.trace_checks import review


@dataclass(frozen=True)
class Evaluation:
    suite: Suite
    summary: dict[str, Json]
    path: Path
    """Of the summary's file."""
    failures: list[dict[str, Json]]
    """The cases that failed verification or raised an error. A wrong answer that verifies is not one of them."""


@dataclass(frozen=True)
class _Attempt:
    scored: Scored
    problems: list[str]
    trace: Trace | None = None

    @property
    def gold_rank(self) -> int | None:
        outputs = [event.output for event in self.trace.all(StepFinished)] if self.trace else []
        gathered = sum(len(output.evidence_ids) for output in outputs if isinstance(output, Gathered))
        retrieved = enumerate(self.scored.conclusion.evidence[:gathered], 1)
        return next((rank for rank, place in retrieved if self.scored.is_gold(place)), None)


def evaluate(
    name: str,
    reader_for: Callable[[ReadingKind], Reader],
    artifacts_dir: Path,
    *,
    preset: str = "default",
    seed: int = 0,
    progress: Progress = silent,
) -> Evaluation:
    """Each case is read twice: as configured, then with no floor on confidence, from the same calls, to calibrate."""
    suite = load_suite(name, progress)
    readers = {job: reader_for(job) for job in dict.fromkeys(case.job for case in suite.cases)}
    for reader in readers.values():
        reader.prepare(progress)
    library = Library(lambda: suite.dataset, progress)
    results, unfloored, rows = [], [], []
    for done, case in enumerate(suite.cases, 1):
        reader, live = readers[case.job], Unrecorded(MemoryBlobs())
        first = second = _attempt(case, reader, library, live)
        if first.trace:
            second = _attempt(case, reader.but(min_confidence=0), library, Recorded.of(first.trace, live.blobs, live))
        results.append(first.scored)
        unfloored.append(second.scored)
        rows.append(_row(first))
        progress("Evaluating", done, len(suite.cases))

    citations = [citation for result in results for citation in result.conclusion.citations]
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
    out = RunDirectory(artifacts_dir / "eval" / suite.name)
    out.write("cases.jsonl", jsonl(rows))
    failures = [{"id": row["id"], "problems": row["problems"]} for row in rows if row["problems"]]
    return Evaluation(suite, summary, out.write("summary.json", encode(summary)), failures)


def _attempt(case: GoldCase, reader: Reader, library: Library, calls: Recorder) -> _Attempt:
    try:
        reasoning = reason(case.spec, reader, library, calls)
    except UnavailableError:
        raise
    except CanonError as error:
        return _Attempt(Scored(case, Conclusion(status=Status.FAILED)), [f"{error.code}: {error}"])
    conclusion = reasoning.conclusion
    findings = review(reasoning.to_bytes(), conclusion, calls.blobs)
    problems = [f"{finding.check}: {finding.detail}" for finding in findings if finding.outcome is not Outcome.PASSED]
    if problems:
        conclusion = conclusion.but(status=Status.REJECTED, answer=None, confidence=None, citations=())
    return _Attempt(Scored(case, conclusion), problems, reasoning.trace)


def _row(attempt: _Attempt) -> dict[str, Json]:
    case, conclusion = attempt.scored.case, attempt.scored.conclusion
    return {
        **case.model_dump(mode="json", include={"id", "question", "statement", "scope", "expect"}, exclude_none=True),
        **conclusion.model_dump(mode="json", include={"status", "answer", "confidence", "citations"}),
        "right": attempt.scored.right,
        "fault": attempt.scored.fault,
        "gold_rank": attempt.gold_rank,
        "problems": attempt.problems,
    }


def _is_intact(citation: Citation, dataset: Dataset) -> bool:
    """Against the file on disk, where the span is into it."""
    document = dataset.document(citation.source)
    cited = (dataset.original(document) if citation.offsets == "file" else document.text)[slice(*citation.span)]
    return bool(cited) and (cited, sha256(cited)) == (citation.quote.encode(), citation.sha256)
