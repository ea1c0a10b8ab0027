"""A finder as a step's search, which is put on record like any other."""

from canon.core.calls import Call
from canon.index.contract import Hit
from canon.reason.clauses.documents import Genre, genre
from canon.reason.clauses.finder import Found, find
from canon.reason.clauses.kinds import Kind
from canon.reason.clauses.planning import finder_tool
from canon.reason.readers.interface import ReaderContext
from canon.record.documents import Document


def only_document(context: ReaderContext) -> Document | None:
    """The document in scope, if there is just one."""
    sources = context.library.dataset.matching(context.scope) if context.library else ()
    return context.library.document(sources[0]) if context.library and len(sources) == 1 else None


def best_clauses(kind: Kind, context: ReaderContext) -> Found | None:
    """On record, so its passages may be quoted. None unless the scope is one contract that may have this kind."""
    document = only_document(context)
    if document is None or genre(document) < (Genre.NDA if kind.is_of_ndas else Genre.CONTRACT):
        return None
    found = find(document, kind)
    request = {"clause": kind.name, "document": document.id}
    put_on_record(found, Call(finder_tool(), request, {"clause": kind.name, "scope": context.scope}), context)
    return found


def put_on_record(found: Found, call: Call, context: ReaderContext) -> None:
    hits = [Hit(passage, chance, {"clause": chance}) for passage, chance in found.candidates]
    rows = [[0, hit.passage.number, hit.score, hit.why] for hit in hits]
    context.take(call, [hit.passage for hit in hits], hits=rows, presence=found.presence)
    context.hits += hits
