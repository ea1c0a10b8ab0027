"""HTML: what a person reads on the page, without scripts, menus and other furniture."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from canon.ingest.formats.html_styles import StyleRules
from canon.ingest.formats.text import BOM, decoded
from canon.ingest.layout import Layout, Part, without_surrogates
from canon.ingest.notes import NoteMark, layout_with_warnings
from canon.ingest.numerals import numeral
from canon.ingest.paragraphs import heading_or_paragraph, split_at_line_breaks, superscript
from canon.ingest.rich_tables import RichCell, table_parts
from canon.ingest.skipped import NO_EVIDENCE, SkipError, SkipReason, check_depth, check_size
from canon.ingest.visibility import Appearance
from canon.record.documents import BlockKind

_UNREAD = (
    "script, style, noscript, template, svg, canvas, iframe, object, button, nav, rt, option:not([selected]), "
    "dialog:not([open]), [role=navigation], [role=search], sup > a[href^='#'], a.permalink, a.headerlink"
)
_FURNITURE_NAMES = (
    "nav navbar navigation menu sidebar breadcrumb breadcrumbs footer page-footer site-footer page-header site-header "
    "cookie-banner cookie-notice skip-link toc noprint navbox mw-editsection mw-navigation mw-jump catlinks printfooter"
)
_FURNITURE = ", ".join(
    ["header", "footer", "[role=banner]", "[role=contentinfo]", "[role=complementary]"]
    + [f"#{name}, .{name}" for name in _FURNITURE_NAMES.split()]
)
_BLOCK = re.compile(
    "address|article|aside|blockquote|body|caption|center|dd|details|dialog|div|dl|dt|fieldset|figcaption|figure|"
    "footer|form|h[1-6]|header|hr|legend|li|main|ol|p|pre|section|summary|table|td|th|tr|ul"
)
_LEVELS = {f"h{level}": level for level in range(1, 7)}
_NUMBERINGS = {"a": "alpha", "A": "upper alpha", "i": "roman", "I": "upper roman"}
_TAG = re.compile(rb"<!--.*?(?:-->|\Z)|<script\b.*?(?:</script|\Z)|<(/?)([a-z][\w:-]*)", re.DOTALL)
_VOID = frozenset(b"area base br col embed hr img input link meta param source track wbr".split())
_SELF_ENDING = frozenset(b"a dd dt li option p td th tr".split())
_MAX_DEPTH = 5000
_BYTES_A_TAG = 100


def read(content: bytes) -> Layout:
    source = decoded(content)
    return of_text(source.text, source.notes)


def of_text(text: str, notes: Iterable[str] = (), has_its_sheets: bool = False) -> Layout:
    """`has_its_sheets` says that the style sheets which it links to have been put into it."""
    content = without_surrogates(text).removeprefix(BOM).encode()
    _check_nesting(content)
    tree = LexborHTMLParser(content)
    if tree.body is None:
        return Layout("", [])
    if tree.css_first("head > meta[name=generator][content=canon-flows]"):
        raise SkipError(SkipReason.OWN_OUTPUT, NO_EVIDENCE)
    page = _Page(tree, tree.body, StyleRules(tree, has_its_sheets))
    layout = layout_with_warnings(page.parts(tree.body, page.styles.of_body(tree.body)), notes)
    if not page.styles.is_complete:
        layout.notes.append("it has too many style rules to apply them all, so hidden text may have been read")
    if page.styles.lacks_a_sheet:
        layout.notes.append("its style sheet is in another file, so hidden text may have been read; save it as PDF")
    layout.title = title.text() if (title := tree.css_first("head > title")) else ""
    return layout


def _check_nesting(content: bytes) -> None:
    """The parser's time grows with the square of the depth, so the depth is estimated before it runs."""
    check_size((count := content.count(b"<")) * _BYTES_A_TAG)
    stack: list[bytes] = []
    places: dict[bytes, list[int]] = defaultdict(lambda: [-1])  # Where in the stack each tag is open.
    for found in _TAG.finditer(content.lower() if count > _MAX_DEPTH else b""):
        is_closing, tag = found.groups()
        if not tag or tag in _VOID:
            continue
        place = places[tag][-1]
        ends_sibling = tag in _SELF_ENDING and all(places[one][-1] < place for one in (b"table", b"ul", b"ol", b"dl"))
        if is_closing or ends_sibling:
            while len(stack) > place >= 0:
                places[stack.pop()].pop()
        if not is_closing:
            places[tag].append(len(stack))
            stack.append(tag)
            check_depth(len(stack), _MAX_DEPTH)


def _is_furniture(node: LexborNode, most: float) -> bool:
    """Whether it is a site's menu, header or footer.

    The name is only a hint, as an article has a footer of its own and some pages wrap everything in one.
    """
    if node.tag in ("header", "footer") and node.parent and node.parent.tag in ("article", "main", "section"):
        return False
    return not node.css_first("main, article, h1") and len(node.text()) < max(most, 200)


class _End(NamedTuple):
    """Marks the end of a block on the stack. The text after it belongs to the enclosing block again."""

    around: Part


