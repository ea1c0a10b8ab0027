"""Fetches a model's files from the Hugging Face Hub. A download that broke off goes on from where it stopped."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from httpx2 import HTTPError, InvalidURL, TransportError

from canon.core.errors import CanonError, UnavailableError
from canon.core.progress import Progress
from canon.core.settings import settings
from canon.models.local.catalog import CONFIG, GRAPH, PINNED, TOKENIZER, WEIGHTS, Model, file_digest

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

from huggingface_hub import constants, errors, get_hf_file_metadata, get_session, hf_hub_url
from huggingface_hub.utils import build_hf_headers, http_stream_backoff  # type: ignore[attr-defined]

_WAYS_OUT = "Run `canon models pull` where there is a network, or use `--reader lexical`, which needs no model."
_BUSY = (408, 429, 500, 502, 503, 504)
"""The hub's client waits as long as such an answer asks, and tries again. Without a network it fails at once."""


def download(model: Model, folder: Path, progress: Progress) -> None:
    _check_proxy()
    try:
        sizes = _files(model)
        total, done = sum(filter(None, sizes.values())), 0
        label = f"Downloading {model.name} ({total / 1e6:,.0f} MB)"

        def report(held: int) -> None:
            progress(label, min(done + held, total), total)

        for name, size in sizes.items():
            path = folder / Path(name).name
            _fetch(_url(model, name), path, size, report)
            _verify(model, name, path)
            done += size or 0
    except (HTTPError, ConnectionError, errors.LocalEntryNotFoundError) as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        advice = "The hub is busy. Try again later: the download goes on from here." if _is_busy(error) else _WAYS_OUT
        raise UnavailableError(
            "model_unavailable",
            f"The model {model.name} is not in {settings().model_dir} and cannot be downloaded ({cause}). {advice}",
        ) from error


def _check_proxy() -> None:
    try:
        get_session()
    except (ValueError, InvalidURL):  # Its message would repeat the proxy's password.
        raise UnavailableError(
            "bad_proxy",
            "No model can be downloaded with these network settings. HTTPS_PROXY, HTTP_PROXY and ALL_PROXY must be "
            "addresses that start with http://, https:// or socks5://. Correct them, or use `--reader lexical`.",
        ) from None


def _url(model: Model, name: str) -> str:
    return hf_hub_url(model.name, name, revision=model.revision)


def _files(model: Model) -> dict[str, int | None]:
    """The name and size of each file to fetch. A mirror need not say the size."""
    sizes = {}
    for choices in ([CONFIG], [TOKENIZER], [WEIGHTS, f"onnx/{GRAPH}", GRAPH]):
        for name in choices:
            try:
                sizes[name] = _size(_url(model, name))
                break
            except (errors.RemoteEntryNotFoundError, errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
                continue
        else:
            raise CanonError(
                "model_not_found",
                f"The hub has no {model.name} at {model.revision} with {' or '.join(choices)}. "
                "Check the name and the commit, or use `--reader lexical`, which needs no model.",
            )
    return sizes


def _size(url: str) -> int | None:
    try:
        return get_hf_file_metadata(url).size or None
    except HTTPError as error:
        if not _is_busy(error):
            raise
    return get_hf_file_metadata(url, retry_on_errors=True).size or None


def _is_busy(error: Exception) -> bool:
    return isinstance(error, errors.HfHubHTTPError) and error.response.status_code in _BUSY


def _fetch(url: str, path: Path, size: int | None, report: Callable[[int], None]) -> None:
    """Asks again for the rest for as long as each try brings more of the file. One of no known size starts anew."""
    if size is None:
        _append(url, path, 0, report)
        return
    path.touch()
    while (held := path.stat().st_size) < size:
        try:
            _append(url, path, held, report)
        except TransportError:
            if path.stat().st_size <= held:
                raise
        if path.stat().st_size <= held:
            raise ConnectionError(f"the server sent only {held:,} of {size:,} bytes")


def _append(url: str, path: Path, held: int, report: Callable[[int], None]) -> None:
    headers = build_hf_headers() | {"Accept-Encoding": "identity"} | ({"Range": f"bytes={held}-"} if held else {})
    retries: dict[str, Any] = {"retry_on_status_codes": _BUSY, "retry_on_exceptions": ()}
    with http_stream_backoff(
        "GET", url, headers=headers, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT, **retries
    ) as reply:
        reply.raise_for_status()
        with path.open("ab" if reply.status_code == 206 else "wb") as file:
            for chunk in reply.iter_bytes(1 << 20):
                file.write(chunk)
                report(file.tell())


def _verify(model: Model, name: str, path: Path) -> None:
    if (digest := PINNED.get(model.but(adapter=None), {}).get(name)) and file_digest(path) != digest:
        path.unlink()
        raise CanonError(
            "model_corrupt", f"{name} of {model.name} arrived with another digest than the pinned one. {_WAYS_OUT}"
        )
