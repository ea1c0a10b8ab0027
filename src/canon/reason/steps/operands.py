"""The values that a formula's terms stand for. Showing a reviewed run needs this, and no reader."""

from collections.abc import Mapping

from canon.record.formulas import terms
from canon.record.values import parsed
from canon.text.typed_values import stated_values


def literal(name: str) -> str | None:
    """The value of a term such as `30 days` or `P1M`."""
    if name.startswith("p") and len(name) > 2 and parsed(name.upper()):
        return name.upper()
    found = stated_values(name)
    is_period = len(found) == 1 and found[0].kind == "duration" and found[0].end - found[0].start == len(name)
    return found[0].value if is_period else None


def signed_values(formula: str, rows: Mapping[str, str | None]) -> tuple[list[tuple[str, str]], list[str]]:
    """The formula's terms as values, and the names of those that have none. `rows` has the value of each row."""
    found = [(term, rows[term.name] if term.name in rows else literal(term.name)) for term in terms(formula)]
    lacking = dict.fromkeys(term.name for term, value in found if value is None)
    return [(term.sign, value) for term, value in found if value], list(lacking)
