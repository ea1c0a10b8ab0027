"""How doubt, silence and the steps to an answer are put into words. Every view uses the same ones."""

from textwrap import shorten

from canon.core.phrases import listed
from canon.record.doubt import Gap
from canon.store.results import Result

ABSENT = "Not in the documents"
_LONGEST = 300


def doubt(result: Result) -> str | None:
    """Why to doubt what Canon found. A failure says so itself."""
    return result.doubt.sentence if result.doubt and not result.error else None


def offers_a_passage(result: Result) -> bool:
    """Whether Canon found that its first nearest passage may be the answer."""
    return result.gap is Gap.UNSURE and bool(result.nearest) and not result.missing


def is_possible(result: Result) -> bool:
    """Whether that passage is still on offer, since nobody has taken it or turned it down."""
    return offers_a_passage(result) and not (result.review and result.review.stands)


def gap_label(result: Result) -> str | None:
    """What stands before the passage of a silence. None where there is no passage to show."""
    if is_possible(result):
        return "Possibly"
    if result.missing and result.gap is not Gap.ELSEWHERE:
        return f"Cannot be worked out without {result.missing}"
    if result.gap is Gap.WITHHELD:
        return "Redacted or left blank"
    if result.gap is Gap.ELSEWHERE:
        missing = " ".join((result.missing or "another document").split())
        return f"In {missing}, which is not among the documents"
    return None


def chain(result: Result) -> list[str]:
    """How it was reached, a line for each step, with the place of each quote."""
    lines = []
    for number, step in enumerate(result.steps, 1):
        where = "" if step.citation is None else f" ({result.citations[step.citation].where})"
        lines.append(f"{number}. {shorten(str(step), _LONGEST, placeholder='…')}{where}")
    return lines + list(filter(None, [aside(result)]))


def aside(result: Result) -> str | None:
    """What the steps do not show: that a correction was followed, or that some documents could not be judged."""
    if result.review and result.review.follows:
        return f"Worked out again from the corrected {', '.join(map(str, result.review.follows))}."
    if count := len(result.unsure_of):
        return f"Canon was unsure of {count:,} document{'s' * (count > 1)}: {listed(result.unsure_of)}."
    return None


def silence(result: Result) -> str:
    """An insufficient result on one line."""
    if not (label := gap_label(result)):
        return ABSENT
    if not result.nearest or (result.missing and result.gap is Gap.UNSURE):
        return label
    return f"{label}: {shorten(result.nearest[0].quote, _LONGEST, placeholder='…')}"
