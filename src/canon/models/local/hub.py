"""Brings a model into the model folder, whole or not at all. Once it is there, the network is never asked again."""

import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

from canon.core.crash_points import commit_point
from canon.core.errors import CanonError, UnavailableError
from canon.core.progress import Progress, silent
from canon.core.settings import settings
from canon.models.local.catalog import (
    CONFIG,
    GRAPH,
    PINNED,
    TOKENIZER,
    WEIGHTS,
    Model,
    digests,
    file_digest,
    folder_revision,
)

_INVENTORY = "inventory.json"
_WAYS_OUT = "Run `canon models pull` where there is a network, or use `--reader lexical`, which needs no model."


def pull(model: Model, progress: Progress = silent) -> Path:
    """The folder that holds the model, ready to run. A missing or damaged one is fetched first."""
    name = model.revision if model.is_folder else f"{model.name}--{model.revision}"
    home = settings().model_dir / re.sub(r"[^\w.-]", "--", name)
    if _is_intact(home):
        return home
    from filelock import FileLock

    try:
        home.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{home}.lock"):
            if not _is_intact(home):
                _install(model, home, progress)
    except OSError as error:
        raise CanonError(
            "model_not_stored",
            f"Cannot store the model {model.name} in {home.parent}: {error}. Set CANON_MODEL_DIR to a folder with "
            "room that you can write to, or use `--reader lexical`, which needs no model.",
        ) from error
    return home


def _is_intact(home: Path) -> bool:
    """Only a file whose size or time has changed is hashed again."""
    try:
        inventory = json.loads((home / _INVENTORY).read_bytes())
        return all(
            _stamp(home / name) == stamp or file_digest(home / name) == digest
            for name, (stamp, digest) in inventory.items()
        )
    except (OSError, ValueError):
        return False


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def _install(model: Model, home: Path, progress: Progress) -> None:
    staging = Path(f"{home}.partial")
    staging.mkdir(exist_ok=True)
    if model.is_folder:
        _copy(model, staging)
    else:
        _download(model, staging, progress)
    if not (staging / GRAPH).exists():
        from canon.models.local.graph import build

        unfinished = staging / f"{GRAPH}.partial"
        unfinished.write_bytes(build(staging, model.name))
        unfinished.replace(staging / GRAPH)
    inventory = {name: (_stamp(staging / name), digest) for name, digest in digests(staging).items()}
    (staging / _INVENTORY).write_text(json.dumps(inventory))
    commit_point("model_downloaded")
    shutil.rmtree(home, ignore_errors=True)
    staging.rename(home)


def _copy(model: Model, staging: Path) -> None:
    folder = Path(model.name)
    files = digests(folder)
    if folder_revision(files) != model.revision:
        raise CanonError(
            "model_changed", f"{folder} no longer holds the model that the plan names. Restore it, or plan again."
        )
    for name in files:
        shutil.copyfile(folder / name, staging / name)


def _download(model: Model, staging: Path, progress: Progress) -> None:
    def fetch(name: str, digest: str | None = None) -> bool:
        path = _fetch(model, name, staging / ".download", progress)
        if path and digest and file_digest(path) != digest:
            shutil.rmtree(staging)
            raise CanonError(
                "model_corrupt", f"{name} of {model.name} arrived with another digest than the pinned one. {_WAYS_OUT}"
            )
        return bool(path and path.replace(staging / path.name))

    if model in PINNED:
        complete = all(fetch(name, digest) for name, digest in PINNED[model].items())
    else:
        complete = fetch(CONFIG) and fetch(TOKENIZER) and any(map(fetch, (WEIGHTS, f"onnx/{GRAPH}", GRAPH)))
    if not complete:
        raise CanonError(
            "model_not_found",
            f"The hub has no {model.name} at {model.revision} with {CONFIG}, {TOKENIZER} and {WEIGHTS} or {GRAPH}. "
            "Check the name and the commit, or use `--reader lexical`, which needs no model.",
        )
    shutil.rmtree(staging / ".download")


def _fetch(model: Model, name: str, folder: Path, progress: Progress) -> Path | None:
    """None if the hub has no such file."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from httpx2 import HTTPError
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress(f"Downloading {model.name}", int(self.n), int(self.total or self.n))

    try:
        # With no network this fails at once, where the download would go on trying for half a minute.
        get_hf_file_metadata(hf_hub_url(model.name, name, revision=model.revision))
        return Path(hf_hub_download(model.name, name, revision=model.revision, local_dir=folder, tqdm_class=Bar))
    except (errors.RemoteEntryNotFoundError, errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
        return None
    except (HTTPError, ConnectionError, errors.LocalEntryNotFoundError, errors.XetDownloadError) as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise UnavailableError(
            "model_unavailable",
            f"The model {model.name} is not in {settings().model_dir} and cannot be downloaded ({cause}). {_WAYS_OUT}",
        ) from error
