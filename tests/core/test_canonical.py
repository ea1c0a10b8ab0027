import pytest
import rfc8785
from hypothesis import example, given, settings
from hypothesis import strategies as st

from canon.core.canonical import compact, decode, encode
from canon.core.errors import ContractError
from canon.core.records import Json, Record

scalars = (
    st.none()
    | st.booleans()
    | st.integers(-(2**53) + 1, 2**53 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
)
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=12)


class Holder(Record):
    value: Json


@settings(max_examples=500)
@given(values)
@example([1.0, -0.0, 1e-6, 1e-7, 2.5e-5, 1e-4, 1e15, 1e16, 0.1, 1e17, 1e20, 1e21, 2.0**53])
@example({"\U0001f511": 1, "\ufb33": {"b": 2.0, "a": 1}})
def test_the_fast_path_writes_what_the_reference_writes(value):
    assert encode(value) == rfc8785.dumps(value)
    assert encode(decode(encode(value))) == encode(value)
    for part in value if isinstance(value, list) else [value]:
        assert compact(Holder(value=part)) == rfc8785.dumps({"value": part})


@pytest.mark.parametrize("value", [float("nan"), float("inf"), 2**60, 10**400, {1: 2}, {"a"}, b"x", "\ud801"])
def test_what_json_cannot_hold_is_refused(value):
    with pytest.raises(ContractError, match="cannot be recorded"):
        encode({"value": value})
