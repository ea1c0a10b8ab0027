from canon.application.execute_flow import ExecutionConfig, FlowRunResult, execute_flow
from canon.runtime.header import RunMode

__all__ = ["ExecutionConfig", "FlowRunResult", "RunMode", "execute_flow"]
