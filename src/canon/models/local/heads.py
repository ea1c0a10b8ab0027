"""Linear models on a reading model's inner state, which knows more than its reply says. benchmarks/fit.py fits them."""

import json
from functools import cache, cached_property
from importlib.resources import files

from canon.core.canonical import fingerprint
from canon.core.records import Record
from canon.models.local.catalog import Model


class Heads(Record):
    bias: float
    reply: float
    state: tuple[float, ...]
    """These three give the log odds that a passage answers a query, from the model's own and from its state."""
    attention: tuple[float, ...]
    """What each attention head counts towards the sentence that a reply rests on."""

    @cached_property
    def version(self) -> str:
        return fingerprint(self.to_json())


def heads_of(model: Model) -> Heads | None:
    return _fitted().get(model.tool("instruct").version)


@cache
def _fitted() -> dict[str, Heads]:
    table = json.loads(files(__package__).joinpath("heads.json").read_bytes())
    return {name: Heads.model_validate(heads) for name, heads in table.items()}
