"""What has to be read with a passage for it to make sense."""

import re
from collections.abc import Iterable

from canon.record.documents import Excerpt, Passage

_REFERS_BACK = re.compile(r"(?:It|Its|They|Their|He|She|His|Her|These|Such)\b|This (?![A-Z])")


def grounds(passage: Passage) -> list[Excerpt]:
    """The lead-in that it completes, the sentence that its opening pronoun points to, and then the passage."""
    block, document = passage.block, passage.document
    place = block.sentences.index(passage.span)
    before = block.sentences[place - 1 : place] if _REFERS_BACK.match(passage.text) else ()
    return [Excerpt(document, span) for span in (*block.lead_in, *before, passage.span)]


def premise(passages: Iterable[Passage], *, titled: bool = False) -> str:
    """Passages of one document as one text, in its order, each with its grounds and its innermost heading."""
    pieces: list[str] = []
    for passage in sorted(passages, key=lambda passage: passage.number):
        labels = [
            passage.document.outline.title if titled else "",
            *map(passage.document.slice, passage.block.headings[-1:]),
        ]
        pieces += [f"{label.strip('# .:')}." for label in labels if label]
        pieces += [excerpt.text for excerpt in grounds(passage)]
    return " ".join(" ".join(dict.fromkeys(pieces)).split())
