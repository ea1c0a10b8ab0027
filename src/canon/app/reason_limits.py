"""What one `reason run` may use. Each limit is a setting, and zero is no limit."""

import time
from dataclasses import dataclass, field
from pathlib import Path

from canon.core.errors import AuthorityError, CanonError, ContractError
from canon.core.settings import VARIABLES, settings
from canon.record.header import ExecutionBudget


def check_corpus(corpus: Path) -> None:
    if settings().corpus_max_bytes:
        files = corpus.rglob("*") if corpus.is_dir() else [corpus]
        _enforce("corpus_max_bytes", sum(file.stat().st_size for file in files if file.is_file()), ContractError)


def check_directory(files: dict[str, bytes]) -> None:
    _enforce("run_disk_quota_bytes", sum(map(len, files.values())))


@dataclass(frozen=True)
class Clocks:
    """They start before the documents are read. Once the run has begun, its budget holds it to the same limits."""

    started: float = field(default_factory=time.monotonic)
    cpu_started: float = field(default_factory=time.process_time)

    def check(self) -> None:
        _enforce("run_time_budget_sec", time.monotonic() - self.started)
        _enforce("run_cpu_budget_sec", time.process_time() - self.cpu_started)

    def budget(self) -> ExecutionBudget:
        given = settings()
        return ExecutionBudget(
            time_limit=given.run_time_budget_sec or None, cpu_time_limit=given.run_cpu_budget_sec or None
        )


def _enforce(setting: str, used: float, error: type[CanonError] = AuthorityError) -> None:
    if 0 < (limit := getattr(settings(), setting)) < used:
        raise error("limit_exceeded", f"The run is over its limit, {VARIABLES[setting]}={limit:,}. Raise it, or set 0.")
