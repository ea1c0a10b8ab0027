"""Which of a questionnaire's columns take what, and which parts of a reply go into each."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from canon.interfaces.questionnaire.replies import Reply

_YES_OR_NO = re.compile(r"\b(?:yes|y|ja|oui)\s*(?:/|or|,)\s*(?:no|n|nein|non)\b", re.IGNORECASE)
_ANSWER = re.compile(r"answer|response|reply|antwort|réponse|respuesta|risposta", re.IGNORECASE)
_DETAIL = re.compile(r"comment|detail|expla|justif|remark|note|descri|additional|kommentar|bemerkung", re.IGNORECASE)
_REFERENCE = re.compile(r"evidence|reference|source|document|policy|nachweis", re.IGNORECASE)
_NOT_OURS = re.compile(
    r"assessor|reviewer|auditor|internal|guidance|example|expected|required|previous|\b(?:type|format|options|id|date)\b|_",
    re.IGNORECASE,
)
_SAME = {"Yes": ("yes", "y", "true", "ja", "oui", "sí"), "No": ("no", "n", "false", "nein", "non")}


class Columns(NamedTuple):
    answer: int | None
    is_yes_or_no: bool
    """Whether the answer's header admits nothing else."""
    ticks: dict[str, int]
    """Where `Yes` and `No` each have a column to mark."""
    detail: int | None
    reference: int | None

    @classmethod
    def of(cls, headers: Mapping[int, str], lists: Sequence[int]) -> "Columns":
        """`headers` are those after the questions, and `lists` the columns that have drop-down lists."""
        free = {at: text for at, text in sorted(headers.items()) if not _NOT_OURS.search(_YES_OR_NO.sub("", text))}
        ticks = {word: at for word, same in _SAME.items() for at, text in free.items() if text.casefold() in same}
        ticks = ticks if len(ticks) == len(_SAME) else {}

        def take(*patterns: re.Pattern[str], among: Sequence[int] | None = None) -> int | None:
            fitting = (at for words in patterns for at in free if words.search(free[at]))
            if (found := next((at for at in fitting if among is None or at in among), None)) is not None:
                del free[found]
            return found

        answer = None if ticks else take(_YES_OR_NO, _ANSWER)
        if answer is None and not ticks:
            answer = take(re.compile("compli|status|implement", re.IGNORECASE), among=lists)
        texts = [at for at in free if at not in lists]
        detail, reference = take(_ANSWER, _DETAIL, among=texts), take(_REFERENCE, among=texts)
        return cls(answer, answer is not None and bool(_YES_OR_NO.search(headers[answer])), ticks, detail, reference)


def choice_for(reply: Reply, choices: Sequence[str]) -> str | None:
    """The one entry of a list that says the same. None is ever guessed."""
    by_text = {choice.casefold().strip(". "): choice for choice in choices}
    for text in (reply.short.casefold().strip(". "), *_SAME.get(reply.verdict, ())):
        if text in by_text:
            return by_text[text]
    opening = [choice for choice in choices if reply.verdict and re.match(rf"{reply.verdict}\b", choice, re.IGNORECASE)]
    return opening[0] if len(opening) == 1 and not re.search(r"but|partial|except", opening[0], re.IGNORECASE) else None


def in_full(reply: Reply) -> str:
    """The verdict with its statement, for a cell that has to hold both."""
    if not reply.verdict or reply.statement.casefold().startswith(f"{reply.verdict.casefold()},"):
        return reply.statement
    return f"{reply.verdict}. {reply.statement}" if reply.statement else reply.verdict
