"""Finding a model's quote in the passage that it names: all of the quote, or nothing."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache

from canon.record.documents import Document, Excerpt, Passage
from canon.text.markup import TYPOGRAPHY, mapped

_PLAIN = TYPOGRAPHY | str.maketrans("‚„–—−", "'\"---", "\u00ad\u200b\ufeff*`{}")


def find_quote(passage: Excerpt, quote: str) -> Excerpt | None:
    """White space, letter case, Unicode form, markup, braces and the style of quotes and dashes may differ."""
    found = next(_find(_folded(passage.text), quote), None)
    found = found or next(_find(_folded_without_markup(passage.text), quote.strip('"{} ')), None)
    return passage.part(*found) if found else None


def find_all(document: Document, quote: str) -> Iterator[Excerpt]:
    """As `find_quote`, but tags count. Mapping places is slow, so only a document with every word is mapped."""
    whole = Excerpt(document, (0, len(document.text)))
    plain = unicodedata.normalize("NFKD", whole.text.casefold()).translate(_PLAIN)
    if all(word in plain for word in _folded(quote)[0].split()):
        yield from (whole.part(*found) for found in _find(_folded_document(document), quote))


def holds(text: str, quote: str) -> bool:
    return any(_find(_folded(text), quote))


def sentences_around(excerpt: Excerpt) -> tuple[Passage, ...]:
    """A fragment can leave out a "not" or an "unless", so it is its whole sentences that get judged and cited."""
    passages = excerpt.document.passages
    first = bisect_right(passages, excerpt.span[0], key=lambda passage: passage.span[1])
    return passages[first : bisect_left(passages, excerpt.span[1], key=lambda passage: passage.span[0])]


def _find(folded: tuple[str, list[int]], quote: str) -> Iterator[tuple[int, int]]:
    text, places = folded
    wanted = _folded(quote)[0].strip()
    start = text.find(wanted) if any(map(str.isalnum, wanted)) else -1
    while start >= 0:
        end = start + len(wanted)
        if not (_is_inside_word(text, start) or _is_inside_word(text, end)):
            yield places[start], places[end - 1] + 1
        start = text.find(wanted, start + 1)


@lru_cache(maxsize=2)
def _folded_document(document: Document) -> tuple[str, list[int]]:
    return _folded(document.text.decode())


def _folded_without_markup(text: str) -> tuple[str, list[int]]:
    shown = mapped(text)
    folded, places = _folded(shown.text)
    return folded, [shown.places[place] for place in places]


def _folded(text: str) -> tuple[str, list[int]]:
    """The text in plain form and, for each of its characters, where in the original it came from."""
    folded: list[str] = []
    places: list[int] = []
    for place, original in enumerate(text):
        for character in unicodedata.normalize("NFKD", original.casefold()).translate(_PLAIN):
            if not (character.isspace() and folded[-1:] == [" "]):
                folded.append(" " if character.isspace() else character)
                places.append(place)
    return "".join(folded), places


def _is_inside_word(text: str, at: int) -> bool:
    """Chinese and Japanese, whose characters are wide, put no spaces between words."""
    pair = text[at - 1 : at + 1] if 0 < at < len(text) else " "
    return all((c.isalnum() or unicodedata.combining(c)) and unicodedata.east_asian_width(c) != "W" for c in pair)
