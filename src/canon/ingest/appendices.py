"""What a document shows beside its body. It follows the body, under headings that say what it is."""

import re
from collections.abc import Iterable, Iterator
from textwrap import shorten

from canon.ingest.layout import Part
from canon.ingest.notes import MARKS, without_marks
from canon.ingest.sentences import LONG_CHARS, cut_to_length, sentences
from canon.record.documents import BlockKind

_PAGE_NUMBER = re.compile(r"(?i)[-–|,\s]*\b(?:page|seite|página|pagina)\b ?\d*(?: ?(?:of|von|sur|de|di|/) ?\d*)?\W*$")
_OPENING = re.compile(r"Comment by [^“]{1,200}?(?: on “.{1,100}?”)?: ")
_MAX_SUBJECT_CHARS = 80


def comment(author: str, text: str, subject: str = "") -> Part:
    """A comment as one row. `subject` is the text that it is about."""
    if not without_marks(text):
        return Part(BlockKind.PARAGRAPH, text)
    subject = shorten(without_marks(subject)[: 2 * _MAX_SUBJECT_CHARS], _MAX_SUBJECT_CHARS, placeholder="…")
    about = f" on “{subject}”" if subject.strip("…") else ""
    return Part(BlockKind.ROW, f"Comment by {author.strip() or 'an unnamed author'}{about}: {text}")


def _pieces(whole: Part) -> Iterator[Part]:
    """Splits a long comment into sentences. Each repeats the author, so that any citation names them."""
    text = whole.text
    if len(text) <= LONG_CHARS or not (opening := _OPENING.match(text)):
        yield whole
        return
    for sentence in sentences(text, opening.end(), len(text), "en"):
        yield from (whole._replace(text=opening[0] + text[start:end]) for start, end in cut_to_length(text, *sentence))


def appendices(
    footnotes: Iterable[Part] = (), comments: Iterable[Part] = (), margins: Iterable[str] = ()
) -> Iterator[Part]:
    """`margins` are the lines of page headers and footers. Each is given once, and a page number not at all."""
    lines = dict.fromkeys(_PAGE_NUMBER.sub("", " ".join(line.split())) for line in margins)
    in_margins = (Part(BlockKind.ROW, line) for line in lines if any(map(str.isalpha, line)) or MARKS.search(line))
    comments = (piece for whole in comments for piece in _pieces(whole))
    for title, parts in (("Footnotes", footnotes), ("Comments", comments), ("Page headers and footers", in_margins)):
        found = list(parts)
        if any(without_marks(part.text) for part in found):
            yield Part(BlockKind.HEADING, title, level=1)
        yield from found
