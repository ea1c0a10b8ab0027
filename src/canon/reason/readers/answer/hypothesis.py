"""A yes-or-no question as the statement that a yes would affirm. An entailment model makes little of a question."""

import re

from canon.text.negation import AUXILIARIES, FUNCTION_WORDS

_ASKS = re.compile(rf"(?:^|(?<=[,.:;] ))({'|'.join(sorted(AUXILIARIES | {'am'}))}) ([^?]*\w[^?]*)", re.IGNORECASE)
_PRONOUNS = "i we you he she it they there anyone anybody someone somebody everyone"
_DETERMINERS = "a an the my our your their its his her this that these those any all every each other some several"


def hypothesis(question: str) -> str:
    """The verb moves behind the subject. Where that ends is a guess, which the model forgives."""
    asked = _ASKS.search(question)
    if not asked:
        return question
    verb, words = asked[1].lower(), asked[2].split()
    if verb not in ("do", "does"):
        words.insert(_subject_length(words), verb)
    statement = f"{question[: asked.start()]}{' '.join(words)}."
    return statement[0].upper() + statement[1:]


def _subject_length(words: list[str]) -> int:
    """A pronoun; or else a noun with what leads up to it, if that leaves a word to be the verb."""
    if words[0].lower() in _PRONOUNS.split():
        return 1
    length = 1
    while length < len(words) - 1 and (_leads_on(words[length - 1]) or _is_noun(words[length])):
        length += 1
    has_article = length > 1 and _leads_on(words[length - 2])
    return length + (has_article and length < len(words) - 1 and all(map(_is_plain, words[length : length + 2])))


def _leads_on(word: str) -> bool:
    return word.lower() in _DETERMINERS.split() or word.endswith(("'s", "’s"))


def _is_noun(word: str) -> bool:
    return word[0].isupper() or (_is_plain(word) and word.endswith("s") and not word.endswith("ss"))


def _is_plain(word: str) -> bool:
    return word.islower() and word not in FUNCTION_WORDS and not _leads_on(word)
