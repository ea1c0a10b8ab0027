"""`ask` and `check`. They import their work in their bodies, so that a new user's first `--help` comes at once."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from canon.interfaces.cli import terminal
from canon.interfaces.cli.run_options import RunOptions, takes_run_options
from canon.interfaces.cli.terminal import BaseUrl, Docs, Exclude, Include, ReaderName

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


def reading_command(job: str, column: str) -> Callable[..., None]:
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
        from canon.interfaces.cli.running import check_out, finish, working_with
        from canon.reason.readers.interface import ReadingKind

        check_out(flags.out, flags.force, docs, file)
        then = None
        if fill:
            from canon.interfaces.cli.show_questionnaire import check_fill, fill_and_tell

            original = check_fill(fill, file, docs, flags.force, each or each_folder)
            then = partial(fill_and_tell, original=original, out=fill, column=column_name, force=flags.force)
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
            with working_with(flags) as options:
                sending = estimate(request, options)
            terminal.tell(flags.as_json, {"sending": sending}, sending.sentence if sending else "Nothing is sent.")
            return
        with working_with(flags) as options:
            run = inquire(request, options, load_policy(policy) if policy else None)
        finish(run, flags, then=then)

    return command


ask = reading_command("answer", "question")
check = reading_command("check", "statement")
