"""Rules that paragraphs share in every format that marks them."""

from collections.abc import Iterator

from canon.ingest.layout import Part
from canon.ingest.notes import unmarked
from canon.record.documents import BlockKind

_MAX_HEADING_WORDS = 25
_MAX_SENTENCE_WORDS = 7


def heading(text: str, level: int) -> Part:
    """Contracts give whole clauses the style of a heading, to have them numbered. Those are paragraphs."""
    words = unmarked(text)
    is_sentence = words.endswith((".", ";", ":", ",", " and", " or"))
    if words.count(" ") >= (_MAX_SENTENCE_WORDS if is_sentence else _MAX_HEADING_WORDS) or words.endswith((":", ";")):
        return Part(BlockKind.PARAGRAPH, text)
    return Part(BlockKind.HEADING, text.replace("\n", " "), level)


def lines(part: Part) -> Iterator[Part]:
    """A line break ends a paragraph, unless the sentence plainly goes on. An item stays whole."""
    found = [words for line in part.text.split("\n") if (words := " ".join(line.split()))]
    joined = "".join((" " if line[0].islower() or part.kind is BlockKind.ITEM else "\n") + line for line in found)
    for text in filter(None, joined.strip().split("\n")):
        yield part._replace(text=text)


def raised(text: str, before: str) -> str:
    """A superscript. After a digit, a raised number would read as part of that number."""
    return f"^{text}" if before[-1:].isdigit() and text.lstrip("-−")[:1].isdigit() else text
