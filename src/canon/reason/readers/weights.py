"""How what is measured of a passage adds up to a confidence, and the weights that were fitted for that."""

import json
import math
from functools import cache
from importlib.resources import files
from typing import Any

from pydantic import Field

from canon.core.records import Record

Features = dict[str, float]


class LogisticModel(Record):
    """A logistic model of how likely a candidate is to be right."""

    threshold: float = Field(ge=0, le=1)
    """The reader abstains below this confidence."""
    bias: float
    weights: Features

    def confidence(self, features: Features) -> float:
        logit = self.bias + math.fsum(weight * features.get(name, 0) for name, weight in self.weights.items())
        return round((1 + math.tanh(logit / 2)) / 2, 6)


def fitted(name: str) -> Any:
    """A field whose default is in weights.json, which benchmarks/fit.py writes."""
    return Field(default_factory=lambda: LogisticModel.model_validate(_table()[name]))


def log_odds(probability: float) -> float:
    """Between about -1 and 1, like the other features."""
    return math.log((probability + 0.002) / (1.002 - probability)) / 6


@cache
def _table() -> dict[str, Any]:
    return dict(json.loads(files(__package__).joinpath("weights.json").read_bytes()))
