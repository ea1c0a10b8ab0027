"""What a provider's HTTP error means, and whether another attempt can succeed."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from canon.core.errors import CanonError, UnavailableError
from canon.core.records import Json
from canon.models.chat.wire import Ending

TRANSIENT = frozenset(("chat_rate_limited", "chat_unavailable", "chat_timeout", "chat_unreachable"))
"""The codes that are tried again. Any other `UnavailableError` lasts until a person acts, and then resumes."""

TOO_LONG = "chat_prompt_too_long"

_ECHO = 16
"""Where a server's message shares this many characters with the prompt, it may be quoting a document."""
_LONGEST_MESSAGE = 400

# No two providers share their codes, and gateways pass on only the words. So these are sought in both.
_NO_CREDIT = re.compile(r"insufficient_quota|credit.balance|(spend|usage).limit|billing_error|budget_exceeded")
_TOO_LONG = re.compile(r"context.(length|size|window|limit)|(prompt|input) is too long|request.too.large")
_FILTERED = re.compile(r"content.?(filter|policy)|invalid_prompt|content exists risk")
_UNSUPPORTED = re.compile(
    r"unsupported|(not|n't) (support|permit|allow|enabled)|deprecated|unrecognized"
    r"|unknown (param|name|field)|unavailable"
)
_OTHER_NAMES = {"reasoning_effort": "reasoning_?effort|reasoning|thinking"}


def http_error(
    what: str, status: int, headers: Mapping[str, str], body: str, prompt: str, key_advice: str
) -> CanonError:
    """`what` says who answered. `body` is free of secrets."""
    if status == 401:  # These bodies tend to show part of the key.
        return CanonError("chat_unauthorized", f"{what}. {key_advice}")
    said, signs, wait = with_cause(what, body, prompt), _signs(body), _wait(headers)
    if status == 402 or (_NO_CREDIT.search(signs) and wait is None):
        return UnavailableError("chat_quota_exceeded", f"{said} Add credit, or raise the account's spending limit.")
    if status == 413 or _TOO_LONG.search(signs):
        advice = "The prompt is too long for it. Lower --top-k or max_tokens, or give the model a larger context."
        return CanonError(TOO_LONG, f"{said} {advice}")
    if status < 500 and _FILTERED.search(signs):
        return CanonError(Ending.REFUSED.value, f"{said} Its content filter refused the question or a passage.")
    if status == 403:
        return CanonError("chat_unauthorized", f"{said} {key_advice}")
    if status == 407:
        return UnavailableError("chat_blocked", f"{said} Give the proxy's user and password in its URL.")
    if status in (408, 409, 429) or (status >= 500 and status not in (501, 505)):
        if headers.get("x-should-retry") == "false":
            return UnavailableError("chat_blocked", f"{said} It says that trying again now will not help.")
        asked = "" if wait is None else f" It asks for a wait of {wait:g} s."
        return UnavailableError("chat_rate_limited" if status == 429 else "chat_unavailable", said + asked, wait)
    is_misdirected = status < 400 or status in (404, 405)
    return CanonError(
        "chat_bad_request", f"{said} Check the model's name and the base URL." if is_misdirected else said
    )


def unsupported(status: int, body: str, settings: tuple[str, ...]) -> frozenset[str]:
    """Those of the settings that the server says it does not take."""
    message = " ".join([_message(body), *re.findall(r'"(?:loc|param)":\s*(\[[^]]*|"\w+)', body)]).lower()
    if status not in (400, 422) or not _UNSUPPORTED.search(_signs(body)):
        return frozenset()
    return frozenset(name for name in settings if re.search(rf"\b({_OTHER_NAMES.get(name, name.lower())})\b", message))


def with_cause(what: str, body: str, prompt: str) -> str:
    """A sentence that ends in the server's own message, less any quotation: errors are kept where no document is."""
    message = " ".join(_message(body).split())[:_LONGEST_MESSAGE]
    prompt = " ".join(prompt.replace(r"\n", " ").replace(r"\"", '"').split())
    echoes = [start for start in range(len(message) - _ECHO + 1) if message[start : start + _ECHO] in prompt]

    def unless_echoed(word: re.Match[str]) -> str:
        return "…" if any(word.start() - _ECHO < start < word.end() for start in echoes) else word[0]

    message = re.sub(r"…( …)+", "…", re.sub(r"\S+", unless_echoed, message)).rstrip(".")
    return f"{what}: {message}." if message else f"{what}."


def _signs(body: str) -> str:
    """The message and the codes. The rest of a body may repeat the request, and so a document's words."""
    return " ".join([_message(body), *re.findall(r'(?:code|type)":\s*"(\w+)"', body)]).lower()


def _message(body: str) -> str:
    found: Json = body
    with suppress(ValueError, RecursionError):
        found = json.loads(body)
    while found and isinstance(found, dict | list):
        if isinstance(found, list):
            found = found[0]
        else:
            found = next(filter(None, map(found.get, ("error", "message", "detail", "msg", "code", "type"))), None)
    message = str(found or "").encode(errors="replace").decode()
    if message.lstrip().startswith("<"):  # A gateway's web page.
        return title[1] if (title := re.search(r"<title>([^<]*)", message, re.IGNORECASE)) else ""
    return message


def _wait(headers: Mapping[str, str]) -> float | None:
    """Seconds, from a header in milliseconds, in seconds or as a date."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(ValueError):
            if math.isfinite(seconds := float(headers.get(name, "")) / per_second):
                return max(seconds, 0)
    with suppress(ValueError, OverflowError):
        return max(round(parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()), 0)
    return None
