"""Finding, as a run starts, which of its questions were decided before in other words."""

from canon.core.progress import Progress
from canon.models.local.catalog import EMBED, VERIFY
from canon.models.local.hub import is_pulled
from canon.record.plan import ExecutionPlan
from canon.record.questions import question_digest
from canon.record.review import DECISION, Decision
from canon.store.store import Store


def reworded(plan: ExecutionPlan, key: str, store: Store, progress: Progress) -> dict[str, str]:
    """By digest, since the earlier question may be another customer's. No model is downloaded for this."""
    asked = {(task.uses, one.wording) for task in plan.tasks for one in task.subjects if one.text and not one.formula}
    made = (entry.read(Decision) for entry in store.entries_on(key, DECISION))
    own = {question_digest(*question) for question in asked}
    earlier = {(one.uses, one.question) for one in made if one.state.stands}
    earlier = {question for question in earlier if question_digest(*question) not in own}
    if not (kinds := {uses for uses, _ in earlier} & {uses for uses, _ in asked}):
        return {}
    from canon.review.same_meaning import rewordings

    found: dict[str, str] = {}
    for kind in sorted(kinds) if is_pulled(EMBED) and is_pulled(VERIFY) else ():
        new, old = (sorted(text for uses, text in side if uses == kind) for side in (asked, earlier))
        pairs = rewordings(new, old, progress).items()
        found |= {question_digest(kind, text): question_digest(kind, other) for text, other in pairs}
    return found
