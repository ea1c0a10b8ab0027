"""What filling in needs of a table, whether it is a sheet or stands in a Word file."""

from typing import Protocol

from canon.ingest.sheets import Place


class Form(Protocol):
    def headers(self, row: int) -> dict[int, str]:
        """By column, of those that are shown."""

    def is_taken(self, place: Place) -> bool:
        """Whether the cell holds something already, or cannot be written in."""

    def choices(self, place: Place) -> list[str] | None:
        """What the cell's drop-down list or boxes offer, if it has any."""

    def column_for(self, name: str, header: Place, beside: int) -> int:
        """A new column of that name. A form that has no room for one gives `beside`."""

    def choose(self, place: Place, choice: str, like: Place) -> None: ...

    def write(self, place: Place, text: str, like: Place) -> None:
        """`like` is a cell of the same row, whose look one that has none takes."""
