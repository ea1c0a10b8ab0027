"""The numbers of the paragraphs of a Word 97-2003 document."""

import re
import struct
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import islice

from canon.ingest.formats.doc_file import Stretch, Style, WordFile, properties, short
from canon.ingest.list_numbers import WORD_FORMS, Label, Level, NumberedList

_LISTS, _LIST_USES = 73, 74
_DEPTH, _LIST = 0x260A, 0x460B
_OF_WORD_6 = 0x07FF
_MAX_BASES = 20


class Numbers:
    """anydoc gives paragraphs without their places in the file, so a label finds its paragraph by the words."""

    def __init__(self, word: WordFile, paragraphs: list[tuple[str, int]]) -> None:
        """Each paragraph has its text, and the byte of the mark that ends it. All are taken out of their lists."""
        lists, styles = dict(enumerate(_lists(word), 1)), word.styles()
        stretches = sorted(word.paragraphs(), key=lambda stretch: stretch.start)
        self._labels: dict[str, deque[Label | None]] = defaultdict(deque)
        self._has_old_lists = False
        for text, end in paragraphs if stretches else ():
            found = _in_force(stretches[bisect_right(stretches, end, key=lambda one: one.start) - 1], styles)
            number = abs(int.from_bytes(found.get(_LIST, b""), "little", signed=True))
            self._has_old_lists |= found.get(_LIST) == _OF_WORD_6.to_bytes(2, "little") and number not in lists
            label = lists[number].next(short(found.get(_DEPTH, b""), 0)) if number in lists else None
            if key := _key(text):
                self._labels[key].append(label)
        for stored in (*(one.properties for one in stretches), *(style.of_paragraph for style in styles.values())):
            for name, operand, place in properties(stored):
                if name == _LIST:
                    place[2:] = bytes(len(operand))

    def label_of(self, text: str) -> Label | None:
        waiting = self._labels.get(_key(text))
        return waiting.popleft() if waiting else None

    @property
    def are_some_missing(self) -> bool:
        left = (label for waiting in self._labels.values() for label in waiting)
        return self._has_old_lists or any(label and not label.is_bullet for label in left)


def _key(text: str) -> str:
    return "".join(islice(filter(str.isalnum, text), 40))


def _in_force(paragraph: Stretch, styles: dict[int, Style]) -> dict[int, bytes]:
    layers, number = [paragraph.properties], paragraph.style
    while number in styles and len(layers) < _MAX_BASES:
        layers.append(styles[number].of_paragraph)
        number = styles[number].base
    return {name: operand for layer in reversed(layers) for name, operand, _ in properties(layer)}


def _lists(word: WordFile) -> Iterator[NumberedList]:
    """One for each use of a list's definition, which may give some levels anew."""
    if not ((stored := word.table(_LISTS, to_end=True)) and (uses := word.table(_LIST_USES, to_end=True))):
        return
    definitions: dict[int, tuple[dict[int, Level], dict[int, int]]] = {}
    at = 2 + 28 * short(stored, 0)
    for key, flags in struct.iter_unpack("<I22xBx", stored[2:at]):
        definitions[key] = ({}, {})
        for depth in range(1 if flags & 1 else 9):
            definitions[key][0][depth], at = _level(stored, at)
    at = 4 + 16 * short(uses, 0)
    for key, changes in struct.iter_unpack("<I8xB3x", uses[4:at]):
        levels, counts = definitions.get(key, ({}, {}))
        found, at = NumberedList(dict(levels), counts, {}), at + 4
        for _ in range(changes):
            start, flags = struct.unpack_from("<iB", uses, at)
            depth, at = flags & 15, at + 8
            if flags & 0x20:
                found.levels[depth], at = _level(uses, at)
                start = found.levels[depth].start
            if flags & 0x10:
                found.restarts[depth] = start
        yield found


def _level(stored: memoryview, at: int) -> tuple[Level, int]:
    """With where the next one starts."""
    start, form, flags, run_bytes, paragraph_bytes, restarts_after = struct.unpack_from("<iBB18xBBB", stored, at)
    at += 30 + run_bytes + paragraph_bytes
    text = bytes(stored[at : (end := at + 2 * short(stored, at - 2))]).decode("utf-16-le", "replace")
    pattern = re.sub("[\0-\b]", lambda slot: f"%{ord(slot[0]) + 1}", text)
    return Level(pattern, WORD_FORMS.get(form, ""), start, bool(flags & 4), restarts_after if flags & 8 else None), end
