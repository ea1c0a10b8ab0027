"""Which clauses of a text are negated, and whether two texts negate the same point.

Clauses are found from English function words. In other languages a sentence is one clause, and only the common
words for "not" are known.

Released checks judge by this code, so what it gives for a text never changes. Build on it in another file.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile

_AUXILIARIES = "is are was were has have had do does did may might must shall should will would can could cannot"
_NEGATORS = (
    "not no never cannot none nothing nobody neither nor "
    "nicht kein keine keinen keiner keinem nie niemals pas jamais aucun aucune non nunca não niet geen inte ikke не нет"
)
_REFUSALS = "prohibited prohibits forbidden forbids banned bans barred refrain unable absent fail fails failed lacks"
_EXCEPTIONS = "unless except without until"
_SUBORDINATORS = f"{_EXCEPTIONS} that which who whose if when where because although though while once provided"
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
        (r": \(?(?:[a-z]|[ivx]+|\d\d?)\)", ""),
        (r"(?:[;,] (?:and |or )?\(?| \()(?:[a-z]|[ivx]+)\)", ","),
        (r"\band (?=(?:\w+ )?(?:no|not|never)\b)", "but "),
    )
]
_REPORTS = re.compile(r"true|case|evidence|proof|signs?|(?:mean|impl|show|f[io]u?nd|sa[iy]|guarant|warrant|believ)\w*")
_ONLY = re.compile(r"\b(?:only|solely|exclusively)\b", re.IGNORECASE)
_BREAKS = frozenset({";", ".", "!", "?", "but", "however"})
_TOKEN = re.compile(r"\w+|[,()]|[;.!?](?!\S)")
_BOUND = re.compile(r"\b(not? )?(\w+) than\b", re.IGNORECASE)
_LEAD_IN = re.compile(r"(?:[:,–—-]|\b(?:not|to|shall|will|may|that|which))\s*$", re.IGNORECASE)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")


@dataclass(eq=False)
class Clause:
    words: list[str] = field(default_factory=list)
    parent: "Clause | None" = None
    reported: bool = False
    """It shares the negation of its parent: "there is no evidence that it works"."""

    @property
    def terms(self) -> set[str]:
        """Its content words, without their endings."""
        return set(_terms(self.words))

    @property
    def predicate(self) -> str | None:
        """The first term after its auxiliary."""
        return next(iter(_terms(dropwhile(lambda word: word not in AUXILIARIES, self.words))), None)

    @property
    def negated(self) -> bool:
        inherited = self.reported and self.parent is not None and self.parent.negated
        denied = inherited or self.words[:1] == ["without"] or not NEGATORS.isdisjoint(self.words)
        refuses = not _REFUSING.isdisjoint(self.words)
        return denied != refuses  # "Not prohibited" allows.


def clauses(text: str) -> list[Clause]:
    """A clause that interrupts its main clause ends at the next comma or bracket. One that follows it runs on."""
    text = " ".join(text.casefold().split())
    for pattern, plain in _REWRITES:
        text = pattern.sub(plain, text)
    tokens = _TOKEN.findall(text)
    found = [main := (current := Clause())]
    for place, token in enumerate(tokens):
        if token in _BREAKS or (token in (",", "and") and _starts_anew(current, token, tokens[place + 1 : place + 6])):
            found.append(main := (current := Clause()))
        elif token in (")", ","):
            current = current if token == "," and main.predicate else main
        elif token == "(":
            found.append(current := Clause([], main))
        elif token in _OPENING:
            reported = token == "that" and place > 0 and bool(_REPORTS.fullmatch(tokens[place - 1]))
            found.append(current := Clause([token], main, reported))
        else:
            current.words.append(token)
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
    ours, theirs = clauses(statement), [clause for text in texts for clause in clauses(text)]
    # "Not for any purpose other than this" and "only for this" are one rule.
    restricted = any(map(_ONLY.search, quotes))
    return any(_is_opposed(clause, theirs) for clause in ours if not (restricted and _exceptions(clause, ours)))


def _bounds(text: str) -> set[tuple[bool, str]]:
    """The "no" of "no later than" turns the comparison, and not its clause."""
    return {(bool(negator), word.casefold()) for negator, word in _BOUND.findall(text)}


def _is_opposed(ours: Clause, theirs: list[Clause]) -> bool:
    terms = ours.terms
    likeness = {clause: (ours.predicate in clause.terms, len(terms & clause.terms)) for clause in theirs}
    most = max(likeness.values(), default=None)
    alike = [clause for clause in theirs if likeness[clause] == most and _is_comparable(ours, clause)]
    if any(terms & (exception.terms - main.terms) for main in alike for exception in _exceptions(main, theirs)):
        return False
    return bool(alike) and all(clause.negated != ours.negated for clause in alike)


def _is_comparable(ours: Clause, theirs: Clause) -> bool:
    """They share half of our terms; and our predicate too, unless that is all they differ in."""
    shared = ours.terms & theirs.terms
    if not shared or 2 * len(shared) < len(ours.terms):
        return False
    return ours.predicate is None or ours.predicate in shared or len(ours.terms - shared) == 1


def _exceptions(main: Clause, others: list[Clause]) -> list[Clause]:
    return [clause for clause in others if main.negated and clause.parent is main and clause.words[0] in _EXCEPTING]


def _starts_anew(current: Clause, joint: str, ahead: list[str]) -> bool:
    """Whether a clause with its own verb follows, and not one more item of a list that a "not" may govern."""
    if AUXILIARIES.isdisjoint((current.parent or current).words):
        return joint == "and" and not current.parent and not AUXILIARIES.isdisjoint(ahead[:1])
    for place, word in enumerate(ahead):
        if word in AUXILIARIES or (place == 0 and word in _SUBJECTS):
            return True
        if word in _OPENING or not word.isalnum():
            break
    return False


def _terms(words: Iterable[str]) -> list[str]:
    return [_ENDING.sub("", word) for word in words if word not in FUNCTION_WORDS]
