"""`canon clauses`."""

from rich.table import Table

from canon.interfaces.cli import terminal
from canon.interfaces.cli.terminal import AsJson
from canon.reason.clauses.kinds import clauses as kinds_of_clause

_KEY = (
    "Measured on labelled contracts that the finder was not fitted on. Seen: how many have the clause. "
    "First: of those, how often the finder's best passage is it. Correct: of all, how often Canon gives the clause "
    "or rightly gives none. Name a kind in the column `clause` of a questions file."
)


def clauses(as_json: AsJson = False) -> None:
    kinds = kinds_of_clause()
    table = Table("Kind", "What it finds", "Seen", "First", "Correct", box=None, pad_edge=False, header_style="dim")
    for column in (table.columns[0], *table.columns[2:]):
        column.no_wrap = True
    for kind in kinds:
        seen = f"{kind.with_it} of {kind.contracts}"
        table.add_row(kind.name, kind.title, seen, f"{kind.first:.2f}", f"{kind.correct:.2f}")
    if as_json:
        terminal.tell(as_json, {"clauses": [kind.to_json() for kind in kinds]})
    else:
        terminal.say(table, "", _KEY)
