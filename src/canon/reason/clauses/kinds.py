"""The kinds of clause that Canon has a finder for."""

import csv
import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from canon.core.config_files import unknown
from canon.core.errors import ContractError
from canon.core.records import Record
from canon.text.words import words

NONE = "none"
"""Stands in place of a kind, to keep a question from being matched to one."""


class Kind(NamedTuple):
    name: str
    title: str
    statement: str
    """What holds of a contract that has the clause. An NDA's clause may also deny it. Names and dates have none."""

    @property
    def is_of_ndas(self) -> bool:
        return self.name.startswith("nda-")


@cache
def kinds() -> dict[str, Kind]:
    """In the order of the fitted weights."""
    with Path(__file__).with_name("kinds.csv").open(encoding="utf-8", newline="") as file:
        return {row["name"]: Kind(**row) for row in csv.DictReader(file)}


class KindOfClause(Record):
    """With its accuracy on labelled contracts that its finder was not fitted on."""

    name: str
    title: str
    contracts: int
    with_it: int
    """How many of the contracts have the clause."""
    first: float
    """Of those, the share in which the finder's best passage is it."""
    correct: float
    """Of all, the share in which Canon gives the clause, or rightly gives none."""


def clauses() -> list[KindOfClause]:
    """The kinds of clause that a question may name under `clause`."""
    measured = json.loads(Path(__file__).with_name("measured.json").read_bytes())
    return [KindOfClause(name=kind.name, title=kind.title, **measured[kind.name]) for kind in kinds().values()]


def kind_name(given: str) -> str:
    """A kind as a user typed it: `Governing Law` will do."""
    if not is_kind(given):
        raise ContractError(
            "unknown_clause", f"{unknown('kind of clause', given, kinds())}. `canon clauses` lists them."
        )
    return _spelt(given)


def is_kind(given: str) -> bool:
    return _spelt(given) in (*kinds(), NONE)


def _spelt(given: str) -> str:
    return "-".join(words(given)).replace("licence", "license").replace("favoured", "favored")
