"""What a person asks to have recorded on a result, and the decision that it becomes."""

import secrets
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum

from canon.audit.decisions import Decisions
from canon.core.canonical import compact, sha256
from canon.core.errors import ContractError
from canon.core.phrases import did_you_mean, listed
from canon.core.records import Record
from canon.record.claims import Status
from canon.record.history import StepRecord
from canon.record.plan import ExecutionPlan, Step
from canon.record.review import ChangeKind, Decision, Remarks, Review, ReviewState, SheetOrigin
from canon.record.scopes import as_path
from canon.review.doubt import offers_a_passage
from canon.review.quotes import GivenQuote, QuoteFinder
from canon.store.results import Result
from canon.text.typed_values import value_of

_UNSETTLED = (Status.INSUFFICIENT, Status.CONFLICTING)
_OF_A_STATEMENT = (Status.SUPPORTED, Status.CONTRADICTED, *_UNSETTLED)
_OF_A_QUESTION = (Status.ANSWERED, *_UNSETTLED)
_LONGEST_TEXT, _LONGEST_NAME = 32_000, 200


class Verb(StrEnum):
    ACCEPT = "accept"
    """What Canon found in this run."""
    TAKE = "take"
    """The passage that is shown as "Possibly", as the answer."""
    CORRECT = "correct"
    REOPEN = "reopen"
    CONFIRM = "confirm"
    """A stale decision, on the documents as they are in this run; or one that is suggested."""


class Choice(Record):
    verb: Verb
    id: str | int
    scope: str | None = None
    answer: str | None = None
    status: Status | None = None
    quotes: tuple[str | GivenQuote, ...] = ()
    note: str = ""
    replaces: str | None = None
    """The `review.decision` that the person saw, or empty for none. Without it, another's decision is not replaced."""
    label: str = ""
    """What a message calls it, such as `Row 7`."""


class SheetChoice(Choice):
    """One that was read from a returned sheet. Its author may not be the person who imports that."""

    author: str
    sheet: SheetOrigin


class StepFinder:
    """Finds a result by its id and scope, as people type them."""

    def __init__(self, plan: ExecutionPlan) -> None:
        self._by_id: defaultdict[str, list[Step]] = defaultdict(list)
        self._exact: defaultdict[tuple[str, str | None], list[Step]] = defaultdict(list)
        self._steps = [step for step in plan.steps if step.subject.text]
        for step in self._steps:
            for name in (str(step.subject.id), f"{step.agent}:{step.subject.id}"):
                self._by_id[name].append(step)
                self._exact[name, step.subject.scope].append(step)

    def all(self, given: str | int | None, scope: str | None) -> list[Step]:
        """None stands for any."""
        steps = self._steps if given is None else self._by_id.get(str(given), [])
        if not steps:
            known = dict.fromkeys(str(step.subject.id) for step in self._steps)
            raise ContractError("unknown_result", f"The run has no result {given!r}. It has: {_some(known)}.")
        if scope is None:
            return steps
        found = self._exact.get((str(given), scope)) or [s for s in steps if _loose(s.subject.scope) == _loose(scope)]
        if not found:
            scopes = _scopes(steps)
            hint = did_you_mean(scope, scopes) or f" Its scopes are: {_some(scopes)}."
            raise ContractError("unknown_result", f"{given or 'The run'} has no result in the scope {scope!r}.{hint}")
        return found

    def find(self, given: str | int, scope: str | None) -> Step:
        found = self._exact.get((str(given), scope)) or self.all(given, scope)
        if len(found) > 1 and len(scopes := _scopes(found)) > 1:
            message = f"{given} has {len(found):,} results. Name one with --scope: {_some(scopes)}."
            raise ContractError("ambiguous_result", message)
        if len(found) > 1:
            names = _some(f"{step.agent}:{given}" for step in found)
            raise ContractError("ambiguous_result", f"Several agents have a result {given}. Name one of: {names}.")
        return found[0]


