"""The places where a text leaves something out: a redaction, or a blank that nobody filled in."""

import re

STARS = r"\[[\s….$%]*[*∗][\s….$%*∗]*\]|\{[\s*]+\}|(?<![^\s$€£(])\*{3,}(?![^\s%.,;)])"
"""Asterisks that are no mark of emphasis."""
BLANK = re.compile(
    rf"{STARS}|\[[\s$%]*(?:[●•·_]+|X{{3,}}|(?i:redacted|omitted|insert|tb[cd]\b)[^\[\]]{{0,60}})[\s%]*\]"
    r"|(?<!_)_{3,}+|█++|\bX{4,}\b|\[\s{2,}\]"
)
