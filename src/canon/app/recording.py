"""Starting a run and carrying it to its end. Nothing here loads documents or a reader."""

import platform
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, partial

from canon.app import telemetry
from canon.app.options import Options, strict_environment
from canon.checks.registry import check_policy
from canon.core.calls import RETRIEVE
from canon.core.errors import CanonError, ContractError, UnavailableError
from canon.core.processor import processor
from canon.core.version import VERSION
from canon.record.entropy import NonDeterminismPolicy
from canon.record.header import DatasetRecord, Header, RunMode
from canon.record.output import FailureClass
from canon.record.plan import ExecutionPlan
from canon.record.policy import VerificationPolicy
from canon.review.grid import prepare_grid
from canon.runtime.executor import CTRL_C, Services, execute
from canon.runtime.replay_source import ReplaySource
from canon.store.datasets import Identity
from canon.store.earlier_runs import EarlierRuns
from canon.store.earlier_steps import earlier_steps
from canon.store.journal import Journal
from canon.store.receipts import StoredReceipts
from canon.store.run import StoredRun
from canon.store.store import Store

_LONGEST_NAME = 200


class StartedRunError(CanonError):
    """Something failed once the run had a record. The record says how far it got."""

    def __init__(self, cause: CanonError, run: StoredRun | None, advice: str = "") -> None:
        super().__init__(cause.code, f"{cause.message} {advice}".strip())
        self.run = run


@dataclass(frozen=True)
class RunRequest:
    """What is to be run, and under which rules."""

    plan: ExecutionPlan
    policy: VerificationPolicy | None
    mode: RunMode = RunMode.LIVE
    nondeterminism_policy: NonDeterminismPolicy | None = None
    parent_flow_id: str | None = None
    child_flow_ids: tuple[str, ...] = ()
    preset: str | None = None
    identity: Identity | None = None
    """Which dataset it reads. By default, the one that the manifest names."""
    replay_source: ReplaySource | None = None

    def header(self, dataset: DatasetRecord, options: Options) -> Header:
        if strict_environment() and self.mode in (RunMode.DRY_RUN, RunMode.UNSAFE):
            raise ContractError(
                "strict_environment",
                f"The {self.mode} mode is barred while BIJUX_CANON_RUNTIME_STRICT or AGENTIC_FLOWS_STRICT is 1.",
            )
        if self.policy is None and self.mode is not RunMode.DRY_RUN:
            raise ContractError("policy_needed", f"The {self.mode} mode needs a verification policy.")
        if self.policy:
            check_policy(self.policy)
        if self.nondeterminism_policy:
            self.nondeterminism_policy.check(self.plan.manifest)
        searches = any(tool.name == RETRIEVE for task in self.plan.tasks for tool in task.tools)
        rounding = {"processor": processor()} if searches else {}
        return Header(
            format=2,
            run_id=options.run_id or str(uuid.uuid4()),
            mode=self.mode,
            plan=self.plan,
            plan_hash=self.plan.plan_hash,
            policy=None if self.mode is RunMode.DRY_RUN else self.policy,
            dataset=dataset,
            nondeterminism_policy=self.nondeterminism_policy,
            budget=options.budget,
            strict=options.is_strict,
            parent_flow_id=self.parent_flow_id,
            child_flow_ids=self.child_flow_ids,
            preset=self.preset,
            name=review_name(options.name),
            origin=self.replay_source.origin if self.replay_source else None,
            platform={**_platform(), **rounding, **options.labels},
        )


def review_name(given: str | None) -> str | None:
    name = " ".join((given or "").split())
    if len(name) > _LONGEST_NAME or not name.isprintable():
        raise ContractError("bad_usage", f"A review's name is one line, of {_LONGEST_NAME} characters at most.")
    return name or None


@cache
def _platform() -> dict[str, str]:
    return {"canon": VERSION, "python": platform.python_version(), "os": platform.platform()}


def start(
    header: Header,
    blobs: Iterable[bytes],
    store: Store,
    services: Services,
    is_crowded: Callable[[], bool] | None = None,
) -> StoredRun:
    with store.begin(header, blobs) as journal, failing_with_run(journal, store):
        return carry_on(header, journal, store, services, is_crowded)


def carry_on(
    header: Header, journal: Journal, store: Store, services: Services, is_crowded: Callable[[], bool] | None = None
) -> StoredRun:
    observers = (*telemetry.observers(header), *services.observers)
    services = replace(services, observers=observers)
    if earlier := EarlierRuns.of(store, header):
        services = replace(services, earlier=StoredReceipts(earlier), earlier_steps=partial(earlier_steps, earlier))
    standing = execute(header, journal, services)
    run = store.held_run(journal, header)
    if standing.status.is_final:
        store.finalize(journal, header, may_wait=bool(is_crowded and is_crowded()))
        prepare_grid(run)
    return run


@contextmanager
def failing_with_run(journal: Journal, store: Store) -> Iterator[None]:
    try:
        yield
    except StartedRunError:
        raise
    except CanonError as error:
        if error.code == "record_damaged":  # It can be neither shown nor resumed.
            raise
        run = None
        with suppress(CanonError, OSError):  # It is shown from its journal alone: the database may be what failed.
            run = replace(store.held_run(journal), read_entries=lambda kind: [])
        raise StartedRunError(error, run, f"Then: canon resume {journal.run_id}") from error


def error_of(run: StoredRun) -> CanonError:
    """What stopped a run, for a caller who has no result to give without its one step."""
    failure = run.standing.error or CTRL_C
    kind = UnavailableError if failure.failure_class is FailureClass.ENVIRONMENTAL else CanonError
    return kind(failure.code, failure.message)


def raise_if_stopped_by_hand(run: StoredRun) -> None:
    """A program that calls Canon should stop on Ctrl-C like any other, once the run is safely paused."""
    if run.standing.error == CTRL_C:
        raise KeyboardInterrupt(f"Run {run.run_id} was interrupted, and can be resumed.")
