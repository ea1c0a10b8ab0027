"""Limits and locations, each set by an environment variable. None of them decides what a document says.

They are not read by pydantic-settings, which would add to the start of every command.
"""

import os
from functools import lru_cache
from pathlib import Path

import platformdirs
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, SecretStr, ValidationError

from canon.core.errors import ContractError
from canon.core.records import Record

_MB = 1024 * 1024


class Settings(Record):
    db_path: Path = Path(".canon/runs.duckdb")
    cache_dir: Path = Field(default_factory=lambda: platformdirs.user_cache_path("canon"))
    """Extracted text, indexes and embeddings. Safe to delete."""
    max_cache_bytes: PositiveInt = 4096 * _MB
    model_dir: Path = Field(default_factory=lambda: platformdirs.user_cache_path("canon-models"))
    model_threads: NonNegativeInt = 0
    """How many threads a local model may use; 0 means one for each core."""
    max_document_bytes: PositiveInt = 256 * _MB
    max_members: PositiveInt = 50_000
    max_bundle_bytes: PositiveInt = 1024 * _MB
    max_config_bytes: PositiveInt = 32 * _MB
    max_config_depth: PositiveInt = 64
    max_question_chars: PositiveInt = 4_000
    max_steps: PositiveInt = 1_000_000
    store_wait_seconds: PositiveFloat = 30
    worker_wait_seconds: PositiveFloat = 30
    concurrent_calls: PositiveInt = 4
    """How many requests to a chat model may be under way at once."""
    log_path: str | None = None
    """The file for a line of JSON on each run, step and call, or `-` for standard error."""
    strict: str = ""
    """`1` makes every run strict."""
    corpus_max_bytes: NonNegativeInt = 0
    """This and the next three limit a `reason run`. 0 is no limit."""
    run_disk_quota_bytes: NonNegativeInt = 0
    run_time_budget_sec: NonNegativeFloat = 0
    run_cpu_budget_sec: NonNegativeFloat = 0
    data_root: Path = Path()
    """This and the rest are the HTTP server's."""
    tokens_path: Path | None = None
    signing_key_path: Path | None = None
    server_reader: str = "local"
    server_base_url: str | None = None
    concurrent_runs: PositiveInt = 4
    max_queued_runs: NonNegativeInt = 64
    max_upload_bytes: NonNegativeInt = 256 * _MB
    """Of one file. 0 turns uploads off."""
    server_db_path: Path | None = None
    """The server's store, unless `db_path` is given."""
    api_token: SecretStr | None = None
    api_rate_limit: NonNegativeInt = 6000
    """Requests a minute for each token. 0 is no limit."""


VARIABLES = {name: f"CANON_{name.upper()}" for name in Settings.model_fields} | {
    "strict": "BIJUX_CANON_RUNTIME_STRICT",
    "corpus_max_bytes": "RAR_RETRIEVAL_CORPUS_MAX_BYTES",
    "run_disk_quota_bytes": "RAR_RUN_DISK_QUOTA_BYTES",
    "run_time_budget_sec": "RAR_RUN_TIME_BUDGET_SEC",
    "run_cpu_budget_sec": "RAR_RUN_CPU_BUDGET_SEC",
    "server_db_path": "AGENTIC_FLOWS_DB_PATH",
    "api_token": "RAR_API_TOKEN",
    "api_rate_limit": "RAR_API_RATE_LIMIT",
}
"""The variable of each setting. Those that bijux-canon had keep its names."""

_READ_IN_ORDER = (("strict", "AGENTIC_FLOWS_STRICT"), *VARIABLES.items())


def chat_url(provider: str) -> str | None:
    """The server that the environment names for a chat provider, with its secrets."""
    return os.environ.get(f"{provider.upper()}_BASE_URL")


def settings() -> Settings:
    """The settings as the environment has them now."""
    present = set(os.environ)  # Asking it for a variable that is not set is slow.
    given = tuple((name, value) for name, key in _READ_IN_ORDER if key in present and (value := os.environ.get(key)))
    return _settings(given, os.environ.get("HOME"), os.environ.get("XDG_CACHE_HOME"))


def variables_under(prefix: str) -> dict[str, str]:
    """For settings that are nested too deeply to have a field each here, such as a brief's."""
    return {name: value for name, value in sorted(os.environ.items()) if name.startswith(prefix) and value}


@lru_cache(maxsize=8)
def _settings(given: tuple[tuple[str, str], ...], *homes: str | None) -> Settings:
    """`homes` is only part of the cache's key: the default folders follow from it, and are slow to work out."""
    try:
        return Settings.model_validate(dict(given))
    except ValidationError as error:
        problem = error.errors()[0]
        raise ContractError("bad_setting", f"{VARIABLES[str(problem['loc'][0])]}: {problem['msg']}.") from None
