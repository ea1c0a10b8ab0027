"""Finding what a chat model is shown of documents that are too long to send, and what it then asks to see."""

import re

from canon.index.windows import window_of
from canon.reason.readers.chat.results import LookUp
from canon.reason.readers.interface import ReaderContext
from canon.record.documents import Document, Passage

WINDOWS_FOR_A_LOOK = 6
_MOST_SENTENCES = 60
_CLAUSE_NUMBER = re.compile(
    r"^\s*(?:(?:section|clause|article|paragraph)\s+|§\s*)?(.*?)[\s.]*$", re.IGNORECASE | re.DOTALL
)


def searched(query: str, most: int | None, context: ReaderContext) -> list[Passage]:
    """The window of each hit. The best document comes first, and each document's windows in their order."""
    hits = context.search(query, most)
    sources = list(dict.fromkeys(hit.passage.document.source for hit in hits))
    passages = (one for hit in hits for one in window_of(hit.passage, context.contract.window_bytes).passages)
    return sorted(passages, key=lambda one: (sources.index(one.document.source), one.number))


def looked_up(wanted: LookUp, seen: list[Document], context: ReaderContext) -> list[Passage]:
    """A clause or a definition is sought in the documents that the model has seen, and failing that by a search.

    A user's own retriever may hold passages back, so with one everything is a search.
    """
    find = {"clause": _clause, "definition": _definition}.get(wanted.kind)
    if not wanted.text.strip():
        return []
    found = [passage for document in seen for passage in find(wanted.text, document)] if find else []
    if not found or context.contract.retriever:
        return searched(wanted.text, WINDOWS_FOR_A_LOOK, context)
    context.look_up(wanted.kind, found[:_MOST_SENTENCES])
    return found[:_MOST_SENTENCES]


def _clause(name: str, document: Document) -> list[Passage]:
    """With all its subclauses."""
    number = _CLAUSE_NUMBER.sub(r"\1", name)
    within = re.compile(rf"{re.escape(number)}(?:$|[.(,])", re.IGNORECASE)
    return [passage for passage in document.passages if within.match(passage.clause or "")]


def _definition(term: str, document: Document) -> list[Passage]:
    """The paragraphs that have the term in quotation marks, and the lists that they introduce."""
    words = re.escape(term.strip(' "“”'))
    quoted = re.compile(rf"[\"“‘'«„][*_]*{words}s?[*_,.]*[\"”’'»“]", re.IGNORECASE)
    spans = {passage.span for passage in document.passages if quoted.search(" ".join(passage.text.split()))}
    return [one for one in document.passages if not spans.isdisjoint((*one.block.sentences, *one.block.lead_in))]
