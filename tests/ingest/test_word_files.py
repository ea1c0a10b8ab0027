import pytest

from tests.ingest.files import docx, paragraph, run
from tests.ingest.office_files import doc, odt

LEVELS = [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)")]
NUMBERING = (
    '<w:abstractNum w:abstractNumId="0">'
    + "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{form}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for at, (form, text) in enumerate(LEVELS)
    )
    + '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    '<w:num w:numId="2"><w:abstractNumId w:val="0"/>'
    '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride></w:num>'
)


def numbered(text, level, number=1):
    return paragraph(text, properties=f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{number}"/></w:numPr>')


def field(code, result="", data=""):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{step}">{data}</w:fldChar></w:r>' for step in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{separate}{run(result)}{end}"


def table(*rows):
    cells = (("".join(f"<w:tc>{c if c.startswith('<') else paragraph(c)}</w:tc>" for c in row)) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def test_clauses_have_the_numbers_that_word_shows(read):
    body = [("Rent", 0), ("Rent is due monthly.", 1), ("Tenants may not:", 1), ("smoke.", 2), ("Keys", 0)]
    body += [(run("Keys are ") + run("not ", "<w:strike/>") + run("lent."), 1), ("Annex", 0, 2)]
    document = read("a.docx", docx("".join(numbered(*clause) for clause in body), {"numbering": NUMBERING}))
    assert [passage.text for passage in document.passages] == [
        *("1. Rent", "1.1 Rent is due monthly.", "1.2 Tenants may not:", "(a) smoke."),
        *("2. Keys", "2.1 Keys are lent.", "7. Annex"),
    ]
    assert document.outline.notes == ("struck-out text was left out at line 11 (clause 2.1)",)


@pytest.mark.parametrize(
    ("properties", "kind"),
    [
        ("<w:strike/>", "struck-out"),
        ("<w:dstrike/>", "struck-out"),
        ("<w:vanish/>", "hidden"),
        ('<w:rStyle w:val="Draft"/>', "hidden"),
        ('<w:color w:val="FFFFFF"/>', "hidden"),
    ],
)
def test_hidden_and_struck_runs_are_left_out_with_a_warning(read, properties, kind):
    styles = '<w:style w:styleId="Base"><w:rPr><w:vanish/></w:rPr></w:style>'
    styles += '<w:style w:styleId="Draft"><w:basedOn w:val="Base"/></w:style>'
    body = paragraph(run("Notice is ") + run("30", properties) + run("60 days.", '<w:strike w:val="0"/>'))
    document = read("a.docx", docx(body, {"styles": styles}))
    assert (document.text, document.outline.notes) == (
        b"Notice is 60 days.\n",
        (f"{kind} text was left out at line 1",),
    )


def test_fields_check_boxes_controls_and_equations_show_their_values(texts):
    ticked, empty = (f"<w:ffData><w:checkBox>{state}</w:checkBox></w:ffData>" for state in ("<w:checked/>", ""))
    prompt = f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{run('Click here')}</w:sdtContent></w:sdt>"
    fraction = f"<w:oMath><w:f><w:num>{run('a+b')}</w:num><w:den>{run('2')}</w:den></w:f></w:oMath>"
    body = [
        run("See clause ") + field("REF x", "7.2") + run("."),
        field("FORMCHECKBOX", data=empty) + run(" Post ") + field("FORMCHECKBOX", data=ticked) + run(" Courier"),
        run("Signed by: ") + prompt,
        run("The fee is ") + fraction + run(" of 10") + run("3", '<w:vertAlign w:val="superscript"/>') + run("."),
    ]
    assert texts("a.docx", docx("".join(map(paragraph, body)))) == [
        *("See clause 7.2.", "☐ Post ☒ Courier", "Signed by:", "The fee is (a+b)/2 of 10^3."),
    ]


def test_comments_have_their_author_and_margins_are_read_once(texts):
    body = paragraph(f'<w:commentRangeStart w:id="0"/>{run("Rent is 900.")}<w:commentRangeEnd w:id="0"/>')
    body += '<w:sectPr><w:headerReference w:type="default" r:id="header"/></w:sectPr>' * 2
    parts = {
        "comments": f'<w:comment w:id="0" w:author="Ann Lee">{paragraph("Too low. Ask for 950.")}</w:comment>',
        "header": paragraph("Effective 3 March 2025, page 1 of 9"),
    }
    assert texts("a.docx", docx(body, parts)) == [
        *("Rent is 900.", "Comments", "Comment by Ann Lee on “Rent is 900.”: Too low. Ask for 950."),
        *("Page headers and footers", "Effective 3 March 2025"),
    ]


def test_a_long_comment_names_its_author_in_each_passage(read):
    words = paragraph("The rent of this flat is far too low for us. " * 20)
    comment = f'<w:comment w:id="0" w:author="Ann Lee">{words}</w:comment>'
    passages = read("a.docx", docx(paragraph("Rent is 900."), {"comments": comment})).passages[2:]
    assert len(passages) == 20 and all(passage.text.startswith("Comment by Ann Lee: ") for passage in passages)


def test_a_table_has_a_header_or_labels_and_a_merged_cell_holds_for_each_row(texts):
    top, below = (f"<w:tcPr><w:vMerge {value}/></w:tcPr>" for value in ('w:val="restart"', ""))
    form = table(("Tenant", "Orla Fenwick"), ("Rent", "900 EUR"), ("Start date", "1 May 2025"))
    rota = table(("Region", "Shift", "Lead"), (top + paragraph("Uplands"), "Day", "Ann"), (below, "Night", "Tobin"))
    assert texts("a.docx", docx(form + rota)) == [
        *("Tenant: Orla Fenwick", "Rent: 900 EUR", "Start date: 1 May 2025"),
        *("Region: Uplands | Shift: Day | Lead: Ann", "Region: Uplands | Shift: Night | Lead: Tobin"),
    ]


OLDER = {
    "a.odt": odt(
        '<t:p>Notice is <t:span t:style-name="Struck">30</t:span>60 days<t:span t:style-name="Hidden"> or 9</t:span>'
        ' for 10<t:span t:style-name="Raised">3</t:span> cafés.</t:p>',
        header="<t:p>Draft of May</t:p>",
        Struck='s:text-line-through-style="solid"',
        Hidden='t:display="none"',
        Raised='s:text-position="super 58%"',
    ),
    "a.rtf": rb"{\rtf1\ansi{\header Draft of May\par}Notice is {\deleted 30}{\i 60} days"
    rb"\v\strike0  or 9\v0  for 10{\super 3} caf\'e9s.\par}",
    "a.doc": doc(
        *(
            "Notice is ",
            ("30", 0x0800),
            ("60", 0x0836),
            " days",
            (" or 9", 0x083C),
            " for 10",
            ("3", 0x2A48),
            " cafés.\r",
        ),
        header="Draft of May\r",
    ),
}


@pytest.mark.parametrize(("name", "saved_as"), [*zip(OLDER, OLDER, strict=True), ("a.rtf", "really-rtf.doc")])
def test_odt_rtf_and_doc_give_what_a_person_sees(read, name, saved_as):
    document = read(saved_as, OLDER[name])
    assert document.text.decode() == "Notice is 60 days for 10^3 cafés.\n\nPage headers and footers\n\nDraft of May\n"
    warnings = "; ".join(document.outline.notes)
    assert "hidden" in warnings and "struck-out text was left out at line 1" in warnings


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.odt",
            odt("<t:p>Rent is 900.<o:annotation><dc:creator>Ann</dc:creator><t:p>Too low.</t:p></o:annotation></t:p>"),
        ),
        (
            "a.rtf",
            rb"{\rtf1 Rent is 900.{\*\atnid A}{\*\atnauthor Ann}\chatn{\*\annotation{\*\atndate 0}Too low.}\par}",
        ),
    ],
    ids=["odt", "rtf"],
)
def test_a_comment_does_not_run_into_the_text(texts, name, content):
    assert texts(name, content) == ["Rent is 900.", "Comments", "Comment by Ann: Too low."]


