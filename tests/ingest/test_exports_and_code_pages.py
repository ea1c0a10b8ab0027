import io

import pytest
import xlsxwriter

from tests.ingest.files import docx, line, paragraph, pdf, xlsx
from tests.ingest.office_files import compound, doc, msg_storage, ods, xls

PAGE = "<p>The café opens <s>never</s>daily."
MHTML = (
    "MIME-Version: 1.0\nContent-Type: multipart/related; boundary=b\n\n"
    "--b\nContent-Type: text/html; charset=utf-8\nContent-Transfer-Encoding: quoted-printable\n\n"
    "<p>The caf=C3=A9 op=\nens <i class=3Dold>never</i>daily.\n--b\nContent-Type: text/css\n\n.old{display:none}\n--b--"
)
WORD_BODY = (
    '<body><sect><p><r><t>The café opens </t></r><annotation type="Word.Deletion"><content><r><t>never</t></r>'
    "</content></annotation><r><t>daily.</t></r></p></sect></body>"
)
FLAT = '<package><part name="/word/document.xml"><xmlData><document><body><p><r><t>The café opens daily.</t></r></p>'
EXPORTS = {
    "page.doc": PAGE.encode("utf-16"),
    "page.xls": PAGE,
    "wiki.doc": MHTML,
    "padded.mht": MHTML.replace("\n", " \r").replace("\r \r", "\r\r"),
    "2003.doc": f'<?xml version="1.0"?><?mso-application?><wordDocument>{WORD_BODY}</wordDocument>',
    "flat.doc": FLAT + "</body></document></xmlData></part></package>",
    "plain.doc": "The café opens daily.",
    "word.rtf": doc("The café opens daily.\r"),
    "word.pdf": docx(paragraph("The café opens daily.")),
    "word": docx(paragraph("The café opens daily.")),
    "rich.docx": rb"{\rtf1 The caf\'e9 {\f0\*\cs7\b opens} daily.}",
    "capitals.doc": doc("The café opens daily.\r").replace(*(name.encode("utf-16-le") for name in ("Word", "WORD"))),
    "html-part.docx": docx('<w:altChunk r:id="aFChunk"/>', linked={"aFChunk": ("a.html", PAGE)}),
    "mhtml-part.docx": docx('<w:altChunk r:id="aFChunk"/>', linked={"aFChunk": ("a.mht", MHTML)}),
    "word-part.docx": docx(
        '<w:altChunk r:id="aFChunk"/>', linked={"aFChunk": ("a.dat", docx(paragraph("The café opens daily.")))}
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_a_file_is_read_as_what_it_is(texts, name):
    assert texts(name, EXPORTS[name]) == ["The café opens daily."]


def test_a_text_that_only_mentions_a_signature_is_text(texts):
    assert texts("a.txt", "It starts with %PDF-1.4.") == ["It starts with %PDF-1.4."]
    assert texts("a.txt", pdf(line("Rent is 900."))) == ["Rent is 900."]


def test_excel_exports_give_their_cells(texts):
    def row(*cells, more=""):
        return f"<Row {more}>{''.join(cells)}</Row>"

    text, number = '<Cell><Data Type="String">{}</Data></Cell>', '<Cell {}><Data Type="Number">{}</Data></Cell>'
    rows = (
        row(*map(text.format, ("Supplier", "Invoice", "Rate")))
        + row(text.format("Alder"), number.format('Index="3" StyleID="p"', 0.15))
        + row(text.format("Birch"), number.format("", 7), more='Hidden="1"')
    )
    styles = '<Styles><Style ID="p"><NumberFormat Format="0%"/></Style></Styles>'
    book = f'<Workbook>{styles}<Worksheet Name="Export"><Table>{rows}</Table></Worksheet></Workbook>'
    assert texts("a.xls", book) == ["Export", "Supplier: Alder | Rate: 15%", "Invoice"]
    assert texts("a.xls", "Supplier\tRate\r\nAlder\t15%\r\n".encode("utf-16")) == ["Supplier: Alder | Rate: 15%"]


def test_an_opendocument_sheet_is_read_as_displayed(read):
    def row(*cells, more=""):
        cells = (
            cell if cell.startswith("<") else f"<tb:table-cell><t:p>{cell}</t:p></tb:table-cell>" for cell in cells
        )
        return f"<tb:table-row {more}>{''.join(cells)}</tb:table-row>"

    rows = (
        row("Vendor", "Fee", "Cap", "Since")
        + row(
            "Kelp",
            '<tb:table-cell tb:number-columns-repeated="2" o:value="0.15"><t:p>15%</t:p></tb:table-cell>',
            '<tb:table-cell o:date-value="2024-03-01"><t:p>01/03/24</t:p></tb:table-cell>',
        )
        + row("Tarn", "9%", more='tb:visibility="collapse"')
        + row("Osier", '<tb:table-cell tb:style-name="old"><t:p>5%</t:p></tb:table-cell>', "7%")
        + row('<tb:table-cell tb:number-columns-repeated="16384"/>', more='tb:number-rows-repeated="1048572"')
    )
    styles = (
        '<s:style s:name="old" s:family="table-cell"><s:text-properties s:text-line-through-style="solid"/></s:style>'
        '<s:style s:name="off" s:family="table"><s:table-properties tb:display="false"/></s:style>'
    )
    hidden = f'<tb:table tb:name="Notes" tb:style-name="off">{row("Secret")}</tb:table>'
    document = read("a.ods", ods(f'<tb:table tb:name="Fees">{rows}</tb:table>{hidden}', styles))
    assert [one.text for one in document.passages[1:]] == [
        *("Vendor: Kelp | Fee: 15% | Cap: 15% | Since: 01/03/24 (2024-03-01)", "Vendor: Osier | Cap: 7%"),
    ]
    assert document.outline.notes == (
        *("in sheet 'Fees', struck-out text was left out at cell B4", "in sheet 'Fees', hidden rows were not read: 3"),
        "the hidden sheet 'Notes' was not read",
    )


def test_a_sheets_page_headers_are_read(texts):
    code = '&L&"Arial,Bold"&14&KFF0000Draft &Sold &SR&&D&RPage &P of &N'

    def fill(workbook):
        (sheet := workbook.add_sheet("A")).write(0, 0, "Rent")
        sheet.header_str, sheet.footer_str = code.encode(), b"&A"

    expected = ["A", "Rent", "Page headers and footers", "Draft R&D"]
    assert texts("a.xlsx", xlsx(A=[["Rent"]], then=lambda sheet, _: sheet.set_header(code))) == expected
    assert texts("a.xls", xls(fill)) == expected


def test_a_chart_and_a_text_box_on_a_sheet_are_read(texts):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as workbook:
        (data := workbook.add_worksheet("Data")).write_row(0, 0, ["Leeds", 40])
        (chart := workbook.add_chart({"type": "bar"})).set_title({"name": "Staff"})
        chart.add_series({"name": "2024", "categories": "=Data!$A$1:$A$1", "values": "=Data!$B$1:$B$1"})
        workbook.add_chartsheet("Picture").set_chart(chart)
        data.insert_textbox(3, 3, "Not audited.")
    assert texts("a.xlsx", buffer.getvalue())[2:] == ["Not audited.", "Picture", "Chart: Staff | Leeds | 2024: 40"]


@pytest.mark.parametrize(
    ("text", "encoding", "pages"),
    [
        ("Opłata końcowa wynosi 500 złotych.", "cp1250", {0x3FFD: 1250}),
        ("Срок уведомления составляет 30 дней.", "cp1251", {0x3FDE: 20866}),
        ("押金為九百元，租期為一年。", "cp950", {0x3FDE: 950}),
        ("Срок уведомления составляет тридцать дней.", "cp1251", {0x3FDE: 65001}),
    ],
)
def test_an_outlook_message_is_read_in_its_code_page(texts, text, encoding, pages):
    stored = bytearray(text.encode(encoding))
    message = compound(msg_storage({0x37: stored, 0x1000: stored, **pages}))
    assert texts("a.msg", message) == [f"Subject: {text}", text]


def test_a_mail_is_read_in_its_own_encoding(texts):
    mail = "Subject: Срок\nContent-Type: text/plain; charset=koi8-r\n\nСрок: 30 дней."
    for encoding in ("koi8-r", "utf-16", "utf-16-be"):
        assert texts("a.eml", mail.encode(encoding)) == ["Subject: Срок", "Срок: 30 дней."]
    assert texts("a.eml", "Content-Type: text/plain; charset=gb2312\n\n朱镕基".encode("gbk")) == ["朱镕基"]
