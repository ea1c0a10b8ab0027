"""The list or table that a passage introduces or belongs to, and its items."""

import re
from statistics import median

from canon.reason.readers.answer.overlap import keys
from canon.record.documents import BlockKind, Document, Excerpt, Passage

_MOST_ITEMS = 100
_SHORT = 90
"""In characters. Longer items that no colon announces are numbered clauses, each with a point of its own."""
_FIRST_CELL = re.compile(r"[^|\s](?:[^|]*[^|\s])?")
_ITEM = re.compile(r"(.+?)(?:[;,](?:\s+(?:and|or))?|(?<!\b[A-Z])(?<!\bInc)(?<!\bLtd)[.:])?\s*$", re.DOTALL)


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