def signer(by: str) -> str:
    name = " ".join(by.split())
    if not name or len(name) > _LONGEST_NAME or not name.isprintable():
        raise ContractError("bad_decision", f"Give the person's name with --by, in {_LONGEST_NAME} characters at most.")
    return name


def remarks_of(note: str) -> Remarks:
    if len(note) > _LONGEST_TEXT:
        raise ContractError("too_large", f"The note is over the limit of {_LONGEST_TEXT:,} characters.")
    return Remarks(note=note.strip(), salt=secrets.token_hex(16))


def decision_for(
    choice: Choice, by: str, record: StepRecord, result: Result, decisions: Decisions, finder: QuoteFinder
) -> tuple[Decision, Remarks]:
    run, review = decisions.run, result.review or Review()
    if result.status is Status.ERASED:
        raise _bad("Its document was erased, so there is nothing to decide.")
    if choice.verb is not Verb.CORRECT and (choice.answer is not None or choice.status or choice.quotes):
        raise _bad(f"Only a correction takes an answer, a status or a quote, and this is to {choice.verb}.")
    _check_seen(choice, by, review)
    match choice.verb:
        case Verb.ACCEPT:
            new = _accepted(result.leading if review.follows else result)
        case Verb.TAKE:
            new = _corrected(_taken(choice, result), result, finder)
        case Verb.CORRECT:
            new = _corrected(choice, result, finder)
        case Verb.REOPEN:
            new = _reopened(review, choice.note)
        case Verb.CONFIRM:
            new = _confirmed(result, review, finder)
    remarks = remarks_of(choice.note or new.note).but(answer=new.answer, value=new.value, citations=new.citations)
    uses, question, scope = record.step.uses, record.step.subject.wording, record.step.subject.scope
    if new.answer and new.value is None and new.state is ReviewState.CORRECTED:
        answer_type = run.header.plan.steps[record.step.index].subject.answer_type
        remarks = remarks.but(value=value_of(new.answer, answer_type))
    decision = Decision(
        dataset_id=run.summary.dataset_id,
        uses=uses,
        id=result.id,
        question=question,
        scope=scope,
        state=new.state,
        status=new.status,
        cited=tuple(citation.place for citation in new.citations),
        remarks=sha256(compact(remarks)),
        by=by,
        replaces=review.decision,
        run_id=run.run_id,
        run_started=run.summary.started_at,
        step_index=record.step.index,
        inventory=run.header.dataset.inventory,
        basis=decisions.now.basis(scope),
        seen=record.seen | {citation.source: citation.document for citation in new.citations},
    )
    if isinstance(choice, SheetChoice):
        decision = decision.but(by=choice.author, sheet=choice.sheet)
    return decision, remarks


def conflict(review: Review) -> ContractError:
    if review.decision is None:
        return ContractError("decision_conflict", "Nobody has decided on it, so there is no decision to replace.")
    state = review.was or review.state
    verb = "reopened" if state is ReviewState.OPEN else state
    said = f" ({review.answer or review.status})"[:200] if review.status else ""
    return ContractError(
        "decision_conflict",
        f"{review.by} {verb} it at {(review.at or '')[:19]} UTC{said}. "
        f"To decide over that, give --replaces {review.decision}.",
    )


def _check_seen(choice: Choice, by: str, review: Review) -> None:
    if choice.replaces is None:
        is_unseen = review.stands and review.by != by and choice.verb is not Verb.REOPEN
    else:
        is_unseen = choice.replaces != (review.decision or "")
    if is_unseen:
        raise conflict(review)


