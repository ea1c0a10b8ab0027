"""The one error tree. An error says what is wrong, where, and what to do, under a stable code."""

from typing import Self


class CanonError(Exception):
    """A run, a record, a file or a service failed."""

    exit_code = 1

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class ContractError(CanonError):
    """The caller broke a contract: bad usage, manifest, policy or input file, or input past a limit."""

    exit_code = 2

    @classmethod
    def missing_extra(cls, extra: str) -> Self:
        return cls("missing_extra", f"This needs the '{extra}' extra. In Canon's folder, run: pip install '.[{extra}]'")


class AuthorityError(CanonError):
    """A step reached past its plan or its budget. Code that calls a tool must let this pass."""


class UnavailableError(CanonError):
    """A service is busy or out of reach for now. The call leaves no receipt, so the run can be resumed."""

    def __init__(self, code: str, message: str, retry_after: float | None = None) -> None:
        super().__init__(code, message)
        self.retry_after = retry_after
