"""A topic of the goal as a question, which the reader of `ask` answers for each document."""

from dataclasses import dataclass, field, replace

from canon.agent.topics import Topic
from canon.core.calls import Tool
from canon.index.library import tools
from canon.reason.clauses.matcher import matched
from canon.reason.clauses.planning import kind_of
from canon.reason.readers.answer.lexical import LexicalReader
from canon.reason.readers.chat.quote_matching import sentences_around
from canon.reason.readers.interface import Gap, Reader, ReaderContext
from canon.reason.steps.reading import read_in_steps, tools_of_steps
from canon.reason.steps.scope import in_scope
from canon.record.documents import Excerpt, Passage
from canon.record.plan import AnswerType, Subject

_MOST_BY_FINDER, _MOST_BY_MODEL = 200, 20
"""Of a larger scope, only the documents that the search found are read."""
_SENTENCES_EACH, _ITEMS_EACH = 2, 6


@dataclass
class Answers:
    """What the reader made of one topic."""

    is_clause: bool = False
    """Whether the topic is a kind of clause, which a contract has or lacks."""
    passages: list[Passage] = field(default_factory=list)
    possible: list[Excerpt] = field(default_factory=list)
    """What the reader is not sure of. It is pointed to, and is no finding."""
    absent: list[str] = field(default_factory=list)
    """The documents of which the reader is confident that they do not say."""
    is_absent: bool = False
    """Whether that is every document in scope."""


def question_on(topic: Topic) -> Subject:
    text = f"What does the document say about {topic.title}?"
    return Subject(topic.title, text, answer_type=AnswerType.CLAUSE, clause=matched(topic.title))


def tools_for(reader: Reader, topics: list[Topic]) -> tuple[Tool, ...]:
    asked = [one for one in (question_on(topic) for topic in topics if topic.subject) if _adds(reader, one)]
    return (*tools(reader.retrieval), *reader.tools(), *tools_of_steps(reader, asked)) if asked else ()


def answers_on(topic: Topic, reader: Reader, found_in: list[str], context: ReaderContext) -> Answers:
    """`found_in` are the sources of the search's hits, best first."""
    from canon.reason.clauses.documents import may_have  # It loads numpy, which planning does without.

    subject, everything = question_on(topic), in_scope(context)
    kind, answers = kind_of(subject), Answers(is_clause=bool(subject.clause))
    most = _MOST_BY_FINDER if isinstance(reader, LexicalReader) else _MOST_BY_MODEL
    if context.library is None or not _adds(reader, subject):
        return answers
    for source in everything if len(everything) <= most else found_in[:most]:
        if isinstance(reader, LexicalReader) and not (kind and may_have(context.library.document(source), kind)):
            continue
        own = replace(context, contract=reader.retrieval, scope=source, answer_type=subject.answer_type)
        reading = read_in_steps(reader, subject._replace(scope=source), own)
        quotes = [quote for proposal in reading.proposals if not proposal.defects for quote in proposal.quotes]
        if quotes and reading.is_doubtful and not subject.clause:
            answers.possible.append(quotes[0])
        elif quotes or reading.gap in (Gap.WITHHELD, Gap.ELSEWHERE):
            sentences = (passage for quote in quotes or reading.nearest[:1] for passage in sentences_around(quote))
            first = list(dict.fromkeys(sentences))[:_SENTENCES_EACH]
            answers.passages += dict.fromkeys(item for passage in first for item in _items_of(passage) or [passage])
        elif reading.gap is Gap.ABSENT:
            answers.absent.append(source)
        else:
            answers.possible += reading.nearest[:1]
    answers.is_absent = len(answers.absent) == len(everything)
    return answers


def _items_of(passage: Passage) -> list[Passage]:
    """Words that introduce a list say nothing without it. Its items are shown under them."""
    following = passage.document.passages[passage.number + 1 : passage.number + 1 + _ITEMS_EACH]
    return [item for item in following if passage.span in item.block.lead_in]


def _adds(reader: Reader, subject: Subject) -> bool:
    """Without a finder, the lexical reader would only repeat the search by words."""
    return bool(subject.clause) or not isinstance(reader, LexicalReader)
