"""What the report says of a run, gathered in one pass over its record."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from canon.audit.diff.comparison import compare
from canon.interfaces.report import flow_diagram, labels, quotes
from canon.interfaces.report.templating import templates
from canon.record.claims import Finding, Outcome, Status
from canon.record.header import RunMode
from canon.record.history import StepRecord, StepVerdict
from canon.review.results import Run
from canon.store.results import Result
from canon.store.run import StoredRun


def render(run: StoredRun, original: StoredRun | None = None) -> str:
    """With the run that it replays, the page also shows the answers before and after."""
    contents = _Contents.of(run)
    citations = [citation for result in contents.results for citation in result.citations]
    sources = quotes.sources(citations, run.blobs)
    page = templates().get_template("report.html")
    return page.render(
        run=Run.outline(run),
        header=run.header,
        summary=run.summary,
        standing=run.standing,
        contents=contents,
        matrix=_Matrix.of(contents.results),
        comparison=compare(original, run) if original else None,
        sources=list(sources.values()),
        source_numbers={document: number for number, document in enumerate(sources)},
        cited={citation.source: citation for citation in citations},
        picture=flow_diagram.draw(run.header.plan),
        box_size=(flow_diagram.WIDTH, flow_diagram.HEIGHT),
        timeline=_timeline(run, contents),
    )


@dataclass
class _Work:
    """What one agent did, and when."""

    started_at: str = ""
    ended_at: str = ""
    statuses: Counter[Status] = field(default_factory=Counter)


@dataclass
class _Contents:
    """A finding or a decision that has no result is about the run as a whole."""

    results: list[Result] = field(default_factory=list)
    work: defaultdict[str, _Work] = field(default_factory=lambda: defaultdict(_Work))
    checks: defaultdict[str, Counter[Outcome]] = field(default_factory=lambda: defaultdict(Counter))
    objections: list[tuple[Result | None, Finding]] = field(default_factory=list)
    approvals: list[tuple[Result | None, StepVerdict]] = field(default_factory=list)

    @classmethod
    def of(cls, run: StoredRun) -> "_Contents":
        contents, history = cls(), run.history()
        for record in history.steps_so_far():
            if run.summary.mode is not RunMode.DRY_RUN:
                contents._add_step(record, Result.of(record, run.blobs))
        for review in history.flow.values():
            contents._add_review(review, None)
        return contents

    def _add_step(self, record: StepRecord, result: Result) -> None:
        self.results.append(result)
        work = self.work[result.agent]
        work.started_at, work.ended_at = work.started_at or record.started_at, record.ended_at or work.ended_at
        work.statuses[result.status] += 1
        self._add_review(record.review, result)

    def _add_review(self, review: StepVerdict, result: Result | None) -> None:
        if review.approval:
            self.approvals.append((result, review))
        if review.judgement:
            self.objections += [(result, found) for found in review.judgement.objections]
            for found in review.judgement.findings:
                self.checks[labels.CHECKS.get(found.check, found.check)][found.outcome] += 1


class _Matrix(NamedTuple):
    questions: list[str]
    rows: dict[str, dict[str, Result]]
    """By document, then by question."""

    @classmethod
    def of(cls, results: list[Result]) -> "_Matrix | None":
        """There is one where a question was put to more than one document, and most cells have a result."""
        rows: dict[str, dict[str, Result]] = {}
        for result in results:
            if result.question and result.scope and result.uses in ("answer", "check"):
                rows.setdefault(result.scope, {}).setdefault(result.question, result)
        asked = Counter(result.question for result in results if result.question and result.scope in rows)
        cells = sum(map(len, rows.values()))
        return cls(list(asked), rows) if len(asked) < cells >= len(asked) * len(rows) / 2 else None


def _timeline(run: StoredRun, contents: _Contents) -> list[tuple[str, str]]:
    moments = [(e.timestamp_utc, said) for e in run.events() if (said := labels.MILESTONES.get(e.event_type))]
    for agent, work in contents.work.items():
        moments.append((work.started_at, f"“{agent}” began."))
        if work.ended_at:
            ended = (f"{labels.STATUSES[status]}: {count:,}." for status, count in work.statuses.items())
            moments.append((work.ended_at, f"“{agent}” ended. {' '.join(ended)}"))
    return sorted(moments, key=lambda moment: moment[0])
