"""How a page's own CSS styles its text. Linked style sheets are not fetched."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError
from tinycss2.color3 import parse_color

from canon.ingest.visibility import BLACK, Appearance, Colour, hex_colour

_PROPERTY = re.compile(
    r"(display|visibility|opacity|font-size|color|left|top|text-indent|(?:max-)?(?:height|width)|overflow|position|"
    r"text-decoration|background|mso-hide|mso-highlight)(?:-line|-color|-image)?"
)
_OTHER_MEDIA = re.compile(r"print|max-(?:device-)?width|dark")
_NOTHING = re.compile(r"0*\.?0+[a-z%]*|[01](?:\.\d+)?p[xt]")
_OFF_PAGE = re.compile(r"-\d{3,}")
_LENGTH = re.compile(r"(\d*\.?\d+)(px|pt|r?em|%|)")
_POINTS = {"px": 0.75, "pt": 1, "em": 12, "rem": 12, "%": 0.12, "": 0.75}
_NO_FILL = ("none", "transparent", "inherit", "initial", "unset")
_MAX_RULES = 3000


class _Declaration(NamedTuple):
    name: str
    value: str
    is_important: bool


class _Rule(NamedTuple):
    selector: str
    declarations: list[_Declaration]


class StyleRules:
    def __init__(self, tree: LexborHTMLParser, has_its_sheets: bool) -> None:
        is_linked = tree.css_first("link[rel=stylesheet i]:not([media=print])") is not None
        is_linked |= any("@import" in sheet.text() for sheet in tree.css("style"))
        self.lacks_a_sheet = is_linked and not has_its_sheets
        self._page = Appearance(background=None) if is_linked else Appearance(colour=BLACK)
        self._declared: dict[int, list[_Declaration]] = defaultdict(list)
        sheets = (tinycss2.parse_stylesheet(sheet.text()) for sheet in tree.css("style:not([media=print])"))
        rules = [rule for sheet in sheets for rule in _rules(sheet)]
        self.is_complete = len(rules) <= _MAX_RULES
        for selector, declarations in sorted(rules[:_MAX_RULES], key=lambda rule: _specificity(rule.selector)):
            with suppress(SelectolaxError):  # A browser skips such a rule too.
                for node in tree.css(selector):
                    self._declared[node.mem_id] += declarations

    def of_body(self, body: LexborNode) -> Appearance:
        return self.appearance(body, self.appearance(body.parent or body, self._page))

    def appearance(self, node: LexborNode, around: Appearance) -> Appearance:
        """`around` is that of its parent."""
        return styled(node.tag or "", node.attributes, around, self._declared.get(node.mem_id, ()))

    def is_removed(self, node: LexborNode) -> bool:
        """Whether the page leaves it out with all that it holds. Other ways to hide text can be undone further in."""
        return _is_removed(node.attributes, _cascade(node.attributes, self._declared.get(node.mem_id, ())))


def styled(
    tag: str, attributes: Mapping[str, str | None], around: Appearance, declared: Iterable[_Declaration] = ()
) -> Appearance:
    css = _cascade(attributes, declared)
    if _is_removed(attributes, css):
        return around._replace(is_hidden=True)
    if tag in ("s", "strike", "del") or "line-through" in css.get("text-decoration", ""):
        around = around._replace(is_struck=True)
    if visibility := css.get("visibility"):
        around = around._replace(is_hidden=visibility in ("hidden", "collapse"))
    if size := css.get("font-size"):
        length = _LENGTH.fullmatch(size)
        around = around._replace(points=float(length[1]) * _POINTS[length[2]] if length else None)
    if css.get("position") in ("absolute", "fixed"):  # It may lie over anything.
        around = around._replace(background=None)
    fill = (
        css.get("mso-highlight") or css.get("background") or attributes.get("background") or attributes.get("bgcolor")
    )
    if fill and fill not in _NO_FILL:
        around = around._replace(background=_colour(fill))
    if colour := css.get("color") or attributes.get("color") or attributes.get("text"):
        if colour not in ("inherit", "currentcolor"):
            around = around._replace(colour=around.background if colour == "transparent" else _colour(colour))
    elif tag == "a" and "href" in attributes:  # The browser gives a link a colour of its own.
        around = around._replace(colour=None)
    return around


def _cascade(attributes: Mapping[str, str | None], declared: Iterable[_Declaration]) -> dict[str, str]:
    """The last declaration of a property wins, unless an earlier one is important."""
    found = sorted([*declared, *_inline(attributes.get("style") or "")], key=lambda one: one.is_important)
    return {name: value for name, value, _ in found}


def _is_removed(attributes: Mapping[str, str | None], css: dict[str, str]) -> bool:
    if not css:
        return "hidden" in attributes
    has_no_room = any(_NOTHING.fullmatch(css.get(side, "")) for side in ("height", "max-height", "width", "max-width"))
    return (
        "hidden" in attributes
        or css.get("display") == "none"
        or css.get("mso-hide") == "all"
        or bool(_NOTHING.fullmatch(css.get("opacity", "")))
        or any(_OFF_PAGE.match(css.get(side, "")) for side in ("left", "top", "text-indent"))
        or (has_no_room and css.get("overflow") == "hidden")
    )


@lru_cache(maxsize=1000)
def _colour(value: str) -> Colour | None:
    """None for what is not one opaque colour, such as a picture or a variable."""
    found = parse_color(value)
    is_opaque = isinstance(found, tuple) and found[3] == 1
    return tuple(round(255 * share) for share in found[:3]) if is_opaque else hex_colour(value)


def _specificity(selector: str) -> tuple[int, int]:
    return selector.count("#"), selector.count(".") + selector.count("[")


@lru_cache(maxsize=10_000)
def _inline(style: str) -> list[_Declaration]:
    return _declarations(tinycss2.parse_blocks_contents(style))


def _declarations(nodes: list[Any]) -> list[_Declaration]:
    return [
        _Declaration(name[1], _text(node.value).lower(), node.important)
        for node in nodes
        if node.type == "declaration" and (name := _PROPERTY.fullmatch(node.lower_name))
    ]


def _rules(nodes: list[Any], outer: str = "") -> Iterator[_Rule]:
    """The rules that hold on a wide screen. `outer` is the selector of the rule that these are nested in."""
    if outer and (declarations := _declarations(nodes)):
        yield _Rule(outer, declarations)
    for node in nodes:
        if node.type == "qualified-rule":
            inner = tinycss2.parse_blocks_contents(node.content)
            for is_comma, tokens in groupby(node.prelude, lambda token: token == ","):
                if not is_comma and not re.search("::|:before|:after", selector := _text(tokens)):
                    yield from _rules(inner, selector.replace("&", outer) if "&" in selector else f"{outer} {selector}")
        elif node.type == "at-rule" and node.content and _holds(node):
            yield from _rules(tinycss2.parse_blocks_contents(node.content), outer)


def _holds(rule: Any) -> bool:
    return rule.lower_at_keyword in ("media", "layer", "supports") and not _OTHER_MEDIA.search(_text(rule.prelude))


def _text(tokens: Iterable[Any]) -> str:
    return str(tinycss2.serialize(token for token in tokens if token.type != "comment")).strip()
