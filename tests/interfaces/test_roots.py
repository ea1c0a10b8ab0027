from importlib import import_module

import pytest


@pytest.mark.parametrize(
    ("root", "home"),
    [
        ("bijux_canon_reason", "canon.reason"),
        ("bijux_canon_agent", "canon.agent"),
        ("bijux_agent", "canon.agent"),
        ("agentic_flows", "bijux_canon_runtime"),
    ],
)
def test_an_older_root_gives_the_same_objects(root, home):
    names = {}
    exec(f"from {root} import *", names)
    del names["__builtins__"]
    assert len(names) > 1
    assert names == {name: getattr(import_module(home), name) for name in names}
