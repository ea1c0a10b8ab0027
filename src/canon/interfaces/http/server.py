"""What a server holds, and what of that one caller may use."""

import asyncio
import os
import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from canon.app.access_limits import AccessLimits
from canon.app.keys import private_key
from canon.app.options import Options
from canon.app.tenant_files import home_of
from canon.core.errors import ContractError
from canon.core.private_files import make_folder, new_file
from canon.core.records import Record
from canon.core.settings import Settings, settings
from canon.interfaces.http.readings import Readings
from canon.interfaces.http.run_queue import Done, RunQueue
from canon.interfaces.http.tokens import RateLimit, Token, load_tokens
from canon.interfaces.http.workspace.followed import EndedRun, FollowedRuns, UnfinishedRun
from canon.reason.readers.interface import ReadingKind
from canon.reason.readers.registry import choose
from canon.store.run import StoredRun


def named_store(given: Settings) -> Path | None:
    return given.db_path if "db_path" in given.model_fields_set else given.server_db_path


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
        self.readings, self.followed = Readings(given.concurrent_runs), FollowedRuns()

    def without_paths(self, message: str) -> str:
        """Where the data root and the store lie is the server's own business."""
        for folder in (self.access.store.parent, self.access.root):
            if folder.name:
                message = message.replace(f"{folder}{os.sep}", "").replace(str(folder), folder.name)
        return message


def write_whole(path: Path, content: Record | bytes) -> None:
    """For a file in a tenant's home, which others may be reading."""
    make_folder(path.parent)
    draft = path.with_name(f"{uuid.uuid4().hex}.part")
    new_file(draft).write_bytes(content if isinstance(content, bytes) else content.model_dump_json().encode())
    draft.replace(path)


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
        return home_of(self.options)

    @property
    def may_upload(self) -> bool:
        """Whether uploads are on, and no other tenant can read any part of this caller's root."""
        others = (token for token in self.server.tokens.values() if token.tenant_id != self.tenant_id)
        roots, own = {(self.server.access.root / token.folder).resolve() for token in others}, self.access.root
        is_shared = any(root.is_relative_to(own) or own.is_relative_to(root) for root in roots)
        return settings().max_upload_bytes > 0 and not is_shared

    def open(self, run_id: str) -> StoredRun:
        return self.options.store().open(run_id)

    def folder(self, location: str) -> str:
        """Where a run read, as the caller would name it. Of a folder outside their root, only the last name."""
        path, root = Path(os.path.normpath(location)), self.access.root
        return path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name

    def follow(self, run_id: str) -> AbstractContextManager[EndedRun | UnfinishedRun]:
        return self.server.followed.holding(self.options.store(), run_id)

    def name(self, given: str) -> str:
        """The name to record. A token's owner counts, whatever is given."""
        return self.token.owner if self.token else given

    async def do(self, work: Callable[[Options], Done]) -> Done:
        return await asyncio.wrap_future(self.server.queue.submit(work, self.options))

    async def leave(self, work: Callable[[Options], StoredRun], resumed: str | None = None) -> str:
        return await asyncio.wrap_future(self.server.queue.accept(work, replace(self.options, run_id=resumed)))
