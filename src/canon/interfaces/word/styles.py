"""The memo's look. All of it is in named styles, so that a firm can put its own on it."""

from datetime import UTC, datetime
from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Cm, Pt, RGBColor
from docx.table import Table

INK, SOFT, NAVY, RED, AMBER = map(RGBColor.from_string, ("1C2430", "565F6E", "1F3552", "A1261D", "7D4E00"))
_PARAGRAPHS = {
    # The size, the colour, whether it is bold, and the space before and after, in points.
    "Normal": (10.5, INK, False, 0, 6),
    "Title": (22, NAVY, True, 0, 4),
    "Subtitle": (10, SOFT, False, 0, 12),
    "Heading 1": (15, NAVY, True, 18, 6),
    "Heading 2": (12, NAVY, True, 14, 4),
    "Heading 3": (10.5, INK, True, 8, 2),
    "List Bullet": (10.5, INK, False, 0, 3),
    "Quote": (9.5, SOFT, False, 0, 5),
    "Table Text": (9.5, INK, False, 2, 2),
    "Table Note": (8.5, SOFT, False, 0, 2),
    "Footer": (8.5, SOFT, False, 0, 0),
}


def new_document(title: str, footer: str) -> Document:
    document = docx.Document()
    for name, (size, colour, is_bold, before, after) in _PARAGRAPHS.items():
        if name not in document.styles:
            document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = document.styles["Normal"]
        style = document.styles[name]
        for unwanted in style.element.xpath(".//w:rFonts | .//w:contextualSpacing | .//w:rPr/w:spacing | .//w:tabs"):
            unwanted.getparent().remove(unwanted)
        style.font.name, style.font.size, style.font.color.rgb = "Calibri", Pt(size), colour
        style.font.bold, style.font.italic = is_bold, False
        style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
        style.paragraph_format.line_spacing = 1.05
    document.styles["Quote"].paragraph_format.left_indent = Cm(1.1)
    page = document.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2)
    line = page.footer.paragraphs[0]
    line.text = f"{footer} · page "
    line._p.append(element('<w:fldSimple w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'))
    about = document.core_properties
    about.title, about.author, about.last_modified_by, about.comments = title[:255], "Canon", "Canon", ""
    about.created = about.modified = datetime.now(UTC)
    for mode in document.settings.element.xpath(".//w:compatSetting[@w:name='compatibilityMode']"):
        mode.set(qn("w:val"), "15")
    return document


def new_table(document: Document, columns: dict[str, float]) -> Table:
    """`columns` gives each header and its width in centimetres. The header repeats on each page."""
    table: Table = document.add_table(1, len(columns))
    table.autofit = False
    rules = "".join(f'<w:{edge} w:val="single" w:sz="4" w:color="D0D7DE"/>' for edge in ("bottom", "insideH"))
    table._tbl.xpath("w:tblPr/w:tblLayout")[0].addprevious(element(f"<w:tblBorders>{rules}</w:tblBorders>"))
    table.rows[0]._tr.get_or_add_trPr().append(element("<w:tblHeader/>"))
    for column, cell, (header, width) in zip(table.columns, table.rows[0].cells, columns.items(), strict=True):
        column.width = cell.width = Cm(width)
        cell._tc.get_or_add_tcPr().append(element('<w:shd w:val="clear" w:fill="EEF0F3"/>'))
        cell.paragraphs[0].style = "Table Text"
        cell.paragraphs[0].paragraph_format.keep_with_next = True
        cell.paragraphs[0].add_run(header).bold = True
    return table


def element(markup: str) -> Any:
    """One element of Word's namespace, for what the library has no property for."""
    return parse_xml(f"<root {nsdecls('w')}>{markup}</root>")[0]
