"""The one gate for effects: check authority and budget, serve the receipt if there is one, else act and record."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NoReturn, Protocol, Self

from canon.core.blobs import Blobs
from canon.core.calls import RETRIEVE, Call, Recorder, Tool
from canon.core.canonical import decode, encode
from canon.core.crash_points import commit_point
from canon.core.errors import AuthorityError, CanonError
from canon.core.records import Json, Record
from canon.record.entropy import Allowance
from canon.record.events import EventType, PendingEvent, draft
from canon.record.header import ExecutionBudget, Header
from canon.record.history import CallKey, Effect, StepRecord
from canon.record.manifest import Exhaustion
from canon.record.output import Failure, Output
from canon.record.plan import Step, Subject
from canon.record.policy import InDoubt

_AS_RETRIEVAL = {
    EventType.TOOL_CALL_START: EventType.RETRIEVAL_START,
    EventType.TOOL_CALL_END: EventType.RETRIEVAL_END,
    EventType.TOOL_CALL_FAIL: EventType.RETRIEVAL_FAILED,
}


class Authority(Record):
    """What the steps of one task may do. It is made from the plan, and nothing widens it."""

    tenant_id: str
    dataset_hash: str
    effects: frozenset[str] | None
    """The names of the admitted tools. None admits any name, within the allowance."""
    allowance: Allowance | None
    """None for work outside a run, which no manifest governs."""
    in_doubt: InDoubt

    @classmethod
    def of(cls, header: Header, names: Iterable[str] | None, in_doubt: InDoubt) -> Self:
        manifest = header.plan.manifest
        return cls(
            tenant_id=manifest.tenant_id,
            dataset_hash=header.dataset.hash,
            effects=None if names is None else frozenset(names),
            allowance=Allowance.of(manifest, strict=header.strict),
            in_doubt=in_doubt,
        )

    def admit(self, tool: Tool) -> Exhaustion | None:
        if self.effects is not None and tool.name not in self.effects:
            admitted = ", ".join(sorted(self.effects)) or "none"
            raise AuthorityError("effect_not_admitted", f"The plan admits no call to {tool.name!r}, only: {admitted}.")
        return self.allowance.admit(tool.entropy) if tool.entropy and self.allowance else None


class Meter:
    """Counts what a run has spent, and stops it at its budget. `step` counts against `step_limit`, and so on."""

    def __init__(self, budget: ExecutionBudget, spent: Counter[str], seconds: float = 0) -> None:
        self._limits = {name.removesuffix("_limit"): limit for name, limit in budget if limit is not None}
        self._spent = spent.copy()
        self._started = time.monotonic() - seconds
        self._cpu_started = time.process_time()
        self._lock = threading.Lock()

    def note(self, what: str, amount: int) -> None:
        """Count what has been spent already."""
        with self._lock:
            self._spent[what] += amount

    def before_step(self, events: int) -> None:
        self._check_clocks()
        self._take("step")
        self._check("trace_event", events + 1)

    def before_call(self, *, external: bool) -> None:
        self._check_clocks()
        if external:
            self._check("token", self._spent["token"] + 1)
            self._take("call")

    def after_step(self, spending: Mapping[str, int], events: int) -> None:
        self._check("artifact_step", spending["artifact"])
        self._check("trace_event", events)
        for what, amount in spending.items():
            self._take(what, amount)

    def _check_clocks(self) -> None:
        self._check("time", time.monotonic() - self._started)
        if "cpu_time" in self._limits:
            self._check("cpu_time", time.process_time() - self._cpu_started)

    def _take(self, what: str, amount: int = 1) -> None:
        with self._lock:
            self._check(what, self._spent[what] + amount)
            self._spent[what] += amount

    def _check(self, what: str, needed: float) -> None:
        if needed > (limit := self._limits.get(what, needed)):
            message = f"The run reached its budget: {what}_limit is {limit:,.15g}. Run it again with more."
            raise AuthorityError("budget_exceeded", message)


class EarlierReceipts(Protocol):
    """What other runs have recorded. It is a protocol because the store lies above the runtime."""

    def find(self, key: CallKey) -> Effect | None: ...

    def of_subject(self, subject: Subject) -> dict[CallKey, Effect]:
        """The receipts of earlier steps with the same question and scope. A worker is sent these with its step."""


@dataclass(frozen=True)
class Receipts:
    """What is known of a step's calls before it runs. A call that is known is served, and not made again."""

    known: Mapping[CallKey, Effect] = field(default_factory=dict)
    in_doubt: frozenset[CallKey] = frozenset()
    earlier: EarlierReceipts | None = None

    def find(self, key: CallKey) -> Effect | None:
        return self.known.get(key) or (self.earlier.find(key) if self.earlier else None)


class _NotedBlobs:
    """Notes the digests that are put, so that an external call's receipt can list its prompt and reply."""

    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs
        self.new: list[str] = []

    def put(self, content: bytes) -> str:
        self.new.append(self._blobs.put(content))
        return self.new[-1]

    def get(self, digest: str) -> bytes:
        return self._blobs.get(digest)

    def __contains__(self, digest: str) -> bool:
        return digest in self._blobs


