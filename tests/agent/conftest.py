from functools import partial

import pytest

import canon.agent
from canon.app.options import Options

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
def blobs():
    """Those of the store that a brief's run is recorded in."""
    return Options().store().blobs


@pytest.fixture
def brief():
    return partial(canon.agent.run, reader="lexical")
