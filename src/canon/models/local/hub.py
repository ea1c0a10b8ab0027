"""Brings a model into the model folder, whole or not at all. Once it is there, the network is never asked again."""

import json
import re
import shutil
from pathlib import Path

from canon.core.crash_points import commit_point
from canon.core.errors import CanonError
from canon.core.progress import Progress, silent
from canon.core.settings import settings
from canon.models.local.catalog import CONVERSION, GRAPH, WEIGHTS, Model, digests, file_digest, folder_revision

_INVENTORY = "inventory.json"


def pull(model: Model, progress: Progress = silent) -> Path:
    """The folder that holds the model, ready to run. A missing or damaged one is fetched first."""
    home = _home(model)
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


def is_pulled(model: Model) -> bool:
    return _is_intact(_home(model))


def _home(model: Model) -> Path:
    return settings().model_dir / re.sub(r"[^\w.-]", "--", f"{model.tool('').version}--{CONVERSION}")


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
        from canon.models.local.download import download

        download(model, staging, progress)
    if (staging / WEIGHTS).exists():
        from canon.models.local.conversion import convert

        progress(f"Preparing {model.name}", 0, 1)
        convert(staging, model)
        (staging / WEIGHTS).unlink()
        progress(f"Preparing {model.name}", 1, 1)
    files = (path for path in staging.iterdir() if path.name != _INVENTORY)
    inventory = {path.name: (_stamp(path), file_digest(path)) for path in files}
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
    for name in files.keys() - ({WEIGHTS} if GRAPH in files else set()):
        shutil.copyfile(folder / name, staging / name)
