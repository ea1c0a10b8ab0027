"""Which words of a sentence, if any, are the short answer."""

import re
from collections.abc import Sequence
from dataclasses import replace

from canon.index.windows import cells
from canon.reason.readers.answer.candidates import Candidate, marked
from canon.reason.readers.answer.overlap import keys, share_of
from canon.reason.readers.answer.question import Question
from canon.reason.readers.interface import ReaderContext
from canon.record.documents import Excerpt, Passage
from canon.record.plan import AnswerType
from canon.text.quantities import NUMERAL

_NEXT_WORDS = re.compile(r"\)?(?:[ -](?!(?:and|or|to|in|of|on|for|at|by|the)\b)[a-z]+){1,2}")


def short_answer(
    question: Question, found: Candidate, spans: Sequence[tuple[Passage, Excerpt]], context: ReaderContext
) -> Candidate:
    """`spans` are the model's likeliest answers, best first, each with its sentence."""
    if question.answer_type is AnswerType.CLAUSE:
        return found
    marks = [mark for passage, mark in spans if passage == found.passage]
    if question.answer_type in (AnswerType.DATE, AnswerType.DURATION, AnswerType.AMOUNT):
        marks = [mark for mark in marks if question.values_in(mark.text)]
    marks = _in_named_column(question, found.passage, marks)
    found = replace(found, mark=_with_unit(found.passage, marks[0])) if marks else marked(question, found)
    return found.reviewed(context)


def is_whole_series(passage: Passage, mark: Excerpt) -> bool:
    """Whether the short answer leaves out no item before or after it."""
    before, after = map(passage.document.slice, ((passage.span[0], mark.span[0]), (mark.span[1], passage.span[1])))
    return not re.search(r"[,;]|\b(?:and|or)\b", after) and not before.rstrip().endswith((",", "and", "or", ")"))


def _in_named_column(question: Question, row: Passage, marks: list[Excerpt]) -> list[Excerpt]:
    """The model mixes up a row's figures. So where the question names one column best, that cell is the answer."""
    asked = set(keys(question.text, "en"))
    open_cells = [(name, cell) for name, cell in cells(row) if cell[0].strip() and share_of(cell[0], question.text) < 1]
    named = [len(asked.intersection(keys(name, "en"))) for name, _ in open_cells]
    if not named or not max(named) or named.count(max(named)) > 1:
        return marks
    cell = open_cells[named.index(max(named))][1]
    whole = row.part(cell.end() - len(cell[0].lstrip()), cell.start() + len(cell[0].rstrip()))
    inside = [mark for mark in marks if whole.span[0] <= mark.span[0] and mark.span[1] <= whole.span[1]]
    return inside or ([whole] if question.values_in(whole.text) else marks)


def _with_unit(passage: Passage, mark: Excerpt) -> Excerpt:
    """A bare number takes the words that say what it counts."""
    after = passage.document.slice((mark.span[1], passage.span[1]))
    unit = _NEXT_WORDS.match(after) if NUMERAL.fullmatch(mark.text) and not re.fullmatch(r"\d{4}", mark.text) else None
    return Excerpt(mark.document, (mark.span[0], mark.span[1] + unit.end())) if unit else mark
