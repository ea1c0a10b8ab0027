"""What a question asks for. Its form is recognised in English; a question in another language asks for a fact."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from canon.reason.negation import AUXILIARIES
from canon.reason.quantities import Date, Value, values

_AUXILIARY = "|".join(sorted(AUXILIARIES | {"am"}))
_NAME = re.compile(r"\w[\w'’&.-]*\w|\w")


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
        if isinstance(value, Date) or (
            not value.measure and 1000 <= value.value < 2200 and value.end - value.start == 4
        ):
            return self is Wanted.TIME or (self is Wanted.AMOUNT and not isinstance(value, Date))
        return self is not Wanted.TIME or value.measure in ("time", "months", "business days")


_WANTED = {
    # what is wanted: how a question says so, and the words that an answer is likely to use instead
    Wanted.AGE: (r"how old|(?:what|which|minimum) age", "age older years"),
    Wanted.EXTENT: (r"how (?:long|soon|quickly|fast|far|large|big|high|tall)", ""),
    Wanted.AMOUNT: (r"how (?:many|much)|what percent(?:age)?", ""),
    Wanted.TIME: (r"^when|(?:what|which) (?:year|date|day|month)", ""),
}
_YES_NO = re.compile(
    rf"(?:^|^(?:if|when|after|once|in|under)\b[^,?]*, )(?=(?:{_AUXILIARY})(?:n['’]t)? )", re.IGNORECASE
)
_DESCRIPTION = re.compile(r"^(?:how|why|what|which|where|describe|explain|list|summari[sz]e|(?:for|in|under) what)\b")
_PAST = re.compile(r"\b(?:did|was|were|had)\b")
_PERSONAL = re.compile(r"\b(?:i|me|my|we|our|you|your)\b")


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
        describes = not self.wanted and is_general and _DESCRIPTION.match(self.plain)
        return Kind.DESCRIPTION if describes else Kind.FACT

    @cached_property
    def wanted(self) -> Wanted | None:
        if _YES_NO.match(self.plain):
            return None
        return next(
            (wanted for wanted, (form, _) in _WANTED.items() if re.search(rf"\b(?:{form})\b", self.plain)), None
        )

    @property
    def is_personal(self) -> bool:
        return bool(_PERSONAL.search(self.plain))

    @cached_property
    def names(self) -> list[str]:
        return names(self.text)

    @property
    def topic(self) -> str:
        """The question without the words that only say what kind of value it wants."""
        return re.sub(rf"\b(?:{_WANTED[self.wanted][0]})\b", " ", self.plain) if self.wanted else self.plain

    @property
    def query(self) -> str:
        return f"{self.text} {_WANTED[self.wanted][1]}".strip() if self.wanted else self.text

    def values_in(self, text: str) -> list[Value]:
        """The values of a text that could answer: those of the wanted kind that the question does not give itself."""
        given = set(map(str, values(self.text)))
        return [value for value in values(text) if str(value) not in given and self.wanted and self.wanted.fits(value)]


def names(text: str) -> list[str]:
    """The words with a capital or a digit in front, apart from the text's first. None in a text that is all such."""
    found = _NAME.findall(text)[1:]
    marked = [word for word in found if (word[0].isupper() and word != "I") or word[0].isdigit()]
    return marked if any(word.islower() for word in found) else []


_PERSONS = {"i": "you", "me": "you", "my": "your", "am": "are", "you": "we", "your": "our"}
_DETERMINERS = frozenset({"the", "a", "an", "my", "your", "our", "their", "this", "that", "these", "all", "any"})


def assertion(question: Question) -> str:
    """What "yes" would mean, as a document would put it: "Do you sell my data?" gives "We sell your data."."""
    text = " ".join(question.text.split())
    opening = _YES_NO.match(text)
    condition = opening[0] if opening else ""
    auxiliary, *rest = text[len(condition) :].partition("?")[0].split()
    subject = 2 if rest and rest[0].casefold() in _DETERMINERS else 1
    while subject < len(rest) - 1 and rest[subject][0].isupper():
        subject += 1
    auxiliary = auxiliary.casefold()
    verb = [] if auxiliary in ("do", "does", "did") else [auxiliary]
    ordered = [*condition.split(), *rest[:subject], *verb, *rest[subject:]]
    said = " ".join(_PERSONS.get(word.casefold(), word) for word in ordered)
    return f"{said[:1].upper()}{said[1:]}."
