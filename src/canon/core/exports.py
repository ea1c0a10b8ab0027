"""Package roots export their names lazily, so that `canon --help` loads no model runtime or database."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy(package: str, **homes: str) -> Callable[[str], Any]:
    """A module `__getattr__` that finds each name in the module of `canon` that is given for it."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"canon.{homes[name]}"), name)

    return find
