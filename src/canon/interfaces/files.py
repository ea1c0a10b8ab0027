"""The kinds of file that a run can be written as."""

from collections.abc import Callable
from pathlib import Path

from canon.app.outputs import Output
from canon.core.seals import sealed_page
from canon.interfaces.report import render
from canon.interfaces.spreadsheet import csv_bytes, workbook_bytes
from canon.store.run import StoredRun
from canon.store.store import Store


def report_bytes(run: StoredRun) -> bytes:
    store = Store(run.store_path, run.summary.tenant_id) if run.store_path else None
    return sealed_page(render(run, store.original_of(run) if store else None))


WRITERS: dict[str, Callable[[StoredRun], bytes]] = {
    ".csv": csv_bytes,
    ".xlsx": workbook_bytes,
    ".html": report_bytes,
    ".htm": report_bytes,
}


def write_run(run: StoredRun, path: Path, *, force: bool = False) -> None:
    Output(path, WRITERS, force).write(run, lambda: WRITERS[path.suffix.lower()](run))
