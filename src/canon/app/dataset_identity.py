"""Which dataset the documents in a folder are. Decisions, reuse, impact and erasure never cross between two."""

import os
from collections.abc import Mapping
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
    """Shared bytes count for more than a shared place, so that two clients' folders can swap places."""
    now = {source: entry.sha256 for source, entry in data.dataset.entries.items()}
    homed = sorted(filter(_last_use, known.by_key.values()), key=_last_use, reverse=True)
    here = [dataset for dataset in homed if dataset.is_at(folder)]
    if same := next((dataset for dataset in here if _last_use(dataset)[1] == data.dataset.hash), None):
        return Identity(same.key, known.id_of(same.key), folder)
    files = {dataset.key: _files(dataset, store) for dataset in here}
    found = max(here, key=lambda dataset: _share(files[dataset.key], now), default=None)
    is_mostly_there = found is not None and _share(files[found.key], now) > _MOSTLY
    elsewhere = [] if is_mostly_there else [dataset for dataset in homed if dataset not in here]
    if moved := _moved(elsewhere, folder, now, data.dataset.hash, store):
        return _with_id(moved.key, folder, known, has_moved=True)
    if found is None or not _share(files[found.key], now):
        found = next((dataset for dataset in here if _is_there(files[dataset.key], folder)), None)
    return _with_id(found.key if found else known.new_key(folder), folder, known)


def _moved(
    others: list[KnownDataset], folder: str, now: Mapping[str, str], data_hash: str, store: Store
) -> KnownDataset | None:
    """The dataset that is gone from its place and had mostly these bytes. Of two that fit equally well, neither."""
    fits = {}
    for dataset in others:
        if os.path.exists(dataset.home or "") and _last_use(dataset)[1] != data_hash:  # noqa: PTH110 - never raises
            continue  # A place that is still there counts as left only by the very same files.
        files = _files(dataset, store)
        if (share := _share(files, now)) > _MOSTLY and not _is_there(files, dataset.home or ""):
            fits[dataset.key] = share, len({*dataset.names} & {*names_of(folder)})
    best = [dataset for dataset in others if fits.get(dataset.key) == max(fits.values(), default=())]
    return best[0] if len(best) == 1 else None


def _with_id(key: str, folder: str, known: Datasets, *, has_moved: bool = False) -> Identity:
    coming = Use("~", "", "", key, "", folder, folder, None)  # "~" sorts after every time.
    return Identity(key, known.including([coming]).id_of(key), folder, has_moved)


def _last_use(dataset: KnownDataset) -> tuple[str, ...]:
    use = dataset.last_at_home
    return (use.started_at, use.dataset_hash) if use else ()


def _files(dataset: KnownDataset, store: Store) -> Mapping[str, str]:
    return store.dataset_of(dataset.last_at_home.run_id)[1] if dataset.last_at_home else {}


def _share(then: Mapping[str, str], now: Mapping[str, str]) -> float:
    """How much of the larger has the same bytes as the other."""
    old, new = set(then.values()), set(now.values())
    return len(old & new) / max(len(old), len(new), 1)


def _is_there(files: Mapping[str, str], place: str) -> bool:
    """Whether any of the files still has its name there, even if a run leaves it out."""
    return os.path.isfile(place) or any(os.path.lexists(Path(place, file_of(source))) for source in files)  # noqa: PTH113
