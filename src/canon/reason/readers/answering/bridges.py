"""The second step of a question that no one passage covers: a search that builds on the first passage found."""

import math
from collections.abc import Sequence

from canon.ingest.document import Passage
from canon.reason.readers.answering.candidates import Candidate, framed, passages, subject
from canon.reason.readers.answering.overlap import Wording, keys
from canon.reason.readers.answering.question import Question, names
from canon.reason.reading import Desk


def second_steps(
    question: Question, wording: Wording, first: Passage, known: Sequence[Passage], desk: Desk, top_k: int
) -> list[Candidate]:
    """Passages of other documents that add to the first, and are tied to it by a name or named by the question."""
    language, opening = wording.language, framed(first)
    rest = wording.without(opening)
    if not rest.weights:
        return []
    new_names = " ".join(name for name in names(f"{subject(first)} . {first.text}") if not name[0].isdigit())
    bridge = Wording(dict.fromkeys(keys(new_names, language), 1.0), language).without(question.text)
    hits = desk.search(f"{rest.part(question.text)} {bridge.part(new_names)}", top_k)
    scores = {passage: hit.score / hits[0].score for passage, hit in passages(hits).items()}
    named = rest.within(" ".join(question.names))
    candidates = []
    for second in dict.fromkeys([*scores, *known]):
        if second.document.source == first.document.source:
            continue
        text = framed(second)
        features = {
            "names_second": _title_share(second, first.text, question, language),
            "names_first": _title_share(first, second.text, question, language),
            "second_asked": _title_share(second, question.text, None, language),
            "first_asked": _title_share(first, question.text, None, language),
            "shared_names": math.log1p(bridge.total - bridge.without(text).total),
            "added_names": named.share(text),
            "added": rest.share(text),
            "covered": wording.share(opening, text),
            "missing": math.log1p(rest.without(text).total),
            "found_again": scores.get(second, 0.0),
            "opens": float(second.number == 0),
            "first_opens": float(first.number == 0),
            "lacks_value": float(bool(question.wanted) and not question.values_in(f"{first.text} {second.text}")),
        }
        is_tied = any(features[name] for name in ("names_second", "names_first", "shared_names", "added_names"))
        if is_tied:
            candidates.append(Candidate(second, features, via=first))
    return candidates


def _title_share(passage: Passage, text: str, question: Question | None, language: str) -> float:
    """How fully the text names what the passage's document is about."""
    title = subject(passage).partition(" > ")[0].partition(" (")[0]
    return Wording(dict.fromkeys(keys(title, language), 1.0), language).share(text) ** 2
