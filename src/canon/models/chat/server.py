"""What this process has learnt of a model at an address. Behind a gateway, no name would tell it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class Server:
    refused: set[str] = field(default_factory=set)
    """The settings that it does not take."""
    thinks: bool = False
    """It has run out of tokens before it got to its reply."""
    one_at_a_time: bool = False
    """Its requests share one context, which has been too small for several."""
    _under_way: int = 0
    _changed: threading.Condition = field(default_factory=threading.Condition)

    @contextmanager
    def slot(self) -> Iterator[bool]:
        """Gives whether the request is certain to have the server to itself, as far as this process goes."""
        with self._changed:
            self._changed.wait_for(lambda: not (self.one_at_a_time and self._under_way))
            self._under_way += 1
            is_alone = self.one_at_a_time
        try:
            yield is_alone
        finally:
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()


_servers: dict[tuple[str, str | None], Server] = {}


def server_of(model: str, base_url: str | None) -> Server:
    return _servers.setdefault((model, base_url), Server())
