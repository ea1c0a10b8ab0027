from canon.interfaces.python_flow_types import DuckDBExecutionReadStore, DuckDBExecutionWriteStore

__all__ = ["DuckDBExecutionReadStore", "DuckDBExecutionWriteStore"]