class Gate:
    """One step's `Recorder`. Its events wait in `drafts` for the step's sync, unless an external call needs one."""

    def __init__(
        self,
        step_index: int,
        authority: Authority,
        receipts: Receipts,
        blobs: Blobs,
        meter: Meter,
        commit: Callable[[list[PendingEvent]], None],
    ) -> None:
        self.authority = authority
        self.blobs = _NotedBlobs(blobs)
        self.drafts: list[PendingEvent] = []
        self.effects: list[Effect] = []
        self.refusal: CanonError | None = None
        """Once set, the step has failed, whatever its code did with the error."""
        self._step_index = step_index
        self._receipts = receipts
        self._meter = meter
        self._commit = commit
        self._made: Counter[str] = Counter()

    def call(self, call: Call, act: Callable[[], Json]) -> Json:
        earlier = self._receipts.find((call.id, self._made[call.id]))
        try:
            effect = self._admit(call, is_served=earlier is not None)
        except CanonError as error:
            self._refuse(error)
        if earlier:
            self._made[call.id] += 1
            if failure := self.serve(earlier.but(exhaustion=effect.exhaustion)).error:
                raise CanonError(failure.code, failure.message)
            return earlier.result(self.blobs)
        self._log_call(EventType.TOOL_CALL_START, effect)
        if effect.external:
            self._sync("effect_intended")
        try:
            content = encode(act())
            receipt = decode(content)
            effect = effect.but(tokens=call.tokens(receipt) if call.tokens else 0)
            effect = effect.but(reply=self.blobs.put(content)) if call.has_text else effect.but(receipt=receipt)
        except CanonError as error:
            self._finish(effect.but(error=Failure.of(error)))
            raise
        self._finish(effect)
        return receipt

    def serve(self, earlier: Effect) -> Effect:
        """Make an earlier receipt part of this step's record, if the step has the authority for that call."""
        self.authority.admit(Tool(name=earlier.tool, version=earlier.version, entropy=earlier.entropy))
        return self._log_outcome(earlier.but(served=True, in_doubt=False))

    def log(self, event_type: EventType, payload: Record | dict[str, Json]) -> None:
        self.drafts.append(draft(event_type, self._step_index, payload))

    def _admit(self, call: Call, *, is_served: bool) -> Effect:
        if self.refusal:
            raise self.refusal
        tool, key = call.tool, (call.id, self._made[call.id])
        exhaustion = self.authority.admit(tool)
        in_doubt = key in self._receipts.in_doubt
        if not is_served:
            if in_doubt and self.authority.in_doubt is InDoubt.HALT:
                raise AuthorityError(
                    "effect_in_doubt",
                    f"The call to {tool.name} began before the run stopped, and may or may not have taken effect. "
                    "The policy's in_doubt is halt, so it was not repeated. Find out, then start a new run.",
                )
            self._meter.before_call(external=tool.external)
        return Effect(
            call=call.id,
            repeat=key[1],
            tool=tool.name,
            version=tool.version,
            external=tool.external,
            entropy=tool.entropy,
            exhaustion=exhaustion,
            shown=call.shown,
            in_doubt=in_doubt,
        )

    def _finish(self, effect: Effect) -> None:
        self._made[effect.call] += effect.is_receipt
        if not effect.external:
            self._log_outcome(effect)
            return
        commit_point("effect_acted")
        self._log_outcome(effect.but(kept=tuple(dict.fromkeys(self.blobs.new))))
        self.blobs.new.clear()
        self._meter.note("token", effect.tokens)
        self._sync("effect_receipted")

    def _log_outcome(self, effect: Effect) -> Effect:
        self.effects.append(effect)
        self._log_call(EventType.TOOL_CALL_FAIL if effect.error else EventType.TOOL_CALL_END, effect)
        return effect

    def _log_call(self, event_type: EventType, effect: Effect) -> None:
        self.log(_AS_RETRIEVAL[event_type] if effect.tool == RETRIEVE and not effect.external else event_type, effect)

    def _sync(self, point: str) -> None:
        try:
            self._commit(self.drafts)
        except CanonError as error:
            self._refuse(error)
        self.drafts = []
        commit_point(point)

    def _refuse(self, error: CanonError) -> NoReturn:
        self.refusal = error
        raise error


class LoneGate(Gate):
    """Records one step outside a run, with no journal and no limits of its own. Its calls go on to `calls`."""

    def __init__(self, calls: Recorder, known: Mapping[CallKey, Effect] | None = None) -> None:
        authority = Authority(tenant_id="", dataset_hash="", effects=None, allowance=None, in_doubt=InDoubt.RETRY)
        meter = Meter(ExecutionBudget(), Counter())
        super().__init__(0, authority, Receipts(known or {}), calls.blobs, meter, lambda drafts: None)
        self._calls = calls

    def call(self, call: Call, act: Callable[[], Json]) -> Json:
        return super().call(call, lambda: self._calls.call(call, act))

    def record(self, uses: str, subject: Subject, output: Output | None) -> StepRecord:
        return StepRecord(Step(0, uses, uses, subject), self.effects, output=output)
