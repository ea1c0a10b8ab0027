"""`init`."""

from pathlib import Path
from typing import Annotated

import typer

from canon.app.ask import AskRequest
from canon.app.init import init_flow
from canon.app.question_lists import file_or_list
from canon.core.errors import ContractError
from canon.core.operating_system import command_line
from canon.interfaces.cli import terminal
from canon.interfaces.cli.ask import ColumnName, DatasetId, Each, EachFolder, We
from canon.interfaces.cli.running import working
from canon.interfaces.cli.terminal import AsJson, BaseUrl, DbPath, Docs, Exclude, Include, Tenant
from canon.reason.readers.interface import ReadingKind


def init(
    docs: Docs,
    questions: Annotated[Path | None, typer.Option(help="A file of questions. With none, the flow summarises.")] = None,
    statements: Annotated[
        Path | None, typer.Option(help="A file of statements to check, in place of questions.")
    ] = None,
    column_name: ColumnName = None,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="The folder for flow.json and policy.json.")] = Path(),
    reader: Annotated[str | None, typer.Option(help="As for ask. By default local, or lexical for a summary.")] = None,
    each: Each = False,
    each_folder: EachFolder = False,
    we: We = None,
    base_url: BaseUrl = None,
    include: Include = None,
    exclude: Exclude = None,
    dataset_id: DatasetId = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the two files if they exist.")] = False,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    if questions and statements:
        raise ContractError("bad_usage", "Give --questions or --statements, not both.")
    request = AskRequest(
        job=ReadingKind.CHECK if statements else ReadingKind.ANSWER,
        docs=docs,
        file=file_or_list(questions) if questions else statements,
        reader=reader or ("local" if questions or statements else "lexical"),
        each=each,
        each_folder=each_folder,
        we=we,
        base_url=base_url,
        dataset_id=dataset_id,
        include=tuple(include or ()),
        exclude=tuple(exclude or ()),
        column_name=column_name,
    )
    for warning in request.question_file.warnings:
        terminal.warn(warning)
    with working(db_path, tenant_id) as options:
        flow, policy = init_flow(request, out, options, force=force)
    to_run = command_line("canon", "run", flow, "--policy", policy)
    terminal.tell(as_json, {"manifest": flow, "policy": policy}, f"Wrote {flow} and {policy}.", f"Next: {to_run}")
