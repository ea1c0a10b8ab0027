"""What one `reason run` may use, each limit set by a `RAR_*` environment variable. Zero is no limit."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from pydantic import NonNegativeFloat, NonNegativeInt, ValidationError

from canon.core.blobs import MemoryBlobs
from canon.core.calls import Call, Unrecorded
from canon.core.errors import AuthorityError, ContractError
from canon.core.records import Json, Record


class Limits(Record):
    run_disk_quota_bytes: NonNegativeInt = 0
    run_time_budget_sec: NonNegativeFloat = 0
    run_cpu_budget_sec: NonNegativeFloat = 0
    retrieval_corpus_max_bytes: NonNegativeInt = 0

    def enforce(self, name: str, used: float) -> None:
        if 0 < (limit := getattr(self, name)) < used:
            error = ContractError if name == "retrieval_corpus_max_bytes" else AuthorityError
            raise error(
                "limit_exceeded", f"The run is over its limit, RAR_{name.upper()}={limit:,}. Raise it, or set 0."
            )


def limits() -> Limits:
    given = {name: value for name in Limits.model_fields if (value := os.environ.get(f"RAR_{name.upper()}"))}
    try:
        return Limits.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        raise ContractError("bad_setting", f"RAR_{str(problem['loc'][0]).upper()}: {problem['msg']}.") from error


@dataclass(frozen=True)
class Metered:
    """Makes calls while time is left. It looks at the clocks between calls, and never cuts one short."""

    limits: Limits
    blobs: MemoryBlobs = field(default_factory=MemoryBlobs)
    started: float = field(default_factory=time.monotonic)
    cpu_started: float = field(default_factory=time.process_time)

    def check(self) -> None:
        self.limits.enforce("run_time_budget_sec", time.monotonic() - self.started)
        self.limits.enforce("run_cpu_budget_sec", time.process_time() - self.cpu_started)

    def call(self, call: Call, act: Callable[[], Json]) -> Json:
        self.check()
        return Unrecorded(self.blobs).call(call, act)
