"""What each kind of step does, and how its output is checked: the wiring between the runtime and the floors below."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from canon.checks.citations import check_citation
from canon.checks.registry import Checks
from canon.core.blobs import Blobs
from canon.core.canonical import decode, encode
from canon.core.errors import CanonError
from canon.core.exports import entry_point
from canon.core.progress import Progress
from canon.index.contract import Contract
from canon.index.library import Library
from canon.readers.interface import ReadingKind
from canon.readers.registry import restore
from canon.record.citations import cite, kept_document, locate
from canon.record.claims import Conclusion, Finding, Outcome, Status
from canon.record.output import Artifact, ArtifactScope, Output
from canon.record.plan import APPROVAL, Task
from canon.record.v1.problem import pose
from canon.record.v1.redaction import sealed, unsealed
from canon.runtime.gate import Gate
from canon.runtime.step_runner import StepJob
from canon.runtime.user_steps import UserStep, run_user_step

_REVIEWERS = {"reason_trace": "canon.record.v1.trace_checks", "agent_trace": "canon.record.v1.brief_checks"}


class Performer:
    """Performs any step over one dataset. The driver has one, and so has each worker."""

    def __init__(self, library: Library, functions: Mapping[str, UserStep]) -> None:
        self._library = library
        self._functions = functions
        self._retained: set[str] = set()

    def prepare(self, task: Task, progress: Progress) -> None:
        """Fetch the models and build the indexes now, so that a want of them stops the run before it starts."""
        if task.is_users or task.uses == APPROVAL:
            return
        configured = _configured(task.uses, encode(task.settings))
        if task.uses != "retrieve":
            configured.prepare(progress)
        if any(subject.scope is None for subject in task.subjects):
            self._library.prepare(configured if task.uses == "retrieve" else configured.retrieval)

    def perform(self, job: StepJob, gate: Gate) -> Output:
        uses, text, scope = job.step.uses, job.step.subject.text or "", job.step.subject.scope
        if job.task.is_users:
            return run_user_step(self._functions[uses], job, gate)
        if uses == APPROVAL:
            return Output()
        configured = _configured(uses, encode(job.task.settings))
        if uses == "retrieve":
            return self._retrieve(text, configured, scope, gate)
        if uses == "pipeline":
            kind, work = "agent_trace", entry_point("canon.agent", "run")(text, configured, self._library, gate, scope)
        else:
            spec = pose(text, ReadingKind(uses), scope)
            kind, work = "reason_trace", entry_point("canon.reason", "reason")(spec, configured, self._library, gate)
        record = work.to_bytes()
        gate.blobs.put(record)
        trace = Artifact.of(record, kind, ArtifactScope.WORKING, job.authority.tenant_id, job.step.agent)
        return Output(conclusion=sealed(work.conclusion, gate.blobs), trace=trace)

    def retain(self, output: Output, blobs: Blobs) -> None:
        """The original of each cited document, hashed again as it is read."""
        for citation in output.conclusion.citations:
            if citation.original_sha256 not in self._retained:
                blobs.put(self._library.dataset.original(kept_document(blobs, citation.document)))
                self._retained.add(citation.original_sha256)

    def _retrieve(self, query: str, contract: Contract, scope: str | None, gate: Gate) -> Output:
        hits = entry_point("canon.index", "retrieve")(self._library, gate, query, contract, scope)
        conclusion = Conclusion(
            status=Status.DONE if hits else Status.INSUFFICIENT,
            citations=tuple(cite(hit.passage) for hit in hits),
            evidence=tuple(locate(hit.passage) for hit in hits),
        )
        return Output(conclusion=conclusion, ranking=tuple({"score": hit.score, **hit.why} for hit in hits))


@lru_cache(maxsize=64)
def _configured(uses: str, settings: bytes) -> Any:
    """The contract, reader or pipeline configuration that a task's stored settings describe."""
    if uses == "retrieve":
        return Contract.model_validate_json(settings)
    if uses == "pipeline":
        return entry_point("canon.brief.config", "PipelineConfig").model_validate_json(settings)
    return restore(decode(settings))


def _review_trace(output: Output, blobs: Blobs) -> Sequence[Finding]:
    if output.trace is None:
        return [Finding(check="trace_present", outcome=Outcome.FAILED)] if output.conclusion.claims else []
    review: Callable[..., Sequence[Finding]] = entry_point(_REVIEWERS[output.trace.artifact_type], "review")
    try:
        return review(blobs.get(output.trace.content_hash), unsealed(output.conclusion, blobs), blobs)
    except CanonError as error:
        return [Finding(check="trace_present", outcome=Outcome.SKIPPED, detail=error.message)]


CHECKS = Checks(trace=_review_trace, citation=check_citation)
