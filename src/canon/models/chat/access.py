"""Where a chat provider is, and the secrets that open it. Secrets live in this module and in no record."""

import os
from base64 import b64encode
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from canon.core.errors import CanonError, ContractError
from canon.models.chat.wire import Provider

HOSTED = {
    Provider.OPENAI: "https://api.openai.com/v1",
    Provider.DEEPSEEK: "https://api.deepseek.com",
    Provider.ANTHROPIC: "https://api.anthropic.com",
}
_SHORTEST_SECRET = 6
"""Anything shorter, such as the 1 of `?v=1`, turns up in replies by chance."""

_urls_as_given: dict[str, str] = {}
_keys_as_given: dict[tuple[Provider, str | None], str] = {}


def set_aside_secrets(url: str) -> str:
    """The URL without its user, password and query, which this process keeps for its calls to that address."""
    clean = _cleaned(url)
    if "@" in url or "?" in url:
        _urls_as_given[clean] = url.strip()
    return clean


def set_aside_key(provider: Provider, base_url: str | None, key: str) -> None:
    """Keep a key from a configuration for this process's calls to that server."""
    _keys_as_given[provider, base_url] = key


@dataclass(frozen=True)
class Access:
    url: str
    hosted: bool
    key: str = field(repr=False)
    login: tuple[str, str] | None = field(repr=False)
    query: tuple[tuple[str, str], ...] = field(repr=False)

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Basic {b64encode(':'.join(self.login).encode()).decode()}"} if self.login else {}

    def redact(self, text: str, unless_in: str = "") -> str:
        """A placeholder key such as "anything" is no secret where the prompt itself holds that word."""
        basic = (header.removeprefix("Basic ") for header in self.headers.values())
        secrets = (self.key, *(self.login or ()), *basic, *(value or name for name, value in self.query))
        forms = {form for secret in secrets for form in (secret, quote(secret, safe=""), secret.replace("/", r"\/"))}
        for form in sorted(forms, key=lambda form: (-len(form), form)):
            if len(form) >= _SHORTEST_SECRET and not (form.isalpha() and form in unless_in):
                text = text.replace(form, "[secret]")
        return text


def find_access(provider: Provider, base_url: str | None) -> Access:
    """Reads this provider's own variables and no other's."""
    from dotenv import dotenv_values

    key_name, from_environment = f"{provider.name}_API_KEY", os.environ.get(f"{provider.name}_BASE_URL")
    if from_environment and base_url in (None, _cleaned(from_environment)):
        given = _urls_as_given.get(base_url or "", from_environment)
    else:
        given = _urls_as_given.get(base_url or "", base_url or HOSTED[provider])
    parts = urlsplit(given.strip())
    hosted = parts.hostname == urlsplit(HOSTED[provider]).hostname
    try:
        key = (
            _keys_as_given.get((provider, base_url)) or os.environ.get(key_name) or dotenv_values(".env").get(key_name)
        )
    except (OSError, UnicodeError) as error:
        raise ContractError("bad_key", f"Cannot read .env as UTF-8 text. Fix it, or set {key_name}.") from error
    key = (key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise ContractError("bad_key", f"{key_name} holds a character that no key has. Paste it again.")
    if hosted and not key:
        raise CanonError(
            "missing_key",
            f"{key_name} is not set. Set it in the environment or in .env, name a server of your own with --base-url, "
            "or use --reader local or --reader lexical.",
        )
    login = (unquote(parts.username or ""), unquote(parts.password or "")) if "@" in parts.netloc else None
    return Access(_cleaned(given), hosted, key, login, tuple(parse_qsl(parts.query, keep_blank_values=True)))


def _cleaned(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        # An unescaped / ? or # in a password ends the host early, and would leave the password in the clear.
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        sound = sound and url.count("@") == parts.netloc.count("@") and url.strip().isprintable()
    except ValueError:
        sound = False
    if not sound:
        raise ContractError(
            "bad_base_url",
            "The base URL must look like http://127.0.0.1:8080/v1, with any special character of a password "
            "percent-encoded. (It is not repeated here, as it may hold a secret.)",
        )
    path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/v1/messages")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{path}"
