"""Several questions in one request, and each one's part of the reply."""

import json
from collections.abc import Sequence

from canon.core.records import Json
from canon.models.chat.wire import Prompt, Turn, object_of

MOST_ITEMS = 25


def asking(prompt: Prompt, items: Sequence[dict[str, Json]]) -> Prompt:
    """The items come last, numbered from 1, so that all before them is the same in every request."""
    lines = (json.dumps({"id": number, **item}, ensure_ascii=False) for number, item in enumerate(items, 1))
    return prompt.but(turns=(Turn(role="user", content='{"items": [\n' + ",\n".join(lines) + "\n]}"),))


def results_schema(properties: dict[str, Json]) -> dict[str, Json]:
    """It does not depend on the number of items, since providers cache the schema as a part of the prompt."""
    return object_of({"results": list_of(object_of({"id": {"type": "integer"}, **properties}), MOST_ITEMS)})


def list_of(item: dict[str, Json], most: int) -> dict[str, Json]:
    """Given a list without a bound, a small model adds to it until it runs out of tokens."""
    return {"type": "array", "items": item, "maxItems": most}


def parts_of(text: str, count: int) -> list[str]:
    """The JSON of each item's result. It is empty where the reply has none for that item, or two that differ."""
    try:
        results = [result for result in json.loads(text)["results"] if isinstance(result, dict)]
    except (ValueError, RecursionError, TypeError, KeyError):
        results = []
    found = [
        {json.dumps(result) for result in results if str(result.get("id")) == str(number)}
        for number in range(1, count + 1)
    ]
    return [some.pop() if len(some) == 1 else "" for some in found]


def shares_of(total: int | None, count: int) -> list[int | None]:
    """Even shares of a request's tokens, which add up to the total."""
    return [None if total is None else total // count + (place < total % count) for place in range(count)]
