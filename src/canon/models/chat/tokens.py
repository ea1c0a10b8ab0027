"""How many tokens a text is, without the model's tokenizer."""

import re

_PIECE = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,2}|[^\w\s]?\w+|[^\w\s]+")
"""Tokenizers split a text into such pieces first, and then split long ones further."""
_BYTES_FOR_A_TOKEN = 4
_FEWEST_FOR_A_PIECE = 0.8
_SMALLEST_CONTEXT = 128
"""A server that reports fewer tokens than this is not counting them."""


def estimated_tokens(size: int) -> int:
    """For so many bytes of text, with the numbers of its sentences."""
    return round(size / _BYTES_FOR_A_TOKEN)


def was_cut(text: str, reported: int | None) -> bool:
    """Whether the server read fewer tokens than any tokenizer makes of the text."""
    return reported is not None and _SMALLEST_CONTEXT <= reported < len(_PIECE.findall(text)) * _FEWEST_FOR_A_PIECE
