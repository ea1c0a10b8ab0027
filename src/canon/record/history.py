"""Reading events back into what each step did. Resume, replay, inspection and validation all start here."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import chain

from pydantic import TypeAdapter, ValidationError

from canon.core.blobs import Blobs
from canon.core.calls import RETRIEVE, Entropy
from canon.core.canonical import decode
from canon.core.errors import CanonError
from canon.core.records import Json, Record
from canon.record.claims import Place, Status, Submission, Wording
from canon.record.erasure import NOTHING_ERASED, Erased
from canon.record.events import (
    CALL_ENDS,
    CALL_STARTS,
    RUN_ENDS,
    STEP_ENDS,
    DamagedRecordError,
    Event,
    EventType,
    verified,
)
from canon.record.format_1 import Output as Format1Output
from canon.record.format_1 import converted, wording
from canon.record.header import Header, RunState
from canon.record.manifest import Exhaustion
from canon.record.output import (
    NO_OUTPUT,
    Approval,
    Artifact,
    ArtifactScope,
    CheckPhase,
    Conclusion,
    Failure,
    FailureClass,
    Judgement,
    Output,
)
from canon.record.plan import Step, Subject, Update

_FINDINGS = (EventType.VERIFICATION_PASS, EventType.VERIFICATION_FAIL, EventType.VERIFICATION_ESCALATE)

_NO_WORDING = Wording.model_construct()
_DOCUMENT_IDS = TypeAdapter(list[str])

CallKey = tuple[str, int]
"""A call's id, and how many times the step had made that call before."""


class Effect(Record):
    """One call in the record. It is written first as an intent, and then again with its outcome."""

    call: str
    repeat: int = 0
    """How many times the step had made the same call before."""
    tool: str
    version: str
    external: bool = False
    entropy: Entropy | None = None
    exhaustion: Exhaustion | None = None
    shown: dict[str, Json] = {}
    in_doubt: bool = False
    """An earlier attempt has an intent and no receipt, so this one may repeat it."""
    served: bool = False
    """The outcome is an earlier receipt: nothing was called or charged."""
    receipt: Json = None
    reply: str | None = None
    """The digest of a receipt that is kept as a blob, because it may repeat a document."""
    error: Failure | None = None
    tokens: int = 0
    kept: tuple[str, ...] = ()
    """Digests of content, such as a prompt and a reply, that belongs to an external call."""

    @property
    def key(self) -> CallKey:
        return self.call, self.repeat

    @property
    def is_receipt(self) -> bool:
        return self.error is None or self.error.failure_class is not FailureClass.ENVIRONMENTAL

    @property
    def documents(self) -> list[str]:
        """The ids of the documents that it returned, if it was a search."""
        is_search = self.tool == RETRIEVE and not self.external and self.receipt
        return _DOCUMENT_IDS.validate_python(self.receipt["documents"]) if is_search else []

    @property
    def contents(self) -> list[str]:
        """The digests of the blobs that its outcome rests on."""
        return [*filter(None, [self.reply]), *self.kept, *self.documents]

    def result(self, blobs: Blobs) -> Json:
        return decode(blobs.get(self.reply)) if self.reply else self.receipt


@dataclass
class StepVerdict:
    judgement: Judgement | None = None
    approval: Approval | None = None
    decided_at: str | None = None


