from pathlib import Path

import pytest

CONTRACTS = Path(__file__).with_name("contracts")


@pytest.fixture
def contracts(folder):
    """Written for these tests, so that nothing was fitted on them."""
    return folder({path.name: path.read_bytes() for path in CONTRACTS.iterdir()})


@pytest.fixture
def ask(canon, contracts):
    def run(contract, *questions, job="ask", reader="lexical"):
        asked = (job, contracts / f"{contract}.txt", *questions, "--reader", reader, "--json")
        return canon(*asked, exits=0).json["results"]

    return run
