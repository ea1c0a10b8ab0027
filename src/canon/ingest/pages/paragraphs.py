"""Lines joined into paragraphs, with the words that their ends broke made whole."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median_low

from canon.ingest.pages.lines import Line, WordRun
from canon.ingest.pages.page import Word
from canon.ingest.structure_detection import STOPS, continues_sentence, starts_item

_HEADING_SIZE = 1.15
"""Type this much larger than the text around it is set apart."""
_BROKEN_WORD = re.compile(r"(-?[^\W_]{1,40})-$")
_WORDS = re.compile(r"\w+(?:-\w+)?")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]{2}")
_CAPTION = re.compile(r"(?:Figure|Fig\.|Table) \d+[.:] ")
_FIELD = re.compile(r"[☐☑☒]|[A-Z][\w.]*(?: [\w.]+){,2}:(?: |$)")
_TITLE = re.compile(r"(?=.*?[^\W\d]{2})\w.{,150}")


def is_title(text: str, scale: float) -> bool:
    """`scale` is the size of its type against that of the body."""
    return scale > _HEADING_SIZE and bool(_TITLE.fullmatch(text)) and not text.endswith(STOPS)


def paragraphs(lines: list[Line]) -> Iterator[list[Line]]:
    steps = [(b.top - a.top) / a.height for a, b in pairwise(lines) if 0.5 * a.height < b.top - a.top < 3 * a.height]
    pitch = sorted(steps)[len(steps) // 4] if len(steps) > 3 else 1.5
    start = 0
    for at in range(1, len(lines)):
        column = [line.right for line in lines[max(0, at - 6) : at + 5] if line.left < lines[at - 1].right]
        margin = median_low(sorted(column)[-3:]) if len(column) > 4 else max(column, default=0)
        if not _continues(lines[at - 1], lines[at], pitch, margin):
            yield lines[start:at]
            start = at
    if lines:
        yield lines[start:]


def _continues(last: Line, line: Line, pitch: float, margin: float) -> bool:
    if starts_item(last.text, line.text) or _CAPTION.match(line.text):
        return False
    if (last.ends_box and not continues_sentence(last.text, line.text)) or (
        _FIELD.match(last.text) and _FIELD.match(line.text)
    ):
        return False
    alike = max(last.height, line.height) < _HEADING_SIZE * min(last.height, line.height)
    below = line.page == last.page and line.top > last.top
    if continues_sentence(last.text, line.text) or (below and _BROKEN_WORD.search(last.text[-2:])):
        return alike or (below and line.top - last.top < 2 * last.height)
    if not alike or (line.top - last.top > 1.25 * pitch * last.height if below else last.text.endswith(STOPS)):
        return False
    next_word = line.width * min(len(line.text.split()[0]) + 1, 20) / len(line.text)
    is_full = last.right + next_word + last.height > margin and last.width > 10 * last.height
    return is_full and not (last.text.endswith(STOPS) and line.left - last.left > 0.5 * last.height)


def dehyphenated(runs: Sequence[WordRun], vocabulary: set[str]) -> Iterator[tuple[Word, str]]:
    """Each word with its text, and the space that goes before it."""
    is_joined = True
    for run, following in zip(runs, [*runs[1:], None], strict=False):
        texts = [" " * word.follows_space + word.text for word in run.words]
        texts[0] = texts[0][1:] if is_joined else texts[0]
        is_joined = False
        if following and not following.is_level_with(run):
            broken = _BROKEN_WORD.search(run.text, max(0, len(run.text) - 41))
            if broken and not _keeps_hyphen(broken[1], following.text, vocabulary):
                texts[-1] = texts[-1][:-1]
            is_joined = bool(broken or _UNSPACED.fullmatch(run.text[-1] + following.text[0]))
        yield from zip(run.words, texts, strict=True)


def _keeps_hyphen(head: str, following: str, vocabulary: set[str]) -> bool:
    """Whether the hyphen at a line's end belongs to the word, judged by how the document spells it elsewhere."""
    rest = re.match(r"[^\W\d]+", following)
    if not rest or not head[-1].isalpha() or (rest[0][0].isupper() and not (head + rest[0]).isupper()):
        return True
    is_compound, head, tail = head[0] == "-", head.lower().lstrip("-"), rest[0].lower()
    if head + tail in vocabulary:
        return False
    are_words = all(half in vocabulary and (is_compound or len(half) > 3) for half in (head, tail))
    return are_words or f"{head}-{tail}" in vocabulary


def vocabulary_of(lines: list[Line]) -> set[str]:
    """The words that stand whole on a line."""
    found: set[str] = set()
    was_broken = False
    for line in lines:
        is_broken = line.text.endswith("-")
        words = _WORDS.findall(line.text.lower())
        found.update(words[was_broken : len(words) - is_broken])
        was_broken = is_broken
    return found
