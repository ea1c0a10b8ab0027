"""What both readers need in order to tell passages that disagree from passages about different things."""

import re
from dataclasses import replace

from canon.index.windows import Window
from canon.reason.readers.answer.candidates import Candidate, flat
from canon.reason.readers.answer.overlap import share_of
from canon.reason.readers.answer.question import Question
from canon.reason.readers.evidence import Evidence
from canon.text.quantities import NUMERAL, Match, Quantity, Value, compare, values

_QUALIFIES = re.compile(r"\b(?:for|if|when|unless|where|in|on|at|per|during|to|with|a|each|every)\b")


def may_conflict(best: Candidate, rival: Candidate) -> bool:
    """Two rows of a table, or passages under two headings of one document, speak of different things."""
    ours, theirs = best.passage, rival.passage
    is_other_party = any(
        rival.features.get(key, 0) > best.features.get(key, 0) for key in ("missing_names", "other_party")
    )
    if ours == theirs or is_other_party:
        return False
    if ours.document.source != theirs.document.source:
        return True
    return ours.heading == theirs.heading and not ours.lead_in and not theirs.lead_in


def other_side(best: Evidence, ours: Candidate, evidence: Evidence) -> Evidence | None:
    """A window may disagree with itself, so the best one is read again without its answer."""
    if evidence.window is not best.window:
        return evidence
    alike = [p for p in evidence.window.passages if p != ours.passage and share_of(ours.passage.text, p.text) > 0.5]
    return replace(evidence, window=Window(tuple(alike)), passage=alike[0]) if alike else None


def could_differ(question: Question, ours: Candidate, rival: Evidence) -> bool:
    """What can be told without a model, to spare it the reading."""
    if not may_conflict(ours, Candidate(rival.passage, rival.features)):
        return False
    if question.is_yes_no:
        return rival.window.document is not ours.passage.document
    if not ours.mark:
        return False
    differs = [values_differ(ours.answer, passage.text) for passage in rival.window.passages]
    return any(differs) if NUMERAL.search(ours.answer) else bool(capitalised(ours.answer))


def answers_differ(ours: Candidate, theirs: Candidate) -> bool:
    """Different values do. Different names do too, unless one document gives both, as it would in a list.

    A name is known by its last word: "Ms Lee" is "Ann Lee", and the "State of Texas" is not the "State of Ohio".
    """
    if (differ := values_differ(ours.answer, theirs.answer)) is not None:
        return differ
    one, other = capitalised(ours.answer), capitalised(theirs.answer)
    if not (one and other) or ours.passage.document is theirs.passage.document:
        return False
    return one[-1] not in other and other[-1] not in one


def capitalised(text: str) -> list[str]:
    return [word.casefold() for word in re.findall(r"\w+", text) if word[0].isupper()]


def values_differ(ours: str, theirs: str) -> bool | None:
    """None unless both texts give a value. Five years and 60 months are the same."""
    matches = {_compare(a, b) for a in values(ours) for b in values(theirs)}
    return Match.DIFFERENT in matches and matches.isdisjoint({Match.SAME, Match.CLOSE}) if matches else None


def _compare(a: Value, b: Value) -> Match:
    """Counts of different things, such as 120 cars and 400 passengers, are not at odds."""
    are_counts = isinstance(a, Quantity) and isinstance(b, Quantity) and not a.measure and a.unit != b.unit
    return Match.UNRELATED if are_counts and compare(a, b) is Match.DIFFERENT else compare(a, b)


def with_answer(candidate: Candidate, answer: str) -> str:
    """The passage's point, with another answer in place of its own.

    What follows a value is left out unless it may narrow the point: "30 days for managers", but not "30 days after".
    """
    passage, mark = candidate.passage, candidate.mark
    if not mark:
        return flat(passage.text)
    before, after = map(passage.document.slice, ((passage.span[0], mark.span[0]), (mark.span[1], passage.span[1])))
    is_spare = values(mark.text) and len(before.split()) > 2 and not _QUALIFIES.search(after)
    return flat(f"{before}{answer}{'.' if is_spare else after}")
