"""Excel workbooks: each visible sheet is a table under the sheet's name."""

from canon.ingest.cells import sheets
from canon.ingest.layout import Layout, Part, compose
from canon.ingest.tables import table
from canon.record.documents import BlockKind


def read(content: bytes) -> Layout:
    parts, notes = [], []
    for name, rows in sheets(content):
        if rows is None:
            notes.append(f"the hidden sheet {name!r} was not read")
        elif found := list(table(rows, has_header=True)):
            parts += [Part(BlockKind.HEADING, name, level=1), *found]
    return compose(parts, notes)
