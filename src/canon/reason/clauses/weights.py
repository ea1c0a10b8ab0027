"""Where the fitted weights lie. The scripts in benchmarks/clauses write them."""

from functools import cache
from pathlib import Path

from canon.core.canonical import sha256

FOLDER = Path(__file__).parent
FINDERS, MATCHER, LESSONS = "finders.npz", "matcher.json.gz", "lessons.json"


def path(name: str) -> Path:
    return FOLDER / name


@cache
def version(name: str) -> str:
    return sha256(path(name).read_bytes())[:16]
