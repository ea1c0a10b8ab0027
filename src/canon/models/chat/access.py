"""Where a chat provider is, and the secrets that open it. Secrets live in this module and in no record."""

import os
from base64 import b64encode
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from canon.core.errors import CanonError, ContractError
from canon.core.settings import chat_url
from canon.models.chat.wire import Provider

HOSTED = {
    Provider.OPENAI: "https://api.openai.com/v1",
    Provider.DEEPSEEK: "https://api.deepseek.com",
    Provider.ANTHROPIC: "https://api.anthropic.com",
}
_AZURE = (".openai.azure.com", ".openai.azure.us", ".cognitiveservices.azure.com", ".services.ai.azure.com")
_DEPLOYMENT = "/openai/deployments/"
"""In the path of Azure's dated API, also behind a gateway."""
_API_VERSION = "api-version"
"""The one part of a query that is no secret."""
_SHORTEST_SECRET = 6
"""Anything shorter, such as the 1 of `?v=1`, turns up in replies by chance."""

_urls_as_given: dict[str, str] = {}


def is_hosted(provider: Provider, url: str) -> bool:
    """Whether it is the provider's own service: its usual host, a regional one, or OpenAI on Azure."""
    return f".{urlsplit(url).hostname}".endswith(f".{urlsplit(HOSTED[provider]).hostname}") or _is_azure(provider, url)


def set_aside_secrets(url: str) -> str:
    """The URL without its user, password and secret query, which this process keeps for its calls to that address."""
    public = _public(url)
    if "@" in url or urlsplit(url.strip()).query != urlsplit(public).query:
        _urls_as_given[public] = url.strip()
    return public


@dataclass(frozen=True)
class Access:
    url: str
    hosted: bool
    key_name: str
    key: str = field(repr=False)
    login: tuple[str, str] | None = field(repr=False)
    query: tuple[tuple[str, str], ...] = field(repr=False)

    @property
    def headers(self) -> dict[str, str | None]:
        """Beside the client's own. None takes one of those away."""
        headers: dict[str, str | None] = {}
        if _DEPLOYMENT in self.url and self.key:
            headers = {"api-key": self.key, "Authorization": None}
        return headers | ({"Authorization": f"Basic {self._basic}"} if self.login else {})

    @property
    def is_azure(self) -> bool:
        return _DEPLOYMENT in self.url or _is_azure(Provider.OPENAI, self.url)

    @property
    def is_loopback(self) -> bool:
        return _is_loopback(self.url)

    @property
    def _basic(self) -> str:
        return b64encode(":".join(self.login or ()).encode()).decode()

    def redact(self, text: str, unless_in: str = "") -> str:
        """A placeholder key such as "anything" is no secret where the prompt itself holds that word."""
        in_query = (value or name for name, value in self.query if name != _API_VERSION)
        secrets = (self.key, *(self.login or ()), self._basic, *in_query)
        forms = {form for secret in secrets for form in (secret, quote(secret, safe=""), secret.replace("/", r"\/"))}
        for form in sorted(forms, key=lambda form: (-len(form), form)):
            if len(form) >= _SHORTEST_SECRET and not (form.isalpha() and form in unless_in):
                text = text.replace(form, "[secret]")
        return text


def destination(provider: Provider, base_url: str | None) -> str:
    """The host that requests go to, for people. It needs no key."""
    url = _cleaned(_full_url(provider, base_url))
    return urlsplit(url).netloc + (" (the computer that Canon runs on)" if _is_loopback(url) else "")


def find_access(provider: Provider, base_url: str | None) -> Access:
    """Reads this provider's own variables and no other's."""
    given = _full_url(provider, base_url)
    url, parts = _cleaned(given), urlsplit(given.strip())
    if _is_azure(provider, url) and urlsplit(url).path in ("", "/openai"):  # The endpoint as Azure's portal shows it.
        url = f"{url.removesuffix('/openai')}/openai/v1"
    names = [f"{provider.name}_API_KEY"]
    if _is_azure(provider, url) or (provider is Provider.OPENAI and _DEPLOYMENT in url):
        names.insert(0, "AZURE_OPENAI_API_KEY")
    key_name, key = _find_key(names)
    if is_hosted(provider, url) and not key:
        raise CanonError(
            "missing_key",
            f"{key_name} is not set. Set it in the environment or in .env, name a server of your own with --base-url, "
            "or use --reader local or --reader lexical.",
        )
    login = (unquote(parts.username or ""), unquote(parts.password or "")) if "@" in parts.netloc else None
    query = tuple(parse_qsl(parts.query, keep_blank_values=True))
    return Access(url, is_hosted(provider, url), key_name, key, login, query)


def _full_url(provider: Provider, base_url: str | None) -> str:
    """With its secrets."""
    from_environment = chat_url(provider.name)
    if from_environment and base_url in (None, _cleaned(from_environment), _public(from_environment)):
        return _urls_as_given.get(base_url or "", from_environment)
    return _urls_as_given.get(base_url or "", base_url or HOSTED[provider])


def _is_loopback(url: str) -> bool:
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        address = ip_address(host.removeprefix("::ffff:"))
    except ValueError:
        return f".{host}".endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def _find_key(names: list[str]) -> tuple[str, str]:
    """The first of these variables that is set, and its value."""
    from dotenv import dotenv_values

    for name in names:
        try:
            key = os.environ.get(name) or dotenv_values(".env", encoding="utf-8-sig").get(name) or ""
        except (OSError, UnicodeError) as error:
            raise ContractError("bad_key", f"Cannot read .env as UTF-8 text. Fix it, or set {name}.") from error
        if key := key.strip():
            if not (key.isascii() and key.isprintable()):
                raise ContractError("bad_key", f"{name} holds a character that no key has. Paste it again.")
            return name, key
    return names[0], ""


def _is_azure(provider: Provider, url: str) -> bool:
    return provider is Provider.OPENAI and (urlsplit(url).hostname or "").endswith(_AZURE)


def _public(url: str) -> str:
    address = _cleaned(url)
    version = [pair for pair in parse_qsl(urlsplit(url.strip()).query) if pair[0] == _API_VERSION]
    return f"{address}?{urlencode(version)}" if version else address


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
