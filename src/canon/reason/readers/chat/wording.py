"""Whether a chat model kept to its quotes.

The other readers copy their statements out of the documents. A chat model writes its own, and can set a real quote
beside something that the quote never says.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from canon.reason.readers.answer.overlap import EMPTY
from canon.reason.readers.chat.quote_matching import sentences_around
from canon.record.claims import Finding
from canon.record.documents import Excerpt
from canon.text.negation import FUNCTION_WORDS
from canon.text.quantities import NUMERAL
from canon.text.words import language_of, stemmer, words

_CONTRACTION = re.compile(r"\w+n['’]t\b|['’](?:re|ll|ve|[dm])\b", re.IGNORECASE)
"""It stands for function words."""


def content_terms(text: str, language: str) -> dict[str, str]:
    """The stem of each word that carries meaning, with the word as first written."""
    found: dict[str, str] = {}
    for word in words(text):
        if word not in FUNCTION_WORDS and word not in EMPTY:
            found.setdefault(stemmer(language)(word), word)
    return found


@dataclass(frozen=True)
class WordShare:
    held: float
    """The share of the statement's content words that its quotes and their headings hold."""
    findings: tuple[Finding, ...]


def weigh(statement: str, quotes: Sequence[Excerpt], asked: str, min_held: float, max_own: float) -> WordShare:
    """A word is the model's own if it is neither in the quotes nor in what was asked. No name may be."""
    if not quotes:
        return WordShare(0.0, ())
    openings = [sentences_around(quote)[0] for quote in quotes]
    context = [f"{quote.text} {first.heading}" for quote, first in zip(quotes, openings, strict=True)]
    language = language_of(" ".join(context))
    quoted = content_terms(" ".join([*context, *(NUMERAL.sub(" ", text) for text in context)]), language)
    known = quoted | content_terms(" ".join([asked, *(quote.document.source for quote in quotes)]), language)
    statement = _CONTRACTION.sub("", statement)
    # The support check compares numbers by value, so "thirty" may stand for 30.
    terms = content_terms(NUMERAL.sub(" ", statement), language) or content_terms(statement, language)
    held = len(terms.keys() & quoted.keys()) / max(len(terms), 1)
    own = [word for term, word in terms.items() if term not in known]
    names = content_terms(" ".join(word for word in statement.split()[1:] if word[0].isupper()), language)

    adds = bool(own) and (len(own) >= max_own * len(terms) or bool(names.keys() & terms.keys() - known.keys()))
    if held < min_held:
        detail = f"the quotes hold only {held:.0%} of the statement's words"
        return WordShare(held, (Finding.failed("quote_wording", detail),))
    detail = f"the quotes do not have the words: {', '.join(own[:8])}"
    return WordShare(held, (Finding.failed("quote_wording", detail),) if adds else ())
