"""Who may call, and how often."""

import time
from collections import defaultdict, deque
from datetime import UTC, date, datetime
from pathlib import Path

from pydantic import Field, SecretStr

from canon.core.canonical import sha256
from canon.core.config_files import load
from canon.core.errors import ContractError, UnavailableError
from canon.core.records import Record
from canon.core.settings import settings

_SHORTEST = 16
_WINDOW_SECONDS = 60


class Token(Record):
    token: SecretStr
    tenant_id: str = Field(min_length=1)
    owner: str = Field(pattern=r"\S")
    """The name that its approvals record."""
    folder: str = "."
    """The part of the data root that it may read."""
    expires: date | None = None
    """Its last day, in UTC."""

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires < datetime.now(UTC).date()


class _File(Record):
    tokens: tuple[Token, ...] = Field(min_length=1)


def digest(secret: str) -> str:
    """The key under which a token is looked up, so that the time of a look-up does not leak the token."""
    return sha256(secret.encode(errors="replace"))


def load_tokens(path: Path | None) -> dict[str, Token]:
    listed = load(_File, path, "tokens").tokens if path else ()
    tokens = {digest(secret): t for t in listed if len(secret := t.token.get_secret_value()) >= _SHORTEST}
    if len(tokens) < len(listed):
        raise ContractError("bad_tokens", f"{path}: each token needs {_SHORTEST} characters, and may stand only once.")
    unbounded = [token.owner for token in listed if "folder" not in token.model_fields_set]
    if unbounded and len({token.tenant_id for token in listed}) > 1:
        raise ContractError(
            "bad_tokens",
            f"{path}: with several tenants, each token needs a folder, and that of {unbounded[0]} has none. "
            'Give "folder": "." if it may read the documents of all.',
        )
    if shared := settings().api_token:
        tokens.setdefault(
            digest(shared.get_secret_value()), Token(token=shared, tenant_id="local", owner="RAR_API_TOKEN")
        )
    return tokens


class RateLimit:
    """For the event loop's thread alone."""

    def __init__(self) -> None:
        self._limit = settings().api_rate_limit
        self._recent: dict[Token | None, deque[float]] = defaultdict(lambda: deque(maxlen=self._limit))

    def count(self, token: Token | None) -> None:
        recent, now = self._recent[token], time.monotonic()
        if 0 < self._limit == len(recent) and (wait := recent[0] + _WINDOW_SECONDS - now) > 0:
            message = f"That is more than {self._limit:,} requests a minute (RAR_API_RATE_LIMIT). Wait, and try again."
            raise UnavailableError("rate_limited", message, wait)
        recent.append(now)
