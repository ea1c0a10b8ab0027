"""What a client of the service may reach: the files in one folder, Canon's own steps, and the readers on offer."""

import os
from dataclasses import dataclass
from pathlib import Path

from canon.core.config_files import unknown
from canon.core.errors import ContractError
from canon.core.records import Json
from canon.core.settings import settings
from canon.reason.readers.interface import ReadingKind
from canon.reason.readers.registry import choose
from canon.record.manifest import FlowManifest
from canon.record.plan import BUILT_IN, Task

_ON_THIS_MACHINE = ("local", "lexical")
_SUBJECTS = {"questions", "statements", "query", "queries", "goal", "message"}
_OPEN_KEYS = _SUBJECTS | {"reader", "scope", "mode", "top_k", "min_confidence", "max_sentences", "strategy", "pipeline"}
"""The keys of a task under which no model, path or address can stand. A new key is refused until it is listed."""


@dataclass(frozen=True)
class AccessLimits:
    root: Path
    """Resolved, as is `store`."""
    store: Path
    reader: str = "local"
    """The default, and the only chat model on offer."""
    base_url: str | None = None

    @property
    def readers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.reader, *self.chat_readers, *_ON_THIS_MACHINE)))

    @property
    def chat_readers(self) -> tuple[str, ...]:
        """A chat model is also offered behind the local reader, where it is sent less."""
        if self.destination is None:
            return ()
        return (self.reader,) if self.reader.lower().startswith("local+") else (self.reader, f"local+{self.reader}")

    @property
    def destination(self) -> str | None:
        """Where the chat model is, if the server has one."""
        return choose(self.reader, ReadingKind.ANSWER, base_url=self.base_url).sends_to()

    def holds(self, path: Path) -> bool:
        """Whether the path, with links followed, is under the root, and is not hidden, the store's or a cache's."""
        if path.drive.startswith("\\") and path.drive.lower() != self.root.drive.lower():
            return False  # To resolve a path on another computer's share, Windows would sign in there.
        try:
            real = Path(os.path.realpath(path))
        except (OSError, ValueError):
            return False
        if not real.is_relative_to(self.root) or any(part[0] == "." for part in real.relative_to(self.root).parts):
            return False
        given = settings()
        caches = (given.cache_dir.resolve(), given.model_dir.resolve())
        return not any(
            place in caches
            or (place.parent == self.store.parent and f"{place.name}.".startswith(f"{self.store.name}."))
            for place in (real, *real.parents)
        )

    def admit(self, path: Path) -> Path:
        if not self.holds(path):
            raise ContractError(
                "outside_data_root",
                "That path leads outside the data root, to a hidden file or to Canon's own files. "
                "Name documents under the data root.",
            )
        return path

    def locate(self, given: str) -> Path:
        return self.admit(Path(os.path.normpath(self.root / given)))

    def choose(self, reader: Json) -> tuple[str, str | None]:
        """The name and the base URL of the reader that the caller asks for, or of the default."""
        if reader is not None and reader not in self.readers:
            raise _not_offered(unknown("reader on this server", str(reader), self.readers))
        name = reader or self.reader
        return name, self.base_url if name in self.chat_readers else None

    def admit_manifest(self, manifest: FlowManifest) -> None:
        """Refuse what the service does not offer. Call it before planning, which would open any model folder named."""
        for agent, task in manifest.tasks.items():
            if task.uses not in BUILT_IN:
                raise _not_offered(f"tasks.{agent}: {unknown('step on this server', task.uses, BUILT_IN)}")
            _, base_url = self.choose(task.params.get("reader", "lexical"))
            if task.params.get("base_url") != base_url:
                raise _not_offered(f"tasks.{agent}.with.base_url is not the address that this server has for it")
            if others := sorted(task.params.keys() - _OPEN_KEYS - {"base_url"}):
                raise _not_offered(f"tasks.{agent}.with.{others[0]} is not taken by this server")

    def admit_task(self, task: Task) -> None:
        """For any plan, also one that the command line has stored."""
        if task.functions:
            raise _not_offered(f"tasks.{task.agent}: {unknown('step on this server', task.functions[0], BUILT_IN)}")
        for tool in task.tools:
            if tool.external and tool not in choose(self.reader, ReadingKind.ANSWER, base_url=self.base_url).tools():
                raise _not_offered(f"tasks.{task.agent} calls a chat model that this server does not offer")


def _not_offered(what: str) -> ContractError:
    return ContractError("not_offered", f"{what}. The command line has no such limit.")
