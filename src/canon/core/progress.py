"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Takes what is being done, the units done so far, and their total."""


def silent(label: str, done: int, total: int) -> None:
    """Reports to nobody."""
