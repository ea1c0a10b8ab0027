from canon.interfaces.python_flows import DuckDBExecutionReadStore, DuckDBExecutionWriteStore

__all__ = ["DuckDBExecutionReadStore", "DuckDBExecutionWriteStore"]
