"""A topic of the goal as a question, which the reader of `ask` answers for each document."""

from dataclasses import dataclass, replace
from functools import cached_property

from canon.agent.selection import is_statement
from canon.agent.topics import Topic
from canon.core.calls import Tool
from canon.index.library import tools
from canon.reason.clauses.matcher import matched
from canon.reason.clauses.planning import kind_of
from canon.reason.readers.answer.lexical import LexicalReader
from canon.reason.readers.chat.quote_matching import sentences_around
from canon.reason.readers.interface import Gap, Proposal, Reader, ReaderContext, Reading
from canon.reason.steps.key_terms import KEY_TERMS
from canon.reason.steps.reading import read_in_steps, tools_of_steps
from canon.reason.steps.scope import is_agreement
from canon.record.claims import Status
from canon.record.documents import Excerpt, Passage
from canon.record.plan import AnswerType, Subject

_MOST_SENTENCES = 3
_UNREAD = Reading(Status.INSUFFICIENT)


@dataclass(frozen=True)
class Answer:
    """What the reader made of one topic in one document."""

    is_contract: bool
    is_clause: bool = False
    """Whether the topic is a kind of clause, which this document has or lacks."""
    reading: Reading = _UNREAD

    @cached_property
    def passages(self) -> list[Passage]:
        """A doubtful one counts only where it is of the kind of clause."""
        reading = self.reading
        quotes = [quote for one in reading.proposals if not one.defects for quote in one.all_quotes]
        if reading.gap in (Gap.WITHHELD, Gap.ELSEWHERE):
            quotes = list(reading.nearest[:1])
        elif not (self.is_clause or self.is_sure):
            return []
        sentences = dict.fromkeys(passage for quote in quotes for passage in sentences_around(quote))
        return list(filter(is_statement, sentences))[:_MOST_SENTENCES]

    @property
    def short_answer(self) -> Proposal | None:
        """The claim that marks it, where the contract states all of it in one place."""
        reading = self.reading
        main = reading.proposals[0] if self.is_clause and self.is_sure and reading.proposals else None
        return main if main and main.mark and main.mark.text.split() == (reading.answer or "").split() else None

    @property
    def is_sure(self) -> bool:
        return not self.reading.is_doubtful

    @property
    def is_absent(self) -> bool:
        return self.reading.gap is Gap.ABSENT and self.is_sure

    @property
    def nearest(self) -> Excerpt | None:
        return next(iter((*self.reading.withheld().nearest, *self.reading.nearest)), None)


def question_on(topic: Topic) -> Subject:
    """A key term, such as the governing law, is asked for its value. All else is asked for its clause."""
    kind = matched(topic.title)
    if kind in KEY_TERMS:
        return Subject(topic.title, f"What is the {topic.title}?", answer_type=next(iter(KEY_TERMS[kind])), clause=kind)
    text = f"What does the document say about {topic.title}?"
    return Subject(topic.title, text, answer_type=AnswerType.CLAUSE, clause=kind)


def tools_for(reader: Reader, topics: list[Topic]) -> tuple[Tool, ...]:
    asked = [question_on(topic) for topic in topics if topic.subject]
    if not asked:
        return ()
    return (
        *tools(reader.retrieval),
        *tools(reader.retrieval.by_words()),
        *reader.tools(),
        *tools_of_steps(reader, asked),
    )


def answers_on(topic: Topic, reader: Reader, sources: list[str], context: ReaderContext) -> dict[str, Answer]:
    from canon.reason.clauses.documents import may_have  # It loads numpy, which planning does without.

    assert context.library
    subject, is_lexical, answers = question_on(topic), isinstance(reader, LexicalReader), {}
    kind = kind_of(subject)
    for source in sources:
        document = context.library.document(source)
        is_clause = bool(kind and may_have(document, kind))
        answers[source] = Answer(is_agreement(document), is_clause)
        if is_clause or not is_lexical:  # Without a finder, the lexical reader would only repeat the search.
            asked = subject._replace(scope=source, answer_type=subject.answer_type if is_clause else AnswerType.CLAUSE)
            own = replace(context, contract=reader.retrieval, scope=source, answer_type=asked.answer_type)
            answers[source] = replace(answers[source], reading=read_in_steps(reader, asked, own))
    return answers
