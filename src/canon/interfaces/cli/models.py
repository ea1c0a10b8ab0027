"""`canon models`."""

from typing import Annotated

import typer

from canon.interfaces.cli import terminal
from canon.interfaces.cli.terminal import AsJson


def pull(
    small: Annotated[bool, typer.Option("--small", help="Those of local:small, in place of those of local.")] = False,
    multilingual: Annotated[bool, typer.Option("--multilingual", help="Also those for other languages.")] = False,
    as_json: AsJson = False,
) -> None:
    """Download the local models now, for work offline."""
    from canon.models.local import catalog, hub

    wanted = [*(catalog.SMALL if small else catalog.DEFAULTS).items()]
    wanted += catalog.MULTILINGUAL.items() if multilingual else ()
    with terminal.progress_bar() as progress:
        pulled = [{"role": role, **model.to_json(), "path": hub.pull(model, progress)} for role, model in wanted]
    lines = (f"{role:<8} {model.name}" for role, model in wanted)
    terminal.tell(as_json, {"models": pulled}, *lines, "All are ready for use offline.")
