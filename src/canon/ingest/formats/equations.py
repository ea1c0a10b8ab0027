"""Equations of Word and PowerPoint, written on one line: `(a+b)/2`, `x^2`."""

import re

from canon.ingest.package import Element, attribute

_FORMS = {
    "f": "{num}/{den}",
    "sSup": "{e}^{sup}",
    "sSub": "{e}_{sub}",
    "sSubSup": "{e}_{sub}^{sup}",
    "limLow": "{e}_{lim}",
    "limUpp": "{e}^{lim}",
    "func": "{fName} {e}",
    "rad": "√{e}",
}
_ATOM = re.compile(r"[\w.%]*|\([^()]*\)")


def equation(element: Element) -> str:
    name = str(element.tag)
    if name == "t":
        return element.text or ""
    if name in ("del", "moveFrom"):
        return ""
    if name == "rad" and (degree := _operand(element, "deg")):
        return f"{_operand(element, 'e')}^(1/{degree})"
    if name in _FORMS:
        return re.sub(r"\{(\w+)\}", lambda slot: _operand(element, slot[1]), _FORMS[name])
    if name == "nary":
        limits = "".join(
            sign + text for sign, part in (("_", "sub"), ("^", "sup")) if (text := _operand(element, part))
        )
        return f"{_sign(element, 'chr', '∫')}{limits} {_operand(element, 'e')}"
    if name == "d":
        inner = _sign(element, "sepChr", "|").join(map(equation, element.findall("e")))
        return _sign(element, "begChr", "(") + inner + _sign(element, "endChr", ")")
    separator = {"m": "; ", "eqArr": "; ", "oMathPara": "; ", "mr": ", "}.get(name, "")
    return separator.join(filter(None, map(equation, element)))


def _operand(element: Element, name: str) -> str:
    text = "".join(map(equation, element.findall(name)))
    return text if _ATOM.fullmatch(text) else f"({text})"


def _sign(element: Element, name: str, usual: str) -> str:
    given = element.find(f"{element.tag!s}Pr/{name}")
    return usual if given is None else attribute(given)
