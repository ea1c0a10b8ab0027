"""Which text of a page its own CSS hides or strikes out. Linked style sheets are not fetched."""

import re
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from canon.ingest.notes import NoteMark

_PIECE = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->|([{}])", re.DOTALL)
_DECLARATION = re.compile(
    r"(?:^|;)\s*(display|visibility|opacity|font-size|color|left|top|text-indent|(?:max-)?(?:height|width)|overflow|"
    r"text-decoration|background|mso-hide)(?:-line|-color|-image)?\s*:\s*([^;!]*)(!?)"
)
_OTHER_MEDIA = re.compile(r"@(?!media|layer|supports)|print|max-(?:device-)?width|dark")
_NOTHING = re.compile(r"0*\.?0+[a-z%]*|[01](?:\.\d+)?p[xt]")
_OFF_PAGE = re.compile(r"-\d{3,}")
_WHITE = re.compile(r"white|#fff(?:fff)?|rgba?\(255, ?255, ?255(?:, ?1)?\)")
_MAX_RULES = 3000


class Look(NamedTuple):
    """What an element passes on to its text. All but `mark` can be undone further in."""

    mark: NoteMark | None = None
    is_invisible: bool = False
    is_tiny: bool = False
    is_white: bool = False
    is_on_white: bool = True

    @property
    def instead(self) -> NoteMark | None:
        """The mark that stands for the text, if a person does not read it."""
        is_hidden = self.is_invisible or self.is_tiny or (self.is_white and self.is_on_white)
        return NoteMark.HIDDEN if is_hidden else self.mark


class StyleRules:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self.page = Look(is_on_white=not tree.css_first("link[rel=stylesheet i]"))
        self._declared: dict[int, list[tuple[str, str, str]]] = defaultdict(list)
        rules = [rule for sheet in tree.css("style:not([media=print])") for rule in _rules(sheet.text())]
        self.is_complete = len(rules) <= _MAX_RULES
        for selector, declarations in sorted(rules[:_MAX_RULES], key=lambda rule: _specificity(rule[0])):
            with suppress(SelectolaxError):  # A browser skips such a rule too.
                for node in tree.css(selector):
                    self._declared[node.mem_id] += declarations

    def look(self, node: LexborNode, around: Look) -> Look:
        attributes = node.attributes
        declared = [
            *self._declared.get(node.mem_id, ()),
            *_DECLARATION.findall((attributes.get("style") or "").lower()),
        ]
        declared.sort(key=lambda found: found[2] == "!")  # The last one wins, and so an important one.
        css = {name: value.strip() for name, value, _ in declared}
        if "hidden" in attributes or _hides(css):
            return around._replace(mark=NoteMark.HIDDEN)
        if node.tag in ("s", "strike", "del") or "line-through" in css.get("text-decoration", ""):
            around = around._replace(mark=around.mark or NoteMark.STRUCK)
        if visibility := css.get("visibility"):
            around = around._replace(is_invisible=visibility in ("hidden", "collapse"))
        if size := css.get("font-size"):
            around = around._replace(is_tiny=bool(_NOTHING.fullmatch(size)))
        if colour := css.get("color") or (attributes.get("color") or "").lower():
            around = around._replace(is_white=bool(_WHITE.fullmatch(colour)))
        if fill := css.get("background") or (attributes.get("bgcolor") or attributes.get("background") or "").lower():
            around = around._replace(is_on_white=around.is_on_white and bool(_WHITE.fullmatch(fill)))
        return around


def _specificity(selector: str) -> tuple[int, int]:
    return selector.count("#"), selector.count(".")


def _hides(css: dict[str, str]) -> bool:
    if not css:
        return False
    has_no_room = any(_NOTHING.fullmatch(css.get(side, "")) for side in ("height", "max-height", "width", "max-width"))
    return (
        css.get("display") == "none"
        or css.get("mso-hide") == "all"
        or bool(_NOTHING.fullmatch(css.get("opacity", "")))
        or any(_OFF_PAGE.match(css.get(side, "")) for side in ("left", "top", "text-indent"))
        or (has_no_room and css.get("overflow") == "hidden")
    )


def _rules(sheet: str) -> list[tuple[str, list[tuple[str, str, str]]]]:
    """Each selector with the declarations that matter here, as they hold on a wide screen."""
    rules = []
    around: list[tuple[str, bool]] = []  # The head of each open block, and whether the block holds.
    text = ""
    for at, piece in enumerate(_PIECE.split(sheet)):
        if at % 2 == 0:
            text += piece
        elif piece == "{":
            head, text = text.rpartition(";")[2].strip(), ""
            outer_holds = not around or around[-1][1]
            around.append((head, outer_holds and not ("@" in head and _OTHER_MEDIA.search(head))))
        elif piece and around:
            (head, holds), declarations, text = around.pop(), _DECLARATION.findall(text.lower()), ""
            if holds and declarations:
                rules += [(one, declarations) for one in head.split(",") if not re.search("::|:before|:after", one)]
    return rules
