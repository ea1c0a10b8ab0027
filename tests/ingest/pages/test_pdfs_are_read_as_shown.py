import io
import shutil
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from canon.core.errors import ContractError
from canon.ingest.dataset import scan
from canon.ingest.pages.pictures import page_png
from tests.ingest.files import line, lines, pdf
from tests.ingest.pages.drawing import CHOICE, stroke, table

RENT = "The rent is 900 EUR."


@pytest.mark.parametrize(
    "hidden",
    [
        f"q 1 g {line('It is waived.', y=600)} Q",
        f"q 3 Tr {line('It is waived.', y=600)} Q",
        f"q 3 Tr {line('It is waived.')} Q",
        f"{line('It is waived.', y=600)} q 1 g 60 590 200 30 re f Q",
        f"q 0 0 9 9 re W n {line('It is waived.', y=600)} Q",
        line("It is waived.", y=900),
        line("It is waived.", y=600, size=0.5),
    ],
)
def test_text_that_does_not_show_is_no_evidence(shown, hidden):
    assert shown(line(RENT) + hidden) == ([RENT], "hidden text was left out at page 1")


def test_white_on_black_and_highlighted_text_show(shown):
    page = f"q 60 690 300 30 re f 1 g {line(RENT)} Q q 1 1 0 rg 60 590 300 30 re f Q {line('It is due.', y=600)}"
    assert shown(page) == ([RENT, "It is due."], "")


REDLINE = line("Pay in ") + line("30", 106) + line("60 days.", 118.3)


@pytest.mark.parametrize(
    ("drawn", "annotation"),
    [
        (stroke(106, 703.5, 118, 703.5), ""),
        ("106 703 12 0.7 re f", ""),
        (stroke(106, 702.5, 118, 702.5) + stroke(106, 704.5, 118, 704.5), ""),
        ("", "<< /Subtype /StrikeOut /Rect [106 697 118 710] /QuadPoints [106 710 118 710 106 697 118 697] >>"),
    ],
)
def test_struck_text_is_left_out(shown, drawn, annotation):
    found = shown(REDLINE + drawn + stroke(118, 698.5, 131, 698.5), each_page=f"/Annots [{annotation}]")
    assert found == (["Pay in 60 days."], "struck-out text was left out at page 1")


def test_a_filled_form_has_each_value_after_its_label(shown):
    def widget(y, entries, width=150):
        return (
            f"<< /Subtype /Widget /T (f{y}) /Rect [160 {y - 3} {160 + width} {y + 11}] /DA (/Helv 10 Tf) {entries} >>"
        )

    box = "/FT /Btn /V /{0} /AS /{0} /AP << /N << /Yes 4 0 R /Off 4 0 R >> >>"
    fields = [
        widget(700, "/FT /Tx /V (Ana Roe)"),
        widget(670, "/FT /Ch /Ff 131072 /Opt [[(m) (Maroon)] [(b) (Blue)]] /V (m)"),
        widget(640, box.format("Yes"), 12),
        widget(610, box.format("Off"), 12),
        widget(580, "/FT /Tx /F 2 /V (Unseen)"),
    ]
    labels = ["Name: ", "Colour:", "Insured:", "Smoker:"]
    page = "".join(line(label, y=700 - 30 * at) for at, label in enumerate(labels)) + line("_" * 20, 160)
    listed = " ".join(f"{7 + at} 0 R" for at in range(len(fields)))
    found, _ = shown(page, catalog=f"/AcroForm << /Fields [{listed}] >>", each_page=f"/Annots [{listed}]", more=fields)
    assert found == ["Name: Ana Roe", "Colour: Maroon", "Insured: ☒", "Smoker: ☐"]


def test_a_comment_has_its_author_and_what_it_marks(shown):
    notes = (
        "<< /Subtype /Highlight /Rect [126 697 178 710] /QuadPoints [126 710 178 710 126 697 178 697] "
        "/T (Ana) /Contents (Too low) >>"
        "<< /Subtype /FreeText /Rect [72 500 300 520] /Contents (Now 950.) >>"
        "<< /Subtype /Text /F 2 /Rect [9 9 20 20] /Contents (Unseen) >>"
    )
    assert shown(line(RENT), each_page=f"/Annots [{notes}]")[0] == [
        RENT,
        "Comments",
        "Comment by Ana on “900 EUR.”: Too low",
        "Comment by an unnamed author: Now 950.",
    ]


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
@pytest.mark.parametrize("matrix", ["1 0 0 1 0 0", "0 1 -1 0 790 0", "-1 0 0 -1 612 792", "0 -1 1 0 -200 700"])
def test_turned_text_reads_in_order_and_its_boxes_hold_its_ink(read, rotate, matrix):
    text = lines("The generator is tested on the first Tuesday and", "runs for forty minutes under load.")
    page = f"{matrix} cm {text}" + table([["Item", "Hours"], ["Pump", "12"], ["Fan", "7"]], (72, 200, 300), 660, True)
    entries = f"/Rotate {rotate} /CropBox [10 20 600 780]"
    sentence, *rows = read("a.pdf", pdf(page, each_page=entries)).passages
    assert sentence.text == "The generator is tested on the first Tuesday and runs for forty minutes under load."
    assert [row.text for row in rows] == ["Item: Pump | Hours: 12", "Item: Fan | Hours: 7"]
    picture = Image.open(io.BytesIO(page_png(pdf(f"{matrix} cm {text}", each_page=entries), 1, 600)))
    ink = np.array(picture.convert("L")) < 128
    assert ink.any()
    for box in sentence.boxes:
        assert (box.right - box.left) * (box.bottom - box.top) < 0.01
        left, top, right, bottom = (
            round(edge * size)
            for edge, size in zip((box.left, box.top, box.right, box.bottom), picture.size * 2, strict=True)
        )
        ink[top - 1 : bottom + 1, left - 1 : right + 1] = False
    assert not ink.any()


