"""Which results a person should read first. Every view marks the same ones."""

from canon.store.results import Result


def doubt(result: Result) -> str | None:
    """Why to doubt what Canon found, if there is a reason."""
    return result.doubt.sentence if result.doubt and not result.error else None
