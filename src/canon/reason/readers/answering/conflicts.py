"""What has to hold before two passages count as disagreeing."""

from canon.reason.quantities import Match, compare, values
from canon.reason.readers.answering.candidates import Candidate


def may_conflict(best: Candidate, rival: Candidate) -> bool:
    """Two rows of a table, or passages under two headings of one document, speak of different things."""
    ours, theirs = best.passage, rival.passage
    if rival.features["missing_names"] > best.features["missing_names"]:
        return False
    if ours.document.source != theirs.document.source:
        return True
    return ours.heading == theirs.heading and not ours.lead_in and not theirs.lead_in


def values_differ(ours: str, theirs: str) -> bool | None:
    """None unless both texts give a value. Five years and 60 months are the same."""
    matches = {compare(a, b) for a in values(ours) for b in values(theirs)}
    return matches.isdisjoint({Match.SAME, Match.CLOSE}) and Match.DIFFERENT in matches if matches else None
