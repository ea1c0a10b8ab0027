"""Deriving a brief again where the directory is of 0.1.0 or 0.2.0, and holds no record of its step."""

from collections.abc import Iterator

from canon.agent.convergence import Verdict
from canon.agent.lifecycle import Phase
from canon.agent.trace import ENDINGS, Brief, Line, PipelineResult, RunTrace, Section
from canon.agent.trace_builder import PipelineRun, epistemic_status
from canon.checks.edition_1.briefs import review, sentence
from canon.core.blobs import Blobs
from canon.core.records import Json
from canon.record.citations import cite, kept_excerpt
from canon.record.claims import ClaimStatus, Status
from canon.record.reasoning.claims import Conclusion, Outcome


def derived(trace: RunTrace, said: dict[str, Json], blobs: Blobs) -> PipelineRun:
    last = trace.entries[-1]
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
        citations=tuple(cite(kept_excerpt(blobs, cited), cited.mark) for cited in conclusion.citations),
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


def objections(run: PipelineRun, blobs: Blobs) -> list[str]:
    """A veto is left out: the directory of a vetoed brief is still true to its record."""
    findings = review(run.to_bytes(), run.conclusion, blobs) if run.conclusion.answer else ()
    return [
        f"{f.check}: {f.detail}" for f in findings if f.outcome is not Outcome.PASSED and f.check != "agent_verdict"
    ]
