"""The decision that a person's edits of one result amount to."""

import re

from canon.interfaces.spreadsheet.edits import RowEdit
from canon.interfaces.spreadsheet.grid import LABELS
from canon.interfaces.spreadsheet.returned_sheet import UnmatchedError
from canon.record.claims import Citation, Status
from canon.record.review import Review, ReviewState
from canon.review.choices import Choice, Verb
from canon.review.doubt import ABSENT, is_possible
from canon.review.quotes import GivenQuote
from canon.store.results import Result

_STATUSES = {name.casefold(): status for status, label in LABELS.items() for name in (status, label)}
_SOURCE = r"(?:(?:the|this|these) )?(?:document|contract|agreement|text|file|lease|policy|policie)s?"
_SILENCE = re.compile(
    rf"n[/.]? ?a|[-–—]+|silent|no (?:answer|evidence|information|mention)(?: found)?|(?:none|nothing) found"
    rf"|not (?:applicable|available|found|stated|specified|mentioned|addressed|covered|given|there)(?: in {_SOURCE})?"
    rf"|(?:not|nothing) in {_SOURCE}|{_SOURCE} (?:(?:does|do) not say|(?:is|are) silent)"
)
"""The ways in which people type that the documents do not say. “None” is an answer, as in “Which cap? None”."""
_VERBS = {
    **dict.fromkeys(("accepted", "accept"), Verb.ACCEPT),
    **dict.fromkeys(("corrected", "correct"), Verb.CORRECT),
    **dict.fromkeys(("confirmed", "confirm"), Verb.CONFIRM),
    **dict.fromkeys(("open", "reopen", "reopened"), Verb.REOPEN),
}


def choice_for(edit: RowEdit, warnings: list[str]) -> Choice | None:
    cells, result = edit.cells, edit.row.result
    if result is None or (review := result.review) is None or result.status is Status.ERASED:
        return None
    verb = _VERBS.get(cells.get("review", "").casefold())
    if cells.get("review") and verb is None:
        raise UnmatchedError(f"“{cells['review'][:40]}” is no decision. Choose accepted, confirmed or open.")
    choice = Choice(
        verb=verb or Verb.ACCEPT,
        id=f"{result.agent}:{result.id}",
        scope=result.scope,
        note=edit.note,
        replaces=review.decision or "",
        label=edit.place,
    )
    if cells.keys() - {"review", "note"}:
        if verb in (Verb.REOPEN, Verb.CONFIRM):
            raise UnmatchedError(f"It is both changed and marked “{cells['review']}”. Do one or the other.")
        return _correction(choice, cells, result.leading)
    if review.stands and verb is not Verb.REOPEN:
        # To accept what the row shows leaves a correction as it is.
        again = choice if result.leading is result else _correction(choice, cells, result.leading)
        return again if edit.note else None
    if verb is Verb.CORRECT:
        raise UnmatchedError("It is marked “corrected”, and its answer, status and quote are unchanged.")
    if (verb is Verb.ACCEPT or (edit.is_row_accepted and not verb)) and is_possible(result):
        # That could mean the passage on offer, or the silence.
        warnings.append(f"{edit.place} says “Possibly”, and was not accepted: type the answer, or “{ABSENT}”.")
        return choice.but(verb=Verb.REOPEN) if edit.note and review.state is ReviewState.OPEN else None
    if verb or (edit.is_row_accepted and review.state is ReviewState.OPEN and not result.error):
        return choice
    if edit.is_row_accepted:
        state = result.status if result.error else review.state
        warnings.append(f"{edit.place} was not accepted with its row, because it is {state}.")
    if edit.note and review.state is ReviewState.OPEN:
        return choice.but(verb=Verb.REOPEN)
    if edit.note:
        warnings.append(f"{edit.place} has a note and is stale. To record the note, confirm, accept or correct it.")
    return None


def _correction(choice: Choice, cells: dict[str, str], shown: Result) -> Choice:
    given, answer = cells.get("status", "").casefold(), cells.get("answer")
    status = Status.ANSWERED if given == Status.ANSWERED else _named_status(given)
    if "status" in cells and status is None:
        raise UnmatchedError(f"“{given[:40]}” is no status. Choose one of: answered, {', '.join(LABELS)}.")
    label, _, rest = (answer or "").partition(":")
    if (named := _named_status(label)) and (shown.uses == "check" or not _is_verdict(named)):
        status, answer = status or named, rest.strip()
        if status is Status.INSUFFICIENT and answer:
            choice, answer = choice.but(note=f"{choice.note} {answer}".strip()), ""
    elif answer and not status:
        if shown.uses == "check":
            raise UnmatchedError(f"“{answer[:40]}” is no verdict. Type one of: {', '.join(LABELS.values())}.")
        status = Status.ANSWERED
    elif answer == "" and not status:
        raise UnmatchedError(f"The answer was emptied. Type another, or “{ABSENT}”.")
    status = status or shown.status
    if answer is None and status in (shown.status, Status.ANSWERED):
        answer = shown.answer
    if status is Status.INSUFFICIENT and cells.get("quote") and not answer:
        raise UnmatchedError("It has a quote and no answer. Type the answer too.")
    if "quote" in cells or "source" in cells:
        first = shown.citations[0] if shown.citations else None
        text, source = cells.get("quote", first and first.quote), cells.get("source", first and first.source)
        quotes = [GivenQuote(text=text, source=source or None)] if text else []
    else:
        is_same = (status, answer) == (shown.status, shown.answer)
        kept = [cited for cited in shown.citations if is_same or _holds(cited, answer)]
        quotes = [GivenQuote(text=cited.quote, source=cited.source, span=cited.span) for cited in kept]
    return choice.but(verb=Verb.CORRECT, status=status, answer=answer or None, quotes=tuple(quotes))


def _named_status(typed: str) -> Status | None:
    words = typed.strip(". ").casefold()
    return Status.INSUFFICIENT if _SILENCE.fullmatch(words) else _STATUSES.get(words)


def _is_verdict(status: Status) -> bool:
    return status in (Status.SUPPORTED, Status.CONTRADICTED)


def _holds(cited: Citation, answer: str | None) -> bool:
    """Canon's quote stays with a new answer only if it has that answer's very words."""
    if not answer or answer.casefold().strip(".") in ("yes", "no"):
        return False
    return bool(re.search(rf"(?<![\w.,]){re.escape(_folded(answer))}(?!\w|[.,]\d)", _folded(cited.quote)))


def is_recorded(choice: Choice, result: Result, review: Review) -> bool:
    if choice.note and choice.note.split() != review.note.split():
        return False
    if choice.verb is Verb.REOPEN:
        return review.state is ReviewState.OPEN
    if not review.stands:
        return False
    if choice.verb is not Verb.CORRECT:
        return choice.verb is Verb.CONFIRM or (review.status, review.answer) == (result.status, result.answer)
    given = [_folded(quote if isinstance(quote, str) else quote.text) for quote in choice.quotes]
    recorded = [_folded(cited.quote) for cited in review.citations]
    return (choice.status, choice.answer, given) == (review.status, review.answer, recorded)


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
