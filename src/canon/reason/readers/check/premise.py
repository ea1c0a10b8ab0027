"""What has to be read with a passage for it to make sense."""

import re

from canon.record.documents import Excerpt, Passage
from canon.text.markup import plain

_REFERS_BACK = re.compile(r"(?:It|Its|They|Their|He|She|His|Her|These|Such)\b|This (?![A-Z])")


def grounds(passage: Passage) -> list[Excerpt]:
    """The lead-in that it completes, the sentence that its opening pronoun points to, and then the passage."""
    block, document = passage.block, passage.document
    place = block.sentences.index(passage.span)
    before = block.sentences[place - 1 : place] if _REFERS_BACK.match(passage.text) else ()
    return [Excerpt(document, span) for span in (*block.lead_in, *before, passage.span)]


def premise(passage: Passage) -> str:
    """The passage in plain text, after its innermost heading and its grounds."""
    headings = (f"{passage.document.slice(span).strip('# .:')}." for span in passage.block.headings[-1:])
    return plain(" ".join(dict.fromkeys([*headings, *(excerpt.text for excerpt in grounds(passage))])))
