"""Recording what people decide on a run's results, and that they sign it."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from canon.app.datasets import documents_now
from canon.app.options import Options
from canon.audit.decisions import Decisions, Topic, topic_of
from canon.audit.signatures import stale_in
from canon.core.canonical import compact, sha256
from canon.core.errors import ContractError
from canon.core.records import Record
from canon.ingest.dataset import Dataset
from canon.record.erasure import ERASURE
from canon.record.header import RunMode, RunStatus
from canon.record.history import StepRecord
from canon.record.review import DECISION, SIGNATURE, Decision, Remarks, Review, ReviewSummary, RunSignature
from canon.review.choices import Choice, StepFinder, conflict, decision_for, remarks_of, signer
from canon.review.grid import prepare_grid
from canon.review.quotes import QuoteFinder
from canon.review.results import Reviewed
from canon.store.results import Result
from canon.store.run import StoredRun
from canon.store.store import Store

_LISTED = 20


class _Refusals:
    """Collects what is wrong with each choice, so that a sheet of them is refused once."""

    def __init__(self) -> None:
        self._found: list[tuple[str, str]] = []

    def add(self, choice: Choice, error: ContractError) -> None:
        name = choice.label or (f"{choice.id} in {choice.scope}" if choice.scope else choice.id)
        is_named = not choice.label and error.code in ("unknown_result", "ambiguous_result")
        self._found.append((error.code, error.message if is_named else f"{name}: {error.message}"))

    def raise_any(self) -> None:
        if self._found:
            lines = [message for _, message in self._found[:_LISTED]]
            if len(self._found) > _LISTED:
                lines.append(f"And {len(self._found) - _LISTED:,} more.")
            raise ContractError(self._found[0][0], "\n".join(lines) + " Nothing was recorded.")


def decide(
    run: StoredRun, choices: Sequence[Choice], by: str, options: Options, kept: dict[str, str] | None = None
) -> list[Result]:
    """Record all of the choices or none, and give their results as they now stand.

    A caller who has the run's grid gives its documents as `kept`. Only the chosen steps are then read.
    """
    by, store, refusals = signer(by), _store_of(run, options), _Refusals()
    steps, chosen = StepFinder(run.header.plan), []
    for choice in choices:
        try:
            chosen.append((steps.find(choice.id, choice.scope).index, choice))
        except ContractError as error:
            refusals.add(choice, error)
    reviewed = Reviewed(run)
    records = {record.step.index: record for record in run.steps_at({index for index, _ in chosen})}
    documents = run.documents() if kept is None else dict(kept)
    finder = QuoteFinder(reviewed.decisions, documents, cache(lambda: _on_disk(run, options)))
    made: dict[Topic, tuple[Decision, Remarks]] = {}
    for index, choice in chosen:
        try:
            if (record := records.get(index)) is None:
                raise ContractError("unknown_result", "The run stopped before it got to this result.")
            new = decision_for(choice, by, record, reviewed.result(record), reviewed.decisions, finder)
            if _gist(*made.setdefault(topic_of(record.step), new)) != _gist(*new):
                raise ContractError("bad_decision", "The same question and scope are decided twice, in two ways.")
        except ContractError as error:
            refusals.add(choice, error)
    refusals.raise_any()
    blobs = [*finder.new.contents.values(), *(compact(remarks) for _, remarks in made.values())]
    overtaken = _append(store, reviewed.decisions, [decision for decision, _ in made.values()], blobs)
    reviewed = Reviewed(run)
    results = [reviewed.result(records[index]) for index, _ in chosen]
    for (index, choice), result in zip(chosen, results, strict=True):
        if index in overtaken:
            refusals.add(choice, conflict(result.review or Review()))
    refusals.raise_any()
    if kept is None:
        prepare_grid(run)
    return results


def preview(
    reviewed: Reviewed, choice: Choice, by: str, record: StepRecord, result: Result, options: Options
) -> Review:
    """What the choice would make of the result. It is refused as `decide` would refuse it, and nothing is recorded."""
    run = reviewed.run
    finder = QuoteFinder(reviewed.decisions, dict(record.seen), cache(lambda: _on_disk(run, options)))
    made, remarks = decision_for(choice, signer(by), record, result, reviewed.decisions, finder)
    said = remarks.model_dump(include={"answer", "value", "note"})
    return Review(state=made.state, status=made.status, by=made.by, citations=remarks.citations, **said)


def sign(run: StoredRun, by: str, options: Options, note: str = "", digest: str | None = None) -> ReviewSummary:
    """`digest` is that of the summary which the person saw."""
    by, store, reviewed = signer(by), _store_of(run, options), Reviewed(run)
    if run.summary.status is RunStatus.REJECTED:
        raise ContractError("run_rejected", f"Run {run.run_id} was rejected, so it cannot be signed. Ask again.")
    deque(reviewed, maxlen=0)  # The summary counts the results that have been read.
    summary, remarks = reviewed.summary(), compact(remarks_of(note))
    signature = RunSignature(
        dataset_id=run.summary.dataset_id,
        run_id=run.run_id,
        digest=summary.digest,
        states=summary.states,
        by=by,
        remarks=sha256(remarks),
        stale=stale_in(reviewed.view),
    )
    is_as_seen = digest in (None, summary.digest)
    for now in _appending(store, reviewed.decisions, SIGNATURE, [signature], [remarks]):
        if not is_as_seen or now.digest() != summary.digest:
            raise ContractError(
                "decision_conflict", "The review has changed since you saw it. Look at it again; nothing was signed."
            )
    return Reviewed(run).summary().but(states=summary.states)


def _append(store: Store, seen: Decisions, decisions: list[Decision], blobs: list[bytes]) -> set[int]:
    """Append them, unless someone has decided on any of their steps meanwhile: then give those steps."""
    erasures, steps = seen.run.read_entries(ERASURE), {decision.step_index for decision in decisions}
    for now in _appending(store, seen, DECISION, decisions, blobs):
        if len(now.erasures) != len(erasures):
            raise ContractError("decision_conflict", "Documents were erased meanwhile. Nothing was recorded.")
        if overtaken := {index for index in steps if now.heads.get(index) != seen.heads.get(index)}:
            return overtaken
    return set()


def _appending(
    store: Store, seen: Decisions, kind: str, payloads: Sequence[Record], blobs: list[bytes]
) -> Iterator[Decisions]:
    """Gives the ledger for the caller to check, and appends if the caller goes on and the ledger is still the same.

    The store cannot be read while it is held, so the check is made before, and made again if anything came between.
    """
    while True:
        yield seen
        with store.appending() as ledger:
            if len(entries := ledger.entries(seen.run.summary)) == len(seen.entries):
                ledger.append_all(kind, payloads, blobs)
                return
        seen = seen.refreshed(entries)


def _store_of(run: StoredRun, options: Options) -> Store:
    """The store, with the run in its ledger."""
    if not run.summary.status.is_final:
        raise ContractError("run_unfinished", f"Run {run.run_id} is {run.summary.status}. Finish it first.")
    if run.summary.mode is RunMode.DRY_RUN:
        raise ContractError("bad_decision", f"Run {run.run_id} is a dry run, and has no results to review.")
    store = options.store(run.summary.tenant_id)
    store.enter_if_ended(run)
    return store


def _on_disk(run: StoredRun, options: Options) -> Dataset | None:
    with suppress(ContractError):
        return documents_now(run.header, options)
    return None


def _gist(decision: Decision, remarks: Remarks) -> object:
    return decision.state, decision.status, decision.cited, remarks.answer
