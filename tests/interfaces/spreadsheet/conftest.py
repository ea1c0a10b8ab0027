import pytest

from tests.interfaces.spreadsheet.sheets import FEE, LEASES, NOTICE, START


@pytest.fixture
def ask(canon, folder):
    """Puts three questions to each lease, and writes the sheet."""

    def ask(*flags, out="r.xlsx", exits=0, **files):
        docs = folder(LEASES | files)
        arguments = ["--each", "--reader", "lexical", "--json", "--out", out, *flags]
        return canon("ask", docs, NOTICE, FEE, START, *arguments, exits=exits).json

    return ask
