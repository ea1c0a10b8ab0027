"""How high a row has to be. Spreadsheet programs do not all fit a row to its text when they open a file."""

import math

LINE_POINTS = 15
MOST_POINTS = 409


def lines_of(text: str, width: float) -> int:
    """Roughly, once it is wrapped."""
    return sum(math.ceil(len(line) / max(width, 1)) or 1 for line in text.split("\n"))
