import zipfile
from pathlib import Path

import docx
import openpyxl
import pytest
import xlsxwriter
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

import canon as api

POLICY = """# Information Security Policy

## 4. Access reviews

Access is reviewed **every quarter**. Leavers lose their badges on their last day.

## 5. Backups

A copy of each database is made every night.

Restores are tested twice a year.

## 6. Logs

Audit logs are kept for 400 days.
"""
ACCESS, LOGS, CAPTAIN = "Is access reviewed monthly?", "How long are audit logs kept?", "Who is the captain?"
BACKUPS = "Describe your backup process."
QUESTIONS = (ACCESS, LOGS, BACKUPS, CAPTAIN)
TWICE, KEPT = "Access is reviewed twice a year.", "Audit logs are kept for 400 days."
SECTION = "A copy of each database is made every night. Restores are tested twice a year."
OF_ACCESS, OF_BACKUPS, OF_LOGS = (
    f"Information Security Policy, section {name}" for name in ("4 “Access reviews”", "5 “Backups”", "6 “Logs”")
)


@pytest.fixture(autouse=True)
def policy(folder):
    folder({"isp-v3.md": POLICY})


def workbook(*headers, change=lambda book, sheet: None):
    with xlsxwriter.Workbook("q.xlsx") as book:
        sheet = book.add_worksheet("Security")
        sheet.write("A1", "Supplier questionnaire")
        sheet.write_row("A3", ["Ref", "Information requested", *headers])
        for number, question in enumerate(QUESTIONS, 1):
            sheet.write_row(number + 2, 0, [number, question])
        change(book, sheet)


def fill(name="q.xlsx", answer=f"No. {TWICE}"):
    api.ask("docs", Path(name), reader="lexical", column="Information requested" if name == "q.xlsx" else None)
    first = api.review.show("latest").results[0].id
    api.review.correct("latest", first, answer=answer, quotes="Access is reviewed", note="Ours alone", by="Ann")
    return api.review.fill_questionnaire("latest", name, f"filled{Path(name).suffix}")


def cells():
    return list(openpyxl.load_workbook("filled.xlsx")["Security"].iter_rows(min_row=3, min_col=3, values_only=True))


@pytest.mark.parametrize(
    ("headers", "access", "logs"),
    [
        (("Yes/No", "Comments", "Evidence"), ("No", TWICE, OF_ACCESS), (None, KEPT, OF_LOGS)),
        (("Response", "Assessor comments", "Evidence"), (f"No. {TWICE}", None, OF_ACCESS), (KEPT, None, OF_LOGS)),
        (("Answer", "Details"), ("No", f"{TWICE} ({OF_ACCESS})"), (KEPT, OF_LOGS)),
        (("Yes", "No", "Notes"), (None, "X", f"{TWICE} ({OF_ACCESS})"), (None, None, f"{KEPT} ({OF_LOGS})")),
        (("Owner",), (None, f"No. {TWICE} ({OF_ACCESS})"), (None, f"{KEPT} ({OF_LOGS})")),
    ],
)
def test_each_part_of_a_reply_goes_where_the_customer_wants_it(headers, access, logs):
    workbook(*headers)
    fill()
    top, *rows = cells()
    assert (top, *rows[:2]) == ((*headers, *(["Answer"] if headers == ("Owner",) else [])), access, logs)
    assert not any(rows[3])


def test_the_customer_sees_no_doubt_and_the_sender_gets_each(canon):
    workbook("Response", "Evidence")
    run = canon(
        "ask", "docs", "--questions", "q.xlsx", "--fill", "filled.xlsx", "--reader", "lexical", "--json", exits=0
    )
    assert cells()[3] == (SECTION, OF_BACKUPS)
    told = run.json["questionnaire"]
    doubtful = {result["id"] for result in run.json["results"] if result["doubtful"] or not result["answer"]}
    assert {one["id"] for one in told["doubts"]} == doubtful > {"4"}
    assert f"Row 7: {CAPTAIN} Left empty." in run.err and f"reviewed {told['answered']} of the answers" in run.err
    fill()
    shown = " ".join(filter(None, (cell for row in cells() for cell in row)))
    assert not [word for word in ("isp-v3", "line", "Canon", "Ann", "Ours alone", "sure") if word in shown]


def test_a_row_grows_to_show_its_answer_and_never_shrinks():
    def change(book, sheet):
        sheet.set_column("B:C", 40)
        sheet.set_row(3, 200)
        sheet.set_row(5, 15.5)

    workbook("Response", change=change)
    fill()
    rows = openpyxl.load_workbook("filled.xlsx")["Security"].row_dimensions
    assert [rows[number].height for number in (4, 6, 7)] == [pytest.approx(200, abs=1), 60, None]


