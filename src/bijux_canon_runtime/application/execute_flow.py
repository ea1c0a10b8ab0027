from canon.interfaces.python_flows import ExecutionConfig, FlowRunResult, execute_flow
from canon.record.header import RunMode

__all__ = ["ExecutionConfig", "FlowRunResult", "RunMode", "execute_flow"]
