"""How a run is carried out. Nothing here is part of its plan."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from canon.app.declarations import tenant_of
from canon.core.progress import Progress, silent
from canon.core.settings import settings
from canon.record.header import ExecutionBudget
from canon.runtime.event_buffer import Observer
from canon.runtime.user_steps import StepSource
from canon.store.store import Store

if TYPE_CHECKING:
    from canon.app.access_limits import AccessLimits  # It loads the readers.


def strict_environment() -> bool:
    return settings().strict == "1"


@dataclass(frozen=True)
class Options:
    db_path: Path | None = None
    tenant_id: str | None = None
    """None is the manifest's tenant where there is a manifest, else `local`."""
    steps: StepSource | None = None
    strict: bool = False
    budget: ExecutionBudget = field(default_factory=ExecutionBudget)
    workers: int = 1
    cluster: str | None = None
    observers: Sequence[Observer] = ()
    progress: Progress = silent
    notify: Callable[[str], None] = logging.getLogger("canon").warning
    """Tells the user what is about to be sent to a chat model."""
    is_crowded: Callable[[], bool] = lambda: False
    """Whether other runs are under way in this process, so that those which end may be entered together."""
    access: "AccessLimits | None" = None
    labels: Mapping[str, str] = field(default_factory=dict)
    """Recorded beside the platform."""
    run_id: str | None = None
    """For a caller who has to name the run before it starts."""
    name: str | None = None
    """What people call the review. By default, its dataset's id."""

    @property
    def store_path(self) -> Path:
        return self.db_path or settings().db_path

    @property
    def own_files(self) -> list[Path]:
        """The store and what lies beside it. They are never part of the data."""
        store = self.store_path.resolve()
        beside = ("lock", "wal", "journals", "register", "register-journal", "erasing.lock", "replaced", "tenants")
        return [store, *(store.with_name(f"{store.name}.{suffix}") for suffix in (*beside, "grids"))]

    @property
    def is_strict(self) -> bool:
        return self.strict or strict_environment()

    def tenant(self, declared: str | None = None) -> str:
        return tenant_of(declared, self.tenant_id)

    def store(self, declared_tenant: str | None = None) -> Store:
        return Store(self.store_path, self.tenant(declared_tenant))
