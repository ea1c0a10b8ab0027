"""Which copies of a store are its own, wherever it has moved. An erasure reaches those, and no other store's."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from canon.core.errors import CanonError
from canon.store import tables
from canon.store.backup import NAME
from canon.store.store import Store

_ANOTHER = ""
"""Stands for the maker of a backup that was restored here, and that another store made."""


class Copies(NamedTuple):
    """Each is named by its DuckDB file."""

    own: list[Path]
    """Its backups, and the stores that a restore set aside."""
    lost: list[Path]
    """Its own, but gone or not whole."""
    foreign: list[Path]
    """Those of the store that this one was copied or restored from."""


def copies_of(store: Store) -> Copies:
    here, found, runs = store.database.path, Copies([], [], []), _run_ids(store)
    for folder in sorted(store.database.beside("replaced").glob("*/")):
        (found.own if (folder / NAME).exists() else found.lost).append(folder / NAME)
    for noted, maker in store.register.backups().items():
        if noted == here or noted.parent.parent.name.endswith(".replaced"):
            continue
        moved = _moved_along(noted, Path(maker), here) if maker else noted
        if moved not in (noted, here) and _is_copy(moved, runs):
            found.own.append(moved)
        elif maker == _ANOTHER or (maker and Path(maker) != here and _is_copy(Path(maker), runs)):
            found.foreign.append(noted)
        else:
            (found.own if _is_copy(noted, runs) else found.lost).append(noted)
    return Copies(*(list(dict.fromkeys(paths)) for paths in found))


def note_copy(store: Store, folder: Path) -> None:
    """A store whose register is lost can still be copied."""
    if store.register.path.exists():
        store.register.note_backup(folder.resolve() / NAME, str(store.database.path))


def note_restored(backup: Store, store: Store, own_before: list[Path]) -> None:
    """A backup is this store's own only if it was made here. So a trial restore elsewhere takes nothing over."""
    here, there = store.database.path, backup.database.path
    listed = backup.register.backups()
    noted, maker = next(reversed(listed.items()), (there, None))  # A backup's last entry is itself.
    made_at = (Path(maker), _moved_along(Path(maker), noted, there)) if maker else ()
    is_own = there in own_before or here in made_at
    for path in own_before:
        store.register.note_backup(path, str(here))
    if is_own:
        for path, its_maker in listed.items():
            if path != noted:
                store.register.note_backup(path, its_maker if its_maker is not None else str(here))
    store.register.note_backup(there, str(here) if is_own else _ANOTHER)


def _moved_along(path: Path, before: Path, now: Path) -> Path:
    """Where a path lies if it kept its place beside a file that has moved."""
    if path.anchor != before.anchor:
        return path
    return Path(os.path.normpath(now.parent / os.path.relpath(path, before.parent)))


def _is_copy(path: Path, runs: set[str]) -> bool:
    """Another store may have come to lie at a path. One whose runs cannot be told is taken for a copy."""
    if not path.is_file():
        return False
    theirs = _run_ids(Store(path, ""))
    return not theirs or not runs.isdisjoint(theirs)


def _run_ids(store: Store) -> set[str]:
    found = set(store.journals.run_ids())
    with suppress(CanonError):
        found.update(store.register.checkpoints())
    with suppress(CanonError), store.database.reading() as db:
        found.update(entry.summary.run_id for entry in tables.entries(db))
    return found
