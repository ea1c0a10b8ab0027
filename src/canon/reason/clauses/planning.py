"""What a plan fixes about kinds of clause: each question's kind, and the finders' weights."""

from collections.abc import Iterable, Sequence

from canon.core.calls import RETRIEVE, Tool
from canon.models.local.catalog import Model
from canon.reason.clauses.kinds import NONE, Kind, kind_name, kinds
from canon.reason.clauses.weights import FINDERS, version
from canon.reason.clauses.whole_contract import kind_meant
from canon.reason.readers.answer.lexical import LexicalReader
from canon.reason.readers.evidence import WindowReader
from canon.reason.readers.interface import Reader
from canon.record.plan import Subject


def with_kinds(subjects: Sequence[Subject], reader: Reader) -> tuple[Subject, ...]:
    """Each with the kind that it names or clearly means. The user's own examples say better what is wanted.

    A chat model uses no finder. Its question's kind says which key term to work out, if the model finds no value.
    """

    def kind(subject: Subject) -> str | None:
        if subject.clause:
            return kind_name(subject.clause)
        has_own_examples = subject.examples and not subject.lesson
        is_free = (has_finders(reader) or reader.sends_to()) and not (subject.formula or has_own_examples)
        return kind_meant(subject.text) if is_free and subject.text else None

    return tuple(subject._replace(clause=kind(subject)) for subject in subjects)


def kind_of(subject: Subject) -> Kind | None:
    """Of a planned subject."""
    return kinds()[subject.clause] if subject.clause and subject.clause != NONE else None


def has_finders(reader: Reader) -> bool:
    return isinstance(reader, WindowReader | LexicalReader)


def finder_tool() -> Tool:
    return Tool(name=RETRIEVE, version=f"clause finders {version(FINDERS)}")


def tools_of_clauses(reader: Reader, subjects: Iterable[Subject]) -> tuple[Tool, ...]:
    if not (has_finders(reader) and any(kind_of(subject) or subject.lesson for subject in subjects)):
        return ()
    return (finder_tool(), model.tool("entail")) if (model := entailer(reader)) else (finder_tool(),)


def entailer(reader: Reader) -> Model | None:
    return reader.entail if isinstance(reader, WindowReader) else None
