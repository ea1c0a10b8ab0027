import datetime

import pytest

from canon.core.canonical import sha256
from canon.ingest.dataset import scan
from tests.ingest.files import IMAGE, INVALID, LIGATURE, docx, line, lines, paragraph, pdf, run, xlsx

LEFT = [
    "The tenant pays the rent on the",
    "first day of each month to the",
    "agent who is named in the",
    "schedule at the very end.",
]
RIGHT = [
    "The landlord keeps the roof and",
    "the walls in good repair at all",
    "times and pays for the heating",
    "of the stairs and the hall.",
]


def test_a_pdf_has_whole_words_a_page_a_digest_and_an_extractor(read):
    content = pdf(lines("Cover."), IMAGE, lines(f"The of{LIGATURE}ce war-", "ranty lasts 3 years."))
    document = read("a.pdf", content)
    warranty = document.passages[-1]
    assert (warranty.text, warranty.page, warranty.line) == ("The office warranty lasts 3 years.", 3, None)
    assert (document.outline.offsets, document.outline.original_sha256) == ("extracted", sha256(content))
    assert "pypdfium2" in document.outline.extractor
    assert document.outline.notes[-1] == "no text on page 2"


def test_invalid_text_is_replaced_and_a_scan_is_reported(folder):
    dataset = scan(
        folder({"good.txt": "Fine.", "odd.pdf": pdf(lines(f"Fee {INVALID} is due.")), "scan.pdf": pdf(IMAGE)})
    )
    assert dataset.document("odd.pdf").passages[0].text == "Fee \ufffd is due."
    assert dataset.warnings == ("odd.pdf: characters that are not valid Unicode were replaced with U+FFFD.",)
    assert [(item.source, item.reason) for item in dataset.skipped] == [("scan.pdf", "no_text")]


def test_a_hyphen_stays_where_the_document_spells_the_word_with_one(texts):
    page = lines("No third-party claims are covered by a third-", "party insurer, nor is COVID-", "19 covered.")
    assert texts("a.pdf", pdf(page)) == [
        "No third-party claims are covered by a third-party insurer, nor is COVID-19 covered."
    ]


@pytest.mark.parametrize(
    "page",
    [
        lines(*LEFT) + lines(*RIGHT, x=320),
        "".join(line(LEFT[row], 72, 700 - 14 * row) + line(RIGHT[row], 320, 700 - 14 * row) for row in range(4)),
        "0 1 -1 0 792 0 cm " + lines(*LEFT, y=600) + lines(*RIGHT, x=320, y=600),
    ],
    ids=["drawn by column", "drawn across", "turned"],
)
def test_columns_are_read_one_after_another(texts, page):
    assert texts("a.pdf", pdf(page)) == [" ".join(LEFT), " ".join(RIGHT)]


def test_a_sentence_runs_on_over_page_numbers_and_running_heads(read):
    bodies = ["The deposit is held by the agent and", "returned within 30 days. Rent is 900.", "Rent is 950."]
    pages = [
        line("Acme lease", y=760) + line(body) + line(f"Page {number} of 3", 280, 40)
        for number, body in enumerate(bodies, 1)
    ]
    assert [(passage.page, passage.text) for passage in read("a.pdf", pdf(*pages)).passages] == [
        (1, "Acme lease"),
        (1, "The deposit is held by the agent and returned within 30 days."),
        (2, "Rent is 900."),
        (3, "Rent is 950."),
    ]


def test_a_pdf_table_has_rows_under_a_large_heading(read):
    rows = [("Flat", "Rent", "Floor"), ("North", "900", "2"), ("South", "750", "1")]
    cells = (line(cell, 72 + 150 * x, 650 - 16 * y) for y, row in enumerate(rows) for x, cell in enumerate(row))
    last = read("a.pdf", pdf(line("What the flats cost", size=18) + "".join(cells))).passages[-1]
    assert (last.text, last.heading) == ("Flat: South | Rent: 750 | Floor: 1", "What the flats cost")


def test_a_docx_gives_tables_notes_text_boxes_and_accepted_changes(read):
    changed = (
        f"{run('Rent is ')}<w:del><w:r><w:delText>800</w:delText></w:r></w:del><w:ins>{run('900')}</w:ins>{run('.')}"
    )
    noted = '<w:r><w:footnoteReference w:id="1"/></w:r><w:r><w:endnoteReference w:id="1"/></w:r>'
    box = f"<w:txbxContent>{paragraph('Keys are at the desk.')}</w:txbxContent>"
    rows = [("Flat", "Rent", "Floor"), ("North", "900", "2")]
    table = "".join(f"<w:tr>{''.join(f'<w:tc>{paragraph(cell)}</w:tc>' for cell in row)}</w:tr>" for row in rows)
    body = (
        paragraph("what is owed", "Heading1")
        + paragraph(changed + noted)
        + paragraph(f"<w:r><w:pict><v:shape><v:textbox>{box}</v:textbox></v:shape></w:pict></w:r>")
        + f"<w:tbl>{table}</w:tbl>"
    )
    passages = read("a.docx", docx(body, footnote="Heating is extra.", endnote="So is water.")).passages
    assert [passage.text for passage in passages[1:]] == [
        "Rent is 900.",
        "Keys are at the desk.",
        "Flat: North | Rent: 900 | Floor: 2",
        "Footnotes",
        "Heating is extra.",
        "So is water.",
    ]
    assert passages[1].heading == "what is owed"


