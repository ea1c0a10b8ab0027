"""The one rule for which text is no evidence. Each format says how its text is styled, and this decides."""

import re
from typing import NamedTuple

from canon.ingest.notes import NoteMark

Colour = tuple[int, ...]
"""Red, green and blue, each up to 255."""
WHITE, BLACK = (255, 255, 255), (0, 0, 0)

LEAST_CONTRAST = 8
"""Of 255. A smaller difference between text and its background cannot be seen."""
TINY_POINTS = 2
"""Type of this size or less cannot be read."""
DARK = 64
"""Of 255. A bar that is darker than this, and shows no text, is a redaction."""


class Appearance(NamedTuple):
    is_hidden: bool = False
    """The format itself says not to show it."""
    is_struck: bool = False
    points: float | None = None
    colour: Colour | None = None
    background: Colour | None = WHITE
    """Either colour is None where it is not known, as over a picture. The text then counts as visible."""
    page: Colour | None = WHITE

    @property
    def mark(self) -> NoteMark | None:
        """What stands in place of the text, or None if a person reads it."""
        if self.is_hidden or (self.points is not None and self.points <= TINY_POINTS):
            return NoteMark.HIDDEN
        if self.colour and self.background and _contrast(self.colour, self.background) < LEAST_CONTRAST:
            return NoteMark.REDACTED if max(self.background) < DARK else NoteMark.HIDDEN
        return NoteMark.STRUCK if self.is_struck else None

    @property
    def is_faint(self) -> bool:
        """Whether it has the page's own colour, and stands on something that is not known."""
        return self.background is None and self._replace(background=self.page).mark is not self.mark

    def shown(self, text: str) -> str:
        if not (words := text.rstrip()):
            return text
        return self.mark or (words + NoteMark.FAINT + text[len(words) :] if self.is_faint else text)


def hex_colour(text: str | None) -> Colour | None:
    """Of `RRGGBB`, also after a `#` or an alpha value. Anything else, such as `auto`, gives None."""
    found = re.fullmatch(r"(?:#|[0-9a-f]{2})?([0-9a-f]{6})", (text or "").lower())
    return tuple(bytes.fromhex(found[1])) if found else None


def _contrast(first: Colour, second: Colour) -> int:
    return max(abs(a - b) for a, b in zip(first, second, strict=True))
