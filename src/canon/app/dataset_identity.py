"""Which dataset the documents in a folder are. Decisions, reuse, impact and erasure never cross between two.

A place, a name or a shared template alone is weak evidence, as two clients may have them in common. So Canon also
notes the folder's inode and time of creation, which move with it, and which a new folder in its place does not get.
"""

import os
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from os.path import lexists
from pathlib import Path

from canon.app.datasets import BoundDataset, inode_of
from canon.app.renames import rewritten
from canon.core.operating_system import created_at
from canon.record.manifest import FlowManifest
from canon.record.scopes import container_of, file_of, is_numbered
from canon.store.datasets import Datasets, Identity, KnownDataset, Use, key_for_name, key_in, names_of
from canon.store.store import Store
from canon.store.tables import DataRead

_MOSTLY = 0.5
_MOVED = "The folder has moved or was renamed. It is the same dataset as before, so its decisions carry over."
_REPLACED = "Earlier reviews in this folder were of other files, so their decisions do not carry over."


def identify(data: BoundDataset, store: Store, given_id: str | None = None) -> Identity:
    """`given_id` is what the user has said outright. An id that fits several datasets is refused."""
    known, folder = store.datasets(), os.path.realpath(data.location)
    if given_id is None:
        return _by_folder(data, folder, known, store)
    if fitting := known.fitting(given_id):
        dataset = _meant(given_id, fitting, data, known)
        return Identity(dataset.key, given_id, folder if dataset.is_at(folder) else None)
    if key := key_in(given_id):
        return Identity(key, given_id, folder if key == known.new_key(folder) else None)
    if given_id in names_of(folder):
        return replace(_by_folder(data, folder, known, store), id=given_id)
    return Identity(key_for_name(given_id), given_id)


def declared_by(manifest: FlowManifest, data: BoundDataset, store: Store) -> Identity:
    """The `init` of 0.2.0 wrote the folder's name as the id, which is no statement that two folders are one."""
    given_id = manifest.dataset.dataset_id
    is_by_init = manifest.flow_id == f"{given_id}-review" and given_id == names_of(os.path.normpath(data.location))[0]
    return identify(data, store, None if is_by_init else given_id)


def _meant(name: str, fitting: list[KnownDataset], data: BoundDataset, known: Datasets) -> KnownDataset:
    """Of several, the one that has been read here before, or else the one that was given this very name."""
    here, folder = os.path.normpath(data.location), os.path.realpath(data.location)
    been_here = [dataset for dataset in fitting if here in dataset.locations or dataset.is_at(folder)]
    for found in (fitting, been_here, [dataset for dataset in fitting if dataset.home is None]):
        if len(found) == 1:
            return found[0]
    raise known.ambiguous(name, fitting)


def _by_folder(data: BoundDataset, folder: str, known: Datasets, store: Store) -> Identity:
    """The files' bytes count first, and then their names in this place."""
    homes = {one.key: one.last_at_home for one in known.by_key.values() if one.last_at_home}
    newest_first = sorted(homes.items(), key=lambda pair: pair[1].started_at, reverse=True)
    here = {key: last for key, last in newest_first if known.by_key[key].is_at(folder)}
    if same := next((key for key, last in here.items() if last.dataset_hash == data.dataset.hash), None):
        return Identity(same, known.id_of(same), folder)
    read, now = _last_read(here, store), data.digests
    shares = {key: _share(read[key].files, now) for key in here}
    if max(shares.values(), default=0) <= _MOSTLY:
        elsewhere = {key: last for key, last in homes.items() if key not in here}
        if moved := _moved(elsewhere, data, folder, store):
            return _with_id(moved, folder, known, _MOVED)
    likeliest = sorted(here, key=shares.__getitem__, reverse=True)
    staying = (key for key in likeliest if _has_stayed(here[key], read[key], data, store))
    if stayed := next(staying, None):
        return _with_id(stayed, folder, known)
    new = _with_id(known.new_key(folder), folder, known)
    advice = [f"{_REPLACED} To go on with them, give --dataset-id {known.by_key[key].sure_id}" for key in here]
    return replace(new, notices=tuple(advice[:1]))


