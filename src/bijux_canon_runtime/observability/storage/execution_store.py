from canon.compat.runtime.execute_flow import DuckDBExecutionReadStore, DuckDBExecutionWriteStore

__all__ = ["DuckDBExecutionReadStore", "DuckDBExecutionWriteStore"]
