"""A run in one line, and the ledger that chains a tenant's finished runs."""

from typing import Self

from canon.core.canonical import fingerprint
from canon.core.records import Record
from canon.runtime.events import Event
from canon.runtime.header import Form, Header, RunMode, RunStatus
from canon.runtime.history import standing_at
from canon.runtime.manifest import DatasetState


class RunSummary(Record):
    run_id: str
    tenant_id: str
    flow_id: str
    status: RunStatus
    mode: RunMode
    started_at: str
    updated_at: str
    steps: int
    first_question: str | None
    dataset_id: str
    dataset_version: str
    dataset_hash: str
    dataset_state: DatasetState
    replay_of: str | None
    replay_form: Form | None
    plan_hash: str
    trace_hash: str | None
    """None until the run ends, pauses or is stopped in good order."""
    chain_head: str

    @classmethod
    def of(cls, header: Header, first: Event, last: Event) -> Self:
        manifest, standing = header.plan.manifest, standing_at(last)
        return cls(
            run_id=header.run_id,
            tenant_id=manifest.tenant_id,
            flow_id=manifest.flow_id,
            status=standing.status if standing else RunStatus.INTERRUPTED,
            mode=header.mode,
            started_at=first.timestamp_utc,
            updated_at=last.timestamp_utc,
            steps=header.plan.step_count,
            first_question=next(filter(None, (task.subjects[0].text for task in header.plan.tasks)), None),
            dataset_id=manifest.dataset.dataset_id,
            dataset_version=manifest.dataset.dataset_version,
            dataset_hash=header.dataset.hash,
            dataset_state=manifest.dataset.dataset_state,
            replay_of=header.origin.run_id if header.origin else None,
            replay_form=header.origin.form if header.origin else None,
            plan_hash=header.plan_hash,
            trace_hash=standing.trace_hash if standing else None,
            chain_head=last.chain_hash,
        )


def ledger_link(previous: str, run: RunSummary) -> str:
    return fingerprint([previous, run.run_id, run.chain_head])
