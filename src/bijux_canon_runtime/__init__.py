"""Import paths kept for programs written against bijux-canon-runtime. Re-exports only."""

from canon.interfaces.python_flow_types import (
    DuckDBExecutionReadStore,
    DuckDBExecutionWriteStore,
    ExecutionConfig,
    FlowRunResult,
    InMemoryArtifactStore,
    ObservedRun,
)
from canon.interfaces.python_flows import execute_flow
from canon.record.entropy import NonDeterminismPolicy
from canon.record.header import ExecutionBudget, RunMode
from canon.record.manifest import FlowManifest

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
