"""Steps that users write: finding them, and what they are handed."""

import inspect
import os
import runpy
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import orjson

from canon.core.blobs import Blobs
from canon.core.calls import Call, Entropy, EntropySource, Magnitude, Tool
from canon.core.canonical import decode, encode, fingerprint, sha256
from canon.core.errors import CanonError, ContractError
from canon.core.records import Json
from canon.record.entropy import INTENT_NEEDED
from canon.record.history import StepRecord
from canon.record.manifest import DeterminismLevel
from canon.record.output import Artifact, ArtifactScope, Failure, Output
from canon.record.plan import APPROVAL
from canon.runtime.gate import Gate
from canon.runtime.step_runner import StepJob

UserStep = Callable[["StepContext"], Json]
StepSource = str | os.PathLike[str] | ModuleType | Mapping[str, UserStep]


class StepContext:
    """The one argument of a user's step."""

    def __init__(self, job: StepJob, gate: Gate) -> None:
        self.agent = job.step.agent
        self.params: dict[str, Json] = deepcopy(job.task.settings)
        """The task's `with`."""
        self.inputs: dict[str, Json] = decode(encode(_outputs_by_agent(job.inputs, gate.blobs)))
        """The outputs of the agents that this one depends on."""
        self._gate = gate
        self._inherited = [made for record in job.inputs for made in record.artifacts(job.authority.tenant_id)]
        self._has_text = any(record.step.uses != APPROVAL for record in job.inputs)
        self._made: list[Artifact] = []

    @cached_property
    def seed(self) -> int | None:
        """The same in every run over this data. None where the determinism level promises no seed."""
        authority = self._gate.authority
        level = authority.allowance and authority.allowance.level
        is_seeded = level in (DeterminismLevel.STRICT, DeterminismLevel.BOUNDED)
        return int(fingerprint([authority.dataset_hash, self.agent])[:8], 16) if is_seeded else None

    def call(
        self,
        name: str,
        function: Callable[..., Json],
        /,
        *args: Any,
        source: str | None = None,
        magnitude: str = "low",
        **kwargs: Any,
    ) -> Json:
        """Call the function once, however often the run is resumed, and return its result as JSON data.

        With a `source` of entropy, the manifest has to allow it. Without one, the call is declared repeatable.
        """
        entropy = None
        if source is not None:
            kind = EntropySource(source)
            entropy = Entropy(source=kind, intent=INTENT_NEEDED[kind], magnitude=Magnitude(magnitude))
        request = orjson.dumps([args, kwargs], _stable_name, orjson.OPT_SORT_KEYS | orjson.OPT_NON_STR_KEYS)

        def act() -> Json:
            try:
                return function(*args, **kwargs)
            except Exception as error:
                raise CanonError("call_failed", f"The call to {name} raised {Failure.of(error).message}") from error

        tool = Tool(name=name, version="", entropy=entropy, external=True)
        return self._gate.call(Call(tool, sha256(request), has_text=self._has_text), act)

    def artifact(self, kind: str, content: bytes | str, *, scope: str = "working", parents: Sequence[str] = ()) -> str:
        """Record content under its digest, and return its id. Parents are artifacts of this step or of its inputs."""
        for parent in parents:
            self._find(parent)
        data = content.encode() if isinstance(content, str) else content
        made = Artifact.of(data, kind, ArtifactScope(scope), self._gate.authority.tenant_id, self.agent, tuple(parents))
        if made.scope is not ArtifactScope.EPHEMERAL:
            self._gate.blobs.put(data)
        self._made.append(made)
        return made.artifact_id

    def read(self, artifact_id: str) -> bytes:
        """The content of an artifact of this step or of its inputs."""
        if (artifact := self._find(artifact_id)).scope is ArtifactScope.EPHEMERAL:
            raise CanonError("artifact_ephemeral", f"{artifact_id} is ephemeral, so only its digest was kept.")
        return self._gate.blobs.get(artifact.content_hash)

    def _find(self, artifact_id: str) -> Artifact:
        for artifact in (*self._made, *self._inherited):
            if artifact.artifact_id == artifact_id:
                return artifact
        raise CanonError("artifact_unknown", f"{artifact_id} is no artifact of {self.agent} or of an agent it needs.")


def run_user_step(function: UserStep, job: StepJob, gate: Gate) -> Output:
    """What the function returns is an artifact too, whose parents are the artifacts of its inputs."""
    step = StepContext(job, gate)
    value = encode(function(step))
    step.artifact("output", value, parents=[artifact.artifact_id for artifact in step._inherited])
    return Output(format=2, artifacts=tuple(step._made))


def _outputs_by_agent(records: Sequence[StepRecord], blobs: Blobs) -> dict[str, Json]:
    outputs: dict[str, Json] = {}
    for record in records:
        step, conclusion = record.step, record.conclusion
        if step.subject.text is None:
            outputs[step.agent] = {"approved": not record.error} if step.uses == APPROVAL else record.value(blobs)
        else:
            asked = {"id": step.subject.id, "question": step.subject.text, "scope": step.subject.scope}
            said = record.wording(blobs).model_dump(mode="json", include={"answer", "citations"})
            result = asked | said | {"confidence": conclusion.confidence, "status": record.status}
            outputs.setdefault(step.agent, {"results": []})["results"].append(result)
    return outputs


def _stable_name(argument: object) -> str:
    """An argument that JSON cannot hold counts by its type, as its `repr` may change from process to process."""
    return os.fspath(argument) if isinstance(argument, os.PathLike) else type(argument).__qualname__


def find_steps(source: StepSource | None, names: set[str]) -> dict[str, UserStep]:
    """Those of the named steps that the caller gave, or that an installed package offers."""
    given = _functions_of(source) if source is not None else {}
    wanted = names - given.keys()
    installed = entry_points(group="canon.steps") if wanted else ()
    return {point.name: point.load() for point in installed if point.name in wanted} | given


def code_digest(function: UserStep) -> str:
    """Of the whole file that defines the function, since its helpers decide its result as much as it does."""
    path = Path(getattr(getattr(inspect.unwrap(function), "__code__", None), "co_filename", ""))
    return sha256(path.read_bytes() if path.is_file() else type(function).__qualname__.encode())


def _functions_of(source: StepSource) -> dict[str, UserStep]:
    if isinstance(source, Mapping):
        return dict(source)
    try:
        members = (
            vars(source) if isinstance(source, ModuleType) else runpy.run_path(str(source), run_name="canon_steps")
        )
    except (Exception, SystemExit) as error:
        raise ContractError("bad_steps", f"Cannot load steps from {source}: {Failure.of(error).message}") from error
    return {
        name: member
        for name, member in members.items()
        if inspect.isfunction(member) and member.__module__ == members["__name__"] and not name.startswith("_")
    }
