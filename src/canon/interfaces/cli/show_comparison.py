"""Two runs side by side: the answers before and after, and why."""

from collections import Counter

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from canon.audit.diff.changes import ResultChange, ResultChangeKind
from canon.audit.diff.comparison import Comparison, ReplayVerdict
from canon.interfaces.cli.show_changes import differences_view, documents_view, words_view
from canon.interfaces.cli.show_result import heading, indented, outcome_view
from canon.interfaces.cli.terminal import plain, say
from canon.store.results import Result

_MEANINGS = {
    "dataset": "the documents",
    "plan_hash": "the plan: its questions, settings or declarations",
    "environment_fingerprint": "the versions of the text extractors",
    "verification_policy_fingerprint": "the policy",
    "step_code": "the code of your steps",
    "events": "what was retrieved, claimed or decided",
    "evidence": "the passages retrieved",
    "artifacts": "what your steps produced",
    "statuses": "how the steps ended",
    "failed_steps": "which steps failed",
    "processor": "another kind of processor, which moves a model's scores a little",
    "entropy": "the entropy used",
    "new_evidence": "new text that bears on a result",
    "non_certifiable": "the replay can never be certified",
}
_COLOURS = {ReplayVerdict.ACCEPTABLE: "green", ReplayVerdict.ACCEPTABLE_WITH_WARNINGS: "yellow"}


def show_comparison(comparison: Comparison) -> None:
    for kind in (ResultChangeKind.CHANGED, ResultChangeKind.NEW_EVIDENCE, ResultChangeKind.ADDED):
        for change in comparison.of_kind(kind):
            say(_change_view(change), "")
    removed = [change.before for change in comparison.of_kind(ResultChangeKind.REMOVED) if change.before]
    for scope, count in Counter(result.scope or result.question or result.agent for result in removed).items():
        say(plain(f"No longer asked: {scope} (results before: {count:,})."))
    if comparison.changes or comparison.documents:
        say(*documents_view(comparison.documents), plain(comparison.headline, "bold"), "")
    for label, style, differences in (
        ("Allowed", "yellow", comparison.warnings),
        ("Not allowed", "red", comparison.diff),
    ):
        for key, difference in differences.items():
            meaning = _MEANINGS.get(key, f"expected {difference.expected}, observed {difference.observed}")
            say(Text.assemble((f"{label}: ", style), plain(f"{key} ({meaning})")))
    style = _COLOURS.get(comparison.verdict, "red")
    same = "" if comparison.diff or comparison.warnings else ". Nothing differs"
    say(Text.assemble("Verdict: ", (comparison.verdict, f"bold {style}"), f"{same}."))


def _change_view(change: ResultChange) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    if change.kind is ResultChangeKind.NEW_EVIDENCE:
        table.add_row("Same", _side(change.after))
    else:
        if change.before:
            table.add_row("Before", _side(change.before))
        table.add_row("After", _side(change.after))
        for words in change.words:
            table.add_row("Words", words_view(words))
        table.add_row("Why", plain(" ".join(change.causes) or "The record shows no cause."))
    more = [indented(differences_view(change.to_read))] if change.to_read else []
    return Group(*map(heading, filter(None, [change.before or change.after])), indented(table), *more)


def _side(result: Result | None) -> RenderableType:
    return outcome_view(result) if result else Text("No result.", "dim")