def test_a_box_holds_one_sentence_and_a_sentence_may_cross_pages(read):
    first, second = read("a.pdf", pdf(line(f"{RENT} It is due on the"), line("first day."))).passages
    assert [box.page for box in (*first.boxes, *second.boxes)] == [1, 1, 2]
    assert first.boxes[0].right <= second.boxes[0].left
    assert not first.ocr


def test_a_watermark_does_not_cut_a_sentence(shown):
    mark = f"q 0.8 g 0.7 0.7 -0.7 0.7 150 600 cm {line('DRAFT', 0, 0, 60)} Q "
    assert shown(line("The carrier shall deliver each parcel to") + mark + line("the depot.", y=686))[0] == [
        "The carrier shall deliver each parcel to the depot.",
        "DRAFT",
    ]


def test_a_raised_note_number_is_no_digit_of_the_amount(shown):
    assert shown(line("The fee is 250") + line("1", 141, 704, 7) + line(" a year.", 145))[0] == [
        "The fee is 250^1 a year."
    ]


@pytest.mark.parametrize("head", ["Invoice number 410{}", "Invoice {}", "Account: {}7", "Schedule {}"])
def test_content_where_a_running_head_would_be_is_kept(shown, head):
    pages = [line(head.format(at), y=765) + line(RENT) + line("Tarn Ltd", y=30) for at in (1, 2, 3, 4)]
    found, _ = shown(*pages)
    assert [text for text in found if text != RENT] == [head.format(1), "Tarn Ltd", *map(head.format, (2, 3, 4))]


def test_a_page_has_the_label_that_the_file_or_its_foot_gives_it(read):
    labels = "/PageLabels << /Nums [0 << /S /r >> 2 << /S /D /P (A-) >>] >>"
    document = read("a.pdf", pdf(*[line(RENT)] * 3, catalog=labels))
    assert [(one.page, one.page_label) for one in document.passages] == [(1, "i"), (2, "ii"), (3, "A-1")]
    document = read("a.pdf", pdf(line("Cover."), *(line(RENT) + line(f"- {at} -", 300, 40) for at in (7, 8))))
    assert [(one.page, one.page_label) for one in document.passages] == [(1, None), (2, "7"), (3, "8")]


def test_a_page_that_is_not_there_cannot_be_drawn():
    with pytest.raises(ContractError, match="last page is 1"):
        page_png(pdf(line(RENT)), 2)


def test_a_pdf_that_unpacks_past_the_limit_is_skipped(folder):
    packed = zlib.compress(b"q Q " * 10_000_000)
    stream = b"<< /Filter /FlateDecode /Length %d >>\nstream\n%b\nendstream" % (len(packed), packed)
    content = pdf("").replace(b"<< /Length 0 >>\nstream\n\nendstream", stream)
    assert [item.reason for item in scan(folder({"a.pdf": content, "b.txt": RENT})).skipped] == ["too_large"]


def test_check_boxes_that_are_drawn_say_which_is_ticked(shown):
    assert shown(CHOICE)[0] == ["Is the DOOR insured? ☐ Yes ☒ No"]
    bullets = f"60 699 8 8 re f {line(RENT)} 60 659 8 8 re f {line('It is due.', y=660)}"
    assert shown(bullets)[0] == [RENT, "It is due."]


def test_check_boxes_in_a_symbol_font_are_read(read):
    font = "/Resources << /Font << /F1 3 0 R /F2 << /Type /Font /Subtype /TrueType /BaseFont /ABCDEF+Wingdings-Regular "
    font += "/Encoding /WinAnsiEncoding /FirstChar 111 /LastChar 120 /Widths [" + "800 " * 10 + "] >> >> >>"
    boxes = (line("x", 72) + line("o", 110)).replace("/F1", "/F2")
    passages = read("a.pdf", pdf(boxes + line("Yes", 84) + line("No", 122), each_page=font)).passages
    assert [one.text for one in passages] == ["☒ Yes ☐ No"]


def test_no_letter_shows_at_the_edge_of_a_black_bar(shown):
    page = f"72 597 90 12 re f {line('S', 72, 600)} {line('ecret name', 79.3, 600)} {line(RENT)}"
    assert shown(page) == ([RENT, "[REDACTED]"], "redacted text was left out at page 1")


@pytest.mark.parametrize("number", ["{}", "- {} -", "{}.", "Page {} of 9"])
def test_page_numbers_far_from_the_foot_do_not_cut_a_sentence(read, number):
    texts = ["The rent is paid to the agent of the", "Landlord, who holds it in trust for the", "Owner of the land."]
    pages = [line(text) + line(number.format(at), 300, 660) for at, text in enumerate(texts, 4)]
    passages = read("a.pdf", pdf(*pages)).passages
    assert (" ".join(one.text for one in passages), passages[0].page_label) == (" ".join(texts), "4")


def test_centred_section_numbers_are_no_page_numbers(shown):
    found, _ = shown(*(line(f"{at}.", 300, 500) + line(RENT, y=480) for at in (1, 2, 3)))
    assert " ".join(found) == f"1. {RENT} 2. {RENT} 3. {RENT}"


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_spaces_that_line_up_in_a_typewriter_face_make_no_columns(canon, tmp_path):
    source = Path(__file__).parents[3] / "examples/ndas/alder-logistics.txt"
    office = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    subprocess.run([*office, "--convert-to", "pdf", "--outdir", "docs", source], check=True, capture_output=True)
    assert (
        canon("dataset", "text", "docs", "alder-logistics.pdf", exits=0).out.split()
        == source.read_text("utf-8").split()
    )
