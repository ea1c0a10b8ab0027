"""Taking up a run again: after a crash, after Ctrl-C, or once a person has decided."""

from dataclasses import replace

from canon.app.datasets import documents_now
from canon.app.options import Options
from canon.app.plan import updates_for
from canon.app.recording import RunRequest, carry_on, failing_with_run
from canon.app.run import services_for, user_functions
from canon.core.crash_points import commit_point
from canon.core.errors import ContractError
from canon.record.events import EventType, draft
from canon.record.header import Header, Pending, RunMode, RunStatus
from canon.record.history import History, state_at
from canon.record.output import Approval, Failure
from canon.record.plan import APPROVAL, Task
from canon.record.policy import FailureMode
from canon.runtime.executor import end
from canon.runtime.user_steps import code_digest
from canon.store.journal import Journal
from canon.store.run import StoredRun
from canon.store.store import Store


def resume(reference: str, options: Options, expected: RunRequest | None = None) -> StoredRun:
    """A run that has ended, or that still waits for a decision, is left as it is."""
    store = options.store()
    run = store.open(reference)
    if expected:
        _check_is_same(expected, run.header)
    with store.take_up(run.run_id) as journal:
        if journal:
            store.held_run(journal, run.header).check_is_whole("go on")
        if journal and not _pending(journal):
            return _continue(run.header, journal, store, options)
    return store.open(run.run_id)


def decide(
    reference: str, options: Options, *, approved: bool, by: str, note: str = "", digest: str | None = None
) -> StoredRun:
    """Record a person's decision and go on. Repeating a decision does nothing; reversing one is refused.

    Without `digest`, an approval by someone who has already approved in this run is taken for a repeat.
    """
    if not by.strip():
        raise ContractError("bad_approval", "A decision needs the name of the person who makes it: give --by NAME.")
    store = options.store()
    run = store.open(reference)
    seen = run.standing.pending
    decision = Approval(approved=approved, by=by.strip(), note=note, digest=digest or (seen.digest if seen else ""))
    with store.take_up(run.run_id) as journal:
        pending = _pending(journal) if journal else None
        if not journal or not pending:
            run = store.open(run.run_id) if journal is None else store.held_run(journal)
            _check_repeats_last_decision(run, approved)
            return run
        run = store.held_run(journal, run.header)
        run.check_is_whole("go on")
        if any(_repeats(decision, earlier, names_digest=bool(digest)) for earlier in _decisions(run)):
            return run
        if decision.digest != pending.digest:
            message = f"Run {run.run_id} now waits on {pending.digest}, not on {decision.digest or 'what it did'}."
            raise ContractError("stale_approval", message)
        journal.append([draft(EventType.HUMAN_INTERVENTION, pending.step_index, decision)])
        commit_point("decision_recorded")
        with failing_with_run(journal, store):
            return _continue(run.header, journal, store, options)


def give_up(reference: str, why: str, options: Options) -> StoredRun:
    """End an interrupted run where it stands. Its results can then be decided, and its calls serve later runs."""
    store = options.store()
    run = store.open(reference)
    with store.take_up(run.run_id) as journal:
        if journal and store.held_run(journal, run.header).standing.status is RunStatus.INTERRUPTED:
            end(run.header, journal, Failure(code="given_up", message=why))
            store.finalize(journal, run.header)
    return store.open(run.run_id)


def has_approved(run: StoredRun, by: str) -> bool:
    """Whether this person needs the digest to pass the gate at which the run waits."""
    again = Approval(approved=True, by=by, digest="")
    return any(_repeats(again, earlier, names_digest=False) for earlier in _decisions(run))


def _pending(journal: Journal) -> Pending | None:
    standing = state_at(journal.ends()[1])
    return standing.pending if standing else None


def _decisions(run: StoredRun) -> list[Approval]:
    made = (event for event in run.events() if event.event_type is EventType.HUMAN_INTERVENTION)
    return [Approval.model_validate_json(event.content) for event in made]


def _repeats(new: Approval, earlier: Approval, *, names_digest: bool) -> bool:
    is_same_person = new.by.casefold().split() == earlier.by.casefold().split() and not earlier.carried_from
    return is_same_person and new.approved == earlier.approved and (not names_digest or new.digest == earlier.digest)


def _check_is_same(expected: RunRequest, header: Header) -> None:
    if not header.plan.is_same_work(expected.plan):
        raise _changed(header, "the manifest gives another plan")
    if expected.mode is not header.mode or (header.policy and expected.policy not in (None, header.policy)):
        raise _changed(header, "it began in another mode, or under another policy")


def _check_repeats_last_decision(run: StoredRun, approved: bool) -> None:
    if not (decisions := _decisions(run)):
        raise ContractError("not_waiting", f"Run {run.run_id} is not waiting for a decision.")
    last = decisions[-1]
    if last.approved != approved:
        verb = "approved" if last.approved else "rejected"
        raise ContractError("already_decided", f"{last.by} has already {verb} run {run.run_id}, and that stands.")


def _continue(header: Header, journal: Journal, store: Store, options: Options) -> StoredRun:
    """Carry the run on. The documents and the user's code that its remaining steps need have to be unchanged."""
    origin, tasks = header.origin, _work_left(header, journal)
    options = replace(options, strict=options.strict or header.strict)
    functions = user_functions(tasks, options)
    if changed := [name for name, function in functions.items() if code_digest(function) != header.code[name]]:
        raise _changed(header, f"the file that defines the step {changed[0]} has changed")
    dataset, updates = None, {}
    if any(not task.is_users for task in tasks):
        dataset = documents_now(header, options)
        if dataset.hash != header.dataset.hash:
            raise _changed(header, f"the documents had the hash {header.dataset.hash}, and now have {dataset.hash}")
        newer = [stage for stage, version in dataset.extractors.items() if header.extractors.get(stage) != version]
        notice = f"The run went on with other versions of these text extractors than it began with: {', '.join(newer)}."
        updates = updates_for(tasks, header.plan.manifest, (notice,) if newer else ())
    replay_source = store.open(origin.run_id).replay_source(origin.form) if origin else None
    with services_for(tasks, dataset, functions, options, updates) as services, failing_with_run(journal, store):
        return carry_on(header, journal, store, replace(services, replay_source=replay_source))


def _work_left(header: Header, journal: Journal) -> list[Task]:
    """The tasks with steps still to be performed."""
    history = History(journal.events(), header.run_id)
    broken = {record.step.agent for record in history.steps() if record.error and header.mode is not RunMode.UNSAFE}
    judged = [record for record in history.open.values() if record.review.judgement]
    broken |= {record.step.agent for record in judged if record.review.approval and not record.review.approval.approved}
    if header.policy is None or (header.origin and header.origin.form.is_from_record):
        return []
    if broken and header.policy.failure_mode is FailureMode.HALT:
        return []
    left = []
    for task, steps in header.plan.steps_by_task():
        if broken.intersection(task.needs):
            broken.add(task.agent)
        elif task.uses != APPROVAL and steps[-1].index >= history.spent["step"] + len(judged):
            left.append(task)
    return left


def _changed(header: Header, what: str) -> ContractError:
    return ContractError(
        "plan_changed", f"Run {header.run_id} cannot be resumed: {what}. Put that back, or start a new run."
    )
