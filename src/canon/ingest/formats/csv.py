"""CSV and TSV."""

from canon.ingest.delimited import delimited
from canon.ingest.formats.text import decoded
from canon.ingest.layout import Layout, compose
from canon.ingest.sheet_tables import sheet_tables
from canon.ingest.tables import check_cells, grid


def read(content: bytes) -> Layout:
    check_cells(max(map(content.count, (b",", b";", b"\t", b"|", b"\n"))))
    source = decoded(content)
    return compose(sheet_tables(grid(delimited(source.text))), source.notes)
