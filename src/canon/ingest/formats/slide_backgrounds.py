"""What colour lies behind the text of a slide."""

from typing import NamedTuple, Self

from canon.ingest.formats.themes import Theme
from canon.ingest.package import Element, Package, attribute
from canon.ingest.visibility import WHITE, Colour

_FILLS = ("solidFill", "gradFill", "blipFill", "pattFill", "grpFill")
_PLAIN_BACKGROUND = "1001"
"""A theme's first style of background. The others may be gradients or pictures."""


class Background(NamedTuple):
    """Of a slide, with what it inherits from its layout and its master."""

    theme: Theme
    colour: Colour | None
    painted: list[Element]
    """The shapes, pictures and tables that have colours of their own."""

    @classmethod
    def of(cls, package: Package, slide: Element, layout_part: str | None, known: dict[str | None, Self]) -> Self:
        """`known` keeps what has been read of each layout."""
        if layout_part not in known:
            master_part = package.linked(layout_part, "slideMaster") if layout_part else None
            blank = cls(Theme.of(package, master_part), WHITE, [])
            known[layout_part] = blank._under(package.tree(master_part))._under(package.tree(layout_part))
        return known[layout_part]._under(slide)

    def behind(self, shape: Element) -> Colour | None:
        """None where that is not one known colour, as over a picture or in a table that has a style."""
        if shape.tag == "tc" or _is_painted(shape):
            return self.theme.colour(shape.find("tcPr/solidFill" if shape.tag == "tc" else "spPr/solidFill"))
        return None if any(_may_overlap(shape, other) for other in self.painted) else self.colour

    def _under(self, page: Element) -> Self:
        names = next(page.iter("clrMap", "overrideClrMapping"), None)
        theme = self.theme if names is None else self.theme._replace(names=dict(names.items()))
        colour = self.colour if theme == self.theme or names is page.find("clrMap") else None
        if (own := page.find("cSld/bg/*")) is not None:
            is_plain = own.get("idx") == _PLAIN_BACKGROUND
            colour = theme.colour(own if is_plain else own.find("solidFill"))
        painted = filter(_is_painted, page.iter("sp", "pic", "graphicFrame"))
        return self._replace(theme=theme, colour=colour, painted=[*self.painted, *painted])


def box(shape: Element) -> list[int]:
    """Left, top, width and height."""
    offset, extent = shape.find(".//xfrm/off"), shape.find(".//xfrm/ext")
    sides = ((offset, "x"), (offset, "y"), (extent, "cx"), (extent, "cy"))
    return [int(float(attribute(element, name) or 0)) for element, name in sides]


def _is_painted(shape: Element) -> bool:
    has_style = attribute(shape.find("style/fillRef"), "idx") not in ("", "0") and shape.find("spPr/noFill") is None
    return shape.tag != "sp" or has_style or any(child.tag in _FILLS for child in shape.iterfind("spPr/*"))


def _may_overlap(one: Element, other: Element) -> bool:
    """The place of a shape in a group, one that is turned, or a placeholder that inherits its place, is not known."""
    if one.find("*/nvPr/ph") is not None and other.find("*/nvPr/ph") is not None:
        return True  # It may inherit the other's fill.
    for shape in (one, other):
        frame = shape.find(".//xfrm")
        if frame is None or frame.get("rot", "0") != "0" or next(shape.iterancestors("grpSp"), None) is not None:
            return True
    a, b = box(one), box(other)
    return all(a[side] < b[side] + b[side + 2] and b[side] < a[side] + a[side + 2] for side in (0, 1))
