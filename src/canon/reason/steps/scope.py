"""The agreements that a question is about."""

import re
from itertools import islice

from canon.index.windows import file_words
from canon.reason.clauses.whole_contract import other_subjects
from canon.reason.readers.answer.overlap import keys
from canon.reason.readers.interface import ReaderContext
from canon.reason.steps.agreement import Agreement, agreement_of
from canon.reason.steps.parties import parties_of
from canon.record.documents import Document

_CALLS_ITSELF = re.compile(rb"\bthis\s+(?:\w+\s+){0,3}(?:agreement|contract|lease|amendment|deed)\b", re.IGNORECASE)
_SHORT = 3000
"""In bytes."""
FEW = 50
"""Of a larger scope, only the documents that a search returns are looked at."""


def is_agreement(document: Document) -> bool:
    """A short one, such as an amendment, is known by calling itself so."""
    from canon.reason.clauses.documents import genre  # It loads numpy, which planning does without.

    times = len(list(islice(_CALLS_ITSELF.finditer(document.text), 3)))
    is_by_its_word = document.outline.language == "en" and times >= (1 if len(document.text) < _SHORT else 3)
    return is_by_its_word or bool(genre(document))


def in_scope(context: ReaderContext) -> list[str]:
    sources = context.library.dataset.matching(context.scope) if context.library else ()
    return [source for source in sources if source not in context.left_out]


def agreements_for(question: str, context: ReaderContext) -> list[Agreement]:
    """Those in scope. Of several documents, a question that names a party, a title or a file means just those."""
    sources = in_scope(context)
    if len(sources) > FEW:
        sources = list(dict.fromkeys(hit.passage.document.source for hit in context.search(question)))
    documents = list(map(context.library.document, sources)) if context.library else []
    if len(documents) > 1 and (named := other_subjects(re.sub(r"['’]s\b", "", question))):
        counts = [len(named & _known_by(document)) for document in documents]
        best = [document for document, count in zip(documents, counts, strict=True) if count == max(counts)]
        documents = best if max(counts) == len(named) or (max(counts) and len(best) == 1) else []
    return [agreement_of(document) for document in documents if is_agreement(document)]


def _known_by(document: Document) -> set[str]:
    parties = parties_of(agreement_of(document)).named if is_agreement(document) else ()
    title = document.passages[0].text[:200]
    return set(keys(" ".join((file_words(document.source), title, *(party.name for party in parties))), "en"))
