"""The two PP-OCR models in RapidOCR's wheel: one finds lines of writing in a grey picture, the other spells a line.

They are run here and not through RapidOCR's pipeline, which is slower and does not say where each letter lies.
The second model drops the letters that it lacks, so `ocr_scripts` reads each line too.
"""

import threading
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import cv2
import numpy as np
import onnx
from rapidocr.ch_ppocr_det.utils import DBPostProcess

from canon.core.errors import CanonError
from canon.models.local import ocr_scripts
from canon.models.local.ocr_rounding import rounded
from canon.models.local.ocr_scripts import SQUARE, UNKNOWN
from canon.models.local.ocr_spellings import DROPPED_LETTER, Spelling, Spellings
from canon.models.local.sessions import open_session

_FINDER, _SPELLER = "PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx"
_FIRST_HALF, _SECOND_HALF, _SCRIPTS = "first half", "second half", "other scripts"
_ROUNDED_FIRST_HALF = "first half, in 8-bit integers"
_WITHOUT_CHINESE = "second half, without Chinese"
"""Scoring its 16,000 characters takes a quarter of the time, so that is done only for a line that has some."""
_INNER = "p2o.pd_op.add.51.0"
"""Where the speller is cut in two."""
_SEARCHED_PIXELS = 1_200_000
_SMALL_PRINT = 12
"""Lines that are this few pixels high in the searched picture run together, so it is searched again, larger."""
_LINE_HEIGHT = 48
_MAX_LINE_WIDTH = 6400
_LOADING = threading.Lock()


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


def straight_line(picture: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The line upright, and as high as the model wants it. `corners` run clockwise from the top of its first letter."""
    width, height = (max(1, round(side)) for side in sides(corners))
    upright = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    warp = cv2.getPerspectiveTransform(corners, upright)
    line = cv2.warpPerspective(picture, warp, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return _resized(line, (min(max(16, _LINE_HEIGHT * width // height), _MAX_LINE_WIDTH), _LINE_HEIGHT))


def features(line: np.ndarray) -> np.ndarray:
    """What the first half of the model sees at each step of 8 pixels along a straight line."""
    return _steps(_run(_FIRST_HALF, _as_input(line)))


def spell(picture: np.ndarray, corners: np.ndarray) -> Spellings:
    """`ocr_scripts` was fitted on exact features, so a line in which it sees other scripts is looked at again."""
    line = _as_input(straight_line(picture, corners))
    for first_half in (_ROUNDED_FIRST_HALF, _FIRST_HALF):
        inner = _run(first_half, line)
        other = _spelling(_run(_SCRIPTS, _steps(inner)[None])[0], ocr_scripts.alphabet())
        if UNKNOWN not in other.text and not DROPPED_LETTER.search(other.text):
            break
    part = _SECOND_HALF if SQUARE in other.text or UNKNOWN in other.text or not other.text else _WITHOUT_CHINESE
    chances = _run(part, inner)[0]
    return Spellings(_spelling(chances, _models().alphabets[part]), other, len(chances))


def _steps(inner: np.ndarray) -> np.ndarray:
    columns = inner[0].transpose(2, 0, 1)
    return np.reshape(columns[: len(columns) // 2 * 2], (len(columns) // 2, -1))


def _spelling(chances: np.ndarray, alphabet: list[str]) -> Spelling:
    best = chances.argmax(axis=1)
    steps = np.flatnonzero((best > 0) & (best != np.r_[0, best[:-1]]))
    text = "".join(alphabet[code] for code in best[steps])
    confidence = float(chances[steps, best[steps]].mean()) if text.strip() else 0.0
    return Spelling(text, ((steps + 0.5) / len(best)).tolist(), confidence)


def _found(picture: np.ndarray, scale: float) -> np.ndarray:
    height, width = (32 * max(1, round(side * scale / 32)) for side in picture.shape)
    boxes = DBPostProcess(thresh=0.3, box_thresh=0.5, max_candidates=5000, unclip_ratio=1.6, use_dilation=True)
    lines, _ = boxes(_run(_FINDER, _as_input(_resized(picture, (width, height)))), picture.shape)
    return np.array(lines, np.float32).reshape(-1, 4, 2)


def _resized(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if size[1] < len(picture) else cv2.INTER_LINEAR)


def _as_input(picture: np.ndarray) -> np.ndarray:
    return np.tile(picture.astype(np.float32) / 127.5 - 1, (1, 3, 1, 1))


def _run(part: str, given: np.ndarray) -> np.ndarray:
    session = _models().sessions[part]
    try:
        return np.asarray(session.run(None, {session.get_inputs()[0].name: given})[0])
    except Exception as error:  # Not the file's fault, so it must not be remembered as damaged.
        raise CanonError("ocr_failed", f"OCR failed, perhaps for lack of memory: {error}") from error


class _Models(NamedTuple):
    sessions: dict[str, Any]
    alphabets: dict[str, list[str]]
    """The first entry of each is the blank between two characters."""


def _models() -> _Models:
    with _LOADING:
        try:
            return _loaded()
        except Exception as error:  # The libraries have no error class of their own to catch.
            raise CanonError("model_unreadable", f"Cannot load the OCR model: {error}. Install Canon again.") from error


@cache
def _loaded() -> _Models:
    folder = files("rapidocr") / "models"
    speller = onnx.load_from_string((folder / _SPELLER).read_bytes())
    speller.graph.value_info.append(
        onnx.helper.make_tensor_value_info(_INNER, onnx.TensorProto.FLOAT, [1, 192, 6, "w"])
    )
    cut = onnx.utils.Extractor(speller).extract_model
    first_half = cut([speller.graph.input[0].name], [_INNER])
    second_half = rounded(cut([_INNER], [speller.graph.output[0].name]))
    alphabet = [
        "",
        *next(entry.value for entry in speller.metadata_props if entry.key == "character").splitlines(),
        " ",
    ]
    kept = [at for at, letter in enumerate(alphabet) if not "\u3400" <= letter <= "\u9fff"]
    graphs = {
        _FINDER: (folder / _FINDER).read_bytes(),
        _SCRIPTS: ocr_scripts.graph(),
        _FIRST_HALF: first_half.SerializeToString(),
        _ROUNDED_FIRST_HALF: rounded(first_half).SerializeToString(),
        _SECOND_HALF: second_half.SerializeToString(),
        _WITHOUT_CHINESE: _narrowed(second_half, len(alphabet), kept).SerializeToString(),
    }
    sessions = {part: open_session(graph, plans_memory=False) for part, graph in graphs.items()}  # Widths differ.
    return _Models(sessions, {_SECOND_HALF: alphabet, _WITHOUT_CHINESE: [alphabet[at] for at in kept]})


def _narrowed(model: onnx.ModelProto, size: int, kept: list[int]) -> onnx.ModelProto:
    """Changes the model to score only some of the `size` letters of its alphabet."""
    for weights in model.graph.initializer:
        if weights.dims[-1:] == [size]:
            weights.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weights)[..., kept], weights.name))
    del model.graph.value_info[:]
    model.graph.output[0].type.tensor_type.ClearField("shape")
    return model
