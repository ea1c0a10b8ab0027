"""Cited answers over your documents, with a record you can replay and prove."""

from typing import TYPE_CHECKING

from canon import review
from canon.core.errors import CanonError, ContractError
from canon.core.exports import lazy

if TYPE_CHECKING:
    from canon.app.question_lists import question_list
    from canon.core.custom import Answer, CustomReader, CustomRetriever, Query, Quote
    from canon.interfaces.python import ask, check
    from canon.reason.clauses.kinds import clauses
    from canon.record.claims import Citation, Status
    from canon.record.header import RunStatus
    from canon.review.results import Run
    from canon.runtime.user_steps import StepContext
    from canon.store.results import Result

__all__ = [
    "Answer",
    "CanonError",
    "Citation",
    "ContractError",
    "CustomReader",
    "CustomRetriever",
    "Query",
    "Quote",
    "Result",
    "Run",
    "RunStatus",
    "Status",
    "StepContext",
    "ask",
    "check",
    "clauses",
    "question_list",
    "review",
]
__getattr__ = lazy(
    __name__,
    ask="interfaces.python",
    check="interfaces.python",
    clauses="reason.clauses.kinds",
    question_list="app.question_lists",
    Run="review.results",
    Result="store.results",
    Citation="record.claims",
    Status="record.claims",
    RunStatus="record.header",
    StepContext="runtime.user_steps",
    **dict.fromkeys(("Answer", "CustomReader", "CustomRetriever", "Query", "Quote"), "core.custom"),
)
