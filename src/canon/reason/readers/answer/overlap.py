"""How much of a question's wording a text holds, in any language."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from canon.index.windows import file_words
from canon.record.documents import Passage
from canon.text.words import language_of, stemmer, words

_EMPTY_WORDS = (
    "a about after all also am an and any are as at be been before being both but by can could did do does for from "
    "get had has have he her his how i if in into is it its kind may me must my of on or other our shall she should "
    "so some such than that the their them then there these they this those to type us was we were what when where "
    "which who whom whose why will with would you your "
    # In other languages the documents show which words are common, but they seldom hold a question word.
    "wann warum was welche welchem welchen welcher welches wem wen wer wie viel viele wo ist sind wird werden "
    "der die das combien comment est où pourquoi quand que quel quelle quelles quels qui quoi "
    "cómo cuál cuáles cuándo cuánta cuántas cuánto cuántos dónde qué quién "
    "como onde qual quais quando quantos quem che chi cosa dove perché quale quali quanti quanto "
    "hoe hoeveel waar waarom wanneer wat welke co czy gdzie ile jak jaki kiedy kto care când ce cine cum unde "
    "где как какая какие какой каком когда кто почему сколько что hangi kaç kim nasıl ne neden nedir nerede "
    "πόσα πότε πού ποια ποιο ποιοσ πώσ τι أين كم كيف لماذا ما ماذا متى هو هي कब कहाँ कितने किस कौन क्या "
    "ai bao nhiêu đâu gì nào ใคร อะไร ไหน ใด กี่ เมื่อใด 何 いつ どこ 誰 "
    "为什么 什么 什么时候 时候 何时 哪 哪个 哪些 哪里 多少 如何 谁 是 的 了 吗 在 有"
)
EMPTY = frozenset(_EMPTY_WORDS.split())
_PREFIX = 6
_NEIGHBOURS = 12
_FIRST_UNSPACED = "\u0e00"


@dataclass(frozen=True)
class Keywords:
    """The words that carry a text's meaning, as stems, each weighted by how rare it is around some passages."""

    weights: dict[str, float]
    language: str

    @classmethod
    def of(cls, text: str, around: Sequence[Passage]) -> Self:
        language = _language(around[0].document.text[:4000]) if around else "en"
        near = {
            (passage.document.source, other.number): _stemmed(other.text, language)
            for passage in around
            for other in passage.document.passages[max(0, passage.number - _NEIGHBOURS) : passage.number + _NEIGHBOURS]
        }
        near |= {(passage.document.source, -1): _stemmed(subject(passage), language) for passage in around}
        # The added counts keep a folder of a few lines from making any word look common.
        counts = {key: sum(_holds(text, key) for text in near.values()) for key in keys(text, language)}
        size = len(near) + 30
        return cls({key: math.log(size / (count + 2)) / math.log(size / 2) for key, count in counts.items()}, language)

    @property
    def total(self) -> float:
        return sum(self.weights.values())

    @property
    def unknown(self) -> int:
        """How many of the words occur nowhere around the passages."""
        return sum(weight == 1 for weight in self.weights.values())

    def share(self, *texts: str) -> float:
        """How much of the weight these texts hold between them."""
        return 1 - self.without(*texts).total / self.total if self.weights else 0.0

    def without(self, *texts: str) -> "Keywords":
        """The words that none of these texts holds."""
        stemmed = [_stemmed(text, self.language) for text in texts]
        return self._only(key for key in self.weights if not any(_holds(text, key) for text in stemmed))

    def within(self, text: str) -> "Keywords":
        return self._only(key for key in keys(text, self.language) if key in self.weights)

    def part(self, text: str) -> str:
        """The words of a text that are among these."""
        return " ".join(word for word in words(text) if self.within(word).weights)

    def _only(self, kept: Iterable[str]) -> "Keywords":
        return Keywords({key: self.weights[key] for key in kept}, self.language)


def subject(passage: Passage) -> str:
    """What the passage stands under: its title or else its file's name, and its headings."""
    named = "" if passage.document.outline.title else file_words(passage.document.source)
    return " > ".join(filter(None, [named, passage.heading]))


def share_of(text: str, other: str) -> float:
    """How many of the text's meaningful words the other has too."""
    ours = set(keys(text, "en"))
    return len(ours.intersection(keys(other, "en"))) / max(1, len(ours))


@lru_cache(maxsize=4096)
def keys(text: str, language: str) -> tuple[str, ...]:
    """What stands for each meaningful word: the start of its stem."""
    stem = stemmer(language)
    return tuple(dict.fromkeys(stem(word)[:_PREFIX] for word in words(text) if word not in EMPTY))


def _holds(stemmed: str, key: str) -> bool:
    """A long key may lie inside a compound, as may any in a script without spaces; a short one is a whole word."""
    if key[0] >= _FIRST_UNSPACED and not "\u1e00" <= key[0] < "\u2000":
        return key in stemmed.replace(" ", "")
    return (key if len(key) == _PREFIX else f" {key} ") in stemmed


@lru_cache(maxsize=4096)
def _stemmed(text: str, language: str) -> str:
    return f" {' '.join(map(stemmer(language), words(text)))} "


@lru_cache(maxsize=64)
def _language(opening: bytes) -> str:
    return language_of(opening.decode(errors="ignore"))
