"""The one gate for effects: check authority and budget, serve the receipt if there is one, else act and record."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NoReturn, Self

from canon.core.blobs import Blobs
from canon.core.calls import RETRIEVE, Call, Tool
from canon.core.canonical import decode, encode
from canon.core.crash_points import commit_point
from canon.core.errors import AuthorityError, CanonError
from canon.core.records import Json, Record
from canon.record.entropy import Allowance
from canon.record.events import EventType, PendingEvent, draft
from canon.record.header import Header
from canon.record.history import CallKey, Effect
from canon.record.manifest import Exhaustion
from canon.record.output import Failure
from canon.record.plan import Task
from canon.record.policy import InDoubt
from canon.runtime.budget import Meter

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
    allowance: Allowance
    in_doubt: InDoubt

    @classmethod
    def of(cls, header: Header, task: Task, in_doubt: InDoubt) -> Self:
        manifest = header.plan.manifest
        names = task.calls if task.is_users else [tool.name for tool in task.tools]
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
        return self.allowance.admit(tool.entropy) if tool.entropy else None


@dataclass(frozen=True)
class Receipts:
    """What is known of a step's calls before it runs. Live, resume and replay differ in nothing else."""

    known: Mapping[CallKey, Effect] = field(default_factory=dict)
    in_doubt: frozenset[CallKey] = frozenset()
    complete: bool = False
    """A call without a receipt is an error, and not a reason to act."""


class _NotedBlobs:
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
        try:
            effect = self._admit(call)
        except CanonError as error:
            self._refuse(error)
        if earlier := self._receipts.known.get(effect.key):
            return self._conclude(self.serve(earlier.but(exhaustion=effect.exhaustion)))
        self._log_call(EventType.TOOL_CALL_START, effect)
        if effect.external:
            self._sync("effect_intended")
        try:
            receipt = decode(encode(act()))
            effect = effect.but(receipt=receipt, tokens=call.tokens(receipt) if call.tokens else 0)
        except CanonError as error:
            effect = self._finish(effect.but(error=Failure.of(error)))
            if not effect.is_receipt:
                raise
            return self._conclude(effect)
        return self._conclude(self._finish(effect))

    def serve(self, earlier: Effect) -> Effect:
        """Make an earlier receipt part of this step's record."""
        return self._log_outcome(earlier.but(served=True, in_doubt=False))

    def log(self, event_type: EventType, payload: Record | dict[str, Json]) -> None:
        self.drafts.append(draft(event_type, self._step_index, payload))

    def _admit(self, call: Call) -> Effect:
        if self.refusal:
            raise self.refusal
        tool, key = call.tool, (call.id, self._made[call.id])
        exhaustion = self.authority.admit(tool)
        in_doubt = key in self._receipts.in_doubt
        if key not in self._receipts.known:
            if self._receipts.complete:
                raise CanonError("receipt_missing", f"The record holds no receipt for this call to {tool.name}.")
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

    def _finish(self, effect: Effect) -> Effect:
        if not effect.external:
            return self._log_outcome(effect)
        commit_point("effect_acted")
        effect = self._log_outcome(effect.but(kept=tuple(dict.fromkeys(self.blobs.new))))
        self.blobs.new.clear()
        self._meter.note("token", effect.tokens)
        self._sync("effect_receipted")
        return effect

    def _conclude(self, effect: Effect) -> Json:
        self._made[effect.call] += 1
        if effect.error:
            raise CanonError(effect.error.code, effect.error.message)
        return effect.receipt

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
