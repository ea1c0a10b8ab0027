"""Cited answers over your documents, with a record you can replay and prove."""

from typing import TYPE_CHECKING

from canon.core.errors import CanonError, ContractError
from canon.core.exports import lazy

if TYPE_CHECKING:
    from canon.audit.results import Result, Run
    from canon.interfaces.python import ask, check
    from canon.reason.claims import Citation, Status
    from canon.runtime.header import RunStatus
    from canon.runtime.user_steps import StepContext

__all__ = [
    "CanonError",
    "Citation",
    "ContractError",
    "Result",
    "Run",
    "RunStatus",
    "Status",
    "StepContext",
    "ask",
    "check",
]
__getattr__ = lazy(
    __name__,
    ask="interfaces.python",
    check="interfaces.python",
    Run="audit.results",
    Result="audit.results",
    Citation="reason.claims",
    Status="reason.claims",
    RunStatus="runtime.header",
    StepContext="runtime.user_steps",
)
