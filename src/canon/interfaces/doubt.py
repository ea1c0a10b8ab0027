"""Which results a person should read first. Every view marks the same ones."""

from canon.record.claims import Status
from canon.store.results import Result

_SURE = 0.7


def doubt(result: Result) -> str | None:
    """Why to doubt what Canon found, if there is a reason."""
    if result.status is Status.CONFLICTING:
        return "The sources disagree."
    if any(citation.superseded for citation in result.citations):
        return "An amendment changed this."
    if any(citation.ocr for citation in result.citations):
        return "The quote was read from a scan."
    if result.citations and result.confidence is not None and result.confidence < _SURE:
        return "Canon is not sure."
    return None
