"""The results that a change of documents touches, with the old and the new text side by side."""

from pathlib import Path

from rich.console import Group, RenderableType
from rich.text import Text

from canon.app.impact import Impact
from canon.audit.impact.results import Affected
from canon.audit.impact.revision import ImpactState
from canon.core.operating_system import command_line
from canon.core.phrases import listed
from canon.ingest.skipped import SkipReason
from canon.interfaces.cli.show_changes import differences_view, documents_view
from canon.interfaces.cli.show_result import indented
from canon.interfaces.cli.terminal import plain, say, warn

_MOST = 50
_NAMED = 5
_STYLES = {
    ImpactState.SOURCE_GONE: "bold red",
    ImpactState.CHANGED: "bold red",
    ImpactState.NEW_EVIDENCE: "bold yellow",
}


def show_impact(impact: Impact, docs: Path) -> None:
    touched = [claim for state in _STYLES for claim in impact.claims if claim.state is state]
    for claim in touched[:_MOST]:
        say(_claim_view(claim), "")
    if len(touched) > _MOST:
        say(f"And {len(touched) - _MOST:,} more; --json lists all.", "")
    say(*documents_view(impact.documents))
    if renamed := [f"{old} to {new}" for old, new in impact.renamed.items()]:
        say(plain(f"Renamed: {listed(renamed)}."))
    for label, names in (("Not yet asked", impact.unasked), ("New or changed, and cannot be read", impact.unread)):
        if names:
            say(plain(f"{label}: {listed(names)}.", "bold yellow"))
    if relied_on := [f"{source} ({count:,})" for source, count in impact.relied_on.items()]:
        say(plain(f"Results that were not flagged rest on these changed documents: {listed(relied_on)}."))
        say("Canon went by their words alone, and may have missed a change of meaning.")
    states = ", ".join(f"{count:,} {state}" for state, count in impact.states.items() if count)
    unseen = len({*impact.unasked, *impact.unread})
    more = f" Documents not yet asked: {unseen:,}." if unseen else ""
    say(plain(f"To review: {len(touched):,} of {len(impact.claims):,} results ({states}).{more}", "bold"))
    for run_id in impact.outdated_runs[:_NAMED]:
        say(f"To ask again: canon replay --run-id {run_id[:8]} --against {command_line(docs)}")
    if skipped := [file for file in impact.skipped if file.reason != SkipReason.OWN_OUTPUT]:
        named = listed([f"{file.source} ({file.reason})" for file in skipped], _NAMED)
        warn(f"Files that could not be read, and so were not looked at ({len(skipped):,}): {named}.")


def _claim_view(claim: Affected) -> RenderableType:
    title = Text.assemble((f"{claim.state}  ", _STYLES[claim.state]), plain(claim.question, "bold cyan"))
    scope = plain(f"  in {claim.scope}" if claim.scope else "", "dim")
    answer = f": {' '.join(claim.answer.split())[:100]}" if claim.answer else ""
    was = plain(f"Was {claim.status} in run {claim.run_id[:8]}{answer}")
    return Group(title + scope, indented(was), indented(differences_view(claim.differences)))
