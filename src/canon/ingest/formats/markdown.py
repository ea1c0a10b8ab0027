"""Markdown. The text stays as it is on disk, so citations point into the file."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token
from selectolax.lexbor import LexborHTMLParser

from canon.ingest.formats.html_styles import styled
from canon.ingest.formats.text import BOM, LINE_END, decoded
from canon.ingest.layout import Layout, Region
from canon.ingest.notes import NoteMark, omission_warnings
from canon.ingest.sentences import Range
from canon.ingest.structure_detection import infer_structure
from canon.ingest.visibility import BLACK, WHITE, Appearance
from canon.record.documents import BlockKind

_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable(["inline", "text_join"])
_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(?=[^\r\n:]+:)(.*?)\n(?:---|\.\.\.)[ \t]*(?:\r?\n|$)", re.DOTALL)
_TITLE = re.compile(r"^title:[ \t]*(.+)", re.MULTILINE)
_MARKUP = re.compile(r"(?:[ \t>]|(?:[-*+]|#{1,6})[ \t])*")
_CHUNK = re.compile(r"\S.*(?:\n[ \t]*\S.*)*")
_UNSEEN = re.compile(
    r"\\.|`[^`\n]{1,500}`|(?P<struck>~~(?![\s~])(?:(?!\n\s*\n|\s~~\w).){1,3000}?(?<!\s)~~)|(?P<comment><!--.*?(?:-->|\Z))"
    r"|<(?P<tag>[a-zA-Z]\w*)(?P<attributes>(?:\s[^<>]*)?)>",
    re.DOTALL,
)
_NEVER_SHOWN = ("script", "style")
_GROUPING = ("div", "section", "table", "tr")
"""What these hold may have colours of its own."""


def read(content: bytes) -> Layout:
    layout = decoded(content)
    body = int(layout.text.startswith(BOM))
    if front_matter := _FRONT_MATTER.match(layout.text, body):
        body = front_matter.end()
        if title := _TITLE.search(front_matter[1]):
            layout.title = title[1].strip().strip("\"'")
    lines = [body, *(match.end() for match in LINE_END.finditer(layout.text, body)), len(layout.text)]
    tokens = _PARSER.parse(layout.text[body:])
    layout.regions = list(infer_structure(layout.text, list(_regions(layout.text, lines, tokens)), marks_headings=True))
    code_blocks = (token for token in tokens if token.tag == "code" and (token.type == "fence" or not token.level))
    code = [lines[at] for token in code_blocks for at in token.map or ()]
    unseen = list(_unseen(layout.text, body, code))
    layout.unseen = [span for _, span in unseen]
    first_line = len(LINE_END.findall(layout.text, 0, body))
    layout.notes += omission_warnings(
        ((mark, first_line + bisect_right(lines, start)) for mark, (start, _) in unseen), "line"
    )
    return layout


def _unseen(text: str, at: int, code: list[int]) -> Iterator[tuple[NoteMark, Range]]:
    """`code` holds the start and the end of each block of code, in which markup is only text."""
    unclosed: set[str] = set()
    page = Appearance(colour=BLACK, background=None if "background" in text or "bgcolor" in text else WHITE)
    while found := _UNSEEN.search(text, at):
        at, tag = found.end(), (found["tag"] or "").lower()
        if (block := bisect_right(code, found.start())) % 2:
            at = code[block]
        elif found["struck"] or found["comment"]:
            yield NoteMark.STRUCK if found["struck"] else NoteMark.HIDDEN, found.span()
        elif tag and (mark := _mark(tag, found["attributes"], page)):
            if tag not in unclosed and (end := _closed_at(text, at, tag)):
                at = end
                yield mark, (found.start(), end)
            else:
                unclosed.add(tag)


def _mark(tag: str, attributes: str, page: Appearance) -> NoteMark | None:
    """Of the text in an HTML element."""
    if tag in _NEVER_SHOWN:
        return NoteMark.HIDDEN
    element = LexborHTMLParser(f"<span{attributes}>").css_first("span") if attributes.strip() else None
    appearance = styled(tag, element.attributes if element else {}, page)
    return (appearance._replace(colour=None) if tag in _GROUPING else appearance).mark


def _closed_at(text: str, at: int, tag: str) -> int | None:
    depth = 1
    for found in re.compile(rf"<(/?){tag}\b[^<>]*>", re.IGNORECASE).finditer(text, at):
        if not (depth := depth + (-1 if found[1] else 1)):
            return found.end()
    return None


def _regions(text: str, lines: list[int], tokens: list[Token]) -> Iterator[Region]:
    depth = 0
    header = None
    for token in tokens:
        depth += token.nesting if token.tag == "li" else 0
        if token.map is None:
            continue
        first, last = token.map
        markup = _MARKUP.match(text, lines[first])
        start, end = markup.end() if markup else lines[first], lines[last]
        match token.type:
            case "heading_open":
                end = lines[last - 1] if token.markup in "=-" else end
                yield Region(BlockKind.HEADING, start, end, level=int(token.tag[1]))
            case "paragraph_open" if depth:
                yield Region(BlockKind.ITEM, start, end, series=str(depth))
            case "code_block" if depth:  # Items such as `ii.`, which Markdown does not know, look like code.
                yield from (Region(BlockKind.PARAGRAPH, *found.span()) for found in _CHUNK.finditer(text, start, end))
            case "table_open":
                header = None
            case "tr_open":
                yield Region(BlockKind.ROW, start, end, header=header)
                header = header or (start, end)
            case "paragraph_open" | "code_block" | "fence" | "html_block":
                yield Region(BlockKind.PARAGRAPH, start, end)
