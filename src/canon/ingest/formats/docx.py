"""Word documents, with tracked changes as accepted. Footnotes and endnotes follow the body."""

import io

import mammoth
from selectolax.lexbor import LexborHTMLParser

from canon.ingest.cells import office_package
from canon.ingest.formats.html import read_tree
from canon.ingest.layout import Layout

_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name^='toc '] => !
"""


def read(content: bytes) -> Layout:
    office_package(content).close()
    html = mammoth.convert_to_html(
        io.BytesIO(content), style_map=_STYLES, include_embedded_style_map=False, convert_image=lambda image: []
    )
    tree = LexborHTMLParser(html.value)
    for way_back in tree.css("a[href^='#footnote-ref-'], a[href^='#endnote-ref-']"):
        way_back.decompose()
    return read_tree(tree)
