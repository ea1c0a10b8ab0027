"""The blobs that a run names, and the documents that each one is drawn from.

All of it follows from the chain and the documents' outlines, so there is no table of owners that could be wrong.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from canon.core.blobs import Blobs
from canon.core.calls import FROM_REASON_RUN
from canon.core.errors import CanonError
from canon.record.citations import outline_without_blocks
from canon.record.history import StepRecord
from canon.record.output import ArtifactScope
from canon.record.plan import ExecutionPlan


class Content(NamedTuple):
    digest: str
    label: str
    """What a message calls it."""
    documents: frozenset[str]
    """The ids of the documents whose text it may repeat."""
    is_needed: bool = True
    """False for a document that a search returned and no result looked at. The record is whole without it."""


def run_contents(
    plan: ExecutionPlan, records: Iterable[StepRecord], blobs: Blobs
) -> Iterator[tuple[StepRecord, list[Content]]]:
    """A user's step is handed the results of the steps that it needs, so it may repeat whatever those cite."""
    needs = {task.agent: task.needs for task in plan.tasks if task.is_users}
    handed_on: defaultdict[str, set[str]] = defaultdict(set)
    for record in records:
        agent, cited = record.step.agent, record.conclusion.cited
        inherited = frozenset(document for needed in needs.get(agent, ()) for document in handed_on[needed])
        handed_on[agent] |= inherited | {place.document for place in cited}
        yield record, list(step_contents(record, blobs, inherited))


def step_contents(record: StepRecord, blobs: Blobs, inherited: frozenset[str] = frozenset()) -> Iterator[Content]:
    sources = {place.document: place.source for place in record.evidence}
    cited = frozenset(place.document for place in record.conclusion.cited)
    seen = inherited.union(record.retrieved, sources)
    has_originals = all(effect.version != FROM_REASON_RUN.version for effect in record.effects)
    for digest, label in _drawn_from_all(record):
        yield Content(digest, label, seen)
    if record.conclusion.wording:
        yield Content(record.conclusion.wording, "the wording of its result", cited)
    for document in dict.fromkeys([*sources, *sorted(record.retrieved)]):
        own, name, is_needed = frozenset([document]), sources.get(document, document), document in sources
        yield Content(document, f"the outline of {name}", own, is_needed)
        with suppress(CanonError, ValueError):  # An outline that is missing or damaged is reported as that.
            outline = outline_without_blocks(blobs, document)
            yield Content(outline.text_sha256, f"the text of {name}", own, is_needed)
            if document in cited:
                yield Content(outline.original_sha256, f"the original of {name}", own, has_originals)


def _drawn_from_all(record: StepRecord) -> Iterator[tuple[str, str]]:
    """The blobs that may repeat any document that the step saw."""
    for effect in record.effects:
        yield from ((digest, f"the content of a call to {effect.tool}") for digest in effect.kept)
        if effect.reply:
            yield effect.reply, f"the reply of {effect.tool}"
    for artifact in record.artifacts(tenant_id=""):
        if artifact.scope is not ArtifactScope.EPHEMERAL:
            yield artifact.content_hash, f"its {artifact.artifact_type}"
    for claim in record.format_1.conclusion.claims if record.format_1 else ():
        if sealed := (claim.structured or {}).get("sealed"):
            yield sealed, f"the wording of {claim.id}"
