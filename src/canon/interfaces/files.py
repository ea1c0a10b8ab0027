"""The kinds of file that a run can be written as."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from canon.app.outputs import Output
from canon.core.errors import ContractError
from canon.core.seals import sealed_page
from canon.interfaces.report import render
from canon.interfaces.spreadsheet import csv_bytes, workbook_bytes
from canon.store.run import StoredRun
from canon.store.store import Store

if TYPE_CHECKING:
    from canon.models.chat.model import ChatModel


def report_bytes(run: StoredRun, *, is_internal: bool = False) -> bytes:
    store = Store(run.store_path, run.summary.tenant_id) if run.store_path else None
    return sealed_page(render(run, store.original_of(run) if store else None, is_internal=is_internal))


def memo_bytes(run: StoredRun, chat: "ChatModel | None" = None) -> bytes:
    from canon.interfaces.word import memo  # Its library is slow to load.

    return memo.memo_bytes(run, chat)


WRITERS: dict[str, Callable[[StoredRun], bytes]] = {
    ".docx": memo_bytes,
    ".xlsx": workbook_bytes,
    ".csv": csv_bytes,
    ".html": report_bytes,
    ".htm": report_bytes,
}


def write_run(
    run: StoredRun, path: Path, *, force: bool = False, chat: "ChatModel | None" = None, is_internal: bool = False
) -> None:
    """`chat` words the findings of a memo. An internal report has what is not for outsiders."""
    write = WRITERS.get(path.suffix.lower(), csv_bytes)
    if chat and write is not memo_bytes:
        raise ContractError("bad_usage", "A chat model words only a memo. End the name of --out in .docx.")
    if is_internal and write is not report_bytes:
        raise ContractError("bad_usage", "Only a web page has an internal form. End the name of --out in .html.")
    if chat or is_internal:
        write = partial(memo_bytes, chat=chat) if chat else partial(report_bytes, is_internal=True)
    Output(path, WRITERS, force).write(run, partial(write, run))


def chat_model(name: str | None, base_url: str | None) -> "ChatModel | None":
    """The model of a reader's name, such as `openai:MODEL`."""
    if name is None and base_url is None:
        return None
    from canon.models.chat.model import ChatModel
    from canon.reason.readers.interface import ReadingKind
    from canon.reason.readers.registry import choose

    if not name or not isinstance(reader := choose(name, ReadingKind.ANSWER, base_url=base_url), ChatModel):
        raise ContractError("bad_reader", "Only a chat model can word a memo. Give openai:MODEL or anthropic:MODEL.")
    reader.check_access()
    return reader