def test_an_rtf_check_box_shows_its_state(texts):
    box = rb"{\field{\*\fldinst FORMCHECKBOX {\*\formfield{\fftype1\ffres%d\ffdefres0}}}{\fldrslt}}"
    assert texts("a.rtf", rb"{\rtf1 " + box % 25 + b" Post " + box % 1 + rb" Courier\par}") == ["☐ Post ☒ Courier"]


def test_white_text_in_a_doc_file_is_hidden(texts):
    assert texts("a.doc", doc("Rent is 900.", (" Or 5.\r", 0x2A42))) == ["Rent is 900."]


def test_the_older_formats_count_on_over_a_gap_and_an_empty_item(texts):
    clauses = [("Pay.", 0), ("Pay in euros.", 1), ("A note between.", -1), ("", 1), ("Pay monthly.", 1), ("Leave.", 0)]
    labels = ["1.", "1.1", "", "1.2", "1.3", "2."]

    def item(text, depth):
        return '<t:list t:style-name="L" t:continue-numbering="true"><t:list-item>{}</t:list-item></t:list>'.format(
            f"<t:list><t:list-item><t:p>{text}</t:p></t:list-item></t:list>" if depth else f"<t:p>{text}</t:p>"
        )

    level = '<t:list-level-style-number t:level="{0}" t:display-levels="{0}" s:num-format="1" s:num-suffix="{1}"/>'
    rich = "".join(
        rf"{{\listtext\pard\plain {label}\tab}}\pard\ls1\ilvl{depth} {text}\par" if label else rf"\pard {text}\par"
        for label, (text, depth) in zip(labels, clauses, strict=True)
    )
    files = {
        "a.doc": doc(*(f"{text}\r" for text, _ in clauses), depths=[depth for _, depth in clauses]),
        "a.rtf": rf"{{\rtf1{rich}}}",
        "a.odt": odt(
            "".join(f"<t:p>{text}</t:p>" if depth < 0 else item(text, depth) for text, depth in clauses),
            lists=f'<t:list-style s:name="L">{level.format(1, ".")}{level.format(2, "")}</t:list-style>',
        ),
    }
    for name, content in files.items():
        assert texts(name, content) == [
            "1. Pay.",
            "1.1 Pay in euros.",
            "A note between.",
            "1.3 Pay monthly.",
            "2. Leave.",
        ]


@pytest.mark.parametrize(
    ("top", "expected"),
    [(("Landlord", "Hart Estates"), "Deposit: 2,000 EUR"), (("Item", "Gold"), "Item: Deposit | Gold: 2,000 EUR")],
)
def test_a_name_above_amounts_is_a_header_only_beside_a_general_word(texts, top, expected):
    assert texts("a.docx", docx(table(top, ("Rent", "900 EUR"), ("Deposit", "2,000 EUR"))))[-1] == expected
