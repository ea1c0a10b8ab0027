"""`canon models`."""

from typing import Annotated

import typer

from canon.app.model_trial import try_reader
from canon.interfaces.cli import terminal
from canon.interfaces.cli.running import working
from canon.interfaces.cli.terminal import AsJson, BaseUrl
from canon.models.local import catalog, hub

app = typer.Typer()


@app.command("pull")
def pull(
    small: Annotated[bool, typer.Option("--small", help="Those of local:small, in place of those of local.")] = False,
    multilingual: Annotated[bool, typer.Option("--multilingual", help="Also those for other languages.")] = False,
    as_json: AsJson = False,
) -> None:
    """Download the local models now, for work offline."""
    wanted = [*(catalog.SMALL if small else catalog.DEFAULTS).items()]
    wanted += catalog.MULTILINGUAL.items() if multilingual else ()
    with terminal.progress_bar() as progress:
        pulled = [{"role": role, **model.to_json(), "path": hub.pull(model, progress)} for role, model in wanted]
    lines = (f"{role:<8} {model.name}" for role, model in wanted)
    terminal.tell(as_json, {"models": pulled}, *lines, "All are ready for use offline.")


@app.command("test")
def try_out(
    reader: Annotated[str, typer.Option(help="The reader to try, such as openai:MODEL or anthropic:MODEL.")],
    base_url: BaseUrl = None,
    suite: Annotated[str, typer.Option(help="The packaged suite, or a folder of your own.")] = "small",
    as_json: AsJson = False,
) -> None:
    """Try a chat model on invented documents, and see whether it beats the local reader."""
    with working(None, None) as options:
        trial = try_reader(reader, base_url, suite, options)
    tried, local = trial.tried, trial.local
    if trial.beats_local:
        verdict = f"{reader} beats the local reader."
    elif (tried.right, tried.wrong) == (local.right, local.wrong):
        verdict = f"{reader} does not beat the local reader: they did equally well."
    else:
        verdict = f"{reader} does not beat the local reader."
    scores = (
        f"{one.reader}: {one.right} of {trial.cases} right, {one.wrong} wrong, {one.missed} missed"
        + (f", {one.unusable} unusable" if one.unusable else "")
        for one in (tried, local)
    )
    problem = [f"The first unusable reply: {trial.problem}"] if trial.problem else []
    caution = f"{trial.cases} cases show a weak model, and cannot rank strong ones. Measure on your own with --suite."
    terminal.tell(as_json, trial, *scores, *problem, verdict, *([caution] if suite == "small" else []))
