"""The results that a change of documents touches, with the old and the new text side by side."""

from collections import Counter
from pathlib import Path

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from canon.app.impact import Impact
from canon.audit.impact.results import Affected, ImpactState, QuoteChange
from canon.core.operating_system import command_line
from canon.interfaces.cli.show_result import citation_view, indented
from canon.interfaces.cli.terminal import plain, say, warn

_MOST = 50
_NAMED = 5
_STYLES = {
    ImpactState.SOURCE_GONE: "bold red",
    ImpactState.CHANGED: "bold red",
    ImpactState.NEW_EVIDENCE: "bold yellow",
}
_ABSENT = {
    ImpactState.SOURCE_GONE: "The document is gone, or cannot be read.",
    ImpactState.CHANGED: "It no longer stands so.",
}


def show_impact(impact: Impact, docs: Path) -> None:
    touched = [claim for state in _STYLES for claim in impact.claims if claim.state is state]
    for claim in touched[:_MOST]:
        say(_claim_view(claim), "")
    if len(touched) > _MOST:
        say(f"And {len(touched) - _MOST:,} more; --json lists all.", "")
    states = ", ".join(f"{count:,} {state}" for state, count in impact.states.items() if count)
    say(plain(f"To review: {len(touched):,} of {len(impact.claims):,} results ({states}).", "bold"))
    for run_id, _ in Counter(claim.run_id for claim in touched).most_common(_NAMED):
        say(f"To ask again: canon replay --run-id {run_id[:8]} --against {command_line(docs)}")
    if skipped := impact.skipped:
        named = ", ".join(f"{file.source} ({file.reason})" for file in skipped[:_NAMED])
        warn(f"Files that could not be read, and so were not looked at ({len(skipped):,}): {named}.")


def _claim_view(claim: Affected) -> RenderableType:
    title = Text.assemble((f"{claim.state}  ", _STYLES[claim.state]), plain(claim.question, "bold cyan"))
    scope = plain(f"  in {claim.scope}" if claim.scope else "", "dim")
    answer = f": {' '.join(claim.answer.split())[:100]}" if claim.answer else ""
    table = Table("Then", "Now", box=None, pad_edge=False, padding=(0, 2), header_style="dim", expand=True)
    for column in table.columns:
        column.ratio, column.overflow = 1, "fold"
    for difference in claim.differences:
        if difference.state.needs_review:
            table.add_row(*_sides(difference))
    return Group(
        title + scope, indented(plain(f"Was {claim.status} in run {claim.run_id[:8]}{answer}")), indented(table)
    )


def _sides(difference: QuoteChange) -> tuple[RenderableType, RenderableType]:
    old, new = difference.old, difference.new
    return (
        citation_view(old) if old else Text("(new text)" if new else "(no quote)", "dim"),
        citation_view(new) if new else Text(_ABSENT[difference.state], "dim"),
    )
