import pytest

NOTICE, RENT = "How long is the notice period?", "How much is the rent?"
LEASES = {
    "a.txt": "The notice period is 30 days. At first a party may leave after 14 days.\n\nThe rent is 900 EUR.\n",
    "b.txt": "The notice period is 60 days.\n\nThe rent is 750 EUR.\n\nKeys are due. Dogs bark. Keys are due.\n",
}


@pytest.fixture
def docs(folder):
    return folder(LEASES)


@pytest.fixture
def ask(canon, docs):
    """Asks both questions of each lease, or the given ones of all, and returns what is printed."""

    def run(*questions):
        return canon(
            "ask", docs, *(questions or (NOTICE, RENT, "--each")), "--reader", "lexical", "--json", exits=0
        ).json

    return run


@pytest.fixture
def review(canon):
    def run(verb, *arguments, run="latest", by="Ann", exits=0):
        return canon(
            "review", verb, run, *arguments, *(("--by", by) if verb != "show" else ()), "--json", exits=exits
        ).json

    return run


@pytest.fixture
def states(review):
    return lambda run="latest": [result["review"]["state"] for result in review("show", run=run)["results"]]
