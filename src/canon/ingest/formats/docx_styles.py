"""The properties that a Word paragraph or run has, from its own formatting and its styles."""

from itertools import islice

from canon.ingest.package import TRUE, Element, attribute, is_on
from canon.ingest.visibility import BLACK, WHITE, Appearance, Colour, hex_colour

Properties = dict[str, Element]
"""By tag. The parts of a paragraph's numbering, `numId` and `ilvl`, are inherited one by one and so stand alone."""
_HIGHLIGHTS = {"black": BLACK, "white": WHITE}


class WordStyles:
    def __init__(self, root: Element) -> None:
        self._styles = {attribute(style, "styleId"): style for style in root.findall("style")}
        usual = (key for key, style in self._styles.items() if attribute(style, "default") in TRUE)
        self._usual = next((key for key in usual if attribute(self._styles[key], "type") == "paragraph"), "")
        self._defaults = _own(root.find("docDefaults/rPrDefault/rPr"))
        self._known: dict[tuple[str, str], Properties] = {}

    def of(self, paragraph: Element) -> str:
        """The id of its style."""
        return attribute(paragraph.find("pPr/pStyle")) or self._usual

    def name(self, style: str) -> str:
        return (attribute(self._styles[style].find("name")) if style in self._styles else style).lower()

    def paragraph(self, paragraph: Element) -> Properties:
        return self.inherited(self.of(paragraph), "pPr") | _own(paragraph.find("pPr"))

    def run(self, formatting: Element | None, paragraph_style: str) -> Properties:
        own = _own(formatting)
        character_style = self.inherited(attribute(own.get("rStyle")), "rPr")
        return self._defaults | self.inherited(paragraph_style, "rPr") | character_style | own

    def inherited(self, style: str, group: str) -> Properties:
        if (style, group) not in self._known:
            self._known[style, group] = {}  # Ends a circle of styles that are based on each other.
            if (found := self._styles.get(style)) is not None:
                base = self.inherited(attribute(found.find("basedOn")), group)
                self._known[style, group] = base | _own(found.find(group))
        return self._known[style, group]

    def background(self, paragraph: Element, properties: Properties, page: Colour | None) -> Colour | None:
        """Not known in a frame, a text box, or a table that floats or whose style shades some of its cells."""
        for holder in reversed(list(paragraph.iterancestors("tbl", "tr", "tc", "txbxContent"))):
            if holder.tag == "txbxContent" or (holder.tag == "tbl" and not self._is_plain(holder)):
                page = None
            page = _shade(next((found for child in islice(holder, 2) for found in child.findall("shd")), None), page)
        return _shade(properties.get("shd"), None if "framePr" in properties else page)

    def _is_plain(self, table: Element) -> bool:
        formatting, seen = next(table.iterchildren("tblPr"), None), set()
        style = attribute(_own(formatting).get("tblStyle"))
        while style in self._styles and style not in seen:
            if self._styles[style].find(".//shd") is not None:
                return False
            seen.add(style)
            style = attribute(self._styles[style].find("basedOn"))
        return "tblpPr" not in _own(formatting)


def appearance(run: Properties, behind: Colour | None) -> Appearance:
    """Word turns text of the automatic colour white on dark shading, but leaves it black on a highlight."""
    colour, behind = hex_colour(attribute(run.get("color"))), _shade(run.get("shd"), behind)
    if (highlight := attribute(run.get("highlight"))) not in ("", "none"):
        colour, behind = colour or BLACK, _HIGHLIGHTS.get(highlight)
    half_points = attribute(run.get("sz"))
    return Appearance(
        is_hidden=is_on(run.get("vanish")),
        is_struck=is_on(run.get("strike")) or is_on(run.get("dstrike")),
        points=(int(half_points) / 2 or None) if half_points.isdecimal() else None,
        colour=colour,
        background=behind,
    )


def _shade(shading: Element | None, behind: Colour | None) -> Colour | None:
    if (pattern := attribute(shading)) == "solid":
        return hex_colour(attribute(shading, "color")) or BLACK
    return hex_colour(attribute(shading, "fill")) or behind if pattern in ("", "clear", "nil") else None


def _own(group: Element | None) -> Properties:
    return {} if group is None else {str(child.tag): child for child in (*group, *group.iterfind("numPr/*"))}
