"""The lists of a DOCX file."""

from collections import defaultdict

from canon.ingest.formats.docx_styles import Properties
from canon.ingest.list_numbers import BULLET, Label, Level, NumberedList
from canon.ingest.package import Element, attribute, is_on
from canon.ingest.symbols import from_symbol_font


class Numbering:
    def __init__(self, root: Element) -> None:
        definitions = {attribute(found, "abstractNumId"): found for found in root.findall("abstractNum")}
        by_style = {attribute(found.find("styleLink")): found for found in definitions.values()}
        counts: dict[str, dict[int, int]] = defaultdict(dict)  # Lists of one definition count on from each other.
        self._lists: dict[str, NumberedList] = {}
        self._depths: dict[tuple[str, str], int] = {}
        """Of the paragraph styles that a list's levels are bound to."""
        for instance in root.findall("num"):
            if (definition := definitions.get(attribute(instance.find("abstractNumId")))) is None:
                continue
            if style := attribute(definition.find("numStyleLink")):
                definition = by_style.get(style, definition)
            key, found = attribute(instance, "numId"), [*definition.iter("lvl"), *instance.iter("lvl")]
            levels = {_depth(level): _level(level) for level in found}
            starts = ((_depth(one), attribute(one.find("startOverride"))) for one in instance.iter("lvlOverride"))
            restarts = {depth: int(start) for depth, start in starts if start}
            self._lists[key] = NumberedList(levels, counts[attribute(definition, "abstractNumId")], restarts)
            self._depths |= {(key, attribute(one.find("pStyle"))): _depth(one) for one in reversed(found)}

    def next(self, paragraph: Properties, style: str) -> Label | None:
        """Counts the paragraph, if it is numbered."""
        if (key := attribute(paragraph.get("numId"))) not in self._lists:
            return None
        bound = self._depths.get((key, style), 0) if style else 0
        return self._lists[key].next(int(attribute(paragraph.get("ilvl")) or bound))


def _level(level: Element) -> Level:
    pattern, form = attribute(level.find("lvlText")), attribute(level.find(".//numFmt"))
    if form == BULLET:
        pattern = from_symbol_font(pattern, attribute(level.find("rPr/rFonts"), "ascii"))
    start, restart = (attribute(level.find(name)) for name in ("start", "lvlRestart"))
    return Level(pattern, form, int(start or 0), is_on(level.find("isLgl")), int(restart) if restart else None)


def _depth(level: Element) -> int:
    return int(attribute(level, "ilvl") or 0)
