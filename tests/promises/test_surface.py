"""What a release has offered stays. `surface.txt` has a line for each name, argument, flag, route and column."""

import inspect
import json
import tomllib
from enum import Enum
from importlib import import_module
from pathlib import Path

import duckdb
import typer
from pydantic import BaseModel

from canon.core.settings import Settings
from canon.interfaces.cli.main import app
from canon.interfaces.python import Choices
from canon.store.database import MIGRATIONS

ROOT = Path(__file__).parents[2]
IMPORTS = {
    "canon": None,
    "canon.review": None,
    "canon.reason": None,
    "canon.agent": ["API_VERSION", "run"],
    "canon.index": ["enforce_contract", "retrieve"],
    "bijux_canon_runtime": None,
    "bijux_canon_reason": None,
    "bijux_canon_agent": None,
    "bijux_agent": None,
    "agentic_flows": None,
    "bijux_canon_runtime.api.v1.app": ["app"],
    "bijux_canon_runtime.application.execute_flow": None,
    "bijux_canon_runtime.interfaces.cli.manifest_loader": None,
    "bijux_canon_runtime.interfaces.cli.policy_loader": None,
    "bijux_canon_runtime.observability.storage": None,
    "bijux_canon_runtime.observability.storage.execution_store": None,
}
"""None stands for the module's `__all__`."""


def python_names():
    described = set()
    for module_name, names in IMPORTS.items():
        module = import_module(module_name)
        for name in names or module.__all__:
            member, place = getattr(module, name), f"python {module_name}.{name}"
            if inspect.isclass(member) or inspect.isfunction(member):
                place += "" if member in described else f": {' '.join(parts(member))}"
                described.add(member)
            yield place
    yield f"python keywords of canon.ask and canon.check: {' '.join(Choices.__annotations__)}"


def parts(member):
    """An enum's values, a record's fields, or the arguments in their order. `!` marks one that is required."""
    if inspect.isfunction(member) or not issubclass(member, Enum | BaseModel):
        arguments = [a for a in inspect.signature(member).parameters.values() if member.__name__ != "StepContext"]
        required = [a.name for a in arguments if a.default is a.empty and a.kind is a.POSITIONAL_OR_KEYWORD]
        methods = [f".{name}" for name, value in vars(member).items() if inspect.isfunction(value) and name[0] != "_"]
        return [a.name + "!" * (a.name in required) for a in arguments] + methods
    return [item.value for item in member] if issubclass(member, Enum) else list(member.model_fields)


def commands(command, words="canon"):
    flags = [flag + "!" * p.required for p in command.params for flag in (*p.opts, *p.secondary_opts)]
    yield f"command {words}: {' '.join(flags)}"
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{words} {name}")


def others():
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["scripts"]
    yield f"programs: {' '.join(scripts)}"
    yield f"settings: {' '.join(f'CANON_{name.upper()}' for name in Settings.model_fields)}"
    for path, methods in json.loads((ROOT / "docs/schemas/openapi.json").read_bytes())["paths"].items():
        yield f"route {path}: {' '.join(map(str.upper, methods))}"
    with duckdb.connect() as db:
        db.execute(";".join(MIGRATIONS))
        for view in ("runs", "results", "citations", "findings", "events", "reviews", "signatures"):
            yield f"view {view}: {' '.join(db.table(view).columns)}"


def test_the_surface_is_the_pinned_one():
    """A line may gain optional parts and new lines may come, in the file as here. Nothing may go."""
    offered = sorted(line.rstrip(": ") for line in (*python_names(), *commands(typer.main.get_command(app)), *others()))
    Path("surface.txt").write_text("".join(f"{line}\n" for line in offered), "utf-8")
    pinned = Path(__file__).with_name("surface.txt").read_text("utf-8").splitlines()
    assert offered == pinned, f"What is offered now is in {Path('surface.txt').resolve()}"
