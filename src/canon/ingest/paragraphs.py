"""Rules that paragraphs share in every format that marks them."""

from collections.abc import Iterator

from canon.ingest.layout import Part
from canon.ingest.notes import without_marks
from canon.record.documents import BlockKind

_MAX_HEADING_WORDS = 25
_MAX_SENTENCE_WORDS = 7


def heading_or_paragraph(text: str, level: int) -> Part:
    """A heading, unless its text is a sentence.

    Contracts give whole clauses a heading's style, to have them numbered.
    """
    words = without_marks(text)
    is_sentence = words.endswith((".", ";", ":", ",", " and", " or"))
    if words.count(" ") >= (_MAX_SENTENCE_WORDS if is_sentence else _MAX_HEADING_WORDS) or words.endswith((":", ";")):
        return Part(BlockKind.PARAGRAPH, text)
    return Part(BlockKind.HEADING, text.replace("\n", " "), level)


def split_at_line_breaks(part: Part) -> Iterator[Part]:
    """A line break ends a paragraph, unless the sentence plainly goes on. An item stays whole."""
    found = [words for line in part.text.split("\n") if (words := " ".join(line.split()))]
    joined = "".join((" " if line[0].islower() or part.kind is BlockKind.ITEM else "\n") + line for line in found)
    for text in filter(None, joined.strip().split("\n")):
        yield part._replace(text=text)


def superscript(text: str, before: str) -> str:
    """The text of a superscript. After a digit it gets a `^`, or it would read as part of that number."""
    return f"^{text}" if before[-1:].isdigit() and text.lstrip("-−")[:1].isdigit() else text
