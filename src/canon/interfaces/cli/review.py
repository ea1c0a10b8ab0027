"""`review`: accepting, correcting and signing results."""

from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any

import typer

from canon.app import review, review_list
from canon.core.config_files import read_config, validate
from canon.core.errors import ContractError
from canon.interfaces.cli import show_review, terminal
from canon.interfaces.cli.run_options import Force, Out
from canon.interfaces.cli.running import check_out, open_store, working, write_out
from canon.interfaces.cli.show_result import result_view
from canon.interfaces.cli.show_review import show_history, show_imported, show_summary, title
from canon.interfaces.cli.terminal import AsJson, DbPath, RunId, Tenant
from canon.record.review import ReviewState
from canon.review.choices import Choice, StepFinder
from canon.review.grid import grid_of, results_in
from canon.review.happenings import happenings
from canon.review.results import Reviewed, decisions_on

app = typer.Typer()

By = Annotated[str, typer.Option("--by", help="Who decides.")]
Note = Annotated[str, typer.Option("--note", help="Why, or anything else to keep with it.")]
ResultId = Annotated[str, typer.Argument(metavar="ID", help="The result's id, such as q1.")]
Scope = Annotated[str | None, typer.Option("--scope", help="Its document or folder, where the id has several results.")]
Replaces = Annotated[
    str | None, typer.Option("--replaces", metavar="DECISION", help="Another person's decision, which you have seen.")
]


def _verb(verb: str, summary: str) -> Callable[..., None]:
    def command(
        run_id: RunId,
        result_id: ResultId,
        by: By,
        scope: Scope = None,
        note: Note = "",
        replaces: Replaces = None,
        db_path: DbPath = None,
        tenant_id: Tenant = None,
        as_json: AsJson = False,
    ) -> None:
        choice = {"verb": verb, "id": result_id, "scope": scope, "note": note, "replaces": replaces}
        _decide(run_id, choice, by, db_path, tenant_id, as_json)

    return app.command(verb, help=summary)(command)


