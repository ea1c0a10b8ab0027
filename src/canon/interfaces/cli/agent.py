"""`canon agent`: one brief as a run, with a directory that replays on its own."""

from pathlib import Path
from typing import Annotated

import typer

from canon.core.errors import ContractError
from canon.export.agent import replay as agent_replay
from canon.export.agent.files import brief_text, final_result
from canon.export.agent.replay import read_record, replay_agent
from canon.interfaces.cli import terminal
from canon.interfaces.cli.hints import naming
from canon.interfaces.cli.running import working

app = typer.Typer()

_MISMATCH = ContractError.exit_code


@app.command()
def run(
    docs: Annotated[Path, typer.Argument(help="Documents, or what `reason run` wrote: one run, or a folder of runs.")],
    goal: Annotated[str | None, typer.Option(help="What the brief is about. By default, all the documents.")] = None,
    reader: Annotated[
        str | None, typer.Option(help="local (default), lexical, openai:MODEL or anthropic:MODEL.")
    ] = None,
    base_url: terminal.BaseUrl = None,
    config: Annotated[Path | None, typer.Option(help="A YAML configuration.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FOLDER", help="A folder for the brief and its record.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the input, and stop.")] = False,
    replay: Annotated[Path | None, typer.Option(help="An earlier run's trace, to compare this run with.")] = None,
    db_path: terminal.DbPath = None,
    tenant_id: terminal.Tenant = None,
    as_json: terminal.AsJson = False,
) -> None:
    """Write a brief in which every sentence has a verified citation."""
    from canon.agent.config_loader import load_config
    from canon.app import agent as agent_run

    earlier = agent_replay.read_record(replay) if replay else None
    goal = earlier.trace.task_goal if earlier and goal is None else goal
    resolved = load_config(config, task_goal=goal, reader=reader, base_url=base_url)
    if not earlier or earlier.trace.config.get("reader") == "local":
        resolved = agent_run.with_default_reader(docs, resolved)
    out = out or (Path(resolved.output.output_dir) if resolved.output.output_dir else None)
    if out and replay and out.resolve() in (replay.resolve(), replay.resolve().parent.parent):
        raise ContractError("bad_output", f"{out} holds the run to compare with. Give --out another folder.")
    if dry_run:
        with working(db_path, tenant_id) as options:
            plan = agent_run.preview(docs, resolved, options, out)
        lines = (f"{key}: {plan[key]}" for key in plan if plan[key] and key not in ("config", "dry_run"))
        terminal.tell(as_json, plan, "A dry run: nothing was sent or written.", *lines)
        return

    with working(db_path, tenant_id) as options:
        done = agent_run.run_agent(docs, resolved, options, out)
    warnings, skipped = done.dataset.warnings, done.dataset.skipped
    for warning in (*warnings, *(f"Skipped {s.source}: {s.reason}. {s.detail}" for s in skipped)):
        terminal.warn(warning.strip())
    if goal and not earlier and done.trace.config.get("reason_runs"):
        terminal.warn("A brief from reason runs holds all their results. The goal is recorded, and selects nothing.")
    differences = agent_replay.compare(earlier, done) if earlier else []
    problem = done.problem
    if as_json:
        extras: dict[str, object] = {"stored_run_id": done.stored_run_id, "out": out, "skipped": skipped}
        extras |= _comparison(differences) if earlier else {}
        failure = {"error": {"code": problem.code, "message": problem.message}} if problem else {}
        terminal.print_json(final_result(done) | extras | failure)
    else:
        terminal.say(brief_text(done), *(_lines(differences) if earlier else ()))
        if not (problem or earlier):
            named = naming(options.store().open(done.stored_run_id))
            terminal.warn(f"canon report {named} --out brief.docx", "For Word", "dim")
    if problem:
        terminal.warn(f"{problem.message} [{problem.code}]", "Error", "bold red")
        raise typer.Exit(problem.exit_code)
    raise typer.Exit(_MISMATCH if differences else 0)


@app.command("replay")
def replay_run(
    trace: Annotated[Path, typer.Argument(help="A run's trace/run_trace.json, or its folder.")],
    as_json: terminal.AsJson = False,
) -> None:
    """Derive a brief again from its record alone, and compare."""
    record = read_record(trace)
    differences = replay_agent(record)
    terminal.tell(as_json, {"run_id": record.trace.run_id, **_comparison(differences)}, *_lines(differences))
    raise typer.Exit(_MISMATCH if differences else 0)


def _comparison(differences: list[str]) -> dict[str, object]:
    return {"replay": "MISMATCH" if differences else "MATCH", "differences": differences}


def _lines(differences: list[str]) -> list[str]:
    return ["MISMATCH" if differences else "MATCH", *(f"- {difference}" for difference in differences)]
