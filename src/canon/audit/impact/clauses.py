"""The text that a quote has to be read with: its paragraph, its list, and its numbered or headed clause."""

import re
from bisect import bisect_right
from functools import cached_property

from canon.record.documents import BlockKind, Document, Passage
from canon.text.clause_numbers import opening_number

_REACH = 1500
"""In bytes, to either side of the quote's paragraph. What lies further off in a long clause is judged by its words."""
_REFERS_BACK = re.compile(
    r"\W*(?:this|that|these|it|such|but|however|notwithstanding|except|unless|provided|save|otherwise|note|"
    r"the (?:above|foregoing|preceding))\b",
    re.IGNORECASE,
)


class Clauses:
    """Blocks are named by their place in the outline."""

    def __init__(self, document: Document) -> None:
        self._blocks = document.outline.blocks
        self._passages: list[list[Passage]] = []
        for passage in document.passages:
            if passage.span == passage.block.sentences[0]:
                self._passages.append([])
            self._passages[-1].append(passage)

    def block_at(self, offset: int) -> int:
        return max(bisect_right(self._blocks, offset, key=lambda block: block.sentences[0][0]) - 1, 0)

    def number(self, offset: int) -> str | None:
        """That of the clause which holds this byte."""
        opener = bisect_right(self._openers, self.block_at(offset))
        return self._number(self._openers[opener - 1]) if opener else None

    def near(self, offset: int, with_rows: bool) -> list[Passage]:
        """The other rows of a table count only `with_rows`: as a rule, each row stands alone."""
        at = self.block_at(offset)
        start, end = self._blocks[at].sentences[0][0] - _REACH, self._blocks[at].sentences[-1][1] + _REACH
        close = range(self.block_at(start), self.block_at(end) + 1)
        found = sorted({*(other for other in self._clause(at) if other in close), *self._list(at)})
        kept = (other for other in found if with_rows or other == at or self._blocks[other].kind is not BlockKind.ROW)
        return [passage for other in kept for passage in self._passages[other]]

    def whole(self, offset: int) -> list[Passage]:
        at = self.block_at(offset)
        return [passage for other in (*self._clause(at), *self._list(at)) for passage in self._passages[other]]

    def _clause(self, at: int) -> range:
        """Outside any clause it is the paragraph, with those after it that refer back to it."""
        if opener := bisect_right(self._openers, at):
            is_last = opener == len(self._openers)
            return range(self._openers[opener - 1], len(self._blocks) if is_last else self._openers[opener])
        end = at + 1
        while end < len(self._blocks) and _REFERS_BACK.match(self._passages[end][0].text):
            end += 1
        return range(at, end)

    def _list(self, at: int) -> list[int]:
        """The items that the block introduces or, unless it is a clause itself, those that it is one of."""
        block = self._blocks[at]
        lead_ins = [*block.sentences, *([] if self._number(at) else block.lead_in[-1:])]
        return [other for lead_in in lead_ins for other in self._introduced.get(lead_in, ())]

    def _number(self, at: int) -> str | None:
        return None if self._blocks[at].kind is BlockKind.ROW else opening_number(self._passages[at][0].text)

    @cached_property
    def _openers(self) -> list[int]:
        """A title opens no clause."""
        blocks = enumerate(self._blocks)
        return [at for at, block in blocks if (at and block.kind is BlockKind.HEADING) or self._number(at)]

    @cached_property
    def _introduced(self) -> dict[tuple[int, int], list[int]]:
        found: dict[tuple[int, int], list[int]] = {}
        for at, block in enumerate(self._blocks):
            for lead_in in block.lead_in:
                found.setdefault(lead_in, []).append(at)
        return found
