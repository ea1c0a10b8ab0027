"""The words of a PDF's signatures and stamps, which are stored only as drawings."""

from contextlib import closing

import pypdfium2
import pypdfium2.raw as pdfium

from canon.ingest.pages.page import Box, Page
from canon.ingest.pages.pdf_annotations import Drawn
from canon.ingest.pages.pdf_drawing import drawing
from canon.ingest.pages.pdf_words import rendering, text_layer


def add_drawn_words(document: pypdfium2.PdfDocument, index: int, page: Page, found: list[Drawn]) -> None:
    """PDFium reads only a page's own text, so a copy of the page gets what lies on top of it printed in."""
    with closing(pypdfium2.PdfDocument.new()) as copied:
        copied.import_pages(document, [index])
        with closing(copied[0]) as source:
            pdfium.FPDFPage_Flatten(source, pdfium.FLAT_NORMALDISPLAY)
        with closing(copied[0]) as source, closing(source.get_textpage()) as text:
            words = text_layer(source, text, drawing(source), rendering(source), []).shown
    own = {(word.text, round(word.left), round(word.top)) for word in page.words}
    for word in words:
        if (word.text, round(word.left), round(word.top)) not in own:
            for holder in [one for one in found if one.box.holds(Box(*word.place))][:1]:
                holder.words.append(word)
