"""`report`."""

from pathlib import Path
from typing import Annotated

import typer

from canon.interfaces import files
from canon.interfaces.cli import terminal
from canon.interfaces.cli.run_options import Force
from canon.interfaces.cli.running import open_store
from canon.interfaces.cli.terminal import AsJson, BaseUrl, DbPath, RunId, Tenant
from canon.review.versions import as_signed


def report(
    run_id: RunId,
    out: Annotated[Path, typer.Option(help="The memo (.docx), web page (.html) or sheet (.xlsx, .csv) to write.")],
    questionnaire: Annotated[
        Path | None, typer.Option(help="The XLSX or DOCX file of the questions. --out is then a filled copy.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="The header of the questionnaire's questions.")] = None,
    reader: Annotated[
        str | None, typer.Option(help="A chat model to word a memo's findings, such as openai:MODEL.")
    ] = None,
    base_url: BaseUrl = None,
    force: Force = False,
    signed: Annotated[bool, typer.Option("--as-signed", help="As it stood at its last signature.")] = False,
    internal: Annotated[
        bool, typer.Option("--internal", help="A web page with the notes, and the text around each quote.")
    ] = False,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    run, told = open_store(db_path, tenant_id).open(run_id), {}
    run = as_signed(run) if signed else run
    if questionnaire:
        from canon.interfaces.cli.show_questionnaire import fill_and_tell

        told = fill_and_tell(run, questionnaire, out, column, force)
    else:
        files.write_run(run, out, force=force, chat=files.chat_model(reader, base_url), is_internal=internal)
    terminal.tell(as_json, {"run_id": run.run_id, "out": out} | told, f"Wrote the report of run {run.run_id} to {out}")
