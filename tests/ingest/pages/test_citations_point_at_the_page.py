import pytest

from tests.ingest.files import line, pdf
from tests.ingest.pages.drawing import scan_of

LABELS = "/PageLabels << /Nums [0 << /S /r /St 3 >>] >>"
RENT, DEPOSIT = "The rent is 900 EUR a month.", "The deposit is 2,700 EUR."
ASK = ("How much is the rent?", "How much is the deposit?", "--reader", "lexical")


def test_a_citation_has_its_label_its_boxes_and_how_it_was_read(canon, folder):
    docs = folder({"a.pdf": pdf(line(RENT), scan_of(line(DEPOSIT)), catalog=LABELS)})
    typed, scanned = (result["citations"][0] for result in canon("ask", docs, *ASK, "--json").json["results"])
    assert (typed["page"], typed["page_label"], "ocr" in typed) == (1, "iii", False)
    assert (scanned["page"], scanned["page_label"], scanned["ocr"]) == (2, "iv", True)
    (box,) = typed["boxes"]
    assert box == pytest.approx({"page": 1, "left": 0.118, "top": 0.104, "right": 0.36, "bottom": 0.12}, abs=0.01)
    shown = canon("inspect", "run", "latest").out
    assert "a.pdf, page 1 (numbered iii)" in shown
    assert shown.count(", read by OCR") == 1
    assert "a.pdf, page 2 (numbered iv), read by OCR" in shown
    canon("validate", "db", exits=0)
    canon("replay", "--run-id", "latest", "--recorded", exits=0)


def test_a_citation_of_plain_text_has_none_of_these(canon, folder):
    cited = canon("ask", folder({"a.txt": RENT}), *ASK, "--json").json["results"][0]["citations"][0]
    assert not cited.keys() & {"page_label", "boxes", "ocr"}