def _accepted(result: Result) -> Review:
    if result.error:
        raise _bad(f"It is {result.status}, so Canon found nothing to accept. Correct it, or ask again.")
    if offers_a_passage(result) and not (result.review and result.review.stands and result.leading is result):
        take = "`review correct --status --quote`" if result.uses == "check" else "`review take`"
        raise _bad(
            "It says “Possibly”, so accepting could mean that passage or the silence. "
            f"Use {take} for the passage, or `review correct --status insufficient` if the documents do not say."
        )
    return Review(
        state=ReviewState.ACCEPTED,
        status=result.status,
        answer=result.answer,
        value=result.value,
        citations=result.citations,
    )


def _taken(choice: Choice, result: Result) -> Choice:
    if not offers_a_passage(result):
        raise _bad("It offers no passage as “Possibly”. Accept or correct it.")
    if result.uses == "check":
        raise _bad("A statement needs your verdict. Correct it, with --status and --quote.")
    near = result.nearest[0]
    quote = GivenQuote(text=near.quote, source=near.source, span=near.span)
    return choice.but(answer=" ".join(near.quote.split()), quotes=(quote,))


def _corrected(choice: Choice, result: Result, finder: QuoteFinder) -> Review:
    answer, is_statement = (choice.answer or "").strip() or None, result.uses == "check"
    admitted = _OF_A_STATEMENT if is_statement else _OF_A_QUESTION
    status = choice.status or (Status.ANSWERED if answer and not is_statement else None)
    if status not in admitted or (status is Status.ANSWERED and not answer):
        others = ", ".join(admitted if is_statement else _UNSETTLED)
        raise _bad(f"A correction needs {'' if is_statement else '--answer, or '}--status with one of: {others}.")
    if status is Status.INSUFFICIENT and (answer or choice.quotes):
        raise _bad("Where the documents do not say, there is no answer and no quote. Put remarks in --note.")
    if len(answer or "") > _LONGEST_TEXT:
        raise ContractError("too_large", f"The answer is over the limit of {_LONGEST_TEXT:,} characters.")
    quotes = (GivenQuote(text=quote) if isinstance(quote, str) else quote for quote in choice.quotes)
    citations = dict.fromkeys(finder.cite(quote, result.scope, answer) for quote in quotes)
    return Review(state=ReviewState.CORRECTED, status=status, answer=answer, citations=tuple(citations))


def _reopened(review: Review, note: str) -> Review:
    """With a note, an open result stays open and gains the note."""
    if review.state is ReviewState.OPEN and not note:
        raise _bad("It is open already.")
    return Review()


def _confirmed(result: Result, review: Review, finder: QuoteFinder) -> Review:
    """It counts as accepted only if Canon still finds the same."""
    if offered := review.suggested:
        word = {"status": offered.status, "answer": offered.answer, "value": offered.value}
        is_own = {cited.place for cited in offered.citations} != {cited.place for cited in result.citations}
        review = Review(
            was=ReviewState.CORRECTED if is_own else ReviewState.ACCEPTED, citations=offered.citations, **word
        )
    elif review.state is not ReviewState.STALE:
        raise _bad(f"It is {review.state}. Only a stale or a suggested decision can be confirmed.")
    elif review.changes[0].kind is ChangeKind.ERASED:
        raise _bad("The earlier decision was erased with its document. Accept or correct the result.")
    citations = tuple(finder.cite_again(cited, review.answer) for cited in review.citations)
    agrees = review.was is ReviewState.ACCEPTED and (review.status, review.answer) == (result.status, result.answer)
    return review.but(state=ReviewState.ACCEPTED if agrees else ReviewState.CORRECTED, citations=citations)


def _bad(message: str) -> ContractError:
    return ContractError("bad_decision", message)


def _loose(scope: str | None) -> str:
    return unicodedata.normalize("NFC", as_path((scope or "").strip()).rstrip("/")).casefold()


def _scopes(steps: list[Step]) -> list[str]:
    return list(dict.fromkeys(step.subject.scope for step in steps if step.subject.scope))


def _some(given: Iterable[str]) -> str:
    names = list(given)
    return listed(names or ["none"], 8)
