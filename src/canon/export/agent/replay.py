"""Derive a brief again from its directory alone, from its recorded claims and turns, with no reader."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from canon.agent.convergence import Verdict
from canon.agent.lifecycle import Phase
from canon.agent.trace import ENDINGS, Brief, Line, PipelineResult, RunTrace, Section
from canon.agent.trace_builder import PipelineRun, epistemic_status
from canon.checks.edition_1.briefs import review, sentence
from canon.core.blobs import MemoryBlobs
from canon.core.canonical import decode, encode, sha256
from canon.core.config_files import load, parse_json
from canon.core.errors import CanonError
from canon.core.records import Json
from canon.export.agent.files import BRIEF, RESULT, TRACE, final_result
from canon.export.reason.directory import BLOBS, RunDirectory
from canon.record.citations import cite, kept_excerpt
from canon.record.claims import ClaimStatus, Status
from canon.record.reasoning.claims import Conclusion, Outcome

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
    """How the record differs from what its claims, its documents and its roles' turns lead to. Empty if they match."""
    trace = record.trace
    try:
        again = _derived(record)
    except (CanonError, ValueError, LookupError, TypeError):
        return [*record.faults, "the result cannot be derived from the record"]
    findings = review(again.to_bytes(), again.conclusion, record.blobs) if again.conclusion.answer else ()
    return [
        *record.faults,
        *_differences("the result", record.result, final_result(again)),
        *_differences("the trace", trace.to_json(), again.trace.to_json()),
        *(f"{f.check}: {f.detail}" for f in findings if f.outcome is not Outcome.PASSED and f.check != "agent_verdict"),
    ]


def _derived(record: AgentRecord) -> PipelineRun:
    trace, said, last = record.trace, record.result, record.trace.entries[-1]
    is_done = trace.status is Phase.DONE
    conclusion = Conclusion(
        status=last.output["status"] if is_done else Status.FAILED,
        answer=said["brief"],
        claims=said["claims"],
        citations=said["citations"],
        nearest=said["nearest"],
    )
    judged = last.output.get("claims", {})
    conclusion = conclusion.but(
        confidence=last.scores["confidence"] if conclusion.answer else None,
        claims=tuple(claim.but(status=ClaimStatus(judged[claim.id])) for claim in conclusion.claims),
        citations=tuple(cite(kept_excerpt(record.blobs, cited), cited.mark) for cited in conclusion.citations),
    )
    verdict = last.decision_artifact["verdict"] if is_done and last.decision_artifact else Verdict.VETO
    result = PipelineResult(
        status=trace.status,
        decision=verdict,
        epistemic_verdict=epistemic_status(verdict, conclusion),
        confidence=conclusion.confidence or 0,
        stop_reason=trace.stop_reason,
        model_metadata=trace.model_metadata,
        brief=Brief(sections=list(_sections(conclusion)), open_points=said["open_points"]),
    )
    return PipelineRun(result, _with_its_rounds(trace), conclusion)


def _sections(conclusion: Conclusion) -> Iterator[Section]:
    """The layout, read back from the text. A line that is no claim is left out, so that the checks find it."""
    ids = {sentence(claim, conclusion): claim.id for claim in reversed(conclusion.claims)}
    for block in (conclusion.answer or "").split("\n\n"):
        title, *rows = block.split("\n")
        known = [(row, ids[row.lstrip()]) for row in rows if row.lstrip() in ids]
        if known:
            yield Section(title=title, lines=[Line(claim_id=name, depth=row.index("-") // 2) for row, name in known])


def _with_its_rounds(trace: RunTrace) -> RunTrace:
    """Each round's score and verdict follow from its roles' entries."""
    rounds = []
    for number, recorded in enumerate(trace.convergence.rounds, 1):
        entries = [e for e in trace.entries if e.input["iteration"] == number and e.phase is not Phase.FINALIZE]
        scores = [score for entry in entries for score in entry.scores.values()]
        is_vetoed = any(Verdict.VETO in (entry.decision_artifact or {}).values() for entry in entries)
        verdict = Verdict.VETO if is_vetoed else Verdict.PASS
        rounds.append(recorded.but(score=round(sum(scores) / max(len(scores), 1), 4), verdict=verdict))
    convergence = trace.convergence.but(rounds=tuple(rounds))
    return trace.but(convergence=convergence, termination_reason=ENDINGS[trace.stop_reason][0])


def compare(record: AgentRecord, run: PipelineRun) -> list[str]:
    """How a new run came out otherwise than the recorded one."""
    before, after = ({key: result.get(key) for key in _OUTCOME} for result in (record.result, final_result(run)))
    return [*record.faults, *_differences("the result", before, after)]


def _with_keys_of(recorded: Json, derived: Json) -> Json:
    """A later Canon may say more of a citation than the one that wrote the directory."""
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
