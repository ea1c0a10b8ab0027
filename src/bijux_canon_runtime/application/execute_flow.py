from canon.interfaces.python_flow_types import ExecutionConfig, FlowRunResult
from canon.interfaces.python_flows import execute_flow
from canon.record.header import RunMode

__all__ = ["ExecutionConfig", "FlowRunResult", "RunMode", "execute_flow"]