def test_html_gives_what_a_person_reads(read):
    page = """<title>Rules</title><style>p {}</style><nav>Home</nav><div class="footer">Imprint</div>
        <form><h1>Pets</h1><script>alert("Dogs")</script><p hidden>Old.</p><p>You <b>may</b>
        keep:</p><ul><li>fish &amp; frogs<sup><a href="#n">[1]</a></sup></ul>
        <table><tr><th rowspan=2>Pet<th colspan=2>Fee<tr><th>May<th>June<tr><td>Cat<td>20<td>25</table></form>"""
    passages = read("a.html", page).passages
    assert [passage.text for passage in passages] == [
        "Pets",
        "You may keep:",
        "fish & frogs",
        "Pet: Cat | Fee May: 20 | Fee June: 25",
    ]
    assert (passages[2].heading, passages[2].lead_in) == ("Rules > Pets", "You may keep:")


@pytest.mark.parametrize(
    ("encoding", "text"), [("euc-kr", "임대료는 구백 원이다."), ("koi8-r", "Аренда дорогая."), ("utf-8", "Zoë.")]
)
def test_html_is_read_in_the_encoding_that_it_declares(texts, encoding, text):
    assert texts("a.html", f'<meta charset="{encoding}"><p>{text}'.encode(encoding)) == [text]


def test_html_with_thousands_of_unclosed_tags_is_read(texts):
    assert texts("a.html", "<div>" * 3000 + "Deep down.") == ["Deep down."]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'Flat,Note,Rent\nNorth,"Quiet, sunny",900\nSouth,,750\n'),
        ("a.csv", "\ufeffFlat;Note;Rent\r\n;;\r\nNorth;Quiet, sunny;900\r\n\r\nSouth;;750"),
        ("a.csv", 'sep=|\nFlat | Note | Rent\nNorth | "Quiet,\nsunny" | 900\nSouth||750\n'),
        ("A.TSV", "Flat\tNote\tRent\nNorth\tQuiet, sunny\t900\nSouth\t\t750\n".encode("utf-16")),
        ("a.csv", 'Our flats,,\nMade by,Ann,\n\nFlat,Note,Rent\nNorth,"Quiet, sunny",900\nSouth,,750\n'),
        (
            "a.xlsx",
            xlsx(Flats=[["Ours"], [], ["Flat", "Note", "Rent"], ["North", "Quiet, sunny", 900], ["South", "", 750]]),
        ),
    ],
    ids=["clean", "semicolons", "declared", "unicode text", "titled", "workbook"],
)
def test_a_row_carries_its_headers(read, name, content):
    rows = [passage.text for passage in read(name, content).passages if passage.block.kind == "row"]
    assert rows[-2:] == ["Flat: North | Note: Quiet, sunny | Rent: 900", "Flat: South | Rent: 750"]


def test_a_table_of_numbers_loses_no_row_to_a_header(texts):
    assert texts("a.csv", "North,900\nSouth,750\n") == ["North | 900", "South | 750"]


def test_a_workbook_gives_its_visible_sheets_with_plain_dates_and_numbers(read):
    rows = [["Due", "Share", "Paid"], [datetime.date(2024, 2, 1), 0.1 + 0.2, True]]
    document = read("a.xlsx", xlsx(Bills=rows, Old=[["Secret"]], hidden=["Old"]))
    assert document.text.decode() == "Bills\n\nDue: 01/02/2024 (2024-02-01) | Share: 0.3 | Paid: TRUE\n"
    assert document.outline.notes == ("the hidden sheet 'Old' was not read",)


def test_each_jsonl_record_is_a_document_and_bad_ones_are_reported(folder):
    first = '{"doc_id": "a", "title": "Lease", "text": "Rent is 900."}'
    records = [
        first,
        "",
        '{"id": 7, "content": "Seven."}',
        '{"text": "No id."}',
        "{oops",
        '{"id": "a", "text": "Again."}',
        '{"id": "b"}',
    ]
    dataset = scan(folder({"c.jsonl": "\r\n".join(records)}))
    assert dataset.sources == ("c.jsonl#4", "c.jsonl#7", "c.jsonl#a")
    assert [(item.source, item.reason) for item in dataset.skipped] == [
        ("c.jsonl#5", "damaged"),
        ("c.jsonl#a", "duplicate"),
        ("c.jsonl#b", "no_text"),
    ]
    document = dataset.document("c.jsonl#a")
    assert (document.text, document.outline.title, dataset.original(document)) == (
        b"Rent is 900.",
        "Lease",
        first.encode(),
    )
