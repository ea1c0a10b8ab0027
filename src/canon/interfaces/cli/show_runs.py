"""The list of runs, each with how far its review has come."""

import os
from pathlib import Path

from rich.console import Group
from rich.table import Table
from rich.text import Text

from canon.app.review_list import ListedRun
from canon.interfaces.cli.show_record import as_replay
from canon.interfaces.cli.show_run import STATUS_STYLES
from canon.interfaces.cli.terminal import local_time, plain, say
from canon.record.header import RunMode


def show_runs(runs: list[ListedRun], tenant_id: str, *, archived: bool) -> None:
    if not runs:
        none = "no archived runs." if archived else "no runs. A manifest's runs are under its own --tenant-id."
        say(f"The tenant {tenant_id!r} has {none}{'' if archived else ' Archived ones are under --archived.'}")
        return
    table = Table("Run", "Status", "Review", "What", box=None, pad_edge=False, header_style="dim")
    for column in table.columns:
        column.no_wrap, column.overflow = column.header in ("Run", "Status"), "fold"
    for run in runs:
        table.add_row(
            Group(run.run_id[:8], Text(local_time(run.started_at)[:16], "dim")),
            Group(Text(run.status, STATUS_STYLES.get(run.status, "yellow")), *_progress(run)),
            Group(plain(run.name), plain(_whereabouts(run), "dim"), *_signers(run)),
            plain(_what(run)),
        )
    say(table)


def _progress(run: ListedRun) -> list[Text]:
    decided = [Text(f"{run.decided:,} of {run.results:,} decided", "dim")] if run.results else []
    return [*decided, *([Text(f"{run.stale:,} stale", "yellow")] if run.stale else [])]


def _whereabouts(run: ListedRun) -> str:
    folder = Path(os.path.normpath(run.folder))
    shown = f".{os.sep}{folder.relative_to(Path.cwd())}" if Path.cwd() in folder.parents else str(folder)
    return shown if run.name == run.dataset_id else f"{run.dataset_id}, in {shown}"


def _signers(run: ListedRun) -> list[Text]:
    is_current = {one.by: one.is_current for one in run.signatures}
    return [
        plain(f"Signed by {by}", "green") if current else plain(f"Signed by {by}, out of date", "yellow")
        for by, current in is_current.items()
    ]


def _what(run: ListedRun) -> str:
    what = f"{run.flow_id}: {run.first_question}" if run.first_question else run.flow_id
    what += f" (and {run.steps - 1:,} more)" if run.steps > 1 else ""
    if run.replay_of:
        what = as_replay(run, run.replay_of[:8])
    return what if run.mode is RunMode.LIVE else f"{run.mode} {what}"
