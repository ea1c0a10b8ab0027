"""The numbers that Word shows in front of paragraphs. A file stores only how to count."""

import re
from collections import defaultdict
from typing import NamedTuple

from canon.ingest.formats.docx_styles import Properties
from canon.ingest.numerals import numeral
from canon.ingest.package import Element, attribute, is_on
from canon.ingest.symbols import shown

_CHECKS = ("☐", "☒", "☑", "✗")


class Label(NamedTuple):
    text: str
    depth: int
    is_bullet: bool


class _List(NamedTuple):
    definition: str
    """Lists of one definition count on from each other."""
    levels: dict[int, Element]
    restarts: dict[int, int]
    """The numbers that levels start at when this list first uses them."""


class Numbering:
    def __init__(self, root: Element) -> None:
        definitions = {attribute(found, "abstractNumId"): found for found in root.findall("abstractNum")}
        by_style = {attribute(found.find("styleLink")): found for found in definitions.values()}
        self._lists: dict[str, _List] = {}
        for instance in root.findall("num"):
            if (definition := definitions.get(attribute(instance.find("abstractNumId")))) is None:
                continue
            if style := attribute(definition.find("numStyleLink")):
                definition = by_style.get(style, definition)
            levels = {_depth(level): level for level in (*definition.iter("lvl"), *instance.iter("lvl"))}
            starts = ((_depth(found), attribute(found.find("startOverride"))) for found in instance.iter("lvlOverride"))
            restarts = {depth: int(start) for depth, start in starts if start}
            self._lists[attribute(instance, "numId")] = _List(attribute(definition, "abstractNumId"), levels, restarts)
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)

    def next(self, paragraph: Properties, style: str) -> Label | None:
        """Counts the paragraph, if it is numbered."""
        if (found := self._lists.get(attribute(paragraph.get("numId")))) is None:
            return None
        bound = (depth for depth, level in found.levels.items() if style and attribute(level.find("pStyle")) == style)
        depth = int(attribute(paragraph.get("ilvl")) or next(bound, 0))
        if (level := found.levels.get(depth)) is None:
            return None
        counts = self._count(found, depth)
        pattern = attribute(level.find("lvlText"))
        if attribute(level.find("numFmt")) == "bullet":
            bullet = shown(pattern, attribute(level.find("rPr/rFonts"), "ascii"))
            return Label(bullet if bullet in _CHECKS else "", depth, is_bullet=True)

        def number(slot: re.Match[str]) -> str:
            at = int(slot[1]) - 1
            form = attribute(found.levels[at].find(".//numFmt")) if at in found.levels else "none"
            in_digits = is_on(level.find("isLgl")) and form != "decimalZero"
            return "" if form == "none" else numeral(counts.get(at, 1), "decimal" if in_digits else form)

        return Label(re.sub(r"%([1-9])", number, pattern), depth, is_bullet=False)

    def _count(self, found: _List, depth: int) -> dict[int, int]:
        counts = self._counts[found.definition]
        for at, level in found.levels.items():
            start = int(attribute(level.find("start")) or 0)
            if at < depth and at not in counts:
                counts[at] = found.restarts.pop(at, start)
            elif at == depth:
                counts[at] = found.restarts.pop(at, counts.get(at, start - 1) + 1)
            elif at > depth and depth < int(attribute(level.find("lvlRestart")) or at):
                counts.pop(at, None)
        return counts


def _depth(level: Element) -> int:
    return int(attribute(level, "ilvl") or 0)
