from compressed_rtf import compress

from tests.ingest.files import docx, paragraph, run
from tests.ingest.office_files import compound, eml, msg_storage, pptx, shape

LEASE = docx(paragraph("Rent", "Heading1") + paragraph(run("Rent is ") + run("800", "<w:strike/>") + run("900.")))


def test_a_slide_is_a_page_read_from_the_top(read):
    struck = '<r><t>Every </t></r><r><rPr strike="sngStrike"/><t>4</t></r><r><t>8 weeks.</t></r>'
    step = '<pPr><buAutoNum type="alphaLcParenR"/></pPr><r><t>{}</t></r>'.format
    cells = (
        "".join(f"<tc><txBody><p><r><t>{text}</t></r></p></txBody></tc>" for text in row)
        for row in (("Site", "Staff"), ("Leeds", 4))
    )
    table = f"<graphicFrame><tbl>{''.join(f'<tr>{row}</tr>' for row in cells)}</tbl></graphicFrame>"
    first = (
        shape(step("Leave."), step("Count."), top=300) + shape(struck, top=100) + shape("Drills", role="title", top=500)
    )
    document = read(
        "a.pptx", pptx(first, shape("Old."), table + shape("Parked.", left=2000), hidden=[2], notes="Be brief.")
    )
    assert [(one.page, one.text) for one in document.passages] == [
        *((1, text) for text in ("Drills", "Every 8 weeks.", "a) Leave.", "b) Count.", "Speaker notes", "Be brief.")),
        *((3, text) for text in ("Slide 3", "Site: Leeds | Staff: 4")),
    ]
    assert document.outline.notes == (
        *(
            "hidden text was left out at slide 3",
            "struck-out text was left out at slide 1",
            "the hidden slide 2 was not read",
        ),
    )


def test_a_mail_gives_sender_date_its_html_and_its_attachments(read):
    mail = eml(
        "Notice is 3060 days.",
        "<p>Notice is <s>30</s>60 days.",
        lease_docx=LEASE,
        x_exe=b"MZ",
        older_eml=eml("Café first."),
    )
    document = read("a.eml", mail)
    envelope = (
        "From: Zoë Hart <zoe@example.org> | To: al@example.org | Date: 3 March 2025, 09:00 +0100 | Subject: Lease"
    )
    assert [(one.heading, one.text) for one in document.passages if one.block.kind != "heading"] == [
        ("Lease", envelope),
        ("Lease", "Notice is 60 days."),
        ("Lease > Attachment 1: lease.docx > Rent", "Rent is 900."),
        ("Lease > Attachment 3: older.eml", envelope),
        ("Lease > Attachment 3: older.eml", "Café first."),
    ]
    assert document.outline.notes == (
        "in the message's body, struck-out text was left out at line 1",
        "in attachment 1, struck-out text was left out at line 3",
        "attachment 2 was not read: Canon does not read its format",
    )


def test_an_outlook_message_reads_as_a_mail_does(texts):
    older = msg_storage(
        {0x37: "Keys", 0x1000: "Notice is 3060 days.", 0x1009: compress(rb"{\rtf1 Notice is {\strike 30}60 days.}")}, 24
    )
    fields = {0x37: "Lease", 0x0C1A: "Zoë Hart", 0x0C1F: "zoe@example.org", 0x0E04: "Al; Bo", 0x39: 133854660000000000}
    message = msg_storage({**fields, 0x1000: "See both."}, attachments=[("lease.docx", LEASE), ("Keys", older)])
    assert texts("a.msg", compound(message)) == [
        "From: Zoë Hart <zoe@example.org> | To: Al, Bo | Date: 3 March 2025, 09:00 +0000 | Subject: Lease",
        *("See both.", "Attachment 1: lease.docx", "Rent", "Rent is 900."),
        *("Attachment 2: Keys", "Subject: Keys", "Notice is 60 days."),
    ]


def test_a_mail_that_is_cut_short_says_so(read):
    assert "cut short" in read("a.eml", eml("Hello.", notes_txt=b"Rent is 900. " * 50)[:-200]).outline.notes[-1]
