"""One HTTP exchange through a provider's official client, with that client's own retries and redirects off."""

import logging
import threading
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

from canon.core.errors import ContractError, UnavailableError
from canon.core.records import Json
from canon.models.chat.access import Access
from canon.models.chat.wire import Provider

_building = threading.Lock()
_EXTRA = ("temperature", "thinking")
"""Settings that not every client has an argument for."""


@dataclass(frozen=True)
class Response:
    status: int
    headers: dict[str, str]
    body: str
    """Free of secrets."""


def client_library(provider: Provider) -> Any:
    name = "anthropic" if provider is Provider.ANTHROPIC else "openai"
    try:
        return import_module(name)
    except ImportError as error:
        raise ContractError.missing_extra(name) from error


def send(provider: Provider, access: Access, body: dict[str, Json], timeout: float) -> Response:
    """Raises only if no response came. Errors drop their causes, which hold the URL and the headers."""
    from socksio import SOCKSError

    with _building:
        library, create = client_library(provider), _endpoint(provider, access)
    extra = {name: value for name, value in body.items() if name in _EXTRA}
    arguments = {name: value for name, value in body.items() if name not in _EXTRA}
    headers = {name: library.Omit() if value is None else value for name, value in access.headers.items()}
    try:
        response = create(**arguments, extra_body=extra, extra_headers=headers, timeout=timeout).http_response
    except library.APIStatusError as error:
        response = error.response
    except library.APITimeoutError:
        raise UnavailableError("chat_timeout", f"{access.url} did not reply within {timeout:g} s.") from None
    except library.APIConnectionError as error:
        raise _unreachable(access, error.__cause__) from None
    except SOCKSError as error:  # OpenAI's client lets it pass.
        raise _unreachable(access, error) from None
    return Response(response.status_code, dict(response.headers), access.redact(response.text, str(body["messages"])))


@cache
def _endpoint(provider: Provider, access: Access) -> Any:
    library = client_library(provider)
    for name in ("httpx2", f"{library.__name__}._base_client"):
        logging.getLogger(name).addFilter(lambda record: _redacted(record, access))
    settings = {
        "api_key": access.key or "none",  # Without one, the clients go looking for other credentials.
        "base_url": access.url,
        "default_query": dict(access.query),
        "max_retries": 0,
        "webhook_key" if provider is Provider.ANTHROPIC else "webhook_secret": "",
        "http_client": _http_client(library, access),
    }
    if provider is Provider.ANTHROPIC:
        return library.Anthropic(**settings, open_telemetry=False).messages.with_raw_response.create
    return library.OpenAI(**settings, admin_api_key="").chat.completions.with_raw_response.create


def _http_client(library: Any, access: Access) -> Any:
    """A client with a transport of its own uses no proxy, so passages for a model on this machine stay on it."""
    from httpx2 import HTTPTransport, InvalidURL

    try:
        direct = {"transport": HTTPTransport()} if access.is_loopback else {}
        return library.DefaultHttpxClient(follow_redirects=False, **direct)
    except (ValueError, InvalidURL, OSError):
        raise UnavailableError(
            "chat_blocked",
            "The network settings cannot be used. HTTPS_PROXY, HTTP_PROXY and ALL_PROXY must start with http://, "
            "https:// or socks5://, and SSL_CERT_FILE must name a file of certificates.",
        ) from None


def _redacted(record: logging.LogRecord, access: Access) -> bool:
    record.msg, record.args = access.redact(record.getMessage()), ()
    return True


def _unreachable(access: Access, cause: BaseException | None) -> UnavailableError:
    reason = access.redact(str(cause or "")).rstrip(".") or "the connection was closed"
    what = f"Cannot connect to {access.url} ({reason})."
    if "certificate" in reason.lower():
        return UnavailableError("chat_blocked", f"{what} If your firm issues its own, name it in SSL_CERT_FILE.")
    advice = "Is it running?" if access.is_loopback else "Check the address, the network and any proxy."
    return UnavailableError("chat_unreachable", f"{what} {advice}")
