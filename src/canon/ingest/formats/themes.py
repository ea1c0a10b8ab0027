"""The colours that an Office file names by their place in its theme."""

import colorsys
from collections.abc import Mapping
from typing import NamedTuple, Self

from canon.ingest.package import Element, Package, attribute
from canon.ingest.visibility import BLACK, WHITE, Colour, hex_colour

_USUAL_NAMES = {"bg1": "lt1", "tx1": "dk1", "bg2": "lt2", "tx2": "dk2"}
_PRESETS = {"white": WHITE, "black": BLACK}
_WHOLE = 100_000


class Theme(NamedTuple):
    colours: Mapping[str, Colour | None] = {}
    names: Mapping[str, str] = _USUAL_NAMES
    """A dark slide gives the name `bg1` to a dark colour."""

    @classmethod
    def of(cls, package: Package, part: str | None) -> Self:
        """Of a workbook or a slide master."""
        scheme = package.tree(package.linked(part, "theme") if part else None).iterfind("themeElements/clrScheme/*")
        return cls({"lt1": WHITE, "dk1": BLACK} | {str(entry.tag): cls().colour(entry) for entry in scheme})

    def colour(self, fill: Element | None) -> Colour | None:
        """Of an element such as `solidFill`. None where it is transparent, or changed in more than its lightness."""
        if fill is None or not len(fill):
            return None
        given, name = fill[0], attribute(fill[0])
        found = {
            "srgbClr": hex_colour(name),
            "sysClr": hex_colour(given.get("lastClr")),
            "prstClr": _PRESETS.get(name),
            "schemeClr": self.colours.get(self.names.get(name, name)),
        }.get(str(given.tag))
        changes = {"lumMod": 1.0, "lumOff": 0.0, "alpha": 1.0} | {str(one.tag): share(one) for one in given}
        factor, offset = changes.pop("lumMod"), changes.pop("lumOff")
        return lightened(found, factor, offset) if found and changes == {"alpha": 1} else None


def share(change: Element) -> float:
    """Files give it in thousandths of a per cent, or with a per cent sign."""
    value = attribute(change) or "0"
    return float(value.removesuffix("%")) / (100 if value.endswith("%") else _WHOLE)


def lightened(colour: Colour, factor: float, offset: float) -> Colour:
    hue, lightness, saturation = colorsys.rgb_to_hls(*(part / 255 for part in colour))
    changed = colorsys.hls_to_rgb(hue, min(max(lightness * factor + offset, 0), 1), saturation)
    return tuple(round(255 * part) for part in changed)
