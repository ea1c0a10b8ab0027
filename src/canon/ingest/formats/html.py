"""HTML: what a person reads on the page, without scripts, menus and other furniture."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from canon.ingest.formats.text import decoded
from canon.ingest.layout import Layout, Part, compose
from canon.ingest.skipped import NO_EVIDENCE, SkipError, SkipReason, check_size
from canon.ingest.structure_detection import inferred
from canon.ingest.tables import table
from canon.record.documents import BlockKind

_UNREAD = (
    "script, style, noscript, template, svg, canvas, iframe, object, select, button, del, nav, rt, [hidden], "
    "[aria-hidden=true], [style*='display:none' i], [style*='display: none' i], [role=navigation], [role=search], "
    "sup > a[href^='#'], a.permalink, a.headerlink"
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
_DECLARES_ENCODING = re.compile(rb"<meta[^>]+charset|<\?xml[^>]+encoding", re.IGNORECASE)
_BREAK = "\0"  # The parser lets none through.
_MAX_CELL_CHARS = 1500
_MAX_SPAN = 100


def read(content: bytes) -> Layout:
    if _DECLARES_ENCODING.search(content, 0, 1024):
        return read_tree(LexborHTMLParser(content, encoding=True))
    source = decoded(content)
    layout = read_tree(LexborHTMLParser(source.text.removeprefix("\ufeff")))
    layout.notes = source.notes
    return layout


def read_tree(tree: LexborHTMLParser) -> Layout:
    if tree.body is None:
        return Layout("", [])
    if tree.css_first("head > meta[name=generator][content=canon-flows]"):
        raise SkipError(SkipReason.OWN_OUTPUT, NO_EVIDENCE)
    title = tree.css_first("head > title")
    most = len(tree.body.text()) / 2
    unwanted = {node.mem_id for node in tree.css(_UNREAD)}
    unwanted |= {node.mem_id for node in tree.css(_FURNITURE) if _is_furniture(node, most)}
    layout = compose(_parts(tree.body, unwanted))
    layout.regions = list(inferred(layout.text, layout.regions))
    layout.title = title.text() if title else ""
    return layout


def _is_furniture(node: LexborNode, most: float) -> bool:
    """A name like `footer` is only a hint: an article has its own, and some pages wrap everything in one."""
    if node.tag in ("header", "footer") and node.parent and node.parent.tag in ("article", "main", "section"):
        return False
    return not node.css_first("main, article, h1") and len(node.text()) < max(most, 200)


def _parts(root: LexborNode, unwanted: set[int], in_cell: bool = False) -> Iterator[Part]:
    """Walks with a stack of its own, as unclosed tags nest deeper than Python recurses."""
    pending: list[str] = []
    around = Part(BlockKind.PARAGRAPH, "")
    stack: list[LexborNode | Part] = [around, *reversed(list(root.iter(include_text=True)))]
    while stack:
        node = stack.pop()
        if isinstance(node, Part):
            yield from _flushed(pending, around)
            around = node
        elif node.is_text_node:
            pending.append(node.text_content or "")
        elif node.tag == "br":
            pending.append(_BREAK)
        elif node.is_element_node and node.mem_id not in unwanted:
            if node.tag and _BLOCK.fullmatch(node.tag):
                yield from _flushed(pending, around)
                if node.tag == "table" and not in_cell and (rows := _table(node, unwanted)):
                    yield from rows
                    continue
                stack.append(around)
                around = _inside(node.tag, around)
            elif node.tag == "sup" and node.text().isdigit() and pending and pending[-1][-1:].isdigit():
                pending.append("^")
            stack += reversed(list(node.iter(include_text=True)))


def _inside(tag: str, around: Part) -> Part:
    if tag in _LEVELS:
        return Part(BlockKind.HEADING, "", _LEVELS[tag])
    if tag == "li":
        return Part(BlockKind.ITEM, "", around.level + 1, series=f"depth {around.level + 1}")
    return around


def _flushed(pending: list[str], around: Part) -> Iterator[Part]:
    """A line break ends a paragraph, unless the sentence plainly goes on."""
    lines = [" ".join(line.split()) for line in "".join(pending).split(_BREAK)]
    pending.clear()
    joined = "".join((" " if line[0].islower() else _BREAK) + line for line in lines if line)
    for text in filter(None, joined.strip().split(_BREAK)):
        yield around._replace(text=text)


def _table(node: LexborNode, unwanted: set[int]) -> list[Part]:
    """Nothing for a table that only lays the page out."""
    if len(node.css("table")) > 1 or node.css_first("h1, h2, h3") or node.attrs.get("role") == "presentation":
        return []
    rows: list[list[str]] = []
    spanning: dict[int, tuple[int, str]] = {}  # By column: the last row that a merged cell reaches, and its text.
    header_rows = size = 0
    for number, line in enumerate(line for line in node.css("tr") if line.mem_id not in unwanted):
        cells = [cell for cell in line.iter() if cell.tag in ("td", "th")]
        is_header = number == header_rows and len(cells) > 1 and all(cell.tag == "th" for cell in cells)
        header_rows += is_header
        row = {column: text for column, (last, text) in spanning.items() if last >= number}
        column = 0
        for cell in cells:
            text = " ".join(part.text for part in _parts(cell, unwanted, in_cell=True))
            if len(text) > _MAX_CELL_CHARS:
                return []
            for repeat in range(_span(cell, "colspan")):
                while column in row:
                    column += 1
                row[column] = text if is_header or not repeat else ""
                spanning[column] = (number + _span(cell, "rowspan") - 1, row[column])
        rows.append([row.get(column, "") for column in range(max(row, default=-1) + 1)])
        if (size := size + 8 * len(rows[-1])) > 1_000_000:
            check_size(size)
    if max(map(len, rows), default=0) < 2:
        return []
    if header_rows > 1:
        columns = zip(*rows[:header_rows], strict=False)
        rows[:header_rows] = [[" ".join(dict.fromkeys(filter(None, names))) for names in columns]]
    caption = node.css_first("caption")
    parts = [*(_parts(caption, unwanted, True) if caption else ()), *table(rows, has_header=bool(header_rows) or None)]
    return [part if part.kind is BlockKind.ROW else Part(BlockKind.PARAGRAPH, part.text) for part in parts]


def _span(cell: LexborNode, name: str) -> int:
    given = (cell.attrs.get(name) or "")[:4]
    return min(int(given), _MAX_SPAN) or 1 if given.isdecimal() else 1
