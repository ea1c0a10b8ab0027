"""Binding a manifest's dataset to the bytes on disk."""

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from canon.app.access_limits import AccessLimits
from canon.app.options import Options
from canon.core.canonical import encode, fingerprint, sha256
from canon.core.errors import ContractError
from canon.core.operating_system import created_at, uri_paths
from canon.ingest.containers.unpacking import CONTAINERS, unpack
from canon.ingest.dataset import Dataset, scan
from canon.ingest.file_types import format_of
from canon.ingest.selection import Selection
from canon.ingest.skipped import SkipError
from canon.record.header import DatasetRecord, Header, SkippedFile
from canon.record.manifest import DatasetDescriptor, FlowManifest
from canon.record.plan import ExecutionPlan
from canon.record.scopes import container_of, file_of

_BARE_DIGESTS = {32: "md5", 64: "sha256"}


@dataclass(frozen=True)
class BoundDataset:
    """Documents as they are now, and where they lie."""

    location: Path
    dataset: Dataset

    def hash_as(self, declared: str) -> str:
        """The data's hash, in the form in which the manifest gives it."""
        if len(declared) in _BARE_DIGESTS and re.fullmatch("[0-9a-fA-F]+", declared) and self.location.is_file():
            with self.location.open("rb") as file:
                return hashlib.file_digest(file, _BARE_DIGESTS[len(declared)]).hexdigest()
        return self.dataset.hash

    def matches(self, declared: DatasetDescriptor) -> bool:
        return self.hash_as(declared.dataset_hash) == declared.dataset_hash.lower()

    def check(self, declared: DatasetDescriptor) -> None:
        if not self.matches(declared):
            is_digest = re.fullmatch("(sha256:)?[0-9a-f]{32,}", declared.dataset_hash.lower())
            advice = "Restore the data, or declare a new version" if is_digest else "Put that hash in the manifest"
            raise ContractError(
                "dataset_changed",
                f"{self.location} is not the dataset that was declared: dataset_hash is {declared.dataset_hash}, and "
                f"the data's is {self.hash_as(declared.dataset_hash)}. {advice}.",
            )

    @property
    def version(self) -> str:
        return self.dataset.hash.removeprefix("sha256:")[:12]

    @property
    def digests(self) -> dict[str, str]:
        """Of each source."""
        return {source: entry.sha256 for source, entry in self.dataset.entries.items()}

    def left_out(self, sources: Iterable[str]) -> set[str]:
        """Those that are still in their place, though this dataset has no such document."""
        root, unread = self.dataset.root or self.location, set(sources) - self.dataset.entries.keys()
        containers = {container_of(source) for source in unread if "#" in source}
        members = {source for file in containers for source in _members_of(root, file)}
        if not self.location.is_dir():
            unread = {source for source in unread if container_of(source) == self.location.name}
        return {source for source in unread if source in members or os.path.lexists(root / file_of(source))}

    def inventory(self) -> bytes:
        return encode(self.digests)

    def record(self, plan: ExecutionPlan, inventory: bytes) -> DatasetRecord:
        dataset, warnings = self.dataset, self.dataset.warnings
        if dataset.language != "en" and any(task.runs_local_models for task in plan.tasks):
            warnings += (
                f"Most of the text is not English ({dataset.language}). In other languages the local models find the "
                "passage, and give no yes or no; a chat model can.",
            )
        return DatasetRecord(
            hash=dataset.hash,
            location=str(self.location),
            inode=inode_of(self.location),
            documents=len(dataset.sources),
            inventory=sha256(inventory),
            skipped=tuple(SkippedFile.model_validate(skipped.to_json()) for skipped in dataset.skipped),
            warnings=warnings,
            extractors=dataset.extractors,
        )


def _members_of(root: Path, file: str) -> list[str]:
    with suppress(OSError, SkipError):
        if format_of(file) in CONTAINERS:
            found = unpack(root / file, (root / file).stat().st_size, lambda names: True)
            return ["#".join([file, *member.names]) for member in found]
    return []


def inode_of(path: Path) -> str | None:
    """With its time of creation, since Linux gives the number of a deleted folder to the next one that is made."""
    with suppress(OSError):
        if created := created_at(path):
            return f"{path.stat().st_ino} {created:.6f}"
    return None


def read_data(path: Path, include: tuple[str, ...], exclude: tuple[str, ...], options: Options) -> BoundDataset:
    if options.access:
        options.access.admit(path)
    selection = Selection(include=include, exclude=exclude)
    dataset = scan(path, selection, leave_out=options.own_files, rehash=options.is_strict, progress=options.progress)
    return BoundDataset(path.absolute(), dataset)


def read_declared(manifest: FlowManifest, options: Options, location: Path | None = None) -> BoundDataset:
    declared, location = manifest.dataset, location or _locate(manifest, options.access)
    if any(task.uses == "pipeline" and task.params.get("reason_runs") for task in manifest.tasks.values()):
        from canon.export.agent.inputs import reason_runs_at

        if runs := reason_runs_at(options.access.admit(location) if options.access else location):
            return BoundDataset(location.absolute(), runs)
    data = read_data(location, declared.include, declared.exclude, options)
    return BoundDataset(data.location, data.dataset.declared_as(declared.dataset_hash.lower()))


def no_documents() -> BoundDataset:
    """For a problem that names no corpus. Every search finds nothing."""
    return BoundDataset(Path(os.devnull), Dataset(f"sha256:{fingerprint([])}", {}, (), None))


def documents_now(header: Header, options: Options) -> Dataset:
    """What now lies where a run read its documents."""
    return read_declared(header.plan.manifest, options, Path(header.dataset.location)).dataset


def _locate(manifest: FlowManifest, access: AccessLimits | None) -> Path:
    """Find the dataset's path. For a client of the service, only the data root is searched, and named in errors."""
    uri = manifest.dataset.storage_uri
    working = access.root if access else Path.cwd()
    folders = (Path(manifest._folder), working) if manifest._folder else (working,)
    tried = list(dict.fromkeys(folder / spelling for folder in folders for spelling in uri_paths(uri)))
    if access:
        tried = list(filter(access.holds, tried)) or [access.admit(tried[0])]
    if found := next((place for place in tried if os.path.exists(place)), None):  # noqa: PTH110 - never raises
        return found
    raise ContractError(
        "no_documents", f"dataset.storage_uri is {uri!r}, and there is nothing at {' or '.join(map(str, tried))}."
    )
