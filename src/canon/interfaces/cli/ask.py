"""`ask`, `check` and `init`."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from canon.core.errors import ContractError
from canon.core.operating_system import command_line
from canon.interfaces.cli import terminal
from canon.interfaces.cli.run_options import RunOptions, check_out, finish, takes_run_options, working
from canon.interfaces.cli.terminal import AsJson, BaseUrl, DbPath, Docs, Exclude, Include, ReaderName, Tenant

if TYPE_CHECKING:
    from canon.store.run import StoredRun

Each = Annotated[bool, typer.Option("--each", help="Put each one to every document on its own: the review matrix.")]
EachFolder = Annotated[
    bool, typer.Option("--each-folder", help="Put each one to every subfolder: a contract with its amendments.")
]
We = Annotated[str | None, typer.Option("--we", metavar="NAME", help='The party that "we" and "us" mean.')]
ColumnName = Annotated[str | None, typer.Option("--column", help="The header of the file's column to read.")]
DatasetId = Annotated[str | None, typer.Option("--dataset-id", help="The dataset's name. By default that of DOCS.")]
Retriever = Annotated[str | None, typer.Option("--retriever", help="A function of --steps that finds the passages.")]
MinConfidence = Annotated[
    float | None, typer.Option("--min-confidence", min=0, max=1, help="Abstain below this confidence.")
]


def reading_command(job: str, column: str, summary: str) -> Callable[..., None]:
    """`ask` and `check` differ in their job, and in what they call their input."""
    lists = ", or a ready list: nda, supplier-contract, due-diligence or privacy-notice" if job == "answer" else ""

    @takes_run_options()
    def command(
        flags: RunOptions,
        docs: Docs,
        typed: Annotated[list[str] | None, typer.Argument(metavar=column, help=f"One or more {column}s.")] = None,
        file: Annotated[
            Path | None, typer.Option(f"--{column}s", help=f"A text, CSV, XLSX or JSONL file of {column}s{lists}.")
        ] = None,
        column_name: ColumnName = None,
        fill: Annotated[
            Path | None, typer.Option(metavar="FILE", help=f"Write a copy of the file of {column}s, with the answers.")
        ] = None,
        each: Each = False,
        each_folder: EachFolder = False,
        reader: ReaderName = "local",
        we: We = None,
        learn_from: Annotated[str | None, typer.Option(help="Learn each question from that run's decisions.")] = None,
        policy: Annotated[Path | None, typer.Option(help="A policy to use in place of the preset's.")] = None,
        min_confidence: MinConfidence = None,
        mode: Annotated[str | None, typer.Option(help="Retrieval: lexical, dense or hybrid.")] = None,
        top_k: Annotated[int | None, typer.Option(min=1, help="How many passages to retrieve.")] = None,
        base_url: BaseUrl = None,
        retriever: Retriever = None,
        include: Include = None,
        exclude: Exclude = None,
        dataset_id: DatasetId = None,
        only_estimate: Annotated[
            bool, typer.Option("--estimate", help="Only say what would be sent to a chat model, and where.")
        ] = False,
    ) -> None:
        from canon.app.ask import AskRequest, estimate, inquire
        from canon.app.declarations import load_policy
        from canon.app.question_lists import file_or_list
        from canon.reason.readers.interface import ReadingKind

        check_out(flags.out, flags.force, docs, file)
        if fill:
            _check_fill(fill, file, docs, flags.force, each or each_folder)
        file = file_or_list(file) if file and job == "answer" else file
        for text in filter(os.path.isfile, typed or ()):
            terminal.warn(f"{text} is taken as a {column}. To read {column}s from that file, give --{column}s {text}.")
        request = AskRequest(
            job=ReadingKind(job),
            docs=docs,
            typed=typed or (),
            file=file,
            reader=reader,
            each=each,
            each_folder=each_folder,
            base_url=base_url,
            min_confidence=min_confidence,
            mode=mode,
            top_k=top_k,
            retriever=retriever,
            dataset_id=dataset_id,
            include=tuple(include or ()),
            exclude=tuple(exclude or ()),
            column_name=column_name,
            we=we,
            learn_from=learn_from,
        ).without(flags.out, fill, policy, flags.steps)
        for warning in request.question_file.warnings:
            terminal.warn(warning)
        if only_estimate:
            with flags.working() as options:
                sending = estimate(request, options)
            terminal.tell(flags.as_json, {"sending": sending}, sending.sentence if sending else "Nothing is sent.")
            return
        with flags.working() as options:
            run = inquire(request, options, load_policy(policy) if policy else None)
        more = partial(_filled, file, fill, column_name, flags.force) if fill and file else None
        finish(run, flags, then=more)

    command.__doc__ = summary
    return command


def _check_fill(fill: Path, file: Path | None, docs: Path, force: bool, is_each: bool) -> None:
    from canon.interfaces.questionnaire.filling import output_for

    if not file or is_each:
        raise ContractError("bad_usage", "--fill needs a questionnaire as the file to read, and no --each.")
    output_for(file, fill, docs, force=force).check()


def _filled(original: Path, out: Path, column: str | None, force: bool, run: "StoredRun") -> dict[str, Any]:
    from canon.interfaces.cli.show_questionnaire import fill_and_tell

    return fill_and_tell(run, original, out, column, force)


ask = reading_command("answer", "question", "Answer questions from documents, with exact quotes.")
check = reading_command("check", "statement", "Check whether documents support or contradict statements.")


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
    """Write a working manifest and policy for these documents."""
    from canon.app.ask import AskRequest
    from canon.app.init import init_flow
    from canon.app.question_lists import file_or_list
    from canon.reason.readers.interface import ReadingKind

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
