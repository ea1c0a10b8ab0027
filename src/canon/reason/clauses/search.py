"""A finder as a step's search, which is put on record like any other."""

from canon.core.calls import Call
from canon.index.contract import Hit
from canon.reason.clauses.documents import may_have
from canon.reason.clauses.finder import Found, find
from canon.reason.clauses.kinds import Kind
from canon.reason.clauses.lessons import Lesson
from canon.reason.clauses.planning import finder_tool
from canon.reason.clauses.weights import LESSONS, version
from canon.reason.readers.interface import ReaderContext
from canon.record.documents import Document
from canon.record.plan import Example


def only_document(context: ReaderContext) -> Document | None:
    """The document in scope, if there is just one."""
    sources = context.library.dataset.matching(context.scope) if context.library else ()
    return context.library.document(sources[0]) if context.library and len(sources) == 1 else None


def best_clauses(kind: Kind, context: ReaderContext) -> Found | None:
    """On record, so its passages may be quoted. None unless the scope is one contract that may have this kind."""
    document = only_document(context)
    if document is None or not may_have(document, kind):
        return None
    found = find(document, kind)
    request = {"clause": kind.name, "document": document.id}
    _put_on_record(found, Call(finder_tool(), request, {"clause": kind.name, "scope": context.scope}), context)
    return found


def learnt_clauses(lesson: Example, document: Document, context: ReaderContext) -> Found | None:
    """The same for a lesson."""
    if found := Lesson.parse(lesson.text).find(document):
        request = {"lesson": lesson.sha256, "confidences": version(LESSONS), "document": document.id}
        _put_on_record(found, Call(finder_tool(), request, {"lesson": lesson.sha256, "scope": context.scope}), context)
    return found


def _put_on_record(found: Found, call: Call, context: ReaderContext) -> None:
    hits = [Hit(passage, chance, {"clause": chance}) for passage, chance in found.candidates]
    rows = [[0, hit.passage.number, hit.score, hit.why] for hit in hits]
    context.take(call, [hit.passage for hit in hits], hits=rows, presence=found.presence)
    context.hits += hits
