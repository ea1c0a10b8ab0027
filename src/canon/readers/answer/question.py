"""What a question asks for. Its form is recognised in English; a question in another language asks for a fact."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from canon.text.negation import AUXILIARIES
from canon.text.quantities import Date, Quantity, Value, values


class Kind(StrEnum):
    FACT = "fact"
    """A name, a value or a short phrase answers it."""
    YES_NO = "yes_no"
    DESCRIPTION = "description"
    """It asks how, why or what in general, so it may take a whole passage to answer."""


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
    Wanted.EXTENT: (re.compile(r"\bhow (?:long|soon|quickly|fast|far|large|big|high|tall)\b"), ""),
    Wanted.AMOUNT: (re.compile(r"\b(?:how (?:many|much)|what percent(?:age)?)\b"), ""),
    Wanted.TIME: (re.compile(r"^when\b|\b(?:what|which) (?:year|date|day|month)\b"), ""),
}
_AUXILIARY = "|".join(sorted(AUXILIARIES | {"am"}))
_YES_NO = re.compile(rf"((?:if|when|after|once|in|under)\b[^,?]*, )?({_AUXILIARY})(n['’]t)? ([^?]+)", re.IGNORECASE)
_DESCRIPTION = re.compile(r"(?:how|why|what|which|where|describe|explain|list|summari[sz]e|(?:for|in|under) what)\b")
_COUNTED = re.compile(r"\bhow many (?!people|times)(\w+)")
_PAST = re.compile(r"\b(?:did|was|were|had)\b")
_PERSONAL = re.compile(r"\b(?:i|me|my|we|our|you|your)\b")
_WORD = re.compile(r"\w[\w'’&.-]*\w|\w")
_PERSONS = {"i": "you", "me": "you", "my": "your", "am": "are", "you": "we", "your": "our"}
_DETERMINERS = frozenset({"the", "a", "an", "my", "your", "our", "their", "this", "that", "these", "all", "any"})


@dataclass(frozen=True)
class Question:
    text: str

    @cached_property
    def plain(self) -> str:
        return " ".join(self.text.casefold().split())

    @cached_property
    def kind(self) -> Kind:
        if _YES_NO.match(self.plain):
            return Kind.YES_NO
        is_general = self.is_personal or not (self.names or _PAST.search(self.plain))
        return Kind.DESCRIPTION if is_general and not self.wanted and _DESCRIPTION.match(self.plain) else Kind.FACT

    @cached_property
    def wanted(self) -> Wanted | None:
        asked = (wanted for wanted, (form, _) in _WANTED.items() if form.search(self.plain))
        return None if _YES_NO.match(self.plain) else next(asked, None)

    @property
    def is_personal(self) -> bool:
        return bool(_PERSONAL.search(self.plain))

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

    def yes_and_no(self) -> tuple[str, str] | None:
        """What each would mean, as a document would put it: "We sell your data." and "We do not sell your data."

        None if a yes would be ambiguous, as after "Isn't…" or "…this or that?".
        """
        asked = _YES_NO.match(" ".join(self.text.split()))
        if not asked or asked[3] or re.search(r"\b(?:or|not|never|no)\b", asked[4]):
            return None
        condition, auxiliary, rest = (asked[1] or "").split(), asked[2].casefold(), asked[4].split()
        cut = _subject_length(auxiliary, rest)
        verbs = ([] if auxiliary in ("do", "does", "did") else [auxiliary]), [auxiliary, "not"]
        yes, no = (
            " ".join(_PERSONS.get(word.casefold(), word) for word in (*condition, *rest[:cut], *verb, *rest[cut:]))
            for verb in verbs
        )
        return f"{yes[:1].upper()}{yes[1:]}.", f"{no[:1].upper()}{no[1:]}."


def names(text: str) -> list[str]:
    """The words with a capital or a digit in front, apart from the text's first. None in a text that is all such."""
    found = _WORD.findall(text)[1:]
    marked = [word for word in found if (word[0].isupper() and word != "I") or word[0].isdigit()]
    return marked if any(word.islower() for word in found) else []


def _subject_length(auxiliary: str, words: list[str]) -> int:
    """A guess: up to a participle after "is" or up to "be", else one word with its determiner and any name."""
    ends = re.compile(r"\w{3,}(?:ed|ble)$" if auxiliary in ("is", "are", "was", "were") else r"be$|have$")
    length = 2 if words and words[0].casefold() in _DETERMINERS else 1
    if words and words[0].casefold() not in (*_PERSONS.keys() - _DETERMINERS, "there", "it", "we", "they"):
        length = next((at for at in range(length, min(len(words), 5)) if ends.match(words[at])), length)
    while length < len(words) - 1 and words[length][0].isupper():
        length += 1
    return length
