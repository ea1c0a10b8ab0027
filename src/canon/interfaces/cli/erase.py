"""`erase`."""

import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from canon.app import erase as erasing
from canon.app.erase import ErasurePlan
from canon.app.options import Options
from canon.core.errors import ContractError
from canon.interfaces.cli import terminal
from canon.interfaces.cli.terminal import AsJson, DbPath, Tenant

_LISTED = 20


def erase(
    dataset_id: Annotated[str, typer.Argument(help="The dataset, as `canon runs` names it.")],
    by: Annotated[str, typer.Option(help="Who erases.")],
    reason: Annotated[str, typer.Option(help="Why. The ledger keeps it for good.")],
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="SOURCE", help="Documents, folders or globs. By default all.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    def confirm(plan: ErasurePlan) -> None:
        out = terminal.console(stderr=as_json)
        for line in _described(plan):
            out.print(terminal.plain(line), soft_wrap=True)
        if not yes and not (sys.stdin and sys.stdin.isatty() and _agrees()):
            raise ContractError("not_confirmed", "Nothing was erased. To erase without being asked, add --yes.")

    plan = erasing.erase(dataset_id, sources or (), by, reason, Options(db_path, tenant_id), confirm)
    said = (
        "It was erased before."
        if plan.is_done and not plan.copies
        else "Erased. The ledger says by whom, when and why."
    )
    terminal.tell(as_json, {"erased": True, **plan.model_dump(mode="json", exclude={"is_done"})}, said)


def _agrees() -> bool:
    try:
        return typer.confirm("This cannot be undone. Erase?", err=True)
    except typer.Abort:
        return False


def _described(plan: ErasurePlan) -> Iterator[str]:
    yield f"To be erased from the dataset {plan.dataset_id}, in every version:"
    yield from (f"  {source}" for source in plan.sources[:_LISTED])
    if len(plan.sources) > _LISTED:
        yield f"  and {len(plan.sources) - _LISTED:,} more"
    yield "With them go:"
    yield f"  Results: {plan.results:,}. Decisions on them: {plan.decisions:,}. Runs affected: {plan.runs:,}."
    yield "  The whole cache, which fills again as documents are read."
    yield from (f"  The backup {backup}." for backup in plan.backups)
    yield from (f"  The same, in the backup {copy}." for copy in plan.copies)
    yield from (f"  What the service keeps of it in {path}." for path in plan.served[:_LISTED])
    yield from (f"Run {run_id} is unfinished, and can then no longer go on." for run_id in plan.unfinished)
    if plan.redacted:
        yield f"Runs of Canon 0.1.0 that can then be verified only as redacted: {len(plan.redacted):,}."
    yield "Canon cannot reach:"
    yield from (f"  {line}" for line in plan.out_of_reach)
