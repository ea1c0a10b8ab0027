"""What every command shares: its common options, and the ways in which it talks to the terminal.

A command raises `CanonError` or `typer.Exit`, and `main` does the rest.
Text from a user or a document reaches the terminal only through `plain` or `say`.
"""

import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console, RenderableType
from rich.text import Text

from canon.core.progress import Progress
from canon.interfaces.json_stream import json_chunks

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
DbPath = Annotated[
    Path | None, typer.Option("--db-path", help="The store. By default $CANON_DB_PATH, else .canon/runs.duckdb.")
]
Tenant = Annotated[str | None, typer.Option("--tenant-id", help="By default the manifest's tenant, else 'local'.")]
RunId = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, the start of it, or 'latest'.")]
Docs = Annotated[Path, typer.Argument(help="A folder of documents, or one file.")]
Include = Annotated[list[str] | None, typer.Option("--include", help="Read only files that match this glob.")]
Exclude = Annotated[list[str] | None, typer.Option("--exclude", help="Leave out files that match this glob.")]
ReaderName = Annotated[
    str,
    typer.Option(
        "--reader",
        help="local, local:small, lexical, openai:MODEL or anthropic:MODEL. "
        "local+openai:MODEL sends only what the local reader is unsure of.",
    ),
]
BaseUrl = Annotated[str | None, typer.Option("--base-url", help="The address of the chat model's server.")]

_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_QUIET_SECONDS = 0.5


def plain(text: object, style: str = "") -> Text:
    """Text that stays text: no markup, and control characters spelled out."""
    return Text(printable(text), style)


def printable(text: object) -> str:
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def say(*lines: str | RenderableType) -> None:
    """A line of text is not wrapped, so that an id or a path in it can be copied. No line ends in padding."""
    out = console()
    for line in lines:
        if isinstance(line, str | Text):
            out.print(plain(line) if isinstance(line, str) else line, soft_wrap=True)
            continue
        for segments in out.render_lines(line, pad=False):
            row = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
            row.rstrip()
            out.print(row, soft_wrap=True)


def warn(message: str, label: str = "Warning", style: str = "yellow") -> None:
    console(stderr=True).print(Text.assemble((f"{label}: ", style), plain(message)), soft_wrap=True)


def print_json(document: Any) -> None:
    """Records and paths may stand anywhere in it. Nothing is printed unless all of it can be."""
    with tempfile.SpooledTemporaryFile(1 << 22) as whole:
        for chunk in json_chunks(document):
            whole.write(chunk)
        whole.write(b"\n")
        whole.seek(0)
        sys.stdout.flush()
        shutil.copyfileobj(whole, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def tell(as_json: bool, document: Any, *lines: str) -> None:
    """The document for a program, or the lines for a person."""
    if as_json:
        print_json(document)
    else:
        say(*lines)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error, once work has lasted a moment. What a user's step prints goes there too."""
    from rich import progress as bars

    errors, started = console(stderr=True), time.monotonic()
    columns = (bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TaskProgressColumn())
    bar = bars.Progress(*columns, bars.TimeRemainingColumn(), console=errors, transient=True, redirect_stdout=False)
    shown: dict[str, bars.TaskID] = {}

    def report(label: str, done: int, total: int) -> None:
        if label not in shown:
            if time.monotonic() - started < _QUIET_SECONDS or done >= total:
                return
            for earlier in shown.values():
                bar.update(earlier, visible=False)
            shown[label] = bar.add_task(label)
            if errors.is_terminal:
                bar.start()
            else:
                errors.print(plain(f"{label}..."))
        bar.update(shown[label], completed=done, total=total)

    try:
        with redirect_stdout(sys.stderr):
            yield report
    finally:
        if errors.is_terminal:
            bar.stop()


def local_time(timestamp: str) -> str:
    return datetime.fromisoformat(timestamp).astimezone().strftime("%Y-%m-%d %H:%M:%S %Z")
