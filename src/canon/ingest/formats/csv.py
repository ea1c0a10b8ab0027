"""CSV and TSV."""

from canon.ingest.cells import delimited
from canon.ingest.formats.text import decoded
from canon.ingest.layout import Layout, compose
from canon.ingest.tables import table


def read(content: bytes) -> Layout:
    source = decoded(content)
    return compose(table(delimited(source.text), has_header=True), source.notes)
