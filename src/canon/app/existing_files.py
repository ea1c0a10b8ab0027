"""What the file is that an output would replace."""

from contextlib import suppress

from canon.core.errors import CanonError
from canon.export.bundle.verify import verify_bundle
from canon.ingest.extraction import layout_of
from canon.ingest.file_types import ARCHIVES, format_of
from canon.ingest.own_output import has_own_head
from canon.ingest.skipped import SkipError, SkipReason
from canon.store.run import StoredRun


def is_whole_bundle(content: bytes) -> bool:
    """A bundle needs no seal: any change to it shows."""
    with suppress(CanonError):
        return content.startswith(b"PK") and has_own_head(content) and bool(verify_bundle(content, None))
    return False


def text_unless_own(content: bytes, name: str) -> str | None:
    """None for a file that Canon wrote."""
    if has_own_head(content):
        return None
    try:
        return layout_of(content, kind).text if (kind := format_of(name)) and kind not in ARCHIVES else ""
    except SkipError as error:
        return None if error.code == SkipReason.OWN_OUTPUT else ""


def holds_questions(text: str, run: StoredRun) -> bool:
    """Whether the text holds most of the run's questions. The record does not say which file they came from."""
    asked, text = {step.subject.text for step in run.header.plan.steps if step.subject.text}, " ".join(text.split())
    return 2 * sum(question in text for question in asked) > len(asked)
