"""Which dataset the documents in a folder are. Decisions, reuse, impact and erasure never cross between two."""

import os
from collections.abc import Mapping
from os.path import isfile, lexists
from pathlib import Path

from canon.app.datasets import BoundDataset
from canon.record.scopes import file_of
from canon.store.datasets import Datasets, Identity, KnownDataset, Use, key_for_name, key_in, names_of
from canon.store.store import Store

_MOSTLY = 0.5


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
        found = _by_folder(data, folder, known, store)
        return Identity(found.key, given_id, folder, found.has_moved)
    return Identity(key_for_name(given_id), given_id)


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
    files, now = _files(here, store), data.digests
    shares = {key: _share(files[key], now) for key in here}
    if max(shares.values(), default=0) <= _MOSTLY:
        elsewhere = {key: last for key, last in homes.items() if key not in here}
        if moved := _moved(elsewhere, data, folder, store):
            return _with_id(moved, folder, known, has_moved=True)
    if any(shares.values()):
        return _with_id(max(shares, key=shares.__getitem__), folder, known)
    by_names = (key for key in here if _is_there(files[key], folder))
    return _with_id(next(by_names, None) or known.new_key(folder), folder, known)


def _moved(others: Mapping[str, Use], data: BoundDataset, folder: str, store: Store) -> str | None:
    """The dataset that is gone from its place and had mostly these bytes. Of two that fit equally well, neither.

    A place that is still there counts as left only if the very same files have turned up here.
    """
    its_hash, now, fits = data.dataset.hash, data.digests, {}
    maybe = {key: last for key, last in others.items() if last.dataset_hash == its_hash or not lexists(last.home or "")}
    for key, files in _files(maybe, store).items():
        home = maybe[key].home or ""
        if (share := _share(files, now)) > _MOSTLY and not _is_there(files, home):
            fits[key] = share, len({*names_of(home)} & {*names_of(folder)})
    best = [key for key, fit in fits.items() if fit == max(fits.values())]
    return best[0] if len(best) == 1 else None


def _with_id(key: str, folder: str, known: Datasets, *, has_moved: bool = False) -> Identity:
    coming = Use("~", "", "", key, "", folder, folder, None)  # "~" sorts after every time.
    return Identity(key, known.including([coming]).id_of(key), folder, has_moved)


def _files(last_uses: Mapping[str, Use], store: Store) -> dict[str, dict[str, str]]:
    """By the dataset's key."""
    read = store.data_read_by(*(last.run_id for last in last_uses.values()))
    return {key: read[last.run_id].files for key, last in last_uses.items()}


def _share(then: Mapping[str, str], now: Mapping[str, str]) -> float:
    """How much of the larger has the same bytes as the other."""
    old, new = set(then.values()), set(now.values())
    return len(old & new) / max(len(old), len(new), 1)


def _is_there(files: Mapping[str, str], place: str) -> bool:
    """Whether any of the files still has its name there, even if a run leaves it out."""
    return isfile(place) or any(lexists(Path(place, file_of(source))) for source in files)  # noqa: PTH113
