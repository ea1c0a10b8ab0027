"""Where each numbered clause of a document begins, and the number that a lawyer would cite it by.

A number counts only where it fits a sequence, so that a reference, a page number or a table of contents is not taken
for a clause. Text whose clause is not clear has no number.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from canon.ingest.numerals import numeral
from canon.record.documents import Block, BlockKind

_SPACE = rb"(?:[ \t]|\xc2\xa0)"
_NUMBER = re.compile(
    rb"(?<![\w.,$/(-])(?:(?P<word>ARTICLE|Article|SECTION|Section|CLAUSE|Clause|\xc2\xa7)%s*)?"
    rb"(?P<number>\d\d?(?:\.\d\d?){0,4}|(?<=[Ee] )[IVX]{1,6})(?P<stop>[.:]?)"
    rb"(?=(?(word)\s|%s)+[*_]*(?P<next>\S)|(?<=\d\.)[A-Z][a-z]|(?<=\.\d)[A-Z][a-z])" % (_SPACE, _SPACE)
)
_ITEM = re.compile(rb"(?<![^\s\xa0])(?P<open>\()?(?P<label>[a-zA-Z]|[ivx]{2,5}|\d\d?)(?P<close>[).])(?=\s|\xc2\xa0)")
_SCHEDULE = re.compile(
    rb"[#*\s]*((?i:schedule|exhibit|annex(?:ure)?|appendix|attachment))%s+\"?([A-Z]|\d\d?|[IVX]{1,5})(-\d)?\b(?!\.\d)\"?"
    rb"(?=\W*$|\s*[:.\xe2-]|\s+[A-Z(])" % _SPACE
)
_TESTIMONIUM = re.compile(rb"(?i:in\s+witness\s+(?:whereof|of\s+which)|as\s+witness\s+the\s+hands)|\[Signature [Pp]age")
_REFERRING = re.compile(rb"(?:\b(?:sections?|clauses?|articles?|paragraphs?|no\.|in|of|to|under)|\xc2\xa7)\s*$", re.I)
_BREAK = re.compile(rb"(?:[.:;]|[.:;](?:[\")]|\xe2\x80\x9d)|; (?:and|or)|[A-Z]{4}|\n|\s\s)(?:\s|\xc2\xa0)+$")
_JOINING = re.compile(rb"(?:,|\band|\bor)\s+$")
_BEFORE_A_TERM = re.compile(rb'\.(?=\s+(?:"|\xe2\x80\x9c)[A-Z])')
"""The full stop before a definition that runs on in the same passage."""
_ANEW = re.compile(rb'[A-Z"]|\xe2\x80\x9c')
_ROMAN = {numeral(number, "lowerRoman"): number for number in range(1, 40)}
_LOOK_BACK = 60
"""How many numbers before it a clause's predecessor may lie."""
_FULL_CLAUSE = 200
"""In bytes. A number that is followed by less, as in a table of contents, counts for less."""


class _Number(NamedTuple):
    start: int
    parts: tuple[int, ...]
    label: str
    block: Block | None
    """The one that it opens, unless it stands in running text."""


def numbering(text: bytes, blocks: Sequence[Block]) -> tuple[tuple[int, str], ...]:
    """Each byte from which a clause's number holds, with that number. An empty one ends the clause before it."""
    return _Numbering(text, blocks).marks()


