"""A reader and a retriever of one's own. The manual's Python page describes both protocols."""

import re

from canon import Answer, Quote


def last_two_words(query, documents):
    """Finds the last two words of the question, wherever they stand together."""
    phrase = r"\s+".join(re.findall(r"\w+", query.text)[-2:])
    for source in documents:
        if found := re.search(phrase, documents[source], re.IGNORECASE):
            yield Quote(source, found[0])


def durations(query, passages):
    """Answers with the first period of time in the best passage."""
    if found := re.search(r"\w+ (?:day|week|month|year)s?\b", passages[0].text):
        yield Answer(quotes=[Quote(passages[0].source, found[0])], text=found[0], confidence=0.5)
