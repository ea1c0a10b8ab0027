import pytest

from canon.ingest.dataset import scan


@pytest.fixture
def read(folder):
    """The document that one file gives."""
    return lambda name, content: scan(folder({name: content}) / name).document(name)


@pytest.fixture
def texts(read):
    return lambda name, content: [passage.text for passage in read(name, content).passages]