class _Numbering:
    def __init__(self, text: bytes, blocks: Sequence[Block]) -> None:
        self.text = text
        self.opened = {block.sentences[0][0]: block for block in blocks if block.kind is not BlockKind.ROW}
        self.sentences = [(span, block) for block in blocks for span in block.sentences]

    def marks(self) -> tuple[tuple[int, str], ...]:
        numbers = list(self._numbers()) if self.opened else []
        sequence = _longest_sequence(numbers)
        body_end = sequence[len(sequence) * 4 // 5].start if sequence else _FULL_CLAUSE
        parts = [(0, ""), *self._schedules(body_end), (len(self.text), "")]
        found: dict[int, str] = {}
        for (start, name), (end, _) in pairwise(parts):
            own = [number for number in numbers if start <= number.start < end]
            found[start] = name
            for at, label in self._clauses(own, end):
                found[at] = ", ".join(filter(None, (name, label)))
        ordered = [(0, ""), *sorted(found.items())]
        return tuple(mark for before, mark in pairwise(ordered) if mark[1] != before[1])

    def _numbers(self) -> Iterator[_Number]:
        for match in _NUMBER.finditer(self.text):
            label, block = match["number"].decode(), self._block_opened_at(match.start())
            parts = (_ROMAN.get(label.lower(), 0),) if label.isalpha() else tuple(map(int, label.split(".")))
            before, following = self._before(match.start()), match["next"] or b"A"
            is_marked = bool(match["word"] or match["stop"]) or len(parts) > 1
            if block:
                is_clause = is_marked or (block.kind is BlockKind.HEADING and following.isupper())
            else:
                is_apart = len(parts) > 1 or _BREAK.search(before)
                is_clause = is_marked and bool(is_apart) and not self._is_in_row(match.start())
            is_limb = len(parts) > 1 and (bool(block) or before.rstrip().endswith((b":", b";", b"; and", b"; or")))
            opens_well = following.isupper() or following in b'"(\xe2-[' or is_limb
            if is_clause and parts[0] and opens_well and not _REFERRING.search(before):
                yield _Number(match.start(), parts[:-1] if parts[-1] == 0 else parts, label, block)

    def _schedules(self, after: int) -> Iterator[tuple[int, str]]:
        for start, block in self.opened.items():
            line = self.text[start : block.sentences[0][1]]
            if start > after and (found := _SCHEDULE.match(line)) and (len(line) < 120 or found[1].isupper()):
                yield start, f"{found[1].decode().capitalize()} {(found[2] + (found[3] or b'')).decode()}"

    def _clauses(self, numbers: list[_Number], end: int) -> Iterator[tuple[int, str]]:
        """A number that opens a block and fits no sequence is trusted only as a part of a clause that does."""
        sequence = {number.start: number.parts[0] for number in _longest_sequence(numbers)}
        main = set(sequence.values())
        kept = [number for number in numbers if number.start in sequence or number.block]
        for number, stop in zip(kept, [*(number.start for number in kept[1:]), end], strict=False):
            if number.start not in sequence and (len(number.parts) == 1 or number.parts[0] not in main):
                yield number.start, ""
                continue
            closing = _TESTIMONIUM.search(self.text, number.start, stop)
            stop = closing.start() if closing else stop
            yield stop, ""
            yield number.start, number.label
            yield from ((at, "") for at in self._ends(number, stop))
            yield from ((at, number.label + path) for at, path in self._items(number.start + 1, stop))

    def _ends(self, number: _Number, stop: int) -> Iterator[int]:
        """A plain number may belong to an item of a list, which a later paragraph or heading is no part of."""
        if len(number.parts) == 1 and (block := number.block):
            first = bisect_right(self.sentences, number.start, key=lambda sentence: sentence[0][0])
            above = self.sentences[max(0, first - 2)][1]
            is_short = block.kind is above.kind is BlockKind.ITEM and len(block.sentences) == len(above.sentences) == 1
            is_item = is_short and above is not block and chr(self.text[above.sentences[0][0]]).isdigit()
            for (start, _), later in (self.sentences[at] for at in range(first, len(self.sentences))):
                is_beside = later.kind is BlockKind.HEADING and block.sentences[0] not in later.headings
                if start >= stop or is_item or (is_beside and block.kind is not BlockKind.HEADING):
                    yield from [start] if start < stop else []
                    return

    def _items(self, start: int, stop: int) -> Iterator[tuple[int, str]]:
        """Where the path below a clause's number changes: `(b)`, then `(b)(i)`. A limb ends with its sentence."""
        found = [match for match in _ITEM.finditer(self.text, start, stop) if self._may_be_item(match)]
        path: list[tuple[str, int, str]] = []
        limb_end, above_limbs = None, 0
        for match, following in zip(found, [*found[1:], None], strict=False):
            if limb_end and limb_end <= match.start():
                yield limb_end, "".join(label for *_, label in path[:above_limbs])
                limb_end = None
            step = _place_in(path, match["label"].decode(), following["label"].decode() if following else "")
            is_inside_a_sentence = not self._block_opened_at(match.start()) and not self._is_after_break(match)
            if step is None or (is_inside_a_sentence and (limb_end is None or step[0] == len(path))):
                continue
            path[step[0] :] = [(*step[1:], f"({match['label'].decode()})")]
            yield match.start(), "".join(label for *_, label in path)
            if self.text[match.end() : match.end() + 20].lstrip(b" \t\r\n\xc2\xa0")[:1].islower():
                above_limbs = min(above_limbs, step[0]) if limb_end else step[0]
                limb_end = self._sentence_end(match.end())
            else:
                limb_end = None
        if limb_end and limb_end < stop:
            yield limb_end, "".join(label for *_, label in path[:above_limbs])

    def _may_be_item(self, match: re.Match[bytes]) -> bool:
        if self._block_opened_at(match.start()):
            return match["close"] == b")" or match["label"].isalpha()
        before = self._before(match.start())
        is_placed = self._is_after_break(match) or _JOINING.search(before) or re.search(rb"\d\.?\s+$", before)
        return bool(match["open"] and match["close"] == b")" and is_placed) and not _REFERRING.search(before)

    def _is_after_break(self, match: re.Match[bytes]) -> bool:
        before = self._before(match.start())
        return bool(_BREAK.search(before) or re.search(rb"\n\s*\d[\d.]+\s+$", before))

    def _sentence_end(self, at: int) -> int:
        """Of the first sentence from there on that ends with a full stop, or before a paragraph that starts anew."""
        first = bisect_right(self.sentences, at, key=lambda sentence: sentence[0][1])
        for place in range(first, len(self.sentences) - 1):
            end, following = self.sentences[place][0][1], self.sentences[place + 1][0][0]
            if b"." in self.text[end - 4 : end] or (following in self.opened and _ANEW.match(self.text, following)):
                return stop.end() if (stop := _BEFORE_A_TERM.search(self.text, at, end)) else end
        return len(self.text)

    def _block_opened_at(self, at: int) -> Block | None:
        marks = len(self.text[max(0, at - 2) : at]) - len(self.text[max(0, at - 2) : at].rstrip(b"*_"))
        return self.opened.get(at) or self.opened.get(at - marks)

    def _is_in_row(self, at: int) -> bool:
        return self.sentences[bisect_right(self.sentences, at, key=lambda s: s[0][0]) - 1][1].kind is BlockKind.ROW

    def _before(self, at: int) -> bytes:
        return self.text[max(0, at - 30) : at]


def _longest_sequence(numbers: list[_Number]) -> list[_Number]:
    """The numbers that rise in step and head the most text. A number on its own is no sequence."""
    best: list[tuple[float, int | None]] = []
    for place, number in enumerate(numbers):
        room = numbers[place + 1].start - number.start if place + 1 < len(numbers) else _FULL_CLAUSE
        weight = min(1, room / _FULL_CLAUSE) + bool(number.block) / 4
        earlier = (at for at in range(max(0, place - _LOOK_BACK), place) if _may_follow(numbers[at], number))
        before = max(earlier, key=lambda at: best[at][0], default=None)
        best.append((weight + (0 if before is None else best[before][0]), before))
    at, found = max(range(len(best)), key=lambda at: best[at][0], default=None), []
    while at is not None:
        found.append(numbers[at])
        at = best[at][1]
    return found[::-1] if len(found) > 1 else []


def _may_follow(earlier: _Number, later: _Number) -> bool:
    """A number or two may be missing, as where a scan or a redaction lost them."""
    padded = (*earlier.parts, *[0] * len(later.parts))
    level = next((level for level, part in enumerate(later.parts) if part != padded[level]), None)
    if level is None:
        return False
    step, rest = later.parts[level] - padded[level], later.parts[level + 1 :]
    return 0 < step <= (5 if later.block else 2) and all(part <= (5 if later.block else 2) for part in rest)


def _place_in(path: list[tuple[str, int, str]], label: str, next_label: str) -> tuple[int, str, int] | None:
    """The depth, series and count of an item that goes on a list or starts one. `(i)` after `(h)` may do either."""
    readings = {"1": int(label)} if label.isdigit() else {}
    if label.isalpha() and len(label) == 1 and (label, next_label) != ("i", "ii"):
        readings["A" if label.isupper() else "a"] = ord(label.lower()) - ord("a") + 1
    if label in _ROMAN:
        readings["i"] = _ROMAN[label]
    for depth, (series, count, _) in reversed(list(enumerate(path))):
        if readings.get(series) == count + 1:
            return depth, series, count + 1
    for series, count in readings.items():
        if count == 1 and series not in (open_series for open_series, *_ in path):
            return len(path), series, 1
    return None