@pytest.mark.parametrize("source", [["YES", "NO", "N/A"], "=Lists!$A$1:$A$3", "=Verdicts"])
def test_a_drop_down_is_respected_and_all_else_stays_as_it_was(source):
    def change(book, sheet):
        lists = book.add_worksheet("Lists")
        lists.write_column("A1", ["YES", "NO", "N/A"])
        lists.hide()
        book.define_name("Verdicts", "=Lists!$A$1:$A$3")
        sheet.data_validation("C4:C7", {"validate": "list", "source": source})
        sheet.write("C4", "Select one")
        sheet.write("C6", "N/A")
        sheet.write("D4", '=IF(C4="",0,1)', None, "none")
        sheet.insert_textbox("J1", "Return by Friday")

    workbook("Response", "Score", change=change)
    told = fill(answer="Yes, if the auditor asks")
    assert cells() == [
        ("Response", "Score", "Details"),
        ("YES", '=IF(C4="",0,1)', f"Yes, if the auditor asks. ({OF_ACCESS})"),
        (None, None, f"{KEPT} ({OF_LOGS})"),
        ("N/A", None, None),
        (None, None, None),
    ]
    assert [one.why[:20] for one in told.doubts[:2]] == ["Choose its answer fr", "It had an answer alr"]
    with zipfile.ZipFile("q.xlsx") as before, zipfile.ZipFile("filled.xlsx") as after:
        assert before.namelist() == after.namelist()
        changed = {Path(name).stem for name in before.namelist() if before.read(name) != after.read(name)}
    assert changed == {"workbook", "styles", "sheet1"}


DROP_DOWN = f"""<w:sdt {nsdecls("w")}><w:sdtPr><w:showingPlcHdr/><w:dropDownList><w:listItem w:value="YES"/>
<w:listItem w:value="NO"/></w:dropDownList></w:sdtPr><w:sdtContent><w:r><w:t>Choose an item.</w:t></w:r></w:sdtContent>
</w:sdt>"""


@pytest.mark.parametrize(("prompt", "chosen"), [("☐ Yes ☐ No", "☐ Yes ☒ No"), (DROP_DOWN, "NO"), ("", "No")])
def test_a_word_questionnaire_is_filled_in_its_tables(folder, prompt, chosen):
    document = docx.Document()
    lines = (
        [["Company", "Acme"]],
        [["Question", "Yes/No", "Comments"], [ACCESS, "", "[Type here]"]],
        [[LOGS, ""], [BACKUPS, ""]],
    )
    for rows in lines:
        table = document.add_table(len(rows), len(rows[0]))
        for cell, text in zip(table._cells, (text for row in rows for text in row), strict=True):
            cell.text = text
        document.add_paragraph()
    line = document.tables[1].cell(1, 1).paragraphs[0]
    line._p.append(parse_xml(prompt)) if prompt == DROP_DOWN else line.add_run(prompt)
    document.save("q.docx")
    with pytest.warns(UserWarning, match="no questions were taken from table 1"):
        assert fill("q.docx").answered == 3
    _, first, second = docx.Document("filled.docx").tables
    assert "".join(first.cell(1, 1)._tc.xpath(".//w:t/text()")) == chosen
    assert first.cell(1, 2).text == f"{TWICE} ({OF_ACCESS})"
    assert [row.cells[1].text for row in second.rows] == [f"{KEPT} ({OF_LOGS})", f"{SECTION} ({OF_BACKUPS})"]
    folder({"filled.docx": Path("filled.docx").read_bytes()})
    assert [file.reason for file in api.ask("docs", LOGS, reader="lexical").skipped] == ["own_output"]


def test_what_cannot_be_filled_in_is_refused(canon, folder):
    def refusal(original="q.xlsx", out="filled.xlsx"):
        return canon("report", "latest", "--questionnaire", original, "--out", out, exits=2).err

    workbook("Response")
    assert "no --each" in canon("ask", "docs", "--questions", "q.xlsx", "--each", "--fill", "filled.xlsx", exits=2).err
    assert "an input" in canon("ask", "docs", "--questions", "q.xlsx", "--fill", "q.xlsx", "--force", exits=2).err
    api.ask(folder({"other.txt": KEPT}), LOGS, each=True, reader="lexical")
    assert "without --each" in refusal()
    Path("q.csv").write_text(f"question\n{LOGS}\n")
    assert "no XLSX or DOCX file" in refusal("q.csv")
    api.ask("docs", "Who pays?", reader="lexical")
    assert "no result for any question" in refusal()
    assert not Path("filled.xlsx").exists()
