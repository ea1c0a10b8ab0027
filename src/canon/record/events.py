"""Events, and the hash chain that binds them into a record."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple, Self

from canon.core.canonical import compact, decode, encode, sha256
from canon.core.errors import CanonError
from canon.core.records import Json, Record

GENESIS = "0" * 64
_HEAD = re.compile(
    rb'{"index":(0|[1-9]\d*),"step":(null|0|[1-9]\d*),"type":"(\w+)","at":"([\w:.+-]+)","hash":"(\w+)","payload":'
)


class EventType(StrEnum):
    RUN_START = "RUN_START"
    RUN_WAITING = "RUN_WAITING"
    RUN_RESUMED = "RUN_RESUMED"
    RUN_END = "RUN_END"
    STEP_START = "STEP_START"
    STEP_END = "STEP_END"
    STEP_FAILED = "STEP_FAILED"
    RETRIEVAL_START = "RETRIEVAL_START"
    RETRIEVAL_END = "RETRIEVAL_END"
    RETRIEVAL_FAILED = "RETRIEVAL_FAILED"
    TOOL_CALL_START = "TOOL_CALL_START"
    TOOL_CALL_END = "TOOL_CALL_END"
    TOOL_CALL_FAIL = "TOOL_CALL_FAIL"
    REASONING_START = "REASONING_START"
    REASONING_END = "REASONING_END"
    REASONING_FAILED = "REASONING_FAILED"
    REASONING_ABORTED = "REASONING_ABORTED"
    """An error stopped a brief. The payload says what its roles had done by then."""
    VERIFICATION_START = "VERIFICATION_START"
    VERIFICATION_PASS = "VERIFICATION_PASS"
    VERIFICATION_FAIL = "VERIFICATION_FAIL"
    VERIFICATION_ESCALATE = "VERIFICATION_ESCALATE"
    VERIFICATION_ARBITRATION = "VERIFICATION_ARBITRATION"
    HUMAN_INTERVENTION = "HUMAN_INTERVENTION"
    EXECUTION_INTERRUPTED = "EXECUTION_INTERRUPTED"
    SEMANTIC_VIOLATION = "SEMANTIC_VIOLATION"


_TYPES = dict(EventType.__members__)
RUN_ENDS = (EventType.RUN_END, EventType.RUN_WAITING, EventType.EXECUTION_INTERRUPTED)
"""After the last two, a run can be resumed."""
STEP_ENDS = (EventType.STEP_END, EventType.STEP_FAILED)
CALL_STARTS = (EventType.TOOL_CALL_START, EventType.RETRIEVAL_START)
CALL_ENDS = (EventType.TOOL_CALL_END, EventType.TOOL_CALL_FAIL, EventType.RETRIEVAL_END, EventType.RETRIEVAL_FAILED)
_CAUSES = {"RETRIEVAL": "dataset", "TOOL": "tool", "HUMAN": "human", "RUN": "environment", "EXECUTION": "environment"}
_CAUSE_OF = {kind: _CAUSES.get(kind.partition("_")[0], "agent") for kind in EventType}


class DamagedRecordError(CanonError):
    @classmethod
    def at(cls, run_id: str, place: str) -> Self:
        return cls("record_damaged", f"The record of run {run_id} is damaged: {place}. Restore it from a copy.")


class PendingEvent(NamedTuple):
    """An event that has happened and has no place in the chain yet."""

    event_type: EventType
    step_index: int | None
    timestamp_utc: str
    content: bytes


def draft(event_type: EventType, step_index: int | None, payload: Record | dict[str, Json] | bytes) -> PendingEvent:
    """Bytes are taken for canonical JSON."""
    if not isinstance(payload, bytes):
        payload = encode(payload) if isinstance(payload, dict) else compact(payload)
    return PendingEvent(event_type, step_index, datetime.now(UTC).isoformat(timespec="microseconds"), payload)


class Event(NamedTuple):
    event_index: int
    step_index: int | None
    event_type: EventType
    timestamp_utc: str
    content: bytes
    """The payload as canonical JSON."""
    chain_hash: str

    @classmethod
    def after(cls, previous: "Event | None", new: PendingEvent) -> Self:
        index, head = (previous.event_index + 1, previous.chain_hash) if previous else (0, GENESIS)
        kind, step, at, content = new
        return cls(index, step, kind, at, content, _link(head, index, step, kind, at, content))

    @classmethod
    def read(cls, index: int, step: int | None, kind: str, at: str, content: bytes, chain_hash: str) -> Self:
        if kind not in _TYPES:
            raise CanonError(
                "unknown_event", f"Event {index} is of the kind {kind!r}, which this Canon does not know. Upgrade it."
            )
        return cls(index, step, _TYPES[kind], at, content, chain_hash)

    @classmethod
    def from_line(cls, line: bytes) -> Self:
        """The reverse of `to_line`. A line of any other shape is a `ValueError`."""
        if not (head := _HEAD.match(line)) or not line.endswith(b"}\n"):
            raise ValueError("not an event")
        index, step, kind, at, link = map(bytes.decode, head.groups())
        return cls.read(int(index), None if step == "null" else int(step), kind, at, line[head.end() : -2], link)

    def follows(self, previous_hash: str) -> bool:
        place = self.event_index, self.step_index, self.event_type, self.timestamp_utc
        return _link(previous_hash, *place, self.content) == self.chain_hash

    def to_line(self) -> bytes:
        step = "null" if self.step_index is None else self.step_index
        head = f'"index":{self.event_index},"step":{step},"type":"{self.event_type}","at":"{self.timestamp_utc}"'
        return f'{{{head},"hash":"{self.chain_hash}","payload":'.encode() + self.content + b"}\n"

    @property
    def payload(self) -> dict[str, Json]:
        payload: dict[str, Json] = decode(self.content)
        return payload

    @property
    def payload_hash(self) -> str:
        return sha256(self.content)

    @property
    def causality_tag(self) -> str:
        return _CAUSE_OF[self.event_type]

    @property
    def spec_version(self) -> str:
        return "v1"

    def to_json(self) -> dict[str, Json]:
        return self.with_payload(self.payload)

    def with_payload(self, payload: Json) -> dict[str, Json]:
        """Its JSON, for a caller who can write the payload without parsing it."""
        return {
            "spec_version": self.spec_version,
            "event_index": self.event_index,
            "step_index": self.step_index,
            "event_type": self.event_type,
            "causality_tag": self.causality_tag,
            "timestamp_utc": self.timestamp_utc,
            "payload": payload,
            "payload_hash": self.payload_hash,
            "chain_hash": self.chain_hash,
        }


def _link(previous: str, index: int, step: int | None, kind: str, at: str, content: bytes) -> str:
    """The digest of the canonical JSON of `[previous, index, step, type, time, payload]`."""
    return sha256(
        f'["{previous}",{index},{"null" if step is None else step},"{kind}","{at}",'.encode() + content + b"]"
    )


def verified(events: Iterable[Event], run_id: str, redacted: Iterable[tuple[int, str]] = ()) -> Iterator[Event]:
    """The same events, up to the first that does not follow from those before it.

    The hash of a redacted event is taken as given. The ledger vouches for its payload, and the next event for its hash.
    """
    vouched = dict(redacted)
    head = GENESIS
    for index, event in enumerate(events):
        if event.event_index != index:
            raise DamagedRecordError.at(run_id, f"event {index} is missing")
        head = _link(head, index, event.step_index, event.event_type, event.timestamp_utc, event.content)
        if index in vouched and vouched[index] == event.payload_hash:
            head = event.chain_hash
        if head != event.chain_hash:
            raise DamagedRecordError.at(run_id, f"event {index} ({event.event_type}) does not match its hash")
        yield event
