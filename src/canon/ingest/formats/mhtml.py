"""A web page that is saved in one file, as browsers, Word and Excel write it."""

from canon.ingest.formats import html, mime
from canon.ingest.layout import Layout, concatenate


def read(content: bytes) -> Layout:
    """Excel gives each sheet a page of its own. Style sheets are parts too, and apply to all of them."""
    parts = list(mime.message(content).walk())
    texts = {
        kind: [
            mime.decode_text(mime.payload(part), part.get_content_charset())
            for part in parts
            if part.get_content_type() == f"text/{kind}"
        ]
        for kind in ("html", "css")
    }
    if not texts["html"]:
        raise ValueError("it holds no web page")
    styles = "".join(f"<style>{sheet.text}</style>" for sheet in texts["css"])
    pages = [html.of_text(page.text + styles, page.notes, has_its_sheets=bool(styles)) for page in texts["html"]]
    layout = concatenate(pages)
    layout.title = pages[0].title
    return layout
