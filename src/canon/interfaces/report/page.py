"""What the report says of a run, gathered in one pass over its record."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from canon.agent.memo.pipeline import write
from canon.audit.diff.comparison import compare
from canon.core.errors import ContractError
from canon.interfaces.report import flow_diagram, labels, quotes
from canon.interfaces.report.approvals import Matter
from canon.interfaces.report.material import material_of
from canon.interfaces.report.matrix import Matrix
from canon.interfaces.report.templating import templates
from canon.interfaces.report.wording import natural
from canon.record.claims import Finding, Outcome, Status
from canon.record.erasure import ERASURE, Erasure
from canon.record.header import RunMode
from canon.record.history import StepRecord, StepVerdict
from canon.record.output import Ruling
from canon.record.plan import ExecutionPlan
from canon.review.results import Reviewed, Run
from canon.review.versions import as_signed, for_outsiders
from canon.store.results import Result
from canon.store.run import StoredRun


def render(run: StoredRun, original: StoredRun | None = None, *, is_internal: bool = False) -> str:
    """With the run that it replays, the page also shows the answers before and after.

    Only an internal one has people's notes, the answers that they corrected, and text beyond each quote's paragraph.
    """
    reviewed = Reviewed(for_outsiders(run))
    contents, grid = _Contents.of(reviewed), Matrix.of(run.header.plan)
    citations = [citation for result in contents.results.values() for citation in result.leading.citations]
    sources = quotes.sources(citations, run.blobs, is_wide=is_internal)
    erasures = ((entry.read(Erasure), entry.recorded_at) for entry in run.read_entries(ERASURE))
    page = templates().get_template("report.html")
    return page.render(
        run=Run.outline(run),
        is_internal=is_internal,
        header=run.header,
        summary=run.summary,
        name=run.name,
        contents=contents,
        memo=write(material_of(reviewed, contents.results)),
        results=_in_order(contents.results, grid),
        not_reached=_not_reached(run.header.plan, contents.results),
        signatures=reviewed.summary().signatures,
        erasures=[(erasure, at) for erasure, at in erasures if erasure.steps.get(run.run_id)],
        grid=grid,
        comparison=compare(original, run) if original else None,
        signed_before=_as_signed(original) if original else {},
        sources=list(sources.values()),
        source_numbers={document: number for number, document in enumerate(sources)},
        cited={cited.source: cited for cited in sorted(citations, key=lambda cited: natural(cited.source))},
        picture=flow_diagram.draw(run.header.plan),
        box_size=(flow_diagram.WIDTH, flow_diagram.HEIGHT),
        timeline=_timeline(run, contents),
    )


def _as_signed(run: StoredRun) -> dict[int, Result]:
    """By step, the results on which a decision stood when the run was signed, without their notes."""
    try:
        results = [result for result in Reviewed(as_signed(run)) if result.review and result.review.stands]
    except ContractError:
        return {}
    return {result.step_index: result.but(review=result.review and result.review.but(note="")) for result in results}


@dataclass
class _Work:
    """What one agent did, and when."""

    started_at: str = ""
    ended_at: str = ""
    statuses: Counter[Status] = field(default_factory=Counter)


@dataclass
class _Contents:
    results: dict[int, Result] = field(default_factory=dict)
    """By step."""
    states: Counter[str] = field(default_factory=Counter)
    """How far people have got with them."""
    work: defaultdict[str, _Work] = field(default_factory=lambda: defaultdict(_Work))
    checks: defaultdict[str, Counter[Outcome]] = field(default_factory=lambda: defaultdict(Counter))
    objections: list[tuple[Result | None, Finding]] = field(default_factory=list)
    """One without a result is to the run as a whole."""
    decision: Ruling | None = None
    """The policy's worst, counting what still waits for a person."""
    approvals: list[Matter] = field(default_factory=list)
    awaited: Matter | None = None

    @classmethod
    def of(cls, reviewed: Reviewed) -> "_Contents":
        run = reviewed.run
        contents, history, pending = cls(), run.history(), run.standing.pending
        for record in history.steps_so_far():
            if run.summary.mode is not RunMode.DRY_RUN:
                contents._add_step(record, reviewed.result(record))
            if pending and pending.step_index == record.step.index:
                contents.awaited = Matter.of(record.review, record)
        for verdict in history.flow.values():
            contents._add_verdict(verdict)
            if pending and pending.step_index is None:
                contents.awaited = Matter.of(verdict)
        return contents

    def _add_step(self, record: StepRecord, result: Result) -> None:
        self.results[result.step_index] = result
        if result.review and result.status is not Status.ERASED:
            self.states[result.review.state] += 1
        work = self.work[result.agent]
        work.started_at, work.ended_at = work.started_at or record.started_at, record.ended_at or work.ended_at
        work.statuses[result.status] += 1
        self._add_verdict(record.review, record)

    def _add_verdict(self, verdict: StepVerdict, record: StepRecord | None = None) -> None:
        if verdict.approval:
            self.approvals.append(Matter.of(verdict, record))
        if judgement := verdict.judgement:
            self.decision = Ruling.worst({judgement.decision, self.decision or Ruling.PASS})
            result = self.results[record.step.index] if record else None
            self.objections += [(result, found) for found in judgement.objections]
            for found in judgement.findings:
                self.checks[labels.CHECKS.get(found.check, found.check)][found.outcome] += 1


def _in_order(results: dict[int, Result], grid: Matrix | None) -> list[Result]:
    """As the grid reads, and then the rest."""
    placed = [index for _, steps in grid.rows for index in steps if index is not None] if grid else []
    return [results[index] for index in dict.fromkeys([*placed, *results]) if index in results]


def _not_reached(plan: ExecutionPlan, results: dict[int, Result]) -> list[tuple[str, list[str]]]:
    """Each question or step that has no result, with the documents for which it has none."""
    left: dict[str, list[str]] = {}
    for step in plan.steps:
        if step.index not in results:
            left.setdefault(step.subject.text or step.agent, []).extend(filter(None, [step.subject.scope]))
    return [(asked, sorted(scopes, key=natural)) for asked, scopes in left.items()]


def _timeline(run: StoredRun, contents: _Contents) -> list[tuple[str, str]]:
    moments = [(e.timestamp_utc, said) for e in run.events() if (said := labels.MILESTONES.get(e.event_type))]
    for agent, work in contents.work.items():
        moments.append((work.started_at, f"“{agent}” began."))
        if work.ended_at:
            ended = (f"{labels.STATUSES[status]}: {count:,}." for status, count in work.statuses.items())
            moments.append((work.ended_at, f"“{agent}” ended. {' '.join(ended)}"))
    return sorted(moments, key=lambda moment: moment[0])