@dataclass
class StepRecord:
    step: Step
    effects: list[Effect] = field(default_factory=list)
    """Over all attempts at the step."""
    unanswered: set[CallKey] = field(default_factory=set)
    """External calls with an intent and no outcome."""
    output: Output | None = None
    review: StepVerdict = field(default_factory=StepVerdict)
    error: Failure | None = None
    status: Status = Status.WAITING
    started_at: str = ""
    ended_at: str = ""
    update: Update | None = None
    format_1: Format1Output | None = None
    """The output as format 1 stored it. `output` is then a conversion, for display."""
    aborted: dict[str, Json] | None = None
    """The transcript of a brief that an error stopped."""
    erased: Erased = NOTHING_ERASED
    """What has been erased from its run."""
    output_json: bytes = b""
    """As it was read."""
    key: str | None = None
    """The digest of all that decided its result, where a later run may take that over."""

    @property
    def is_erased(self) -> bool:
        """Whether it has lost its result. A step that keeps its result may still have lost prompts and replies."""
        return self.step.index in self.erased.steps

    @property
    def conclusion(self) -> Conclusion:
        return (self.output or NO_OUTPUT).conclusion

    @property
    def evidence(self) -> tuple[Place, ...]:
        return (self.output or NO_OUTPUT).evidence

    @property
    def seen(self) -> dict[str, str]:
        """By source, the id of each document in its evidence."""
        return {place.source: place.document for place in self.evidence}

    @property
    def receipts(self) -> dict[CallKey, Effect]:
        whole = (made for made in self.effects if self.erased.blobs.isdisjoint((made.reply, *made.kept)))
        return {effect.key: effect for effect in whole if effect.is_receipt and not self.is_erased}

    @property
    def retrieved(self) -> set[str]:
        """The ids of the documents that its searches returned."""
        return {document for effect in self.effects for document in effect.documents}

    def submission(self, blobs: Blobs) -> Submission | None:
        digest = self.output and self.output.submission
        return Submission.model_validate_json(blobs.get(digest)) if digest else None

    def wording(self, blobs: Blobs) -> Wording:
        if self.is_erased:
            return _NO_WORDING
        if self.format_1:
            return wording(self.format_1)
        digest = self.output and self.output.conclusion.wording
        return Wording.model_validate_json(blobs.get(digest)) if digest else _NO_WORDING

    def value(self, blobs: Blobs) -> Json:
        """What a user's step returned."""
        if self.format_1:
            return self.format_1.value
        artifacts = () if self.is_erased else (self.output or NO_OUTPUT).artifacts
        return decode(blobs.get(artifacts[-1].content_hash)) if artifacts else None

    def artifacts(self, tenant_id: str) -> tuple[Artifact, ...]:
        """What later steps may name as parents. A submission is one of them."""
        if self.format_1:
            return self.format_1.all_artifacts
        output = self.output or NO_OUTPUT
        if not output.submission:
            return output.artifacts
        submission = Artifact(
            artifact_id=f"artifact_v1_{output.submission}",
            tenant_id=tenant_id,
            artifact_type="submission",
            producer=self.step.agent,
            content_hash=output.submission,
            scope=ArtifactScope.WORKING,
        )
        return (submission,)

    def read_output(self, content: bytes) -> None:
        """A run that began in format 1 and was finished by a later Canon has steps of both formats."""
        self.output_json = content
        try:
            self.output = Output.model_validate_json(content)
        except ValidationError:
            self.format_1 = Format1Output.model_validate_json(content)
            self.output = converted(self.format_1)

    @property
    def spending(self) -> dict[str, int]:
        has_trace = bool(self.format_1 and self.format_1.trace)
        spending = (self.output or NO_OUTPUT).spending
        spending["artifact"] += has_trace
        return spending


class _Opening(Record):
    agent: str
    uses: str
    id: str | int
    question: str | None
    scope: str | None
    params: dict[str, Json] | None
    key: str | None = None


def opening(step: Step, key: str | None = None) -> dict[str, Json]:
    """The payload of a step's first event."""
    subject = step.subject
    asked = {"id": subject.id, "question": subject.text, "scope": subject.scope, "params": step.params}
    return {"agent": step.agent, "uses": step.uses, **asked} | ({"key": key} if key else {})


def read_header(first: Event, run_id: str) -> Header:
    try:
        return Header.model_validate_json(first.content)
    except ValidationError as error:
        if any(problem["loc"] == ("format",) and problem["type"] == "literal_error" for problem in error.errors()):
            raise CanonError("newer_format", f"Run {run_id} has a later format. Upgrade Canon to read it.") from error
        raise DamagedRecordError.at(run_id, "its first event is not a header") from error


def state_at(event: Event) -> RunState | None:
    """How the run stood at this event, if the event says so."""
    try:
        return RunState.model_validate_json(event.content) if event.event_type in RUN_ENDS else None
    except ValueError as error:
        raise DamagedRecordError(
            "record_damaged", f"Event {event.event_index} does not say how its run stood."
        ) from error


@lru_cache(maxsize=256)
def _judgement(findings: bytes, arbitration: bytes) -> Judgement:
    """Most steps of a run are judged alike, so each kind of judgement is parsed once."""
    return Judgement.model_validate(decode(findings) | decode(arbitration))


