"""Calls served from an earlier trace."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from canon.core.blobs import Blobs
from canon.core.calls import Call, Recorder
from canon.core.errors import AuthorityError
from canon.core.records import Json
from canon.record.v1.trace import ToolResult, ToolReturned, Trace


@dataclass(frozen=True)
class Recorded:
    results: dict[str, ToolResult]
    blobs: Blobs
    otherwise: Recorder | None = None
    """Makes the calls that the trace lacks. Without it, such a call is an error."""

    @classmethod
    def of(cls, trace: Trace, blobs: Blobs, otherwise: Recorder | None = None) -> Self:
        return cls({event.result.call_id: event.result for event in trace.all(ToolReturned)}, blobs, otherwise)

    def call(self, call: Call, act: Callable[[], Json]) -> Json:
        if result := self.results.get(call.id):
            return result.again()
        if self.otherwise is None:
            raise AuthorityError("not_recorded", f"The trace holds no result for this call to {call.tool.name}.")
        return self.otherwise.call(call, act)
