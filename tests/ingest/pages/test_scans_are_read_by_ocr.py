from email.message import EmailMessage
from pathlib import Path

import pytest
from PIL import Image

from canon.ingest.dataset import scan
from tests.ingest.files import docx, line, lines, paragraph, pdf
from tests.ingest.pages.drawing import CHOICE, photo, saved, scan_of, stroke, table

LIMIT, END = "The guarantee is limited to 25,000 EUR.", "It ends on 30 June 2028."
PAGE = line(LIMIT) + line(END, y=660)


def test_a_stamped_scan_is_read_and_its_passages_say_so(read):
    document = read("a.pdf", pdf(line("The deed follows."), scan_of(PAGE) + line("Envelope 7C1E is sealed.", y=760)))
    assert [(one.text, one.page, one.ocr) for one in document.passages] == [
        ("The deed follows.", 1, False),
        ("Envelope 7C1E is sealed.", 2, False),
        (LIMIT, 2, True),
        (END, 2, True),
    ]
    assert document.outline.notes == ("OCR, which can mistake letters and figures, was used to read page 2",)
    (box,) = document.passages[2].boxes
    assert (box.left, box.top, box.right, box.bottom) == pytest.approx((0.118, 0.104, 0.44, 0.12), abs=0.01)


@pytest.mark.parametrize(("degrees", "kind"), [(2, "jpeg"), (90, "png"), (180, "tiff"), (268, "webp")])
def test_a_picture_may_lie_askew_or_turned(texts, degrees, kind):
    picture = photo(PAGE).rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    assert texts(f"a.{kind}", saved(picture, kind)) == [LIMIT, END]


def test_a_scanned_table_keeps_its_columns_and_struck_words_are_left_out(texts):
    rows = [["Entry", "Debit", "Credit"], ["Hall hire", "", "250"], ["Insurance", "400", ""]]
    page = table(rows, ruled=True) + lines("The fee is waived payable now.", y=600) + stroke(123, 603, 158, 603)
    assert texts("a.png", saved(photo(page), "png")) == [
        "Entry: Hall hire | Credit: 250",
        "Entry: Insurance | Debit: 400",
        "The fee is payable now.",
    ]


def test_the_text_that_a_scanner_added_is_used_only_where_it_lies_on_the_ink(read):
    def passages(layer):
        document = read("a.pdf", pdf(f"q 1 0 0 3 0 -1584 cm {scan_of('')} Q {scan_of(PAGE)} 3 Tr {layer}"))
        assert all(one.ocr for one in document.passages)
        return [one.text for one in document.passages], "the file's own OCR" in document.outline.notes[0]

    assert passages(PAGE) == ([LIMIT, END], True)
    assert passages(line("The guarantee is void.", y=600)) == ([LIMIT, END], False)


def test_scanned_pages_are_counted_and_read_once(folder):
    fax = saved(photo(line(LIMIT)), "tiff", save_all=True, append_images=[photo(line(END))])
    docs, counts = folder({"fax.tif": fax, "b.pdf": pdf(scan_of(line("Rent is due.")))}), []
    for _ in range(2):
        dataset = scan(docs, rehash=True, progress=lambda *count: counts.append(count))
    assert sorted(count[1:] for count in counts if "scanned" in count[0]) == [(0, 3), (1, 3), (2, 3), (3, 3)]
    assert [(one.page, one.text) for one in dataset.document("fax.tif").passages] == [(1, LIMIT), (2, END)]


def test_a_scan_attached_to_a_message_still_says_that_it_was_read_by_ocr(read):
    message = EmailMessage()
    message["From"] = "ana@example.org"
    message.set_content("See the deed.")
    message.add_attachment(saved(photo(PAGE), "png"), "image", "png", filename="deed.png")
    passages = read("a.eml", bytes(message)).passages
    assert [(one.text, one.page, one.boxes) for one in passages if one.ocr] == [(LIMIT, None, ()), (END, None, ())]


def test_a_picture_that_cannot_be_read_has_its_reason(folder):
    whole = saved(photo(PAGE), "png")
    files = {
        "blank.png": saved(photo(""), "png"),
        "cut.png": whole[: len(whole) // 2],
        "vast.png": saved(Image.new("1", (20_000, 20_000)), "png"),
        "b.txt": END,
    }
    found = {item.source: item.reason for item in scan(folder(files)).skipped}
    assert found == {"blank.png": "no_text", "cut.png": "damaged", "vast.png": "too_large"}


def test_a_scanned_redline_does_not_join_the_old_figure_to_the_new(texts):
    page = line("Pay in 3060 days.") + stroke(105, 703.3, 117.5, 703.3) + line("Rooms 44, 49 and 84 are let.", y=660)
    assert texts("a.png", saved(photo(f"0.6 w {page}"), "png")) == ["Pay in 60 days.", "Rooms 44, 49 and 84 are let."]


def test_scanned_check_boxes_say_which_is_ticked(texts):
    assert texts("a.png", saved(photo(CHOICE), "png")) == ["Is the DOOR insured? ☐ Yes ☒ No"]


def test_a_script_is_read_or_refused_and_never_passed_off():
    dataset = scan(Path(__file__).with_name("scripts"))
    assert {source: dataset.document(source).text.decode().strip() for source in dataset.sources} == {
        "greek.png": "Ο ενοικιαστής πρέπει να ειδοποιήσει εντός 30 ημερών.",
        "polish.png": "Opłata końcowa wynosi 4 500 złotych.",
        "russian.png": "Арендатор обязан уведомить арендодателя за 30 дней.",
        "vietnamese.png": "Bên thuê phải thông báo trước 30 ngày.",
    }
    [refused] = dataset.skipped
    assert refused.source == "hebrew.png" and "OCR reads Latin, Cyrillic, Greek" in refused.detail


def test_a_scan_pasted_into_word_is_read_as_far_as_it_shows(read):
    picture = '<w:extent cx="6000000" cy="900000"/><w:blip r:embed="image1"/><w:srcRect b="57000"/>'
    body = paragraph(f"<w:r><w:drawing><w:inline>{picture}</w:inline></w:drawing></w:r>") + paragraph("Yours.")
    document = read("a.docx", docx(body, linked={"image1": ("a.png", saved(photo(PAGE), "png"))}))
    assert [(one.text, one.ocr) for one in document.passages] == [(LIMIT, True), ("Yours.", False)]
    assert document.outline.notes == ("OCR, which can mistake letters and figures, was used to read pasted scan 1",)