class History:
    """One pass over a run's events, checking the chain on the way and holding only the steps that are open."""

    def __init__(
        self, events: Iterable[Event], run_id: str, erased: Erased = NOTHING_ERASED, *, is_checked: bool = False
    ) -> None:
        self.run_id, self._erased = run_id, erased
        self._events = iter(events) if is_checked else verified(events, run_id, erased.events)
        if (first := next(self._events, None)) is None:
            raise DamagedRecordError.at(run_id, "it has no events")
        self.first = self.last = first
        self.open: dict[int, StepRecord] = {}
        self.flow: dict[CheckPhase, StepVerdict] = {}
        self.spent: Counter[str] = Counter()
        self._findings = b"{}"
        self._since, self._seconds_before = first, 0.0

    @cached_property
    def header(self) -> Header:
        return read_header(self.first, self.run_id)

    def steps(self) -> Iterator[StepRecord]:
        """The steps that have ended, in plan order."""
        for event in self._events:
            try:
                ended = self._apply(event)
            except (ValueError, LookupError, TypeError) as error:
                place = f"event {event.event_index} ({event.event_type}) makes no sense where it stands"
                raise DamagedRecordError.at(self.run_id, place) from error
            self.last = event
            if ended:
                yield ended

    def steps_so_far(self) -> Iterator[StepRecord]:
        """The steps that have ended, then the one that waits for approval, if there is one."""
        yield from self.steps()
        yield from (record for record in self.open.values() if record.review.judgement)

    def seconds_run(self) -> float:
        span = datetime.fromisoformat(self.last.timestamp_utc) - datetime.fromisoformat(self._since.timestamp_utc)
        return self._seconds_before + span.total_seconds()

    def _apply(self, event: Event) -> StepRecord | None:
        kind, index = event.event_type, event.step_index
        if kind in _FINDINGS:
            self._findings = event.content
        elif kind is EventType.VERIFICATION_ARBITRATION:
            judgement = _judgement(self._findings, event.content)
            review = self.flow.setdefault(judgement.phase, StepVerdict()) if index is None else self.open[index].review
            review.judgement = judgement
        elif kind is EventType.HUMAN_INTERVENTION:
            review = list(self.flow.values())[-1] if index is None else self.open[index].review
            review.approval, review.decided_at = Approval.model_validate_json(event.content), event.timestamp_utc
        if kind in (EventType.RUN_RESUMED, EventType.HUMAN_INTERVENTION):
            self._seconds_before, self._since = self.seconds_run(), event
        return None if index is None else self._apply_to_step(event, index)

    def _apply_to_step(self, event: Event, index: int) -> StepRecord | None:
        kind = event.event_type
        if kind is EventType.STEP_START:
            asked = _Opening.model_validate_json(event.content)
            step = Step(index, asked.agent, asked.uses, Subject(asked.id, asked.question, asked.scope), asked.params)
            record = self.open.setdefault(index, StepRecord(step, started_at=event.timestamp_utc, erased=self._erased))
            record.output = record.format_1 = record.aborted = None
            record.key = asked.key
        elif kind is EventType.REASONING_START:
            self.open[index].update = Update.model_validate_json(event.content) if event.content != b"{}" else None
        elif kind in CALL_STARTS:
            if (intent := Effect.model_validate_json(event.content)).external:
                self.open[index].unanswered.add(intent.key)
                self.spent["call"] += 1
        elif kind in CALL_ENDS:
            effect = Effect.model_validate_json(event.content)
            self.open[index].effects.append(effect)
            _ = effect.documents  # A receipt of the wrong shape is damage, and is found here.
            self.open[index].unanswered.discard(effect.key)
            self.spent["token"] += 0 if effect.served else effect.tokens
        elif kind is EventType.REASONING_END:
            self.open[index].read_output(event.content)
        elif kind is EventType.REASONING_ABORTED:
            self.open[index].aborted = event.payload
        elif kind is EventType.VERIFICATION_ARBITRATION:
            for what, amount in self.open[index].spending.items():
                self.spent[what] += amount
        elif kind in STEP_ENDS:
            record, ending = self.open.pop(index), event.payload
            record.status, record.ended_at = Status(ending["status"]), event.timestamp_utc
            record.error = Failure.model_validate(ending["error"]) if "error" in ending else None
            self.spent["step"] += 1
            return record
        return None


class WholeHistory(History):
    """Read to its end at once, and kept, so that its steps can be gone through any number of times."""

    def __init__(self, events: Iterable[Event], run_id: str, erased: Erased, *, is_checked: bool = False) -> None:
        self.events = list(events)
        super().__init__(self.events, run_id, erased, is_checked=is_checked)
        self._records = list(super().steps())

    def steps(self) -> Iterator[StepRecord]:
        return iter(self._records)


class IndexedHistory:
    """Its chain is checked at once, and a step is parsed only when it is asked for."""

    def __init__(self, events: Iterable[Event], run_id: str, erased: Erased) -> None:
        self._run_id, self._erased = run_id, erased
        self._by_step: defaultdict[int | None, list[Event]] = defaultdict(list)
        for event in verified(events, run_id, erased.events):
            self._by_step[event.step_index].append(event)

    def steps_at(self, indexes: Iterable[int]) -> Iterator[StepRecord]:
        own = (event for index in sorted(indexes) for event in self._by_step.get(index, ()))
        events = chain(self._by_step[None][:1], own)
        return History(events, self._run_id, self._erased, is_checked=True).steps_so_far()
