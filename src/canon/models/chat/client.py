"""One HTTP exchange through a provider's official client, with that client's own retries and redirects off."""

import logging
import math
import threading
import time
from email.utils import parsedate_to_datetime
from functools import cache
from importlib import import_module
from typing import Any

from canon.core.errors import CanonError, ContractError, UnavailableError
from canon.core.records import Json
from canon.models.chat.access import Access
from canon.models.chat.wire import Provider

_building = threading.Lock()
_ECHO = 30
"""A server's complaint that shares this many characters with the prompt may be quoting a document."""


def client_library(provider: Provider) -> Any:
    name = "anthropic" if provider is Provider.ANTHROPIC else "openai"
    try:
        return import_module(name)
    except ImportError as error:
        raise ContractError.missing_extra(name) from error


def send(provider: Provider, access: Access, body: dict[str, Json], timeout: float) -> bytes:
    """The body of the reply, free of secrets. Errors drop their causes, which hold the URL and the headers."""
    with _building:
        library, create = client_library(provider), _endpoint(provider, access)
    sent = "\n".join(message["content"] for message in body["messages"])
    # Anthropic's client has no argument for the temperature, which only its older models take.
    extra = {name: value for name, value in body.items() if name == "temperature"}
    arguments = {name: value for name, value in body.items() if name not in extra}
    try:
        response = create(**arguments, extra_body=extra, timeout=timeout).http_response
    except library.APITimeoutError:
        raise UnavailableError("chat_timeout", f"{access.url} did not reply within {timeout:g} s.") from None
    except library.APIConnectionError:
        raise UnavailableError("chat_unreachable", f"Cannot connect to {access.url}. Is it running?") from None
    except library.APIStatusError as error:
        raise _refusal(provider, access, error, sent) from None
    return access.redact(response.text, sent).encode()


@cache
def _endpoint(provider: Provider, access: Access) -> Any:
    library = client_library(provider)
    for name in ("httpx2", f"{library.__name__}._base_client"):
        logging.getLogger(name).addFilter(lambda record: _redacted(record, access))
    settings = {
        "api_key": access.key or "none",  # Without one, the clients go looking for other credentials.
        "base_url": access.url,
        "default_headers": access.headers,
        "default_query": dict(access.query),
        "max_retries": 0,
        "webhook_key" if provider is Provider.ANTHROPIC else "webhook_secret": "",
        "http_client": library.DefaultHttpxClient(follow_redirects=False),
    }
    if provider is Provider.ANTHROPIC:
        return library.Anthropic(**settings, open_telemetry=False).messages.with_raw_response.create
    return library.OpenAI(**settings, admin_api_key="").chat.completions.with_raw_response.create


def _redacted(record: logging.LogRecord, access: Access) -> bool:
    record.msg, record.args = access.redact(record.getMessage()), ()
    return True


def _refusal(provider: Provider, access: Access, error: Any, sent: str) -> CanonError:
    status = error.status_code
    what = f"{access.url} answered HTTP {status}"
    if status in (408, 429) or status >= 500:
        wait = _seconds(error.response.headers.get("retry-after", ""))
        advice = "" if wait is None else f" and asks for a wait of {wait:g} s"
        return UnavailableError("chat_rate_limited" if status == 429 else "chat_unavailable", f"{what}{advice}.", wait)
    if status in (401, 403):  # These bodies tend to show part of the key.
        return CanonError(
            "chat_unauthorized",
            f"{what}. Check {provider.name}_API_KEY. Credentials in a base URL are not stored: "
            f"to resume or replay, put that URL in {provider.name}_BASE_URL.",
        )
    detail = error.body
    while isinstance(detail, dict):
        detail = detail.get("error") or detail.get("message")
    said = " ".join(access.redact(str(detail or "")).split())[:200].rstrip(".")
    if any(said[start : start + _ECHO] in sent for start in range(len(said) - _ECHO + 1)):
        said = ""
    return CanonError("chat_bad_request", f"{what}{said and ': '}{said}. Check the model's name and the base URL.")


def _seconds(retry_after: str) -> float | None:
    try:
        seconds = float(retry_after)
    except ValueError:
        try:
            seconds = round(parsedate_to_datetime(retry_after).timestamp() - time.time())
        except ValueError:
            return None
    return max(seconds, 0) if math.isfinite(seconds) else None