class _Page:
    def __init__(self, tree: LexborHTMLParser, body: LexborNode, styles: StyleRules) -> None:
        self.styles = styles
        most = len(body.text()) / 2
        self.unread = {node.mem_id for node in tree.css(_UNREAD)}
        self.unread |= {node.mem_id for node in tree.css(_FURNITURE) if _is_furniture(node, most)}
        self.counts: dict[int, int] = {}
        """The last number of each numbered list."""

    def parts(self, root: LexborNode, appearance: Appearance) -> Iterator[Part]:
        """Walks with a stack of its own, as unclosed tags nest deeper than Python recurses."""
        pending: list[str] = []
        label = ""
        around = Part(BlockKind.PARAGRAPH, "")
        stack: list[tuple[LexborNode | _End, Appearance]] = [(_End(around), appearance), *_children(root, appearance)]
        while stack:
            node, appearance = stack.pop()
            if isinstance(node, _End) or _BLOCK.fullmatch(node.tag or ""):
                if (text := "".join(pending)).strip():
                    text, label = label + text.lstrip(), ""
                    is_heading = around.kind is BlockKind.HEADING
                    yield from split_at_line_breaks(
                        heading_or_paragraph(text, around.level) if is_heading else around._replace(text=text)
                    )
                pending.clear()
            if isinstance(node, _End):
                around = node.around
            elif node.is_text_node:
                text = (node.text_content or "").replace("\n", " ")
                pending.append(appearance.shown(text))
            elif node.is_element_node and node.mem_id not in self.unread:
                appearance = self.styles.appearance(node, appearance)
                if appearance.is_hidden and self.styles.is_removed(node):
                    pending.append(NoteMark.HIDDEN if node.text().strip() else "")
                elif node.tag == "table" and _holds_data(node):
                    yield from self._table(node, appearance)
                else:
                    if _BLOCK.fullmatch(node.tag or ""):
                        stack.append((_End(around), appearance))
                        around = _inside(node.tag or "", around)
                    if node.tag == "li":
                        number = self._number(node)  # A struck item is counted too.
                        label = "" if appearance.mark else number
                    pending.append("" if appearance.mark else _own_text(node, "".join(pending[-2:])))
                    stack += _children(node, appearance)

    def _number(self, item: LexborNode) -> str:
        if not (parent := item.parent) or parent.tag != "ol":
            return ""
        before = self.counts.get(parent.mem_id, _integer(parent, "start", 1) - 1)
        number = self.counts[parent.mem_id] = _integer(item, "value", before + 1)
        return f"{numeral(number, _NUMBERINGS.get(parent.attrs.get('type') or '', ''))}. "

    def _table(self, table: LexborNode, appearance: Appearance) -> Iterator[Part]:
        rows = []
        for section in table.iter():
            inside = self.styles.appearance(section, appearance)
            if section.tag == "caption":
                yield from self.parts(section, inside)
            for row in (row for row in section.iter() if row.tag == "tr" and row.mem_id not in self.unread):
                around = self.styles.appearance(row, inside)
                rows.append([self._cell(cell, around) for cell in row.iter() if cell.tag in ("td", "th")])
        yield from table_parts(rows)

    def _cell(self, cell: LexborNode, around: Appearance) -> RichCell:
        parts = list(self.parts(cell, self.styles.appearance(cell, around)))
        bold = cell.css_first("b, strong")
        is_bold = cell.tag == "th" or (bold is not None and bold.text(strip=True) == cell.text(strip=True))
        return RichCell(parts, _integer(cell, "colspan", 1) or 1, _integer(cell, "rowspan", 1) or 1, is_bold)


def _children(node: LexborNode, appearance: Appearance) -> list[tuple[LexborNode | _End, Appearance]]:
    return [(child, appearance) for child in reversed(list(node.iter(include_text=True)))]


def _own_text(node: LexborNode, before: str) -> str:
    """What an element shows apart from its children."""
    if node.tag == "sup":
        return superscript(first := node.text()[:2], before).removesuffix(first)
    if node.tag != "input":
        return "\n" if node.tag == "br" else ""
    if (kind := (node.attrs.get("type") or "text").lower()) in ("checkbox", "radio"):
        return " ☒ " if "checked" in node.attributes else " ☐ "
    return f" {node.attrs.get('value') or ''} " if kind in ("text", "number", "date", "email", "tel") else ""


def _inside(tag: str, around: Part) -> Part:
    if tag in _LEVELS:
        return Part(BlockKind.HEADING, "", _LEVELS[tag])
    if tag == "li":
        return Part(BlockKind.ITEM, "", around.level + 1, series=f"depth {around.level + 1}")
    return around


def _holds_data(table: LexborNode) -> bool:
    """Whether it is a table of data, and not one that lays the page out."""
    return table.attrs.get("role") != "presentation" and not any(
        node.tag in ("table", "h1", "h2", "h3") for node in islice(table.traverse(), 1, None)
    )


def _integer(node: LexborNode, name: str, default: int) -> int:
    given = (node.attrs.get(name) or "")[:6]
    return int(given) if given.isdecimal() else default
