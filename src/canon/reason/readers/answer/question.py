"""What a question asks for. Its form is recognised in English; a question in another language asks for a fact."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from canon.record.plan import AnswerType
from canon.text.negation import AUXILIARIES
from canon.text.quantities import Date, Quantity, Value, values


class Wanted(StrEnum):
    """The kind of value that would answer."""

    AGE = "age"
    AMOUNT = "amount"
    EXTENT = "extent"
    TIME = "time"

    def fits(self, value: Value) -> bool:
        if isinstance(value, Date):
            return self is Wanted.TIME
        if not value.measure and value.end - value.start == 4 and 1000 <= value.value < 2200:
            return self in (Wanted.TIME, Wanted.AMOUNT)
        return self is not Wanted.TIME or value.measure in ("time", "months", "business days")


_WANTED = {
    # what is wanted: how a question says so, and the words that an answer is likely to use instead
    Wanted.AGE: (re.compile(r"\b(?:how old|(?:what|which|minimum) age)\b"), "age older years"),
    Wanted.EXTENT: (re.compile(r"\bhow (?:long|often|frequently|soon|quickly|fast|far|large|big|high|tall)\b"), ""),
    Wanted.AMOUNT: (re.compile(r"\b(?:how (?:many|much)|what (?:\w+ ){0,2}percent(?:age)?)\b"), ""),
    Wanted.TIME: (re.compile(r"^when\b|\b(?:what|which) (?:year|date|day|month)\b"), ""),
}
_AUXILIARY = "|".join(sorted(AUXILIARIES | {"am"}))
_ASKING = r"(?:what|which|who|whom|whose|when|where|why|how)\b"
_YES_NO = re.compile(rf"(?:^|[,.:;] )(?:{_AUXILIARY}) (?!you (?:please )?(?:tell|know|list|explain))[^.]*$")
_OPEN = re.compile(rf"(?:^|[,.:;] )(?:\w+ )?(?!when\b[^,]*,){_ASKING}(?<!, which)(?<!, who)")
_ALTERNATIVES = re.compile(r"\w (?:[A-Z\d]\S* )+or (?:the )?[A-Z\d]")
_SEVERAL = re.compile(
    r"^(?:list|name)\b|\b(?:what|which|who) (?:\S+ ){0,3}?(?:are|were)\b"
    r"|\b(?:what|which) (?:\S+ ){0,2}?\w{3,}[^\Wsiu]s\b"
)
_LISTED = re.compile(
    r"(?:list|name|which|what|who)(?: are)?(?: all)?(?: the| your| our| \w+['’]s)? ([\w-]+s)"
    r"(?: (?:do|does) \w+ (?:use|have)| are (?:there|used))?\W*"
)
_COUNTED = re.compile(r"\bhow many (?!people|times)(\w+)")
_WORD = re.compile(r"\w[\w'’&.-]*\w|\w")
_TYPED = {AnswerType.DATE: Wanted.TIME, AnswerType.DURATION: Wanted.EXTENT, AnswerType.AMOUNT: Wanted.AMOUNT}


@dataclass(frozen=True)
class Question:
    text: str
    answer_type: AnswerType = AnswerType.TEXT

    @cached_property
    def plain(self) -> str:
        return " ".join(self.text.casefold().split())

    @cached_property
    def is_yes_no(self) -> bool:
        """Not so "Isn't it due?" or "Is it 30 or 60 days?", where a yes would be ambiguous."""
        if self.answer_type is not AnswerType.TEXT:
            return self.answer_type is AnswerType.YES_NO
        return bool(_YES_NO.search(self.plain)) and not (_OPEN.search(self.plain) or _ALTERNATIVES.search(self.text))

    @property
    def asks_for_several(self) -> bool:
        return self.answer_type is AnswerType.LIST or (self._is_untyped and bool(_SEVERAL.search(self.plain)))

    @property
    def listed(self) -> str:
        """The things that it asks for all of: "suppliers", in "Which suppliers do you use?"."""
        found = _LISTED.fullmatch(self.plain) if self.asks_for_several else None
        return found[1] if found else ""

    @property
    def admits_list(self) -> bool:
        return self.answer_type is AnswerType.LIST or self._is_untyped

    @property
    def _is_untyped(self) -> bool:
        return self.answer_type is AnswerType.TEXT and not (self.wanted or self.is_yes_no)

    @cached_property
    def wanted(self) -> Wanted | None:
        asked = (wanted for wanted, (form, _) in _WANTED.items() if form.search(self.plain))
        return _TYPED.get(self.answer_type) or (None if self.is_yes_no else next(asked, None))

    @cached_property
    def names(self) -> list[str]:
        return names(self.text)

    @property
    def topic(self) -> str:
        """The question without the words that only say what kind of value it wants."""
        return (
            _WANTED[self.wanted][0].sub("age" if self.wanted is Wanted.AGE else " ", self.plain)
            if self.wanted
            else self.plain
        )

    @property
    def query(self) -> str:
        return f"{self.text} {_WANTED[self.wanted][1]}".strip() if self.wanted else self.text

    def values_in(self, text: str) -> list[Value]:
        """The values of a text that could answer: those of the wanted kind that the question does not give itself."""
        given = set(map(str, values(self.text)))
        found = [value for value in values(text) if self.wanted and self.wanted.fits(value) and str(value) not in given]
        if (counted := _COUNTED.search(self.plain)) and counted[1][:4] not in text.casefold():
            # "120 cars" does not say how many passengers.
            return [v for v in found if isinstance(v, Quantity) and (v.measure or v.unit in self.plain)]
        return found


def names(text: str) -> list[str]:
    """The words with a capital or a digit in front, apart from the text's first. None in a text that is all such."""
    found = _WORD.findall(text)[1:]
    marked = [word for word in found if (word[0].isupper() and word != "I") or word[0].isdigit()]
    return marked if any(word.islower() for word in found) else []
