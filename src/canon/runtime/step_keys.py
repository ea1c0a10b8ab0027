"""A step's key: the digest of all that decides its result. A later step with the same key takes that result over."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache

from canon.core.canonical import fingerprint
from canon.core.errors import ContractError
from canon.core.version import installation
from canon.record.plan import Step, Task
from canon.record.policy import VerificationPolicy
from canon.runtime.gate import Authority

FEWEST_STEPS = 20
"""A task with fewer gets no keys, since looking them up would take about as long as its steps do."""

ScopeDigest = Callable[[str | None], str]
"""Of the names, the bytes and the extractors of the documents in a scope."""


def step_keys(
    task: Task, steps: Iterable[Step], authority: Authority, policy: VerificationPolicy, scope_digest: ScopeDigest
) -> dict[int, str]:
    """By the step's index. A formula has none, and nor has a step whose scope matches no document."""
    work = task.model_dump(mode="json", exclude={"agent", "needs", "subjects"})
    shared = fingerprint([installation(), work, authority.tenant_id, authority.allowance, policy])
    documents, keys = cache(scope_digest), {}
    for step in steps:
        subject = step.subject
        if not subject.formula:
            examples = [[example.sha256, example.is_lesson, bool(example.text)] for example in subject.examples]
            with suppress(ContractError):
                asked = subject._replace(id="", examples=())
                keys[step.index] = fingerprint([shared, asked, examples, documents(subject.scope)])
    return keys