def _has_stayed(use: Use, last: DataRead, data: BoundDataset, store: Store) -> bool:
    """In the very same folder one whole file is enough. Otherwise it takes half of the documents.

    So one paper that two clients' archives share, such as an index, does not make them one. Nor does a name such as
    `contract.pdf`: in a new folder it counts only with most of its text.
    """
    now, contents = data.digests, set(data.digests.values())
    kept = {source for source, digest in last.files.items() if digest in contents}
    named = {source for source in last.files.keys() - kept if _has_name_in(source, now)}
    kept |= data.left_out(last.files.keys() - kept - named)
    is_same_folder = _is_same_folder(use, last, data.location)
    is_new_folder = is_same_folder is False and data.location.is_dir()  # An editor saves one file as a new one.
    kept |= named - (rewritten(named, use.run_id, data, store) if is_new_folder else set())
    whole_files = {*map(container_of, kept)} - {*map(container_of, last.files.keys() - kept)}
    return bool(is_same_folder and whole_files) or len(kept) >= _MOSTLY * len(last.files)


def _is_same_folder(use: Use, last: DataRead, folder: Path) -> bool | None:
    """None where the file system does not tell. Runs of 0.1.0 and 0.2.0 noted no inode, and go by their time."""
    if (created := created_at(folder)) is None:
        return None
    if last.record.inode:
        return last.record.inode == inode_of(folder)
    return created <= datetime.fromisoformat(use.started_at).timestamp()


def _moved(others: Mapping[str, Use], data: BoundDataset, folder: str, store: Store) -> str | None:
    """The dataset that is gone from its place and had mostly these bytes. Of two that fit equally well, neither."""
    now, fits, inode = data.digests, {}, inode_of(data.location)
    for key, last in _last_read(others, store).items():
        if (share := _share(last.files, now)) <= _MOSTLY:
            continue
        home = Path(others[key].home or "")
        is_that_folder = inode is not None and last.record.inode == inode != inode_of(home)  # A disk may be cloned.
        is_still_home = any(_is_in(home, name) or _is_in(home, container_of(name)) for name in last.files)
        if is_that_folder or not (is_still_home or _is_a_sibling(last.files, now)):
            fits[key] = is_that_folder, share, len({*names_of(str(home))} & {*names_of(folder)})
    best = [key for key, fit in fits.items() if fit == max(fits.values())]
    return best[0] if len(best) == 1 else None


def _is_a_sibling(then: Mapping[str, str], now: Mapping[str, str]) -> bool:
    """Whether each has a file of its own, as two clients do who share most of their papers."""

    def has_own(files: Mapping[str, str], others: Mapping[str, str]) -> bool:
        contents = set(others.values())
        return any(not _has_name_in(source, others) and digest not in contents for source, digest in files.items())

    return has_own(then, now) and has_own(now, then)


def _has_name_in(source: str, files: Mapping[str, str]) -> bool:
    return source in files and not is_numbered(source)


def _with_id(key: str, folder: str, known: Datasets, *notices: str) -> Identity:
    coming = Use("~", "", "", key, "", folder, folder, None)  # "~" sorts after every time.
    return Identity(key, known.including([coming]).id_of(key), folder, notices)


def _last_read(last_uses: Mapping[str, Use], store: Store) -> dict[str, DataRead]:
    """By the dataset's key."""
    read = store.data_read_by(*(last.run_id for last in last_uses.values()))
    return {key: read[last.run_id] for key, last in last_uses.items()}


def _share(then: Mapping[str, str], now: Mapping[str, str]) -> float:
    """How much of the larger has the same bytes as the other."""
    old, new = set(then.values()), set(now.values())
    return len(old & new) / max(len(old), len(new), 1)


def _is_in(place: Path, source: str) -> bool:
    """Whether a file of that name is there, even if a run leaves it out. A dataset may be one file."""
    return os.path.isfile(place) or lexists(place / file_of(source))  # noqa: PTH113 - never raises
