"""The HTTP service."""

from canon.core.errors import ContractError

try:
    from canon.interfaces.http.app import create_app, listen
except ModuleNotFoundError as error:
    raise ContractError.missing_extra("serve") from error

__all__ = ["create_app", "listen"]
