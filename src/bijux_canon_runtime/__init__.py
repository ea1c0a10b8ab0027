"""Import paths kept for programs written against bijux-canon-runtime. Re-exports only."""

from canon.application.execute_flow import (
    DuckDBExecutionReadStore,
    DuckDBExecutionWriteStore,
    ExecutionConfig,
    FlowRunResult,
    InMemoryArtifactStore,
    ObservedRun,
    execute_flow,
)
from canon.runtime.budget import ExecutionBudget
from canon.runtime.entropy import NonDeterminismPolicy
from canon.runtime.header import RunMode
from canon.runtime.manifest import FlowManifest

__all__ = [
    "DuckDBExecutionReadStore",
    "DuckDBExecutionWriteStore",
    "ExecutionBudget",
    "ExecutionConfig",
    "FlowManifest",
    "FlowRunResult",
    "InMemoryArtifactStore",
    "NonDeterminismPolicy",
    "ObservedRun",
    "RunMode",
    "execute_flow",
]
