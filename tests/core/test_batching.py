"""Calls of several steps that are served together."""

from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.core.batching import as_batch, together


def run(scripts, serve, before_serving=lambda: None):
    """Each script is the keys of one step's calls. A step gives their results, or the first error."""

    def step(number, keys):
        try:
            return [together(key, (number, key), serve) for key in keys]
        except ValueError as error:
            return error

    return as_batch([partial(step, *script) for script in enumerate(scripts)], before_serving)


@given(st.lists(st.lists(st.sampled_from("abc"), max_size=3), min_size=1, max_size=6))
def test_each_call_gets_its_own_result_and_the_requests_are_always_the_same(scripts):
    requests = [], []
    for made in requests:
        results = run(scripts, lambda items, made=made: made.append(items) or items)
        assert results == [[(number, key) for key in keys] for number, keys in enumerate(scripts)]
    assert requests[0] == requests[1]
    assert all(len({key for _, key in items}) == 1 for items in requests[0])


def test_calls_with_one_key_share_a_request_and_its_error():
    requests = []

    def serve(items):
        requests.append([number for number, _ in items])
        if items[0][1] == "a":
            raise ValueError("down")
        return items

    assert list(map(str, run(["a", "b", "", "a"], serve))) == ["down", "[(1, 'b')]", "[]", "down"]
    assert requests == [[0, 3], [1]]


def test_nothing_is_served_once_the_run_has_stopped():
    def stopped():
        raise ValueError("stopped")

    assert list(map(str, run(["a", "a"], pytest.fail, stopped))) == ["stopped", "stopped"]
