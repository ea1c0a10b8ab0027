"""Where two sources make the same point with another amount, another date or a "not"."""

from canon.agent.selection import completed, terms_of
from canon.agent.topics import related
from canon.reason.readers.chat.wording import content_terms
from canon.record.documents import Passage
from canon.text.negation import opposed
from canon.text.quantities import Date, Match, compare, values


def differ(ours: Passage, theirs: Passage) -> bool:
    if ours.document.source == theirs.document.source or not terms_of(ours) & terms_of(theirs):
        return False
    texts = [completed(passage) for passage in (ours, theirs)]
    a, b = (_point(text, ours.document.outline.language) for text in texts)
    # Where each has a word of its own, as in "invoices are kept" and "emails are kept", they may mean different things.
    if len(a & b) < 2 or len(a & b) / len(a | b) < (0.8 if a - b and b - a else 0.5):
        return False
    mine, yours = ([value for value in values(text) if isinstance(value, Date) or value.unit] for text in texts)
    matches = [{compare(value, other) for other in yours} - {Match.UNRELATED} for value in mine]
    echoes = [{compare(value, other) for other in mine} - {Match.UNRELATED} for value in yours]
    values_differ = {Match.DIFFERENT} in matches and {Match.DIFFERENT} in echoes
    return values_differ or (opposed(texts[0], texts[1:]) and opposed(texts[1], texts[:1]))


def _point(text: str, language: str) -> set[str]:
    """What a sentence is about, its amounts apart, with related words counted as one."""
    for value in reversed(values(text)):
        text = f"{text[: value.start]} {text[value.end :]}"
    return {(related(word) or [term])[0] for term, word in content_terms(text, language).items()}
