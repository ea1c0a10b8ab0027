"""The two PP-OCR models in RapidOCR's wheel: one finds lines of writing in a grey picture, the other spells a line.

They are run here and not through RapidOCR's pipeline, which is slower and does not say where each letter lies.
"""

import threading
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import cv2
import numpy as np
from rapidocr.ch_ppocr_det.utils import DBPostProcess

from canon.core.errors import CanonError
from canon.models.local.sessions import open_session

_FINDER, _SPELLER = "PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx"
_SEARCHED_PIXELS = 1_200_000
_SMALL_PRINT = 12
"""Lines that are this few pixels high in the searched picture run together, so it is searched again, larger."""
_LINE_HEIGHT = 48
_MAX_LINE_WIDTH = 6400
_LOADING = threading.Lock()


class Spelling(NamedTuple):
    text: str
    positions: list[float]
    """Of each character, from 0 at the start of the line to 1 at its end."""
    confidence: float
    has_gaps: bool = False
    """Whether it passes over letters, as the model does with those that are not in its alphabet."""


def find_lines(picture: np.ndarray) -> np.ndarray:
    """The four corners of each line, clockwise from its top left as the picture lies."""
    scale = min(1.0, (_SEARCHED_PIXELS / picture.size) ** 0.5)
    lines = _found(picture, scale)
    if len(lines) and scale < 1 and np.median(sides(lines).min(axis=1)) * scale < _SMALL_PRINT:
        return _found(picture, min(1.0, 1.7 * scale))
    return lines


def sides(lines: np.ndarray) -> np.ndarray:
    """The width and the height of each line."""
    return np.asarray(np.linalg.norm(lines[..., [1, 3], :] - lines[..., :1, :], axis=-1))


def spell(picture: np.ndarray, corners: np.ndarray) -> Spelling:
    """`corners` run clockwise from the top of the line's first letter."""
    width, height = (max(1, round(side)) for side in sides(corners))
    upright = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    warp = cv2.getPerspectiveTransform(corners, upright)
    line = cv2.warpPerspective(picture, warp, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    size = (min(max(16, _LINE_HEIGHT * width // height), _MAX_LINE_WIDTH), _LINE_HEIGHT)
    chances = _run(_SPELLER, line, size)[0]
    best = chances.argmax(axis=1)
    steps = np.flatnonzero((best > 0) & (best != np.r_[0, best[:-1]]))
    text = "".join(_alphabet()[code] for code in best[steps])
    confidence = float(chances[steps, best[steps]].mean()) if text.strip() else 0.0
    return Spelling(text, ((steps + 0.5) / len(best)).tolist(), confidence)


def can_spell(text: str) -> bool:
    return set(filter(str.isalpha, text)) <= _letters()


@cache
def _letters() -> set[str]:
    return set(_alphabet())


def _found(picture: np.ndarray, scale: float) -> np.ndarray:
    height, width = (32 * max(1, round(side * scale / 32)) for side in picture.shape)
    boxes = DBPostProcess(thresh=0.3, box_thresh=0.5, max_candidates=5000, unclip_ratio=1.6, use_dilation=True)
    lines, _ = boxes(_run(_FINDER, picture, (width, height)), picture.shape)
    return np.array(lines, np.float32).reshape(-1, 4, 2)


def _run(model: str, picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    resized = cv2.resize(picture, size, interpolation=cv2.INTER_AREA if size[1] < len(picture) else cv2.INTER_LINEAR)
    with _LOADING:
        session = _session(model)
    try:
        return np.asarray(session.run(None, {"x": np.tile(resized.astype(np.float32) / 127.5 - 1, (1, 3, 1, 1))})[0])
    except Exception as error:  # Not the file's fault, so it must not be remembered as damaged.
        raise CanonError("ocr_failed", f"OCR failed, perhaps for lack of memory: {error}") from error


@cache
def _alphabet() -> list[str]:
    """The model's first class is the blank between two characters."""
    return ["", *_session(_SPELLER).get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


@cache
def _session(model: str) -> Any:
    try:
        return open_session(str(files("rapidocr") / "models" / model), plans_memory=False)  # Lines differ in width.
    except Exception as error:  # The library has no error class of its own to catch.
        raise CanonError("model_unreadable", f"Cannot load the OCR model: {error}. Install Canon again.") from error
