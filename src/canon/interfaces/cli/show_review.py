"""A review as a person reads it: one line for each result, then what is left to do and who has signed."""

import os
import sys
from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING

from rich.text import Text

from canon.interfaces.cli.hints import naming
from canon.interfaces.cli.show_result import STATE_STYLES, by_whom, found_in_brief, in_brief, indented, result_view
from canon.interfaces.cli.terminal import console, local_time, plain, printable, say
from canon.record.claims import Status
from canon.record.review import Review, ReviewState, ReviewSummary
from canon.review.cells import cell_of
from canon.review.happenings import Act, Happening
from canon.store.cells import Cell
from canon.store.results import Result
from canon.store.run import StoredRun

if TYPE_CHECKING:
    from canon.interfaces.spreadsheet import Imported


def show_cells(cells: Iterable[Cell]) -> None:
    """Rich takes a millisecond for a line, so the lines are written as they are, with only the state in colour."""
    out = console()
    states = {}
    for state, style in (*STATE_STYLES.items(), (Status.ERASED, "dim")):
        with out.capture() as captured:
            out.print(Text(f"{state:9}", style), end="", soft_wrap=True)
        states[state] = captured.get()
    for _, own in groupby(cells, lambda cell: (cell.id, cell.question)):
        first, *rest = own
        say(plain(f"{first.id}  {first.question}", "bold cyan"))
        lines = (f"  {states[cell.state or Status.ERASED]}  {printable(_line(cell))}\n" for cell in (first, *rest))
        sys.stdout.write("".join(lines) + "\n")


def _line(cell: Cell) -> str:
    words, review = found_in_brief(cell), cell.to_confirm
    stands = cell.state is not None and cell.state.stands
    if review and (offered := review.suggested):
        words += f"  (to confirm, from {offered.by}: {in_brief(offered.status, offered.answer)})"
    elif review:
        changed = ", ".join(change.source for change in review.changes[:3])
        earlier = in_brief(review.status, review.answer)
        what = " this" if (review.status, review.answer) == (cell.status, cell.answer) else f": {earlier}"
        words += f"  ({review.by} had {review.was}{what}; since changed: {changed})"
    elif stands:
        words += f"  ({cell.by})"
    if cell.doubtful and not stands:
        words += "  (doubtful)"
    return f"{cell.scope}: {words}" if cell.scope else words


def show_one(results: list[Result], decisions: list[Review]) -> None:
    for result in results:
        say(result_view(result), "")
    for made in decisions:
        word = f": {in_brief(made.status, made.answer)}" if made.status else ""
        say(plain(f"{made.decision}  {by_whom(made)}{word}"))
        if made.note:
            say(indented(plain(made.note, "dim")))
    if decisions:
        say("")


def show_imported(imported: "Imported") -> None:
    """Each correction is listed, so that a slip of the hand in a sheet is seen."""
    show_cells(cell for cell in map(cell_of, imported.results) if cell.state is ReviewState.CORRECTED)
    kinds = ("accepted", "corrected", "confirmed", "reopened", "noted")
    counts = [f"{count:,} {kind}" for kind in kinds if (count := getattr(imported, kind))]
    said = f"Recorded: {', '.join(counts)}." if counts else "The file holds no new decision."
    say(f"{said} {imported.unchanged:,} had been recorded before." if imported.unchanged else said)


def show_history(happenings: list[Happening], run: StoredRun) -> None:
    say(plain(title(run), "bold"), *([] if happenings else ["Nobody has done anything in it yet."]))
    for one in happenings:
        what = one.act.replace("_", " ") + (f" by {one.by}" if one.by else "")
        if one.act is Act.SENT:
            what = "findings sent to a chat model, to word a memo"
        if made := one.review:
            word = f": {in_brief(made.status, made.answer)}" if made.status else ""
            place = f"{one.id} in {one.scope}" if one.scope else one.id
            earlier = f", in run {made.run_id[:8]}" if made.run_id and made.run_id != run.run_id else ""
            what = f"{place} {made.state if made.stands else 'reopened'} by {made.by}{earlier}{word}"
        say(Text(f"{local_time(one.at)[:16]}  ", "dim") + plain(what))
        if one.note:
            say(indented(plain(one.note, "dim"), 18))


def title(run: StoredRun) -> str:
    """It names the folder, since `latest` may be the run of any dataset."""
    return f"Review “{run.name}” (run {run.run_id[:8]}, of {os.path.normpath(run.summary.location)})"


def show_summary(summary: ReviewSummary, run: StoredRun) -> None:
    counts = summary.states
    order = (ReviewState.ACCEPTED, ReviewState.CORRECTED, ReviewState.STALE, ReviewState.OPEN)
    say(plain(f"{title(run)}: {', '.join(f'{counts[state]:,} {state}' for state in order)}."))
    for signed in summary.signatures:
        left = [f"{n:,} {state}" for state in (ReviewState.STALE, ReviewState.OPEN) if (n := signed.states.get(state))]
        line = f"Signed by {signed.by} on {signed.at[:10]}" + (f", with {' and '.join(left)}" if left else "")
        line += f": {signed.note}" if signed.note else "."
        say(plain(line, "green") if signed.is_current else Text("Out of date: ", "yellow") + plain(line, "dim"))
    if counts[ReviewState.STALE]:
        say(f"Next: canon review show {naming(run)} --state stale")
        say("Then confirm, accept or correct each stale result.")
