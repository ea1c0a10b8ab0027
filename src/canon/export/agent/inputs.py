"""Reading the directories that `reason run` wrote, as the input of a brief."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from canon.agent.reason_runs import ReasonInput, ReasonRuns
from canon.checks.trace.case import Case
from canon.core.canonical import sha256
from canon.core.errors import ContractError
from canon.export.reason.directory import META, SPEC, TRACE, RunDirectory, RunMeta
from canon.export.reason.trace_file import parse_trace
from canon.record.citations import kept_document
from canon.record.claims import Status
from canon.record.documents import Excerpt
from canon.record.reasoning.claims import Claim, SupportKind
from canon.record.reasoning.plan import make_plan
from canon.record.reasoning.problem import ProblemSpec
from canon.record.reasoning.trace import Finalized


def reason_runs_at(path: Path) -> ReasonRuns | None:
    """Those that the path names: a run's directory or trace, a folder of runs, or the artifacts folder above that."""
    if (path.parent / META).is_file() and path.name == TRACE:
        path = path.parent
    roots = [path] if (path / META).is_file() else []
    for folder in () if roots else (path, path / "runs"):
        inside = sorted(folder.glob("[!.]*"))
        roots += inside if all((entry / META).is_file() for entry in inside) else []
    if roots and roots[0].parent == path / "runs" and {entry.name for entry in path.glob("[!.]*")} - {"runs", "eval"}:
        return None  # A folder of documents, among which there are runs.
    runs = sorted((_read(RunDirectory(root)) for root in roots), key=lambda run: run.question)
    return ReasonRuns.of(runs) if runs else None


def _read(directory: RunDirectory) -> ReasonInput:
    content = directory.read(TRACE)
    directory.demand_intact(content)
    spec, trace, blobs = directory.load(ProblemSpec, SPEC), parse_trace(content, TRACE), directory.blobs()
    case, report = Case(spec, make_plan(spec), trace, directory.evidence), directory.verify(content, TRACE)
    finals = [case.claims[name] for name in case.final_ids if name in case.claims]
    if report.failures and not finals:
        raise ContractError("bad_run", f"{directory.root} does not verify: {report.failures[0].message}.")
    status, answer = Status.REJECTED, None
    if not report.failures:
        status, answer = next((ending.status, ending.final_answer) for ending in case.outputs(Finalized))
    evidence = [case.evidence[name] for name in dict.fromkeys(_evidence_ids([] if report.failures else finals, case))]
    quotes = tuple(Excerpt(kept_document(blobs, found.document), found.span) for found in evidence)
    if [quote.sha256 for quote in quotes] != [found.sha256 for found in evidence]:
        raise ContractError("bad_run", f"The evidence in {directory.root} is not what its documents say.")
    identity = {
        "run_id": directory.load(RunMeta, META).run_id,
        "trace_id": trace.id,
        "fingerprint": sha256(content),
        "status": status.value,
        "claims": {claim.id: "rejected" if report.failures else claim.status.value for claim in finals},
    }
    confidence = min((claim.confidence for claim in finals), default=1)
    return ReasonInput(identity, " ".join(spec.description.split()), status, answer, confidence, quotes)


def _evidence_ids(claims: Sequence[Claim], case: Case) -> Iterator[str]:
    for support in (support for claim in claims for support in claim.supports):
        if support.kind is SupportKind.EVIDENCE:
            yield support.ref_id
        elif support.kind is SupportKind.CLAIM:
            yield from _evidence_ids([case.claims[support.ref_id]], case)
