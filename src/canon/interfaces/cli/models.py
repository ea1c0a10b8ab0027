"""`canon models`."""

from canon.interfaces.cli import terminal
from canon.interfaces.cli.terminal import AsJson


def pull(as_json: AsJson = False) -> None:
    """Download the local models now, for work offline."""
    from canon.models.local import catalog, hub

    with terminal.progress_bar() as progress:
        pulled = {role: (model, hub.pull(model, progress)) for role, model in catalog.DEFAULTS.items()}
    if as_json:
        terminal.print_json(
            {"models": [{"role": role, **model.to_json(), "path": path} for role, (model, path) in pulled.items()]}
        )
    else:
        terminal.say(
            *(f"{role:<7} {model.name}" for role, (model, _) in pulled.items()), "All are ready for use offline."
        )
