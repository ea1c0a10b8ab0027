"""CSV and TSV."""

from canon.ingest.cells import delimited
from canon.ingest.formats.text import decoded
from canon.ingest.layout import Layout, compose
from canon.ingest.tables import table


def read(content: bytes) -> Layout:
    source = decoded(content)
    layout = compose(table(delimited(source.text), has_header=True))
    layout.notes = source.notes
    return layout
