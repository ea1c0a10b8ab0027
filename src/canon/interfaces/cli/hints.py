"""Commands that a person can paste as they are shown."""

from canon.core.operating_system import command_line
from canon.core.settings import settings
from canon.store.run import StoredRun


def naming(run: StoredRun) -> str:
    """The arguments by which a command finds the run."""
    arguments: list[object] = [run.run_id[:8]]
    if run.summary.tenant_id != "local":
        arguments += ["--tenant-id", run.summary.tenant_id]
    if run.store_path and run.store_path != settings().db_path.resolve():
        arguments += ["--db-path", run.store_path]
    return command_line(*arguments)
