"""Words and terms in any script, for the index and the readers alike."""

import string
import threading
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import Stemmer
from icu4py.breakers import WordBreaker

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

DEFAULT_LANGUAGE = "en"
_SAMPLE_CHARS = 1000
_ENGLISH = frozenset(
    ("the", "and", "that", "with", "this", "are", "you", "your", "shall", "must", "from", "which", "not", "or", "any")
)
"""Common in English and in no other language."""
_FOLDED = {ord("’"): "'", ord("_"): " ", **dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\ufeff\u0307"))}


def words(text: str) -> list[str]:
    """The words and numbers of a text in order, with letter case, ligatures and character widths folded."""
    return [word for chunk in text.split() for word in _chunk_words(chunk)]


def terms(text: str, language: str = DEFAULT_LANGUAGE) -> list[str]:
    """One term for each of `words(text)`: its stem, where the language (an ISO 639-1 code) has a stemmer."""
    return list(map(stemmer(language), words(text)))


@cache
def stemmer(language: str) -> Callable[[str], str]:
    try:
        snowball = Stemmer.Stemmer(language, 0)
    except KeyError:
        return str
    lock = threading.Lock()

    @lru_cache(maxsize=50_000)
    def stem(word: str) -> str:
        with lock:
            return str(snowball.stemWord(word)) or word

    return stem


def language_of(text: str) -> str:
    """The main language as an ISO 639-1 code; English where there is too little to tell."""
    middle = len(text) // 2
    sample = text[:_SAMPLE_CHARS] + text[max(middle, _SAMPLE_CHARS) : middle + _SAMPLE_CHARS]
    chunks = sample.lower().split()
    # The model takes most of a second to load, which plain English and a few words of ASCII need not wait for.
    english = sum(chunk in _ENGLISH for chunk in chunks)
    is_plain = english > 0.05 * len(chunks) and len(sample.encode()) < 1.1 * len(sample)
    if is_plain or (len(chunks) < 8 and sample.isascii()):
        return DEFAULT_LANGUAGE
    code, probability = _identifier().classify(sample)
    is_likely = len(code) == 2 and (stemmer(code) is not str or not sample.isascii())  # Lists of names mislead it.
    return str(code) if probability > 0.5 and is_likely else DEFAULT_LANGUAGE


@cache
def _identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _chunk_words(chunk: str) -> list[str]:
    if chunk.isascii() and (bare := chunk.strip(string.punctuation)).isalnum():
        return [bare.lower()]
    folded = unicodedata.normalize("NFKC", chunk).casefold().translate(_FOLDED)
    return [word for word in WordBreaker(folded, "en") if word[0].isalnum()]
