"""The decisions of people on results, and when they carry over to later runs. The names here are the public ones."""

from typing import TYPE_CHECKING

from canon.core.exports import lazy

if TYPE_CHECKING:
    from canon.interfaces.python_review import (
        accept,
        archive,
        confirm,
        correct,
        decide,
        fill_questionnaire,
        history,
        import_sheet,
        reopen,
        show,
        sign,
        take,
        write_memo,
        write_report,
        write_sheet,
    )
    from canon.record.review import Review, ReviewState

__all__ = [
    "Review",
    "ReviewState",
    "accept",
    "archive",
    "confirm",
    "correct",
    "decide",
    "fill_questionnaire",
    "history",
    "import_sheet",
    "reopen",
    "show",
    "sign",
    "take",
    "write_memo",
    "write_report",
    "write_sheet",
]
_HOMES = dict.fromkeys(__all__, "interfaces.python_review") | dict.fromkeys(("Review", "ReviewState"), "record.review")
__getattr__ = lazy(__name__, **_HOMES)
