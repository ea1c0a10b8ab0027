"""A small model that reads the letters which PP-OCR drops without a sign of doubt: Cyrillic, Greek and Vietnamese.

It works on features from within PP-OCR's own model, and so costs little. It also tells when a line is in some other
script, which neither can read. `benchmarks/fit_ocr.py` fits it.
"""

import re
import unicodedata
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import onnx

WEIGHTS = Path(__file__).with_suffix(".npz")
REACHES = (1, 2, 3)
"""How many steps to either side each layer looks."""
SQUARE, UNKNOWN = "字", "\ufffd"
"""What it gives for any Chinese or Japanese character, and for a word in a script that it does not know."""
SCRIPTS = ("LATIN", "CYRILLIC", "GREEK")
LOOK_ALIKES = (
    *("AАΑ", "BВΒ", "CС ", "EЕΕ", "HНΗ", "IІΙ", "JЈ ", "KКΚ", "MМΜ", "N Ν", "OОΟ", "PРΡ", "SЅ ", "TТΤ", "XХΧ", "YҮΥ"),
    *("Z Ζ", "ËЁ ", "ÏЇΪ", "aа ", "cс ", "eе ", "hһ ", "iі ", "jј ", "oоο", "pр ", "sѕ ", "xх ", "yу ", "ëё ", "ïї "),
    *("ó ό", " ГΓ", " ПΠ", " ФΦ", " кκ"),
)
"""Letters of one shape, in the order of `SCRIPTS`. The model gives the first, and its word decides which it is."""

_SPELLINGS = {shape.lstrip()[0]: dict(zip(SCRIPTS, shape, strict=True)) for shape in LOOK_ALIKES}
_FIGURE = re.compile(r"\b(?=[ЗзOo.,]*\d)[\dЗзOo.,]+\b")
_AS_DIGITS = str.maketrans("ЗзOo", "3300")
_THREE_AS_LETTER = re.compile(r"\b3(?=[^\W\d_]{3})")
_WORD = re.compile(r"[^\W\d_]+")


def graph() -> bytes:
    """The model for ONNX Runtime. For each step along a line, it gives the chance of each letter of `alphabet()`."""
    with np.load(WEIGHTS) as stored:
        weights = {name: stored[name].astype(np.float32) for name in stored.files if name != "alphabet"}
    weights["mean"], weights["spread"] = weights.pop("scale")
    layers = ""
    for at, (layer, bias, reach) in enumerate(zip(weights.pop("layers"), weights.pop("biases"), REACHES, strict=True)):
        weights |= {f"layer{at}": layer.reshape(3, len(bias), -1).transpose(2, 1, 0), f"bias{at}": bias}
        layers += f"""
            sum{at} = Conv<dilations = [{reach}], pads = [{reach}, {reach}]>(state{at}, layer{at}, bias{at})
            change{at} = Relu(sum{at})
            state{at + 1} = Add(state{at}, change{at})"""
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        scripts (float[1, steps, width] features) => (float[1, steps, letters] chances) {{
            centred = Sub(features, mean)
            scaled = Div(centred, spread)
            weighted = MatMul(scaled, first)
            sum = Add(weighted, first_bias)
            active = Relu(sum)
            state0 = Transpose<perm = [0, 2, 1]>(active){layers}
            state = Transpose<perm = [0, 2, 1]>(state{len(REACHES)})
            products = MatMul(state, last)
            scores = Add(products, last_bias)
            chances = Softmax(scores)
        }}""")
    model.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in weights.items())
    return bytes(model.SerializeToString())


@cache
def alphabet() -> list[str]:
    """Its first entry is the blank between two letters."""
    with np.load(WEIGHTS) as stored:
        return list(map(str, stored["alphabet"]))


def script_of(text: str) -> str | None:
    """That of most of its letters, among those whose shape shows one."""
    found = Counter(unicodedata.name(one).split()[0] for one in text if one.isalpha() and one not in _SPELLINGS)
    return found.most_common(1)[0][0] if found else None


def in_scripts(text: str, usual: str) -> str:
    """Each word spelt in one script: the one that its letters show, else that of its line, else the `usual` one."""
    text = _FIGURE.sub(lambda figure: figure[0].translate(_AS_DIGITS), text)
    of_line = script_of(text) or usual
    text = _THREE_AS_LETTER.sub("З", text) if of_line == "CYRILLIC" else re.sub(r"\bЗ\b", "3", text)

    def spelt(word: re.Match[str]) -> str:
        spellings = (_in_script(word[0], script) for script in (script_of(word[0]) or of_line, usual, *SCRIPTS))
        return next((spelling for spelling in spellings if " " not in spelling), word[0])

    return _WORD.sub(spelt, text)


def _in_script(word: str, script: str) -> str:
    """With a space for each shape that the script does not have."""
    return "".join(_SPELLINGS[letter].get(script, " ") if letter in _SPELLINGS else letter for letter in word)
