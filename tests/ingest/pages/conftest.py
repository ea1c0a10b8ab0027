import pytest

from tests.ingest.files import pdf


@pytest.fixture
def shown(read):
    """The passages and the warnings that the pages give."""

    def shown(*pages, **options):
        document = read("a.pdf", pdf(*pages, **options))
        return [passage.text for passage in document.passages], "; ".join(document.outline.notes)

    return shown
