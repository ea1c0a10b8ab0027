"""Words and terms in any script, for the index and the readers alike."""

import string
import threading
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache

import pycld2
import Stemmer
from icu4py.breakers import WordBreaker

DEFAULT_LANGUAGE = "en"
_SAMPLE_CHARS = 1000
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
    sample = " ".join(filter(str.isprintable, sample.split()))  # CLD2 refuses control characters.
    reliable, _, ((_, code, *_), *_) = pycld2.detect(sample, isPlainText=True)
    return str(code).partition("-")[0] if reliable and code != "un" else DEFAULT_LANGUAGE


def _chunk_words(chunk: str) -> list[str]:
    if chunk.isascii() and (bare := chunk.strip(string.punctuation)).isalnum():
        return [bare.lower()]
    folded = unicodedata.normalize("NFKC", chunk).casefold().translate(_FOLDED)
    return [word for word in WordBreaker(folded, "en") if word[0].isalnum()]
