"""What is done to a PDF once it is written: it is redacted, signed, numbered and stamped."""

import textwrap

import pytest

from tests.ingest.files import line, lines, pdf
from tests.ingest.pages.drawing import photo, saved, scan_of, stroke

BEFORE, AFTER = line("The Buyer shall pay"), line("for each tonne.", 262)
SECRET = line("90,000 pounds", 176)
BAR = "174 697 84 12 re f\n"
REDACTED = "The Buyer shall pay [REDACTED] for each tonne."
CLAIM = (
    "The plaintiff alleges that the defendant failed to deliver the goods within 30 days of the order, and that it "
    "then refused to return the deposit which had been paid under the agreement between the parties in that year."
)


def typed(text, x, y=701):
    return line(text, x, y, size=9).replace("/F1", "/F2")


@pytest.mark.parametrize(
    "page",
    [
        BEFORE + AFTER + BAR,
        BEFORE + SECRET + AFTER + BAR,
        BEFORE + SECRET + AFTER + f"1 g {BAR}",
        BEFORE + AFTER + f"0.7 g {BAR}",
        BEFORE + AFTER + "q 84 0 0 12 174 697 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 00> EI Q",
        BEFORE + AFTER + "12 w 174 703 m 258 703 l S",
        BEFORE + AFTER + f"{BAR} 1 g {typed('(b)(4)', 200, 700)}",
    ],
    ids=["removed", "covered", "whited out", "grey", "picture", "stroke", "labelled"],
)
def test_a_redaction_stays_as_a_marked_gap(shown, page):
    assert shown(page) == ([REDACTED], "redacted text was left out at page 1")


def test_a_redaction_by_an_annotation_or_on_a_scan_is_marked_too(shown, texts):
    square = "/Annots [<< /Subtype /Square /Rect [174 697 258 709] /IC [0 0 0] /C [0 0 0] >>]"
    assert shown(BEFORE + SECRET + AFTER, each_page=square)[0] == [REDACTED]
    assert texts("a.png", saved(photo(BEFORE + AFTER + BAR).rotate(1, fillcolor=255), "png")) == [REDACTED]


def test_a_redacted_line_stays_in_its_column(shown):
    left = lines("The rent is paid on the first", "day of each month and", "never later than that.")
    right = (
        line("The fee is paid to the agent of", 320)
        + "320 683 150 12 re f "
        + line("within a week of the sale.", 320, 672)
    )
    assert shown(left + right)[0][-1] == "The fee is paid to the agent of [REDACTED] within a week of the sale."


def test_a_dark_heading_a_thick_rule_and_a_bullet_are_no_redactions(shown):
    page = (
        f"72 695 400 18 re f 1 g {line('Fees', 200)} 0 g 72 680 400 3 re f 72 650 7 7 re f {line('Pay now.', 86, 650)}"
    )
    assert shown(page) == (["Fees", "Pay now."], "")


@pytest.mark.parametrize(
    "blank",
    [line("The Buyer shall pay ______________ for each tonne."), BEFORE + AFTER + stroke(174, 698, 258, 698)],
    ids=["underscores", "rule"],
)
def test_a_stamped_value_stands_in_its_blank(shown, blank):
    rest = line("Name:", y=660) + line("Title: ________", y=620)
    assert shown(blank + rest + typed("40 euros", 180) + typed("Ann Lee", 110, 661))[0] == [
        *("The Buyer shall pay 40 euros for each tonne.", "Name: Ann Lee", "Title: ________"),
    ]


def test_a_visible_signature_and_a_stamp_are_read(shown):
    def drawn(text):
        content = line(text, 2, 5)
        font = "/Resources << /Font << /F1 3 0 R >> >>"
        return f"<< /Subtype /Form /BBox [0 0 200 20] {font} /Length {len(content)} >>\nstream\n{content}\nendstream"

    signature = "<< /Subtype /Widget /FT /Sig /T (s) /F 4 /Rect [72 650 272 670] /AP << /N 7 0 R >> >>"
    stamp = "<< /Subtype /Stamp /Rect [300 400 500 420] /AP << /N 8 0 R >> >>"
    more = [drawn("Signed by Petra Lind."), drawn("Void since May")]
    found, _ = shown(line("It is agreed."), each_page=f"/Annots [{signature} {stamp}]", more=more)
    assert found[:2] == ["It is agreed.", "Signed by Petra Lind."]
    assert found[-1].endswith("Stamp: Void since May")


@pytest.mark.parametrize(
    "numbers",
    [
        lines(*map(str, range(1, 9)), x=50),
        "".join(line(str(number), 45, 724 - 24 * number) for number in range(1, 29)),
        line("5", 300, 644) + line("10", 300, 574),
    ],
    ids=["each line", "pleading paper", "every fifth"],
)
def test_line_numbers_stay_out_of_sentences(shown, numbers):
    wrapped = textwrap.wrap(f"{CLAIM} {CLAIM}" if "300" in numbers else CLAIM, 42 if "300" in numbers else 31)
    assert set(shown(numbers + lines(*wrapped))[0]) == {CLAIM}


def test_the_numbers_of_paragraphs_are_kept(shown):
    clauses = ["The Tenant shall pay the rent monthly.", "The Tenant shall keep no pets.", "The Landlord shall insure."]
    page = "".join(line(str(at), y=700 - 30 * at) + line(text, 95, 700 - 30 * at) for at, text in enumerate(clauses, 1))
    assert " ".join(shown(page)[0]) == " ".join(f"{at} {text}" for at, text in enumerate(clauses, 1))


def test_a_bates_number_names_its_page_and_is_in_no_sentence(read):
    wrapped = textwrap.wrap(CLAIM, 90)
    pages = (lines(*wrapped[:2], y=60), lines(wrapped[2], "Nothing else was said.", y=740))
    document = read("a.pdf", pdf(*(page + line(f"ACME-00{441 + at}", 500, 30) for at, page in enumerate(pages))))
    found = {one.text: one.page_label for one in document.passages}
    assert (found[CLAIM], found["Nothing else was said."]) == ("ACME-00441", "ACME-00442")


def test_a_font_that_names_the_wrong_letters_sends_the_page_to_ocr(read):
    content = pdf(lines("The fee is 35,000 dollars on signing.")).replace(b"<20> <7E> <0020>", b"<21> <7D> <0022>")
    document = read("a.pdf", content)
    assert [(one.text, one.ocr) for one in document.passages] == [("The fee is 35,000 dollars on signing.", True)]
    assert "differs from what is shown" in document.outline.notes[1]


def test_a_poor_stored_transcript_is_read_again(shown):
    paper = f"q 1 0 0 3 0 -1584 cm {scan_of('')} Q {scan_of(line('The price is 385,000 pounds.'))} 3 Tr "
    assert shown(paper + line("The price is 386,000 pounds."))[0] == ["The price is 385,000 pounds."]
