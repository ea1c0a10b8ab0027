"""The flow manifest: who runs what over which data, and how repeatable it has to be."""

from collections import Counter
from collections.abc import Mapping
from enum import StrEnum
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from canon.core.calls import EntropySource, Intent, Magnitude
from canon.core.config_files import unknown
from canon.core.records import Json, Record

Name = Annotated[str, StringConstraints(pattern=r"\S")]


class FlowState(StrEnum):
    DRAFT = "draft"
    VALIDATED = "validated"
    FROZEN = "frozen"
    DEPRECATED = "deprecated"


class DeterminismLevel(StrEnum):
    STRICT = "strict"
    BOUNDED = "bounded"
    PROBABILISTIC = "probabilistic"
    UNCONSTRAINED = "unconstrained"


class ReplayMode(StrEnum):
    STRICT = "strict"
    BOUNDED = "bounded"
    OBSERVATIONAL = "observational"


class Acceptability(StrEnum):
    EXACT_MATCH = "exact_match"
    INVARIANT_PRESERVING = "invariant_preserving"
    STATISTICALLY_BOUNDED = "statistically_bounded"


class Exhaustion(StrEnum):
    HALT = "halt"
    DEGRADE = "degrade"
    MARK_NON_CERTIFIABLE = "mark_non_certifiable"


class DatasetState(StrEnum):
    """In the only order in which a dataset may pass through them."""

    EXPERIMENTAL = "experimental"
    FROZEN = "frozen"
    DEPRECATED = "deprecated"


class Versioned(Record):
    spec_version: Literal["v1"] = "v1"


def check_range(least: Magnitude, most: Magnitude) -> None:
    if least.rank > most.rank:
        raise ValueError(f"the minimum magnitude ({least}) is above the maximum ({most}); lower it")


class SourceBudget(Versioned):
    source: EntropySource
    min_magnitude: Magnitude
    max_magnitude: Magnitude
    exhaustion_action: Exhaustion | None = None


class EntropyBudget(Versioned):
    allowed_sources: tuple[EntropySource, ...] = Field(min_length=1)
    max_magnitude: Magnitude
    min_magnitude: Magnitude = Magnitude.LOW
    exhaustion_action: Exhaustion = Exhaustion.HALT
    per_source: tuple[SourceBudget, ...] = ()

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        check_range(self.min_magnitude, self.max_magnitude)
        _check_unique("per_source", [budget.source for budget in self.per_source])
        for budget in self.per_source:
            check_range(budget.min_magnitude, budget.max_magnitude)
            if budget.source not in self.allowed_sources:
                raise ValueError(f"per_source names {budget.source}; add it to allowed_sources")
        return self


class NonDeterminismIntent(Versioned):
    source: Intent
    min_entropy_magnitude: Magnitude
    max_entropy_magnitude: Magnitude
    justification: Name

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        check_range(self.min_entropy_magnitude, self.max_entropy_magnitude)
        return self


class ReplayEnvelope(Versioned):
    min_claim_overlap: float = Field(ge=0, le=1)
    max_contradiction_delta: int = Field(ge=0)


class DatasetDescriptor(Versioned):
    dataset_id: Name
    tenant_id: Name
    dataset_version: Name
    dataset_hash: Name
    """`sha256:...` as `canon dataset scan` prints it or, for a single file, its bare MD5 or SHA-256."""
    dataset_state: DatasetState
    storage_uri: Name
    """A path, with or without `file://`. A relative one is tried from the manifest's folder, then the working one."""
    include: tuple[str, ...] = ()
    """Globs of the sources to read. With none, all are read."""
    exclude: tuple[str, ...] = ()


class TaskDeclaration(Record):
    model_config = ConfigDict(serialize_by_alias=True)

    uses: Annotated[str, StringConstraints(pattern=r"^[^\W\d]\w*$")]
    """`answer`, `check`, `retrieve`, `pipeline`, `approval`, or the name of a step of your own."""
    params: dict[str, Json] = Field(default={}, alias="with")
    calls: tuple[str, ...] | None = None
    """For a step of your own: the only names that it may give to `step.call`."""


class FlowManifest(Record):
    flow_id: Name
    tenant_id: Name
    flow_state: FlowState
    determinism_level: DeterminismLevel
    replay_mode: ReplayMode = ReplayMode.STRICT
    replay_acceptability: Acceptability
    entropy_budget: EntropyBudget
    allowed_variance_class: Magnitude | None = None
    nondeterminism_intent: tuple[NonDeterminismIntent, ...] = ()
    replay_envelope: ReplayEnvelope
    dataset: DatasetDescriptor
    allow_deprecated_datasets: bool
    agents: tuple[Name, ...] = Field(min_length=1)
    dependencies: tuple[str, ...]
    """`a:b` says that a needs b, so b runs first."""
    retrieval_contracts: tuple[Name, ...]
    verification_gates: tuple[Name, ...]
    tasks: dict[str, TaskDeclaration] = {}

    _folder: str | None = None
    """Where the manifest was loaded from, for a relative `storage_uri`."""

    @property
    def spec_version(self) -> str:
        return "v1"

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.dataset.tenant_id != self.tenant_id:
            raise ValueError(f"dataset.tenant_id is {self.dataset.tenant_id!r}; it must equal tenant_id")
        if self.dataset.dataset_state is DatasetState.DEPRECATED and not self.allow_deprecated_datasets:
            raise ValueError("the dataset is deprecated; use another, or set allow_deprecated_datasets to true")
        _check_unique("agents", list(self.agents))
        if strangers := sorted(self.tasks.keys() - self.agents):
            raise ValueError(f"tasks: {unknown('agent', strangers[0], self.agents)}")
        self.schedule()
        return self

    def schedule(self) -> Mapping[str, tuple[str, ...]]:
        """Each agent with those it needs, in running order: of the agents that are ready, the first by name."""
        return _schedule(tuple(self.agents), tuple(self.dependencies))


@lru_cache(maxsize=8)
def _schedule(agents: tuple[str, ...], dependencies: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    needs: dict[str, list[str]] = {agent: [] for agent in agents}
    for edge in dependencies:
        ends = [end.strip() for end in edge.split(":")]
        if len(ends) != 2:
            raise ValueError(f"dependencies: write {edge!r} as 'agent:the agent it needs'")
        if strangers := [end for end in ends if end not in needs]:
            raise ValueError(f"dependencies: {unknown('agent', strangers[0], agents)}")
        if ends[1] in needs[ends[0]]:
            raise ValueError(f"dependencies: {edge!r} appears twice; keep one")
        needs[ends[0]].append(ends[1])
    sorter = TopologicalSorter(needs)
    try:
        sorter.prepare()
    except CycleError as error:
        raise ValueError(f"dependencies form a cycle ({' > '.join(error.args[1])}); remove an edge") from error
    ready: list[str] = []
    order = {}
    while sorter.is_active():
        for agent in sorter.get_ready():
            heappush(ready, agent)
        agent = heappop(ready)
        order[agent] = tuple(sorted(needs[agent]))
        sorter.done(agent)
    return order


def _check_unique(key: str, names: list[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"{key}: {str(repeated[0])!r} appears twice; keep one")
