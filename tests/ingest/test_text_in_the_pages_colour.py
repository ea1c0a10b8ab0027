"""Text in its background's colour is left out. Where the background is not known, it is read with a warning."""

import io
import zipfile

import pytest

from tests.ingest.files import archive, docx, paragraph, relationships, run, xlsx
from tests.ingest.office_files import doc, pptx, shape

FAINT = "text in the page's own colour, which may not show, was read"
THEME = (
    '<theme><themeElements><clrScheme><dk1><sysClr lastClr="000000"/></dk1><lt1><sysClr lastClr="FFFFFF"/></lt1>'
    '<accent1><srgbClr val="4472C4"/></accent1></clrScheme></themeElements></theme>'
)


def fill(name, change=""):
    return f'<solidFill><schemeClr val="{name}">{change}</schemeClr></solidFill>'


def box(colour, behind="", **place):
    return shape(f"<r><rPr>{colour}</rPr><t>Or 5.</t></r>", **place).replace("</xfrm>", f"</xfrm>{behind}")


def picture(left):
    return f'<pic><spPr><xfrm><off x="{left}" y="0"/><ext cx="50" cy="50"/></xfrm></spPr></pic>'


def with_parts(content, parts):
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        return archive({name: package.read(name) for name in package.namelist()} | parts)


def deck(shapes, background="lt1"):
    master = '<m><cSld><bg><bgRef idx="1001"><schemeClr val="bg1"/></bgRef></bg></cSld><clrMap bg1="{}" tx1="dk1"/></m>'
    parts = {"ppt/_rels/1.xml.rels": relationships({"slideLayout": "layout.xml"}), "ppt/layout.xml": "<layout/>"}
    return with_parts(pptx(shapes), parts | {"ppt/slideMaster.xml": master.format(background), "ppt/theme.xml": THEME})


def outcome(document):
    is_read, notes = b"Or 5." in document.text, " ".join(document.outline.notes)
    return "warned" if is_read and FAINT in notes else "read" if is_read else "left out" if notes else "lost"


@pytest.mark.parametrize(
    ("shapes", "background", "expected"),
    [
        (box(fill("bg1")), "lt1", "left out"),
        (box('<solidFill><srgbClr val="FFFFFF"/></solidFill>'), "lt1", "left out"),
        (box(fill("tx1", '<alpha val="0"/>')), "lt1", "left out"),
        (box(fill("accent1"), fill("accent1")), "lt1", "left out"),
        (box(fill("bg1")), "accent1", "left out"),
        (box(fill("bg1")) + picture(left=100), "lt1", "left out"),
        (box(fill("bg1")) + picture(left=0), "lt1", "warned"),
        (box(fill("lt1")), "accent1", "read"),
        (box(fill("bg1"), fill("accent1")), "lt1", "read"),
        (box(fill("bg1", '<lumMod val="50000"/>')), "lt1", "read"),
    ],
    ids=range(10),
)
def test_a_slide_takes_its_colours_from_its_theme_and_its_master(read, shapes, background, expected):
    assert outcome(read("a.pptx", deck(shapes, background))) == expected


@pytest.mark.parametrize(("behind", "expected"), [(4, "left out"), (1, "read")])
def test_a_cell_takes_its_colours_from_the_theme(read, behind, expected):
    styles = (
        f'<s><fonts><font/><font><color theme="4"/></font></fonts><fills><fill><patternFill/></fill><fill>'
        f'<patternFill patternType="solid"><fgColor theme="{behind}"/></patternFill></fill></fills>'
        '<cellXfs><xf/><xf fontId="1" fillId="1"/></cellXfs></s>'
    )
    book = xlsx(Fees=[["Rent is 900."]], then=lambda sheet, style: sheet.write("A2", "Or 5.", style(bold=True)))
    assert outcome(read("a.xlsx", with_parts(book, {"xl/styles.xml": styles}))) == expected


def test_a_white_cell_that_a_rule_may_paint_gives_a_warning(read):
    def then(sheet, style):
        sheet.write("A2", "Or 5.", style(font_color="white"))
        sheet.conditional_format("B9", {"type": "blanks", "format": style(bg_color="red")})

    assert outcome(read("a.xlsx", xlsx(Fees=[["Rent is 900."]], then=then))) == "warned"


@pytest.mark.parametrize(
    ("table", "cell", "expected"),
    [
        ("", "", "left out"),
        ('<w:tblStyle w:val="Banded"/>', "", "warned"),
        ('<w:shd w:val="clear" w:fill="002060"/>', "", "read"),
        ("", '<w:shd w:val="clear" w:fill="002060"/>', "read"),
    ],
)
def test_white_text_in_a_word_table(read, table, cell, expected):
    white = "<w:p>" + run("Or 5.", '<w:color w:val="FFFFFF"/>') + "</w:p>"
    body = f"<w:tbl><w:tblPr>{table}</w:tblPr><w:tr><w:tc><w:tcPr>{cell}</w:tcPr>{white}</w:tc></w:tr></w:tbl>"
    banded = (
        '<w:style w:styleId="Banded"><w:tblStylePr><w:tcPr><w:shd w:fill="002060"/></w:tcPr></w:tblStylePr></w:style>'
    )
    assert outcome(read("a.docx", docx(paragraph("Rent is 900.") + body, {"styles": banded}))) == expected


@pytest.mark.parametrize(("shaded", "expected"), [(0, "left out"), (1, "warned")])
def test_shading_in_a_doc_file_sets_off_only_its_own_paragraph(read, shaded, expected):
    content = doc("Rent is 900.\r", ("Or 5.\r", 0x2A42), depths=[-1, -1], shaded=shaded)
    assert outcome(read("a.doc", content)) == expected


def test_white_text_in_an_rtf_file_with_shading_gives_a_warning(read):
    colours = rb"{\rtf1{\colortbl;\red255\green255\blue255;\red0\green32\blue96;}"
    assert outcome(read("a.rtf", colours + rb"\cbpat2 Rent is 900.\par\pard{\cf1 Or 5.}\par}")) == "warned"


@pytest.mark.parametrize("head", ["<link rel=stylesheet href=site.css>", "<style>@import 'site.css';</style>"])
def test_a_page_whose_style_sheet_is_elsewhere_gives_a_warning(read, head):
    [note] = read("a.html", f"{head}<p>Rent is 900. <span class=old>Or 5.</span>").outline.notes
    assert "hidden text may have been read" in note
