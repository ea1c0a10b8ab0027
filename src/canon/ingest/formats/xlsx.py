"""Excel workbooks: each visible sheet is a table under the sheet's name."""

from canon.ingest.cells import sheets
from canon.ingest.document import BlockKind
from canon.ingest.layout import Layout, Part, compose
from canon.ingest.tables import table


def read(content: bytes) -> Layout:
    parts = []
    for name, rows in sheets(content):
        if found := list(table(rows, has_header=True)):
            parts += [Part(BlockKind.HEADING, name, level=1), *found]
    return compose(parts)
