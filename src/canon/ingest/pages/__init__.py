"""From words that lie on pages, be they a PDF's or found by OCR, to paragraphs and table rows."""
