"""Finding, as a run starts, which of its questions were decided before in other words."""

from typing import NamedTuple

from canon.core.progress import Progress
from canon.models.local.catalog import EMBED, VERIFY
from canon.models.local.hub import is_pulled
from canon.record.plan import ExecutionPlan
from canon.record.questions import question_digest
from canon.record.review import DECISION, Decision
from canon.store.store import Store

_MOST = 1000
"""Questions of the run, and of those decided last. The models take a quarter of a second for each new one."""


class _Question(NamedTuple):
    uses: str
    is_of_all: bool
    text: str

    @property
    def kind(self) -> tuple[str, bool]:
        """Only questions of one kind can share a decision."""
        return self.uses, self.is_of_all

    @property
    def digest(self) -> str:
        return question_digest(self.uses, self.text)


def reworded(plan: ExecutionPlan, key: str, store: Store, progress: Progress) -> dict[str, str]:
    """By digest, since the earlier question may be another customer's. No model is downloaded for this."""
    subjects = ((task.uses, one) for task in plan.tasks for one in task.subjects if one.text and not one.formula)
    asked = {_Question(uses, one.scope is None, one.wording) for uses, one in subjects}
    made = [entry.read(Decision) for entry in store.entries_on(key, DECISION)] if len(asked) <= _MOST else []
    own = {question.digest for question in asked}
    decided = dict.fromkeys(_Question(one.uses, one.scope is None, one.question) for one in reversed(made))
    earlier = [question for question in decided if question.digest not in own][:_MOST]
    if not (kinds := {one.kind for one in earlier} & {one.kind for one in asked}):
        return {}
    from canon.review.same_meaning import rewordings

    found: dict[str, str] = {}
    for kind in sorted(kinds) if is_pulled(EMBED) and is_pulled(VERIFY) else ():
        new, old = ({one.text: one.digest for one in sorted(side) if one.kind == kind} for side in (asked, earlier))
        found |= {new[text]: old[other] for text, other in rewordings([*new], [*old], progress).items()}
    return found
