import pytest

import canon.agent
from canon.agent.config import resolve
from canon.core.calls import Unrecorded
from canon.index import Library
from canon.ingest.dataset import scan

LEASE = """# Lease

## Rent

The rent is 900 EUR a month. It is due on the first working day.

## Termination

Either party may terminate the lease on 30 days' written notice. The tenant must return all keys on termination.

## Conduct

The tenant shall not:

- keep pets in the flat;
- sublet any room.

## Papers

The landlord shall erase the tenant's references after two years.
"""


@pytest.fixture
def lease(folder):
    return folder({"lease.md": LEASE})


@pytest.fixture
def calls():
    return Unrecorded()


@pytest.fixture
def brief(calls):
    """Runs the pipeline over a folder."""

    def run(docs, goal, scope=None, **config):
        return canon.agent.run(goal, resolve(config), Library(lambda: scan(docs)), calls, scope)

    return run
