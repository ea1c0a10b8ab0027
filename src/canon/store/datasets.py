"""Which runs are over the same dataset, and what each dataset is called.

A dataset is known by its key, which a run records when it starts. Its id is for people, and grows longer when another
folder of the same name turns up. Runs of 0.1.0 and 0.2.0 have no key, and are told apart by where they read.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path, PurePath
from typing import NamedTuple, Self

from canon.core.canonical import sha256
from canon.core.errors import ContractError
from canon.core.phrases import listed
from canon.record.header import DatasetRecord
from canon.store.run import RunSummary

_KEY_DIGITS = 12
_WITH_KEY = re.compile(rf".*@([0-9a-f]{{{_KEY_DIGITS}}})", re.DOTALL)


class Use(NamedTuple):
    """What one run's summary says of its dataset."""

    started_at: str
    run_id: str
    dataset_id: str
    dataset_key: str | None
    dataset_hash: str
    home: str | None
    location: str
    replay_of: str | None

    @classmethod
    def of(cls, run: RunSummary) -> Self:
        return cls(*(getattr(run, name) for name in cls._fields))


@dataclass
class KnownDataset:
    key: str
    given_id: str
    """The id that its first run declared."""
    home: str | None = None
    """Its folder. One that people made by naming it has none."""
    last_at_home: Use | None = None
    declared_ids: set[str] = field(default_factory=set)
    locations: set[str] = field(default_factory=set)

    @property
    def names(self) -> list[str]:
        """Shortest first."""
        return names_of(self.home) if self.home else [self.given_id]

    @property
    def sure_id(self) -> str:
        """An id that no other dataset can ever have."""
        return f"{self.names[0]}@{self.key}"

    def is_at(self, folder: str) -> bool:
        with suppress(OSError):
            return self.home is not None and (self.home == folder or Path(self.home).samefile(folder))
        return False


@dataclass(frozen=True)
class Identity:
    """The dataset that a new run reads."""

    key: str
    id: str
    home: str | None = None
    """The folder, where it is the dataset's own. Naming a dataset outright holds for that one run."""
    notices: tuple[str, ...] = ()

    @property
    def sure_id(self) -> str:
        return f"{names_of(self.home)[0]}@{self.key}" if self.home else self.id

    def stamped(self, record: DatasetRecord) -> DatasetRecord:
        return record.but(key=self.key, home=self.home, warnings=(*self.notices, *record.warnings))


class Datasets:
    """Those of one tenant."""

    def __init__(self, uses: Iterable[Use], occupants: Mapping[tuple[str, str], int] | None = None) -> None:
        """`occupants` tells apart the old runs of one place, by their content: see `old_runs.py`."""
        self._occupants = occupants or {}
        self.uses = sorted(uses, key=lambda use: use.started_at)
        self.by_key: dict[str, KnownDataset] = {}
        self.old_runs: dict[str, str] = {}
        """For each run that recorded no key, the key of its dataset."""
        for use in self.uses:
            key, home = (use.dataset_key, use.home) if use.dataset_key else self._place_old(use)
            dataset = self.by_key.setdefault(key, KnownDataset(key, use.dataset_id))
            dataset.declared_ids.add(use.dataset_id)
            dataset.locations.add(os.path.normpath(use.location))
            if home:
                dataset.home, dataset.last_at_home = home, use._replace(home=home)

    def including(self, uses: Iterable[Use]) -> "Datasets":
        return Datasets([*self.uses, *uses], self._occupants)

    def key_of(self, run: RunSummary | Use) -> str:
        return run.dataset_key or self.old_runs.get(run.run_id) or self._old_key(run)

    def identity_of(self, run: RunSummary, location: Path | None = None) -> Identity:
        """For a replay of the run, which reads at `location` unless it is made from the record."""
        dataset = self.including([Use.of(run)]).by_key[self.key_of(run)]
        folder = os.path.realpath(location) if location else None
        return Identity(dataset.key, run.dataset_id, folder if folder and dataset.is_at(folder) else None)

    def last_use(self, key: str) -> Use | None:
        """The newest that is known to have read the dataset's own folder or, where it has none, any."""
        if (dataset := self.by_key.get(key)) is None:
            return None
        return dataset.last_at_home or next(use for use in reversed(self.uses) if self.key_of(use) == key)

    def id_of(self, key: str) -> str:
        """The shortest name that fits no other dataset."""
        dataset = self.by_key[key]
        return next((name for name in dataset.names if len(self._by_name[name]) == 1), dataset.sure_id)

    def fitting(self, name: str) -> list[KnownDataset]:
        """A name that a dataset has outgrown still finds it, unless another now has that name."""
        if key := key_in(name):
            return [self.by_key[key]] if key in self.by_key else []
        earlier = [dataset for dataset in self.by_key.values() if name in dataset.declared_ids]
        return self._by_name.get(name) or self._by_name.get(PurePath(name).as_posix().lstrip("/")) or earlier

    def named(self, name: str) -> KnownDataset:
        """Raises unless exactly one fits."""
        if len(found := self.fitting(name)) == 1:
            return found[0]
        if found:
            raise self.ambiguous(name, found)
        known = listed(sorted(map(self.id_of, self.by_key))) or "none"
        raise ContractError("unknown_dataset", f"There is no dataset {name!r}. There are: {known}.")

    def ambiguous(self, name: str, found: list[KnownDataset]) -> ContractError:
        choices = listed([self.id_of(dataset.key) for dataset in found])
        return ContractError("ambiguous_dataset", f"{name!r} fits {len(found)} datasets. Name one of: {choices}.")

    def new_key(self, home: str) -> str:
        """The same for two runs that start in one new folder at once."""
        return next(key for number in count() if (key := _key("folder", home, number)) not in self.by_key)

    @cached_property
    def _by_name(self) -> dict[str, list[KnownDataset]]:
        found: defaultdict[str, list[KnownDataset]] = defaultdict(list)
        for dataset in self.by_key.values():
            for name in dataset.names:
                found[name].append(dataset)
        return dict(found)

    def _place_old(self, use: Use) -> tuple[str, str | None]:
        key = self.old_runs[use.run_id] = self._old_key(use)
        return key, None if use.replay_of in self.old_runs else old_home(use)

    def _old_key(self, run: RunSummary | Use) -> str:
        """A replay belongs with its original. An id that is not the folder's name was chosen by a person."""
        if run.replay_of in self.old_runs:
            return self.old_runs[run.replay_of]
        if home := old_home(run):
            return _key("folder", home, self._occupants.get((home, run.dataset_hash), 0))
        return key_for_name(run.dataset_id)


def names_of(folder: str) -> list[str]:
    """`contracts`, `zenith/contracts`, and so on up to the root."""
    parts = [part for part in PurePath(folder).as_posix().split("/") if part] or ["root"]
    return ["/".join(parts[-length:]) for length in range(1, len(parts) + 1)]


def key_in(name: str) -> str | None:
    return found[1] if (found := _WITH_KEY.fullmatch(name)) else None


def key_for_name(name: str) -> str:
    return _key("name", name)


def old_home(run: RunSummary | Use) -> str | None:
    folder = os.path.normpath(run.location)
    return folder if folder.endswith((f"/{run.dataset_id}", f"\\{run.dataset_id}")) else None


def _key(kind: str, text: str, number: int = 0) -> str:
    return sha256(os.fsencode(f"{kind} {number} {text}"))[:_KEY_DIGITS]
