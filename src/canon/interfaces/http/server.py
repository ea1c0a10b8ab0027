"""What a server holds, and what of that one caller may use."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from canon.app.access_limits import AccessLimits
from canon.app.keys import private_key
from canon.app.options import Options
from canon.core.canonical import sha256
from canon.core.errors import ContractError
from canon.core.settings import Settings
from canon.interfaces.http.run_queue import Done, RunQueue
from canon.interfaces.http.tokens import RateLimit, Token, load_tokens
from canon.readers.interface import ReadingKind
from canon.readers.registry import choose
from canon.store.run import StoredRun


def named_store(given: Settings) -> Path | None:
    if "db_path" in given.model_fields_set:
        return given.db_path
    return Path(named) if (named := os.environ.get("AGENTIC_FLOWS_DB_PATH")) else None


class Server:
    """Whatever is wrong with the settings is refused here, before any request."""

    def __init__(self, given: Settings) -> None:
        store, root = (named_store(given) or given.db_path).resolve(), given.data_root.resolve()
        if not root.is_dir():
            raise ContractError("bad_setting", f"The data root {root} is not a folder. Check --data-root.")
        self.access = AccessLimits(root, store, given.server_reader, given.server_base_url)
        if given.tokens_path and self.access.holds(given.tokens_path):
            message = f"Requests could name {given.tokens_path}. Move it out of the data root, or into a hidden folder."
            raise ContractError("bad_tokens", message)
        choose(given.server_reader, ReadingKind.ANSWER, base_url=given.server_base_url)
        self.tokens, self.rate = load_tokens(given.tokens_path), RateLimit()
        for folder in {token.folder for token in self.tokens.values()}:
            if not (self.access.holds(root / folder) and (root / folder).is_dir()):
                raise ContractError("bad_tokens", f"{given.tokens_path}: {folder} is not a folder in the data root.")
        self.signing_key = private_key(given.signing_key_path) if given.signing_key_path else None
        self.options = Options(store, access=self.access)
        self.queue = RunQueue(given.concurrent_runs, given.max_queued_runs)


@dataclass(frozen=True)
class Caller:
    server: Server
    token: Token | None
    tenant_id: str | None
    """None only where there are no tokens, and the request names no tenant."""

    @property
    def access(self) -> AccessLimits:
        whole = self.server.access
        return replace(whole, root=whole.locate(self.token.folder).resolve()) if self.token else whole

    @property
    def options(self) -> Options:
        return replace(self.server.options, tenant_id=self.tenant_id, access=self.access)

    @property
    def home(self) -> Path:
        """Holds the tenant's items and reasoning runs."""
        store = self.options.store_path
        return store.with_name(f"{store.name}.tenants") / sha256(self.options.tenant().encode())[:32]

    def open(self, run_id: str) -> StoredRun:
        return self.options.store().open(run_id)

    async def do(self, work: Callable[[Options], Done]) -> Done:
        return await asyncio.wrap_future(self.server.queue.submit(work, self.options))

    async def leave(self, work: Callable[[Options], StoredRun]) -> str:
        return await asyncio.wrap_future(self.server.queue.accept(work, self.options))
