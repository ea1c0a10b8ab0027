from canon.application.execute_flow import DuckDBExecutionReadStore, DuckDBExecutionWriteStore

__all__ = ["DuckDBExecutionReadStore", "DuckDBExecutionWriteStore"]
