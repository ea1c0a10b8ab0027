"""The one run loop. It takes up a journal wherever that stands, and carries it to an end or a pause."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain, tee

from canon.checks.conclusion import conclude
from canon.checks.edition_1 import steps as edition_1
from canon.core.blobs import Blobs
from canon.core.errors import AuthorityError, CanonError
from canon.core.progress import Progress, silent
from canon.core.records import Record
from canon.record.claims import Finding, Status
from canon.record.events import EventType
from canon.record.formulas import input_steps
from canon.record.header import Header, Pending, RunMode, RunState, RunStatus
from canon.record.history import History, StepRecord, StepVerdict, opening
from canon.record.manifest import DeterminismLevel
from canon.record.output import NO_OUTPUT, Approval, CheckPhase, Engine, EngineFindings, Failure, FailureClass, Output
from canon.record.plan import APPROVAL, Step, Task, Update
from canon.record.policy import FailureMode, VerificationPolicy
from canon.record.trace_hash import NOT_RUN, Tally, tally_of
from canon.runtime.event_buffer import EventBuffer, EventSink, Observer
from canon.runtime.gate import Authority, EarlierReceipts, Gate, Meter, Receipts
from canon.runtime.replay_source import ReplaySource
from canon.runtime.step_keys import FEWEST_STEPS, ScopeDigest, step_keys
from canon.runtime.step_review import Arbiter, Pause
from canon.runtime.step_runner import Attempt, BatchSize, Dispatch, Perform, Scheduler, StepJob, attempt

CTRL_C = Failure(code="interrupted", message="Stopped by Ctrl-C.", failure_class=FailureClass.ENVIRONMENTAL)
_CLOSED_BY = {RunStatus.WAITING: EventType.RUN_WAITING, RunStatus.INTERRUPTED: EventType.EXECUTION_INTERRUPTED}
_EVENTS_TO_END_A_STEP = 5
"""One for its output, three for its verification, and one for its end."""
_EVENTS_PER_SYNC = 4000
"""Steps that are taken over share a sync. They do nothing, so a crash before it loses nothing."""


def _no_work(job: StepJob, gate: Gate) -> Output:
    """For a run without documents: an approval step needs no work, and any other step fails."""
    if job.step.uses != APPROVAL:
        raise CanonError("receipt_missing", "This step needs the documents, and the run has only the record.")
    return NO_OUTPUT


@dataclass(frozen=True)
class Services:
    perform: Perform = _no_work
    retain: Callable[[Output, Blobs], None] = lambda output, blobs: None
    """Keeps whatever else the record needs of an output, such as the originals that it cites."""
    batch_size: BatchSize = lambda job: 1
    dispatch: Dispatch | None = None
    cores: int = 1
    """How many steps may run local models at once."""
    updates: Mapping[str, Update] = field(default_factory=dict)
    """By agent: the tasks that can no longer be done as the plan has them."""
    replay_source: ReplaySource | None = None
    earlier: EarlierReceipts | None = None
    scope_digest: ScopeDigest | None = None
    earlier_steps: Callable[[Iterable[str]], Mapping[str, StepRecord]] = lambda keys: {}
    """Those with these keys that this run may take over."""
    input_findings: Sequence[Finding] = ()
    """On the integrity of the run's inputs, made before it began."""
    observers: Sequence[Observer] = ()
    progress: Progress = silent


class _StopError(Exception):
    def __init__(self, status: RunStatus, cause: Failure | None) -> None:
        self.status, self.cause = status, cause


def execute(header: Header, journal: EventSink, services: Services) -> RunState:
    return _Execution(header, journal, services).run()


def end(header: Header, journal: EventSink, cause: Failure) -> None:
    """End a paused run where it stands, as failed for this cause."""
    tally, log = tally_of(History(journal.events(), header.run_id), header), EventBuffer(journal, ())
    log.add(EventType.RUN_RESUMED, None, {})
    log.add(EventType.RUN_END, None, tally.standing(RunStatus.FAILED, cause))
    log.sync("run_closed")


