"""`reason eval` on a `problems.jsonl`: each line is a spec, which is run, verified, and held against its `expected`."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from canon.app.options import Options
from canon.app.reason import ReasonChoices, ReasonRun, locate_corpus, run_problem
from canon.core.config_files import parse_json, read_config, validate
from canon.core.errors import CanonError, ContractError, UnavailableError
from canon.core.progress import silent
from canon.core.records import Json, Record
from canon.evaluation.measures import mean
from canon.evaluation.run import Evaluation, write_evaluation
from canon.reason.readers.chat.quote_matching import holds
from canon.record.claims import ClaimStatus, Status
from canon.record.reasoning.problem import ProblemSpec
from canon.record.reasoning.trace import doc_id

PROBLEMS = "problems.jsonl"
_SUITES = Path("tooling/evaluation_suites")


class Expected(Record):
    """The keys of a spec's `expected` that are scored. Any others are labels."""

    status: Status | None = None
    answer: str | int | float | None = None
    sources: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Problem:
    line: int
    spec: ProblemSpec
    expected: Expected


def find_problems(suite: str) -> Path | None:
    """A folder that has `cases.jsonl` too is a suite of gold cases."""
    if Path(suite, "cases.jsonl").exists():
        return None
    given = [Path(suite)] if Path(suite).name == PROBLEMS else []
    return next(filter(Path.is_file, [*given, Path(suite, PROBLEMS), _SUITES / suite / PROBLEMS]), None)


def evaluate_problems(path: Path, choices: ReasonChoices, options: Options) -> Evaluation:
    """A measure is None where no problem says what to expect."""
    lines = enumerate(read_config(path, "suite").splitlines(), 1)
    problems = [_parsed(path, number, line) for number, line in lines if line.strip()]
    if not problems:
        raise ContractError("bad_suite", f"{path} holds no problem. Give one spec a line.")
    rows: list[dict[str, Json]] = []
    for problem in problems:
        row: dict[str, Json] = {
            "id": f"line {problem.line}",
            "spec_id": problem.spec.id,
            "description": problem.spec.description,
        }
        try:
            corpus = locate_corpus(problem.spec, path.parent)
            done = run_problem(problem.spec, corpus, choices, replace(options, progress=silent))
            row |= _scored(done, problem.expected)
        except UnavailableError:
            raise
        except CanonError as error:
            row |= {"status": Status.FAILED, "fault": "failed", "problems": [f"{error.code}: {error}"]}
        rows.append(row | {"right": not row["fault"] if problem.expected != Expected() else None})
        options.progress("Evaluating", len(rows), len(problems))
    paired = list(zip(rows, (problem.expected for problem in problems), strict=True))
    ranks = [row.get("gold_rank") for row, expected in paired if expected.sources]
    rights = [row["right"] for row in rows if row["right"] is not None]
    summary = {
        "suite": path.resolve().parent.name,
        "cases": len(rows),
        "scored": len(rights),
        "correct": mean(rights),
        "recall_at_k": mean(rank is not None for rank in ranks),
        "mrr": mean(1 / rank if rank else 0 for rank in ranks),
        "alignment_rate": mean(row["status"] == expected.status for row, expected in paired if expected.status),
        "faithfulness": mean(status is ClaimStatus.VALIDATED for row in rows for status in row.get("claims", ())),
        "insufficiency_rate": mean(row["status"] is Status.INSUFFICIENT for row in rows),
        "failure_taxonomy": dict(sorted(Counter(row["fault"] for row in rows if row["fault"]).items())),
    }
    labels = {"preset": choices.preset, "seed": choices.seed}
    return write_evaluation(summary | labels, rows, choices.artifacts_dir)


def _parsed(path: Path, number: int, line: bytes) -> _Problem:
    where = f"{path}, line {number}"
    fields = parse_json(line, "suite", where)
    try:
        spec = validate(ProblemSpec, fields, "suite", where)
    except ContractError as error:  # An error in the constraints does not know its line.
        raise ContractError("bad_suite", f"{where}: {error.message.removeprefix(f'{where}: ')}") from error
    given = spec.expected if isinstance(spec.expected, dict) else {"answer": spec.expected}
    scored = {key: value for key, value in given.items() if key in Expected.model_fields}
    return _Problem(number, spec, validate(Expected, scored, "suite", f"{where}, expected"))


def _scored(done: ReasonRun, expected: Expected) -> dict[str, Json]:
    found = done.conclusion

    def is_gold(source: str) -> bool:
        return not {source, doc_id(source)}.isdisjoint(expected.sources)

    wants_claim = expected.status is not Status.INSUFFICIENT and expected != Expected()
    faults = {
        "rejected": bool(done.report.failures),
        "missed": wants_claim and found.status is Status.INSUFFICIENT,
        "false_answer": expected.status is Status.INSUFFICIENT and found.status is not Status.INSUFFICIENT,
        "wrong_status": expected.status not in (None, found.status),
        "wrong_answer": expected.answer is not None and not holds(found.answer or "", str(expected.answer)),
        "wrong_evidence": bool(expected.sources) and not any(is_gold(cited.source) for cited in found.citations[:1]),
    }
    return {
        "run_dir": str(done.run_dir),
        "status": found.status,
        **found.model_dump(mode="json", include={"answer", "confidence", "citations"}),
        "claims": [claim.status for claim in found.claims],
        "gold_rank": next((rank for rank, place in enumerate(found.evidence, 1) if is_gold(place.source)), None),
        "fault": next((fault for fault, is_found in faults.items() if is_found), None),
        "problems": [failure.message for failure in done.report.failures],
    }
