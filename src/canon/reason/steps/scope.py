"""The agreements that a question is about."""

import re
from itertools import islice

from canon.index.windows import file_words
from canon.reason.readers.answer.question import names
from canon.reason.readers.interface import ReaderContext
from canon.reason.steps.agreement import agreement_of
from canon.reason.steps.parties import parties_of
from canon.record.documents import Document
from canon.text.words import words

_CALLS_ITSELF = re.compile(rb"\bthis\s+(?:\w+\s+){0,3}(?:agreement|contract|lease|amendment|deed)\b", re.IGNORECASE)
_SHORT = 3000
"""In bytes."""
_FEW = 50
"""Of a larger scope, only the documents that a search returns are looked at."""
_NO_NAME = frozenset(words("agreement contract nda lease effective commencement expiry expiration date initial term"))


def is_agreement(document: Document) -> bool:
    """A short one, such as an amendment, is known by calling itself so."""
    from canon.reason.clauses.documents import genre  # It loads numpy, which planning does without.

    times = len(list(islice(_CALLS_ITSELF.finditer(document.text), 3)))
    is_by_its_word = document.outline.language == "en" and times >= (1 if len(document.text) < _SHORT else 3)
    return is_by_its_word or bool(genre(document))


def in_scope(context: ReaderContext) -> list[str]:
    sources = context.library.dataset.matching(context.scope) if context.library else ()
    return [source for source in sources if source not in context.left_out]


def documents_for(question: str, context: ReaderContext) -> list[Document]:
    """Those in scope. If the question names a party or a file, just those that have the name."""
    sources = in_scope(context)
    if context.library is None or len(sources) == 1:
        return [context.library.document(sources[0])] if context.library else []
    if len(sources) > _FEW:
        sources = list(dict.fromkeys(hit.passage.document.source for hit in context.search(question)))
    documents = list(map(context.library.document, sources))
    named = {word for name in names(question) for word in words(re.sub(r"['’]s$", "", name))} - _NO_NAME
    counts = [len(named & _known_by(document)) if named else 0 for document in documents]
    if named and not any(counts):
        return []
    return [document for document, count in zip(documents, counts, strict=True) if count == max(counts)]


def _known_by(document: Document) -> set[str]:
    parties = parties_of(agreement_of(document)).named if is_agreement(document) else ()
    return set(words(" ".join((file_words(document.source), *(name for party in parties for name in party.names)))))
