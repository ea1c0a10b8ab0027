"""The list or table that a passage introduces or belongs to, and its items."""

import re
from dataclasses import replace
from statistics import median

from canon.models.local.catalog import Model
from canon.reason.readers.answer.candidates import Candidate
from canon.reason.readers.answer.overlap import keys
from canon.reason.readers.answer.question import Question
from canon.reason.readers.answer.short_answers import is_whole_series
from canon.reason.readers.interface import ReaderContext
from canon.reason.readers.model_calls import relevance
from canon.record.documents import BlockKind, Document, Excerpt, Passage
from canon.record.plan import AnswerType
from canon.text.markup import plain

_MOST_ITEMS = 100
_SHORT = 90
"""In characters. Longer items that no colon announces are numbered clauses, each with a point of its own."""
_FIRST_CELL = re.compile(r"[^|\s](?:[^|]*[^|\s])?")
_ITEM = re.compile(r"(.+?)(?:[;,](?:\s+(?:and|or))?|(?<!\b[A-Z])(?<!\bInc)(?<!\bLtd)[.:])?\s*$", re.DOTALL)
_MARGIN = 3
"""The reranker's logits by which the form of a question favours a whole list over one item, or the reverse."""


def listed(question: Question, found: Candidate, reranker: Model, context: ReaderContext) -> Candidate:
    """With the items around it, if the question is more about what introduces them than about one of them."""
    passage, mark, several = found.passage, found.mark, question.asks_for_several
    items = items_around(passage) if question.admits_list else []
    if not items and question.listed and not (mark and "," in mark.text):
        items = rows_of(passage.document, question.listed)
    if items and (several or not mark or len(mark.text) > len(passage.text) / 2):
        opening = plain(f"{items[0].heading}: {items[0].lead_in}")
        whole, one = relevance(reranker, question.text, [opening, plain(passage.text)], context)
        is_item = items[0].span[0] <= passage.span[0] <= items[-1].span[1]
        if question.answer_type is AnswerType.LIST or not is_item or whole + (_MARGIN if several else -_MARGIN) >= one:
            return replace(found, items=tuple(Candidate(item, mark=item_mark(item)) for item in items)).having(items=1)
    return replace(found, mark=None) if several and mark and not is_whole_series(passage, mark) else found


def items_around(passage: Passage) -> list[Passage]:
    """The first sentence of each item. Empty if there is no list, or one too long for an answer."""
    passages = passage.document.passages
    following = next(
        (p for p in passages[passage.number : passage.number + 8] if passage.span in p.block.lead_in), None
    )
    one = following or passage
    if one.block.kind not in (BlockKind.ITEM, BlockKind.ROW):
        return []
    if following and one.block.kind is BlockKind.ROW and one.block.lead_in[-1] == passage.span:
        one = passages[min(one.number + 1, len(passages) - 1)]  # That was the table's header.
    depth = len(one.block.lead_in)

    def belongs(other: Passage) -> bool:
        is_listed = other.block.kind is one.block.kind or len(other.block.lead_in) > depth
        return is_listed and (other.block.headings, other.block.lead_in[:depth]) == (
            one.block.headings,
            one.block.lead_in,
        )

    first = last = one.number
    while first > 0 and belongs(passages[first - 1]):
        first -= 1
    while last + 1 < len(passages) and belongs(passages[last + 1]):
        last += 1
    items = [p for p in passages[first : last + 1] if len(p.block.lead_in) == depth and p.span == p.block.sentences[0]]
    are_clauses = not one.lead_in.rstrip("*_ ").endswith(":") and median(len(p.text) for p in items or [one]) > _SHORT
    return items if 1 < len(items) <= _MOST_ITEMS and (one.block.kind is BlockKind.ROW or not are_clauses) else []


def rows_of(document: Document, things: str) -> list[Passage]:
    """The rows of the first table whose first column is headed by these things."""
    wanted = set(keys(things, "en"))
    for passage in document.passages:
        if passage.block.kind is BlockKind.ROW and passage.block.lead_in:
            first = _FIRST_CELL.search(document.slice(passage.block.lead_in[-1]))
            if first and not wanted.isdisjoint(keys(first[0], "en")):
                return items_around(passage)
    return []


def item_mark(item: Passage) -> Excerpt:
    """A row's first cell; or an item without the punctuation that joins it to the next."""
    if item.block.kind is BlockKind.ROW and (cell := _FIRST_CELL.search(item.text)):
        return item.part(*cell.span())
    words = _ITEM.match(item.text)
    return item.part(*words.span(1)) if words else item