@app.command()
def show(
    run_id: RunId,
    result_id: Annotated[str | None, typer.Argument(metavar="ID", help="One result, with all its decisions.")] = None,
    scope: Annotated[str | None, typer.Option("--scope", help="Only the results of this document or folder.")] = None,
    state: Annotated[
        list[str] | None, typer.Option("--state", help="Only those that are open, accepted, corrected or stale.")
    ] = None,
    out: Out = None,
    force: Force = False,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Show who has decided what, what is left to do, and who has signed."""
    if strangers := set(state or ()) - set(ReviewState):
        raise ContractError("bad_usage", f"--state takes {', '.join(ReviewState)}, not {min(strangers)!r}.")
    check_out(out, force)
    store = open_store(db_path, tenant_id)
    run = store.open(run_id) if out else store.open_to_view(run_id)
    steps = StepFinder(run.header.plan).all(result_id, scope) if result_id or scope else None
    write_out(run, out, force)
    wanted, grid = {step.index for step in steps or ()}, grid_of(run)
    cells = [
        cell
        for cell in grid.cells
        if cell.question and (not steps or cell.step in wanted) and (not state or (cell.state or "open") in state)
    ]
    earlier = decisions_on(run, steps[0]) if steps and len(steps) == 1 else None
    if as_json:
        found = results_in(cells, run, grid)
        head = {"run_id": run.run_id, "status": run.summary.status, "results": found, "review": grid.review}
        terminal.print_json(head | ({} if earlier is None else {"decisions": earlier}))
        return
    if earlier is None:
        show_review.show_cells(cells)
    else:
        show_review.show_one(list(results_in(cells, run, grid)), earlier)
    show_review.show_summary(grid.review, run)


_verb("accept", "Agree with what Canon found.")
_verb("take", "Take the passage that is shown as “Possibly” for the answer.")


@app.command()
def correct(
    run_id: RunId,
    result_id: ResultId,
    by: By,
    scope: Scope = None,
    answer: Annotated[str | None, typer.Option(help="The right answer.")] = None,
    status: Annotated[
        str | None, typer.Option(help="insufficient or conflicting; of a statement, also supported or contradicted.")
    ] = None,
    quote: Annotated[list[str] | None, typer.Option(help="Words of a document that show it.")] = None,
    source: Annotated[list[str] | None, typer.Option(help="The document of all quotes, or one for each.")] = None,
    note: Note = "",
    replaces: Replaces = None,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Give another answer or status, with quotes that show it."""
    texts, sources = quote or [], source or []
    if len(sources) == 1 and texts:
        sources = sources * len(texts)
    if sources and len(sources) != len(texts):
        raise ContractError("bad_usage", "--source names a quote's document. Give one for all quotes, or one for each.")
    quotes = [{"text": text, "source": document} for text, document in zip_longest(texts, sources)]
    choice = {"verb": "correct", "id": result_id, "scope": scope, "note": note, "replaces": replaces}
    word = {"answer": answer, "status": status and status.strip().lower(), "quotes": quotes}
    _decide(run_id, choice | word, by, db_path, tenant_id, as_json)


_verb("confirm", "Say that a stale decision still holds, or take the one that is suggested.")
_verb("reopen", "Withdraw a decision. It stays in the record.")


@app.command("import")
def import_file(
    run_id: RunId,
    file: Annotated[Path, typer.Argument(help="An XLSX or CSV file of this run that a person has worked in.")],
    by: Annotated[str, typer.Option("--by", help="Who imports it. The edits are theirs, unless you say otherwise.")],
    edits_by: Annotated[str | None, typer.Option(metavar="NAME", help="Who made the edits.")] = None,
    as_named: Annotated[
        bool, typer.Option("--as-named", help="Record each edit under the name beside it, in “Reviewed by”.")
    ] = False,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Record what was accepted and corrected in a workbook: all of it, or nothing."""
    from canon.interfaces.spreadsheet import import_sheet

    with working(db_path, tenant_id) as options:
        run = options.store().open(run_id)
        imported = import_sheet(run, read_config(file, "sheet"), by, options, edits_by, as_named)
    if as_json:
        terminal.print_json({"run_id": run.run_id, **imported.to_json()})
    else:
        show_imported(imported)
    for warning in imported.warnings:
        terminal.warn(warning)


@app.command()
def sign(
    run_id: RunId,
    by: Annotated[str, typer.Option("--by", help="Who signs.")],
    note: Note = "",
    digest: Annotated[str | None, typer.Option(help="Refuse unless the review still has this digest.")] = None,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Sign a finished run as it now stands."""
    with working(db_path, tenant_id) as options:
        run = options.store().open(run_id)
        summary = review.sign(run, by, options, note, digest)
    if as_json:
        terminal.print_json(
            {"run_id": run.run_id, "name": run.name, "folder": run.summary.location, **summary.to_json()}
        )
    else:
        show_summary(summary, run)


@app.command()
def history(run_id: RunId, db_path: DbPath = None, tenant_id: Tenant = None, as_json: AsJson = False) -> None:
    """List every decision, signature and erasure of a review, oldest first."""
    found = happenings(run := open_store(db_path, tenant_id).open_to_view(run_id))
    if as_json:
        terminal.print_json({"run_id": run.run_id, "history": iter(found)})
    else:
        show_history(found, run)


@app.command()
def archive(
    run_id: RunId,
    undo: Annotated[bool, typer.Option("--undo", help="Put it back on the lists.")] = False,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Take a review off the lists. Its record stays."""
    store = open_store(db_path, tenant_id)
    review_list.archive(run := store.locate(run_id), store, undo=undo)
    said = f"{title(run)} is on the lists again." if undo else f"{title(run)} is archived. See: canon runs --archived"
    terminal.tell(as_json, {"run_id": run.run_id, "is_archived": not undo}, said)


def _decide(
    run_id: str, given: dict[str, Any], by: str, db_path: Path | None, tenant_id: str | None, as_json: bool
) -> None:
    choice = validate(Choice, given, "decision", "The decision")
    with working(db_path, tenant_id) as options:
        run = options.store().open(run_id)
        signed = [found.by for found in Reviewed(run).summary().signatures if found.is_current]
        (result,) = review.decide(run, [choice], by, options)
    if as_json:
        terminal.print_json({"run_id": run.run_id, **result.to_json()})
    else:
        terminal.say(result_view(result))
    for name in dict.fromkeys(signed):
        terminal.warn(f"{name} signed this run before, and that signature is now out of date.")