class _Execution:
    def __init__(self, header: Header, journal: EventSink, services: Services) -> None:
        self.header, self.journal, self.services = header, journal, services
        self.log = EventBuffer(journal, services.observers)
        self.scheduler = Scheduler(
            services.perform, services.batch_size, services.dispatch, services.cores, journal, self.log, header.budget
        )
        self.tally = Tally(header)
        self.inputs: dict[str, list[StepRecord]] = {
            agent: [] for task in header.plan.tasks if task.is_users for agent in task.needs
        }
        self.formulas = input_steps(header.plan)
        self.operands: dict[int, StepRecord | None] = dict.fromkeys(chain.from_iterable(self.formulas.values()))
        self.broken_agents: set[str] = set()
        self.authorities: dict[tuple[str, ...] | None, Authority] = {}
        self.halted = False
        self.reused: dict[int, StepRecord | None] = {}
        """By the index of each step that is taken over, the earlier run's record of it, until that has been used."""
        self.step_count = header.plan.step_count
        self.past = History(journal.events(), header.run_id)
        for record in self.past.steps():
            self._count(record)
        self.meter = Meter(header.budget, self.past.spent, self.past.seconds_run())

    def run(self) -> RunState:
        try:
            self._begin()
            if self.header.policy:
                self._run_flow(self.header.policy)
            else:
                self._rehearse()
            standing = self.tally.standing(self.tally.status)
        except Pause as pause:
            standing = self.tally.standing(RunStatus.WAITING, pending=pause.pending)
        except _StopError as stop:
            standing = self.tally.standing(stop.status, stop.cause)
        except AuthorityError as error:
            standing = self.tally.standing(RunStatus.FAILED, Failure.of(error))
        except (CanonError, KeyboardInterrupt) as error:
            self.log.drafts.clear()
            if self.reused:  # Some that were counted may not have been synced.
                self.tally = tally_of(History(self.journal.events(), self.header.run_id), self.header)
            cause = Failure.of(error) if isinstance(error, CanonError) else CTRL_C
            standing = self.tally.standing(RunStatus.INTERRUPTED, cause)
        self.log.add(_CLOSED_BY.get(standing.status, EventType.RUN_END), None, standing)
        self.log.sync("run_closed")
        return standing

    def _begin(self) -> None:
        level = self.header.plan.manifest.determinism_level
        if self.journal.event_count > 1:
            self.log.add(EventType.RUN_RESUMED, None, {})
        else:
            self.log.notify([self.past.first])
            if self.header.mode is RunMode.UNSAFE or level is not DeterminismLevel.STRICT:
                warning = {"warning": "unsafe_config", "mode": self.header.mode, "determinism_level": level}
                self.log.add(EventType.SEMANTIC_VIOLATION, None, warning)
        if self.log.drafts:
            self.log.sync("run_begun")

    def _rehearse(self) -> None:
        """A dry run passes through the steps and performs none."""
        for step in self.header.plan.steps[self.tally.statuses.total() :]:
            self.meter.before_step(self.log.event_count)
            self.log.add(EventType.STEP_START, step.index, opening(step))
            self._end(StepRecord(step, status=Status.DONE))

    def _run_flow(self, policy: VerificationPolicy) -> None:
        arbiter = Arbiter(self.header, policy, self.log, self.tally, self._decided_before)
        self._review(CheckPhase.PRE_EXECUTION, arbiter)
        for task, steps in self.header.plan.steps_by_task():
            remaining = steps[max(0, self.tally.statuses.total() - steps[0].index) :]
            with closing(self._records(task.but(subjects=()), remaining, arbiter)) as records:
                while not self.halted and (record := next(records, None)):
                    self._settle(record, arbiter)
            if self.log.drafts:  # What was taken over is on disk before a later task acts on it.
                self.log.sync("step_ended")
        if not self.halted:
            self._review(CheckPhase.POST_EXECUTION, arbiter)

    def _review(self, phase: CheckPhase, arbiter: Arbiter) -> None:
        others = list(self._other_findings()) if phase is CheckPhase.POST_EXECUTION else []
        refusal = arbiter.on_flow(phase, self.past.flow.get(phase, StepVerdict()), others)
        self.tally.error = self.tally.error or refusal
        self.halted |= refusal is not None and self.header.mode is not RunMode.UNSAFE
        if phase is CheckPhase.PRE_EXECUTION and self.log.drafts:  # The last review is synced with the run's end.
            self.log.sync("flow_reviewed")

    def _other_findings(self) -> Iterator[EngineFindings]:
        if self.header.format == 1:
            yield edition_1.flow_findings(History(self.journal.events(), self.header.run_id).steps())
        if self.services.input_findings:
            yield EngineFindings(engine=Engine.SIGNATURE, findings=self.services.input_findings)

    def _decided_before(self, pending: Pending) -> Approval | None:
        return self.services.replay_source.decision(pending) if self.services.replay_source else None

    def _records(self, task: Task, steps: list[Step], arbiter: Arbiter) -> Generator[StepRecord]:
        """Each step, judged and not yet ended. One that was judged before a pause is not performed again."""
        if steps and (judged := self.past.open.get(steps[0].index)) and judged.review.judgement:
            self.meter.before_step(self.log.event_count)
            yield judged
            steps = steps[1:]
        if blockers := self.broken_agents.intersection(task.needs):
            failure = Failure(code=NOT_RUN, message=f"It needs {min(blockers)}, which did not succeed.")
            for step in steps:
                self.log.add(EventType.STEP_START, step.index, opening(step))
                yield StepRecord(step, error=failure)
            return
        update = self.services.updates.get(task.agent)
        task = update.task if update else task
        keys = self._keys(task, steps, arbiter.policy)
        self.reused |= self._earlier_steps(keys)
        jobs, ahead = tee(self._jobs(task, steps, keys, arbiter.policy))
        readings = (job for job in ahead if not self._is_done_here(job))
        with closing(self.scheduler.attempts(task, readings, self.meter)) as attempts:
            for job in jobs:
                if (replay_source := self.services.replay_source) and replay_source.ends_before(job.step.index):
                    raise _StopError(replay_source.standing.status, replay_source.standing.error)
                self.meter.before_step(self.log.event_count)
                if stored := self.reused.get(job.step.index):
                    job, self.reused[job.step.index] = replace(job, stored=stored), None
                made = self._attempt_here(job) if self._is_done_here(job) else next(attempts)
                yield self._receive(job, made, arbiter)

    def _is_done_here(self, job: StepJob) -> bool:
        """A formula needs the results of earlier steps, and a step that is taken over needs no thread or worker."""
        return job.step.index in self.reused or job.step.index in self.formulas

    def _attempt_here(self, job: StepJob) -> Attempt:
        if operands := self.formulas.get(job.step.index):
            job = replace(job, inputs=[record for index in operands if (record := self.operands[index])])
        return attempt(job, self.services.perform, self.journal, self.meter, self.log.commit)

    def _jobs(
        self, task: Task, steps: list[Step], keys: Mapping[int, str], policy: VerificationPolicy
    ) -> Iterator[StepJob]:
        authority = self._authority(task, policy)
        receipts = Receipts(earlier=self.services.earlier if task.may_reuse_calls else None)
        inputs = [record for agent in task.needs for record in self.inputs[agent]] if task.is_users else []
        update = self.services.updates.get(task.agent)
        for step in (planned.with_examples(self.journal) for planned in steps):
            job = StepJob(step, task, authority, receipts, inputs, update=update, key=keys.get(step.index))
            if self.services.replay_source:
                job = self.services.replay_source.apply(job)
            if job.stored and job.update:
                job = replace(job, authority=self._authority(job.update.task, policy))
            if begun := self.past.open.get(step.index):
                job = job.after(begun)
            yield job

    def _authority(self, task: Task, policy: VerificationPolicy) -> Authority:
        names = task.calls if task.is_users else tuple(tool.name for tool in task.tools)
        if names not in self.authorities:
            self.authorities[names] = Authority.of(self.header, names, policy.in_doubt)
        return self.authorities[names]

    def _keys(self, task: Task, steps: list[Step], policy: VerificationPolicy) -> dict[int, str]:
        if not (task.may_reuse_steps and self.services.scope_digest and len(steps) >= FEWEST_STEPS):
            return {}
        with_examples = (step.with_examples(self.journal) for step in steps)
        return step_keys(task, with_examples, self._authority(task, policy), policy, self.services.scope_digest)

    def _earlier_steps(self, keys: Mapping[int, str]) -> dict[int, StepRecord]:
        """A step that this run has begun already goes on from its own receipts."""
        found = self.services.earlier_steps(keys.values()) if keys else {}
        return {index: found[key] for index, key in keys.items() if key in found and index not in self.past.open}

    def _receive(self, job: StepJob, attempt: Attempt, arbiter: Arbiter) -> StepRecord:
        self.log.drafts += attempt.drafts
        for content in attempt.contents.values():
            self.journal.put(content)
        record, outcome = StepRecord(job.step, attempt.effects, update=job.update), attempt.outcome
        if isinstance(outcome, Output):
            try:
                return self._judged(replace(record, output=outcome), job, arbiter)
            except CanonError as error:
                outcome = Failure.of(error)
        if outcome.failure_class is FailureClass.ENVIRONMENTAL:
            raise _StopError(RunStatus.INTERRUPTED, outcome)
        self.log.add(EventType.REASONING_FAILED, job.step.index, outcome)
        return replace(record, error=outcome)

    def _judged(self, record: StepRecord, job: StepJob, arbiter: Arbiter) -> StepRecord:
        """Derive the result from what was proposed. A step taken from format 1 keeps that format, and its checks."""
        payload: Record | bytes
        stored = job.stored
        if job.step.index in self.reused and stored and stored.review.judgement:
            payload, reports = stored.output_json, list(stored.review.judgement.reports)
        elif stored and stored.format_1:
            payload = record.format_1 = stored.format_1
            reports = edition_1.step_findings(stored.format_1, self.journal, arbiter.policy)
        else:
            concluded = conclude(record, self.journal)
            payload = record.output = concluded.output
            reports = concluded.reports(self.journal, arbiter.policy)
            self.services.retain(concluded.output, self.journal)
        self.meter.after_step(record.spending, self.log.event_count + _EVENTS_TO_END_A_STEP)
        self.log.add(EventType.REASONING_END, record.step.index, payload)
        arbiter.judge_step(record, reports)
        return record

    def _settle(self, record: StepRecord, arbiter: Arbiter) -> None:
        if record.output is None or record.review.judgement is None:
            record.status = Status.FAILED
        else:
            record.error = arbiter.on_step(record, record.output, record.review.judgement)
            record.status = Status.REJECTED if record.error else record.output.conclusion.status
        self._end(record)

    def _end(self, record: StepRecord) -> None:
        if record.error:
            self.log.add(EventType.STEP_FAILED, record.step.index, {"status": record.status, "error": record.error})
        else:
            self.log.add(EventType.STEP_END, record.step.index, {"status": record.status})
        if record.step.index not in self.reused or len(self.log.drafts) >= _EVENTS_PER_SYNC:
            self.log.sync("step_ended")
        self._count(record)
        self.services.progress("Working", record.step.index + 1, self.step_count)

    def _count(self, record: StepRecord) -> None:
        self.tally.add_step(record)
        if record.step.index in self.operands:
            self.operands[record.step.index] = record
        if record.step.agent in self.inputs:
            self.inputs[record.step.agent].append(record)
        if record.error and not (self.header.mode is RunMode.UNSAFE and record.status is Status.REJECTED):
            self.broken_agents.add(record.step.agent)
            policy, out_of_bounds = self.header.policy, record.error.failure_class is FailureClass.AUTHORITY
            self.halted |= out_of_bounds or (policy is not None and policy.failure_mode is FailureMode.HALT)
