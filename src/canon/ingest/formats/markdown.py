"""Markdown. The text stays as it is on disk, so citations point into the file."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from canon.ingest.formats.text import BOM, LINE_END, decoded
from canon.ingest.layout import Layout, Region
from canon.record.documents import BlockKind

_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable(["inline", "text_join"])
_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(?=[^\r\n:]+:)(.*?)\n(?:---|\.\.\.)[ \t]*(?:\r?\n|$)", re.DOTALL)
_TITLE = re.compile(r"^title:[ \t]*(.+)", re.MULTILINE)
_MARKUP = re.compile(r"(?:[ \t>]|(?:[-*+]|#{1,6})[ \t])*")
_COMMENT = re.compile(r"\s*<(?:!--|script|style)", re.IGNORECASE)


def read(content: bytes) -> Layout:
    layout = decoded(content)
    body = int(layout.text.startswith(BOM))
    if front_matter := _FRONT_MATTER.match(layout.text, body):
        body = front_matter.end()
        if title := _TITLE.search(front_matter[1]):
            layout.title = title[1].strip().strip("\"'")
    layout.regions = list(_regions(layout.text, body))
    return layout


def _regions(text: str, body: int) -> Iterator[Region]:
    lines = [body, *(match.end() for match in LINE_END.finditer(text, body)), len(text)]
    depth = 0
    header = None
    for token in _PARSER.parse(text[body:]):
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
            case "table_open":
                header = None
            case "tr_open":
                yield Region(BlockKind.ROW, start, end, header=header)
                header = header or (start, end)
            case "paragraph_open" | "code_block" | "fence" | "html_block" if not _COMMENT.match(token.content):
                yield Region(BlockKind.PARAGRAPH, start, end)
