"""The second step of a question that no one passage covers: a search that builds on the first passage found."""

import math
from collections.abc import Sequence
from itertools import takewhile

from canon.reason.readers.answer.candidates import Candidate, framed, neighbours, passages
from canon.reason.readers.answer.overlap import Keywords, keys, subject
from canon.reason.readers.answer.question import Question, names
from canon.reason.readers.interface import ReaderContext
from canon.record.documents import Passage

_TIES = ("names_second", "names_first", "shared_names", "added_names")


def second_steps(
    question: Question, singles: Sequence[Candidate], context: ReaderContext, top_k: int
) -> list[Candidate]:
    """Passages of other documents that add to the best one, and are tied to it by a name or named by the question."""
    first, known = singles[0].passage, [candidate.passage for candidate in singles]
    wording, opening = Keywords.of(question.topic, known), framed(first)
    language, rest = wording.language, wording.without(opening)
    if not rest.weights:
        return []
    new_names = " ".join(name for name in names(f"{subject(first)} . {first.text}") if not name[0].isdigit())
    bridge = evenly(new_names, language).without(question.text)
    hits = context.search(f"{rest.part(question.text)} {bridge.part(new_names)}", top_k)
    named = rest.within(" ".join(question.names))
    candidates = []
    for second in dict.fromkeys([*passages(hits), *known]):
        text = " ".join([framed(second), _topic(second)])
        features = {
            "names_second": how_fully_named(second, first.text, language),
            "names_first": how_fully_named(first, second.text, language),
            "second_asked": how_fully_named(second, question.text, language),
            "shared_names": math.log1p(bridge.total - bridge.without(text).total),
            "added_names": named.share(text),
            "added": rest.share(text),
            "covered": wording.share(opening, text),
            "opens": float(second.number == 0),
            "lacks_value": float(bool(question.wanted) and not question.values_in(f"{first.text} {second.text}")),
        }
        if second.document.source != first.document.source and features["added"] and any(map(features.get, _TIES)):
            candidates.append(Candidate(second, features, via=first))
    return candidates


def how_fully_named(passage: Passage, text: str, language: str) -> float:
    """How fully the text names what the passage is about: its document's title, or the name that it opens with."""
    title = subject(passage).partition(" > ")[0].partition(" (")[0]
    return max(evenly(name, language).share(text) ** 2 for name in (title, _topic(passage)))


def _topic(passage: Passage) -> str:
    """The name of two words or more that opens the passage or, if a pronoun does, the sentence before."""
    if passage.text.startswith(("It ", "Its ", "He ", "She ", "They ")):
        passage = neighbours(passage, 1, 0)[0]
    name = list(takewhile(lambda word: word[0].isupper(), passage.text.removeprefix("The ").split()))
    return " ".join(name) if len(name) > 1 else ""


def evenly(text: str, language: str) -> Keywords:
    return Keywords(dict.fromkeys(keys(text, language), 1.0), language)
