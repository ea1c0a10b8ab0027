"""The recorded call: how every floor reaches a model, a tool or the documents.

Whatever could come out differently next time happens inside `act`, and nothing else does. A step that keeps to this
can be taken up again after a crash without repeating a call.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Protocol

from canon.core.blobs import Blobs, MemoryBlobs
from canon.core.canonical import content_id, decode, encode
from canon.core.records import Json, Ranked, Record


class EntropySource(StrEnum):
    SEEDED_RNG = "seeded_rng"
    DATA = "data"
    EXTERNAL_ORACLE = "external_oracle"
    HUMAN_INPUT = "human_input"


class Intent(StrEnum):
    LLM = "llm"
    RETRIEVAL = "retrieval"
    EXTERNAL = "external"
    HUMAN = "human"


class Magnitude(Ranked):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


class Entropy(Record):
    """What makes a call unrepeatable, and the declared intent that has to cover it."""

    source: EntropySource
    intent: Intent
    magnitude: Magnitude = Magnitude.LOW


class Tool(Record):
    name: str
    version: str
    """Everything beside the request that decides the reply, such as a model and its revision."""
    entropy: Entropy | None = None
    external: bool = False
    """It acts outside this process, so its intent is on disk before it acts and its receipt after."""


RETRIEVE = "retrieve"
"""The name of the tools that give passages. Their receipts list the documents that those are from."""
FILE_NAMES = "file names"
"""A step that looks these up has seen beyond its scope, so no later run takes over its result."""
CHAT = "chat"
CUSTOM = "custom:"
"""Stands before the name of a reader or a retriever of the user's."""
FROM_REASON_RUN = Tool(name=RETRIEVE, version="reason run")
"""Takes the evidence of a reason run in place of a search. The original files do not come with it."""
CALCULATE = Tool(name="calculate", version="1")


def custom_names(tools: Iterable[Tool]) -> tuple[str, ...]:
    """The names of the user's own readers and retrievers among these tools."""
    return tuple(tool.name.removeprefix(CUSTOM) for tool in tools if tool.name.startswith(CUSTOM))


@dataclass(frozen=True)
class Call:
    tool: Tool
    request: Json
    """All that the reply depends on. Only its digest is recorded, so it may hold document text."""
    shown: dict[str, Json] = field(default_factory=dict)
    """What the record says of the request. Like a receipt, it names document text by digest or offset only."""
    tokens: Callable[[Json], int] | None = None
    """Reads from a receipt how many tokens to charge."""
    has_text: bool = False
    """The reply may repeat a document. It is then kept as a blob, and the chain holds its digest."""

    @cached_property
    def id(self) -> str:
        return content_id("call", [self.tool.name, self.tool.version, self.request])


class Recorder(Protocol):
    @property
    def blobs(self) -> Blobs: ...

    def call(self, call: Call, act: Callable[[], Json]) -> Json:
        """The call's receipt if there is one; else what `act` returns, recorded. Either way as decoded JSON.

        A `CanonError` from `act` is recorded, and raised again wherever the receipt would be served. An
        `UnavailableError` is logged and leaves no receipt, so the same call may be tried again.
        """


@dataclass(frozen=True)
class Unrecorded:
    """Acts at once, for work outside a run."""

    blobs: Blobs = field(default_factory=MemoryBlobs)

    def call(self, call: Call, act: Callable[[], Json]) -> Json:
        return decode(encode(act()))
