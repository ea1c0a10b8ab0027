"""Where the service keeps what a tenant has beside its runs."""

from pathlib import Path

from canon.app.options import Options
from canon.core.canonical import sha256

HELD = "held.json"
"""In a review's folder: the decisions that wait for its run to end."""


def home_of(options: Options) -> Path:
    store = options.store_path
    return store.with_name(f"{store.name}.tenants") / sha256(options.tenant().encode())[:32]


def review_folder(options: Options, run_id: str) -> Path:
    """`run_id` is a whole id that the store or the server gave out, and never a caller's text."""
    return home_of(options) / "reviews" / run_id
