import io
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter

import canon as api
from tests.interfaces.spreadsheet.sheets import FEE, LEASES, NOTICE, START

PETS, CAPTAIN = "Are pets allowed?", "Who is the captain?"


@pytest.fixture(autouse=True)
def asked(folder):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet("Terms")
        sheet.write("A1", "Landlord questionnaire")
        sheet.write_row("A3", ["Ref", "Question", "Response", "Assessor comments", "Evidence", "Score"])
        for row, cells in enumerate([[1, NOTICE], [2, PETS], [3, FEE, "Ours"], [4, CAPTAIN]], 3):
            sheet.write_row(row, 0, cells)
        sheet.write("F4", '=IF(C4="",0,1)', None, "none")
        sheet.set_column(2, 30, 20)
        sheet.data_validation("C5", {"validate": "list", "source": ["YES", "NO"]})
        sheet.insert_textbox("J1", "Return by Friday")
        book.add_worksheet("Dates").write_column("B2", ["Question", START])
    Path("q.xlsx").write_bytes(content.getvalue())
    api.ask(folder({"a.txt": LEASES["lease-1.txt"]}), Path("q.xlsx"), reader="lexical")


def test_the_copy_has_the_answers_and_all_else_as_it_was(canon):
    api.review.correct("latest", "2", answer="Yes, if the landlord agrees", by="Ann")
    told = canon("report", "latest", "--questionnaire", "q.xlsx", "--out", "filled.xlsx", exits=0).err
    assert "Nobody has reviewed 4 of the answers" in told
    book = openpyxl.load_workbook("filled.xlsx")
    header, notice, pets, fee, captain = book["Terms"].iter_rows(min_row=3, min_col=3, max_col=7, values_only=True)
    assert header == ("Response", "Assessor comments", "Evidence", "Score", "Review")
    assert notice[:4] == (
        "30 days",
        None,
        "a.txt, line 1: The notice period is 30 days.",
        '=IF(C4="",0,1)',
    )
    assert pets == ("YES", None, "Yes, if the landlord agrees", None, "Corrected by Ann.")
    assert (fee[0], "Found: 900 EUR" in fee[4]) == ("Ours", True)
    assert captain == (None, None, None, None, "Not in the documents. Not reviewed.")
    assert [book["Dates"][name].value for name in ("C2", "C3", "D2")] == ["Answer", "3 March 2024", "Evidence"]
    with zipfile.ZipFile("q.xlsx") as before, zipfile.ZipFile("filled.xlsx") as after:
        assert before.namelist() == after.namelist()
        changed = {Path(name).stem for name in before.namelist() if before.read(name) != after.read(name)}
    assert changed == {"workbook", "styles", "sheet1", "sheet2"}


def test_what_cannot_be_filled_in_is_refused(canon, folder):
    def refusal(original="q.xlsx", out="filled.xlsx"):
        return canon("report", "latest", "--questionnaire", original, "--out", out, exits=2).err

    assert "would be overwritten" in refusal(out="q.xlsx")
    Path("q.csv").write_text(f"question\n{NOTICE}\n")
    assert "no XLSX file" in refusal("q.csv")
    api.ask(folder(LEASES), NOTICE, each=True, reader="lexical")
    assert "without --each" in refusal()
    api.ask("docs", "Who pays?", reader="lexical")
    assert "no result for any question" in refusal()
    assert not Path("filled.xlsx").exists()
