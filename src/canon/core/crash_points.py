"""Named commit points, at which a test can kill the process."""

import os
from collections import Counter

_passed: Counter[str] = Counter()


def commit_point(name: str) -> None:
    """Die without any clean-up if `CANON_CRASH_AT` is `name`, or `name:N` and this is the Nth time here."""
    wanted, _, time = os.environ.get("CANON_CRASH_AT", "").partition(":")
    if wanted == name:
        _passed[name] += 1
        if _passed[name] == int(time or 1):
            os._exit(137)
