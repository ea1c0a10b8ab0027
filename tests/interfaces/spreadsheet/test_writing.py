import datetime
import errno
import gc
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.interfaces.spreadsheet.rows import EDITABLE, fitted
from tests.interfaces.spreadsheet.sheets import FEE, NOTICE, START, Book, read_csv

FIRST_COLUMNS = (
    "id question scope status answer confidence source page line quote other_citations nearest error span_start "
    "span_end sha256 claim_id"
)
FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)"]
MARKUP = ["{=1+1}", "<r><t>x</t></r>", "https://example.org", 'Zoë, "a"\nb', "007"]


def test_a_result_is_one_row_with_its_best_citation(ask):
    ask(out="r.csv")
    rows = read_csv("r.csv")
    assert " ".join(rows[0]).startswith(FIRST_COLUMNS)
    shown = [rows[0][key] for key in ("answer", "value", "source", "line", "quote", "span_start", "span_end", "review")]
    assert shown == ["30 days", "P30D", "lease-1.txt", "1", "The notice period is 30 days.", "0", "29", "open"]
    assert (len(rows), rows[-1]["status"], rows[-1]["quote"]) == (9, "insufficient", "")
    assert Path("r.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_the_grid_has_typed_values_and_quotes_in_natural_order(ask):
    ask()
    book = Book()
    assert (book.sheets.sheetnames, book.sheets.active.title) == (["Results", "Grid", "Summary"], "Grid")
    assert [cell.value for cell in book.sheets["Grid"]["A"][4:]] == ["lease-1.txt", "lease-2.txt", "lease-10.txt"]
    assert book.grid("lease-1.txt", START).value == datetime.datetime(2024, 3, 3)
    assert book.grid("lease-2.txt", START).value.startswith("Possibly: The notice period is 60 days")
    fee = book.grid("lease-2.txt", FEE)
    assert (fee.value, "EUR" in fee.number_format) == (1250.5, True)
    assert "lease-2.txt, line 1: The fee is 1,250.50 EUR." in fee.comment.text
    assert book.grid("lease-10.txt", NOTICE).value == "2 months"  # As a number it would sort before 30 days.


def test_a_persons_word_leads_and_says_whose_it_is(ask, canon):
    ask(**{"locked.pdf": b"%PDF-1.4 torn"})
    canon("review", "correct", "latest", "q1", "--scope", "lease-2.txt", "--answer", "2 weeks", "--by", "Ann", exits=0)
    canon("review", "sign", "latest", "--by", "Cy", exits=0)
    canon("review", "accept", "latest", "q2", "--scope", "lease-1.txt", "--by", "Bo", exits=0)
    canon("report", "latest", "--out", "r.xlsx", exits=0)
    book = Book()
    row = {name: cell.value for name, cell in book.row("lease-2.txt", NOTICE).items()}
    assert [row[name] for name in ("answer", "value", "quote", "reviewed_by")] == ["2 weeks", "P2W", None, "Ann"]
    assert "60 days" in row["canon_answer"]
    corrected = book.grid("lease-2.txt", NOTICE)
    assert corrected.value == "2 weeks"
    assert corrected.comment.text.startswith("Corrected by Ann")
    others = [("lease-1.txt", FEE), ("lease-1.txt", NOTICE), ("locked.pdf", FEE)]
    assert len({cell.fill.fgColor.rgb for cell in (corrected, *(book.grid(*place) for place in others))}) == 4
    summary = {line[0]: line[1:] for line in book.summary() if line}
    assert (summary["Ann"][:2], summary["Bo"][:2], summary["Cy"][1:]) == ([0, 1], [1, 0], ["out of date", 8])
    assert summary["locked.pdf"][0].startswith("damaged")


def test_every_question_and_document_has_a_row_when_a_run_stops_early(ask, canon):
    ask("--budget", "steps=2", out="r.csv", exits=1, **{"locked.pdf": b"%PDF-1.4 torn"})
    rows = read_csv("r.csv")
    assert len({(row["id"], row["scope"]) for row in rows}) == len(rows) == 12
    assert [row["status"] for row in rows].count("not asked") == 7
    assert [row["status"] for row in rows[9:]] == ["not read"] * 3
    canon("report", "latest", "--out", "r.xlsx", exits=0)
    assert [Book().grid(name, FEE).value for name in ("lease-2.txt", "locked.pdf")] == ["Not asked", "Not read"]
    assert Book().sheets["Grid"]["B1"].value.startswith("This review failed. Files not read: 1.")


def test_every_command_that_gives_results_takes_out(canon, folder):
    Path("q.txt").write_text(NOTICE)
    canon("init", folder({"a.txt": "The notice period is 30 days."}), "--questions", "q.txt", "--reader", "lexical")
    flow = ["flow.json", "--policy", "policy.json"]
    commands = [["run", *flow], ["resume", "latest"], ["replay", "--run-id", "latest"], ["unsafe-run", *flow]]
    for number, command in enumerate([*commands, ["inspect", "run", "latest"], ["review", "show", "latest"]]):
        canon(*command, "--out", f"{number}.csv", exits=0)
        assert [row["answer"] for row in read_csv(f"{number}.csv")] == ["30 days"]


def test_text_stays_text_and_comes_back_unchanged(canon, folder):
    texts = FORMULAS + MARKUP
    canon("ask", folder({"=a.txt": "Ann pays."}, "=docs"), "--each", "--reader", "lexical", "--", *texts, exits=0)
    canon("review", "correct", "latest", "q1", "--answer", "=2+2", "--note", "=3+3", "--by", "=Ann", exits=0)
    for name in ("r.csv", "r.xlsx"):
        canon("report", "latest", "--out", name, exits=0)
        assert canon("review", "import", "latest", name, "--by", "Bo", "--json", exits=0).json["results"] == []
    assert [row["question"] for row in read_csv("r.csv")] == [f"'{text}" for text in FORMULAS] + MARKUP
    assert [cell.value for cell in Book().sheets["Results"]["B"][1:]] == texts
    with zipfile.ZipFile("r.xlsx") as package:
        assert not [name for name in package.namelist() if b"<f>" in package.read(name)]


def test_text_that_a_cell_cannot_hold_is_marked():
    assert fitted("\x1b[2J \u202e001") == "\ufffd[2J \ufffd001"
    assert fitted("🔑" * 20_000) == "🔑" * 16_382 + "…"


@given(st.text(), st.integers(0, 40_000))
def test_any_text_fits_a_cell(text, length):
    cell = fitted((text * length)[:length])
    assert len(cell.encode("utf-16-le")) <= 2 * 32_767
    assert fitted(cell) == cell


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("failing", ["zipfile.ZipFile.write", "pathlib.Path.write_bytes"])
def test_a_full_disk_is_a_clear_error_and_leaves_the_earlier_file(ask, canon, monkeypatch, failing):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    ask()
    earlier = {path: path.read_bytes() for path in Path().glob("*.*") if path.is_file()}
    monkeypatch.setattr(failing, full)
    assert "Cannot write r.xlsx: No space left" in canon("report", "latest", "--out", "r.xlsx", exits=1).err
    assert {path: path.read_bytes() for path in Path().glob("*.*") if path.is_file()} == earlier
    gc.collect()  # XlsxWriter leaves its archive open, whose finaliser would otherwise fail inside some later test.


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("out.pdf", ".csv or .xlsx or .docx"),
        ("no/out.csv", "does not exist"),
        ("folder.csv", "is a folder"),
        ("in.csv", "an input"),
    ],
)
def test_a_bad_target_is_refused_before_the_run(canon, folder, tmp_path, name, message):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "in.csv").write_text("question\nWho pays?\n")
    refused = canon("ask", folder({"a.txt": "Ann pays."}), "--questions", "in.csv", "--out", name, exits=2)
    assert message in refused.err
    assert not (tmp_path / ".canon").exists()


def test_the_workbook_shows_the_columns_that_people_read(canon, folder):
    Path("q.csv").write_text(f"question,standard\n{NOTICE},<= 45 days\n")
    leases = folder({"a.txt": "The notice period is 30 days.", "b.txt": "The notice period is 60 days."})
    canon("ask", leases, "--questions", "q.csv", "--each", "--reader", "lexical", "--out", "r.xlsx", exits=0)
    sheet = Book().sheets["Results"]
    folded = {at for one in sheet.column_dimensions.values() if one.hidden for at in range(one.min, one.max + 1)}
    shown = {cell.value for cell in sheet[1] if cell.column not in folded} - {"attention"}
    assert shown == {*EDITABLE, "id", "question", "scope", "value", "reviewed_by", "position"}
    assert [Book().row(name, NOTICE)["position"].value for name in ("a.txt", "b.txt")] == ["standard", "deviation"]
    assert [Book().grid(name, NOTICE).font.b for name in ("a.txt", "b.txt")] == [False, True]
