"""Which clauses of a text are negated, and whether two texts negate the same point.

Clauses are found from English function words. In other languages a sentence is one clause, and only the common
words for "not" are known.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

_AUXILIARIES = "is are was were has have had do does did may might must shall should will would can could cannot"
_NEGATORS = (
    "not no never cannot none nothing nobody neither nor "
    "nicht kein keine keinen keiner keinem nie niemals pas jamais aucun aucune non nunca não niet geen inte ikke не нет"
)
_REFUSALS = "prohibited prohibits forbidden forbids banned bans barred refrain unable fail fails failed lacks"
_EXCEPTIONS = "unless except without until"
_SUBORDINATORS = f"{_EXCEPTIONS} that which who whose if when where because although though while provided"
_PRONOUNS = "i we you he she it they there"
_FILLERS = (
    "a an the this these those any all some such its their our your his her my of to in on at by for from with as "
    "and or but be been being also yes"
)

AUXILIARIES = frozenset(_AUXILIARIES.split())
NEGATORS, _REFUSING, _EXCEPTING, _OPENING, _SUBJECTS = (
    frozenset(words.split()) for words in (_NEGATORS, _REFUSALS, _EXCEPTIONS, _SUBORDINATORS, _PRONOUNS)
)
FUNCTION_WORDS = AUXILIARIES | NEGATORS | _REFUSING | _OPENING | _SUBJECTS | frozenset(_FILLERS.split())

_REWRITES = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"\b(?:ca|wo|sha)n['’]t\b", "will not"),
        (r"n['’]t\b", " not"),
        (r"\b(is|are|was|were|be) non-?(?=\w{4})", r"\1 not "),
        (r"\bnon-", "non"),
        (r"(?:\bbut )?\b(?:not limited to|without limitation)\b", ""),
        (r"\bnot only\b|\bor not\b|\bno\.? ?(?=\d)|^no[,.:]|\bnot? (?=\w+ than\b)", ""),
        (r"\bother than\b", "except"),
        (r"(?:[;,:] (?:and |or )?\(?| \()(?:[a-z]|[ivx]+)\)", ","),
    )
]
_TOKEN = re.compile(r"\w+|[,()]|[;.!?](?!\S)")
_BOUND = re.compile(r"\b(not? )?(\w+) than\b", re.IGNORECASE)
_LEAD_IN = re.compile(r"(?:[:,–—-]|\b(?:not|to|shall|will|may|that|which))\s*$", re.IGNORECASE)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")


@dataclass
class Clause:
    words: list[str] = field(default_factory=list)
    parent: "Clause | None" = None

    @property
    def terms(self) -> set[str]:
        """Its content words, without their endings."""
        return {_ENDING.sub("", word) for word in self.words if word not in FUNCTION_WORDS}

    @property
    def negated(self) -> bool:
        """A clause that opens with "that" shares the negation above it: "no sign that it works"."""
        inherited = self.parent is not None and self.words[0] == "that" and self.parent.negated
        denied = inherited or self.words[:1] == ["without"] or not NEGATORS.isdisjoint(self.words)
        return denied == _REFUSING.isdisjoint(self.words)


def clauses(text: str) -> list[Clause]:
    """A subordinate clause runs to the next comma or bracket, where its main clause goes on."""
    text = " ".join(text.casefold().split())
    for pattern, plain in _REWRITES:
        text = pattern.sub(plain, text)
    tokens = _TOKEN.findall(text)
    found = [main := (current := Clause())]
    for place, token in enumerate(tokens):
        if token in (";", ".", "!", "?", "but", "however") or (
            token in (",", "and") and _starts_anew(main, tokens[place + 1 : place + 6])
        ):
            found.append(main := (current := Clause()))
        elif token in (",", ")"):
            current = main
        elif token in _OPENING or token == "(":
            found.append(current := Clause([token], main))
        else:
            current.words.append(token)
    for clause in found:
        clause.words = [word for word in clause.words if word != "("]
    return [clause for clause in found if clause.words]


def opposed(statement: str, quotes: Sequence[str]) -> bool:
    """Whether a clause of the statement is negated and the clauses most like it are not, or the other way round.

    A quote that breaks off, as "The tenant shall not:" does, is read as the start of each of the others.
    """
    lead_in = " ".join(filter(_LEAD_IN.search, quotes))
    texts = [f"{lead_in} {quote}" for quote in quotes if not _LEAD_IN.search(quote)] or [lead_in]
    bounds = _bounds(" ".join(quotes))
    if any((not negated, word) in bounds for negated, word in _bounds(statement) - bounds):
        return True
    theirs = [clause for text in texts for clause in clauses(text)]
    return any(_is_opposed(clause, theirs) for clause in clauses(statement))


def _bounds(text: str) -> set[tuple[bool, str]]:
    """The "no" of "no later than" turns the comparison, and not its clause."""
    return {(bool(negator), word.casefold()) for negator, word in _BOUND.findall(text)}


def _is_opposed(ours: Clause, theirs: list[Clause]) -> bool:
    terms = ours.terms
    shared = [len(terms & clause.terms) for clause in theirs]
    most = max(shared, default=0)
    if not most or 2 * most < len(terms):
        return False
    alike = [clause for clause, count in zip(theirs, shared, strict=True) if count == most]
    exceptions = [(clause, main) for clause in theirs for main in alike if clause.parent is main]
    excepted = any(clause.words[0] in _EXCEPTING and terms & clause.terms - main.terms for clause, main in exceptions)
    return not excepted and all(clause.negated != ours.negated for clause in alike)


def _starts_anew(main: Clause, ahead: list[str]) -> bool:
    """Whether a clause with its own verb follows, and not one more item of a list that a "not" may govern."""
    if AUXILIARIES.isdisjoint(main.words):
        return False
    for place, word in enumerate(ahead):
        if word in AUXILIARIES or (place == 0 and word in _SUBJECTS):
            return True
        if word in _OPENING or not word.isalnum():
            break
    return False
