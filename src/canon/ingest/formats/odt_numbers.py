"""The numbers of the lists and headings of an OpenDocument text."""

import re

from lxml import etree

from canon.ingest.formats.converted import label_prefix
from canon.ingest.formats.odf import OdfStyles
from canon.ingest.list_numbers import BULLET, Label, Level, NumberedList
from canon.ingest.package import TRUE, Element, attribute, tag

_FORMS = {"": "none", "a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman", "1st": "ordinal"}
_FORMS |= {"01, 02, 03, ...": "decimalZero", "一, 二, 三, ...": "chineseCounting"}
_LIST_PARTS = ("{*}list", "{*}list-item", "{*}list-header")


def write_numbers(body: Element, styles: OdfStyles, *roots: Element) -> None:
    """Puts each label at the start of its paragraph, and leaves no lists. `roots` hold the styles of lists."""
    found = [style for root in roots for style in root.iter("{*}list-style", "{*}outline-style")]
    levels = {attribute(style, "name"): _levels(style) for style in found}
    outline = next((attribute(style, "name") for style in found if tag(style) == "outline-style"), "")
    lists = _lists(body, styles, levels)
    headings = NumberedList(levels.get(outline, {}), {}, {})
    for paragraph in body.iter("{*}p", "{*}h"):
        item = paragraph.getparent()
        label: Label | None = None
        if item is not None and tag(item) == "list-item":
            if paragraph is next(item.iterchildren("{*}p", "{*}h", "{*}list")):
                around = _lists_around(item)
                label = _counted(lists[around[-1]], len(around) - 1, item)
        elif tag(paragraph) == "h" and attribute(paragraph, "is-list-header") not in TRUE:
            is_in_outline = styles.of(paragraph).get("list-style-name", outline) == outline
            depth = int(attribute(paragraph, "outline-level") or 1) - 1
            label = _counted(headings, depth, paragraph) if is_in_outline else None
        if label:
            paragraph.text = label_prefix(label) + (paragraph.text or "")
    etree.strip_elements(body, "{*}number", with_tail=False)
    etree.strip_tags(body, *_LIST_PARTS)
    for style in found:
        style.clear()


def _lists(body: Element, styles: OdfStyles, levels: dict[str, dict[int, Level]]) -> dict[Element, NumberedList]:
    """For each outermost list. One may count on from the list that it names, or from the last one of its style."""
    lists: dict[Element, NumberedList] = {}
    earlier: dict[str, dict[int, int]] = {}
    for element in (element for element in body.iter("{*}list") if not _lists_around(element)):
        first = next(element.iter("{*}p", "{*}h"), element)
        style = attribute(element, "style-name") or styles.of(first).get("list-style-name", "")
        goes_on = attribute(element, "continue-numbering") in TRUE
        counts = earlier.get(attribute(element, "continue-list") or (f"style {style}" if goes_on else "none"), {})
        earlier[f"style {style}"] = earlier[attribute(element, "id")] = counts
        lists[element] = NumberedList(levels.get(style) or dict.fromkeys(range(10), Level("", BULLET, 1)), counts, {})
    return lists


def _lists_around(element: Element) -> list[Element]:
    """Innermost first. A note or a frame within an item starts afresh."""
    found = []
    for outer in element.iterancestors():
        if not tag(outer).startswith("list"):
            break
        found += [outer] * (tag(outer) == "list")
    return found


def _counted(numbered: NumberedList, depth: int, element: Element) -> Label | None:
    if start := attribute(element, "start-value"):
        numbered.restarts[depth] = int(start)
    return numbered.next(depth)


def _levels(style: Element) -> dict[int, Level]:
    levels = {}
    for level in style.iterchildren(etree.Element):
        number = int(attribute(level, "level") or 1)
        if not tag(level).endswith(("-number", "outline-level-style")):
            levels[number - 1] = Level(attribute(level, "bullet-char"), BULLET, 1)
            continue
        form = _FORMS.get(attribute(level, "num-format"), "decimal")
        first = max(1, number + 1 - int(attribute(level, "display-levels") or 1))
        slots = ".".join(f"%{at}" for at in range(first, min(number, 9) + 1)) * (form != "none")
        pattern = re.sub(r"(%\d)%", r"\1", attribute(level, "num-list-format"))
        pattern = pattern or attribute(level, "num-prefix") + slots + attribute(level, "num-suffix")
        start = int(attribute(level, "start-value") or 1)
        levels[number - 1] = Level(pattern, form, start, attribute(level, "is-legal") in TRUE)
    return levels
