import csv
import zipfile

import pytest
from python_calamine import CalamineWorkbook

from canon.ingest.dataset import scan
from canon.interfaces.spreadsheet import write_results
from canon.record.citations import cite
from canon.store.results import Result

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", " =1+1"]
MARKUP = ["{=1+1}", "<r><t>x</t></r>", "https://example.org", "_x0041_", 'Zoë, "a"\nb', "007"]


def result(**fields):
    empty = dict.fromkeys(["scope", "answer", "confidence", "claim_id", "error", "output", "approval"])
    usual = {"id": "q1", "question": "Why?", "status": "answered", "citations": (), "nearest": ()}
    return Result(**empty | usual | {"agent": "ask", "uses": "answer", "step_index": 0} | fields)


def written(path, results):
    write_results(path, iter(results))
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file, quoting=csv.QUOTE_NONNUMERIC)
    else:
        header, *rows = CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_result_is_one_row_with_its_best_citation(folder, tmp_path, name):
    rent, pets = map(cite, scan(folder({"a.txt": "Rent is 900 €.\n\nNo pets."})).document("a.txt").passages)
    first, second = written(
        tmp_path / name,
        [
            result(answer="900 €", confidence=0.93456, citations=(rent, pets)),
            result(id=2, status="insufficient", nearest=(pets,)),
        ],
    )
    shown = [first[key] for key in ("answer", "confidence", "source", "line", "quote", "span_start", "span_end")]
    assert shown == ["900 €", 0.935, "a.txt", 1, "Rent is 900 €.", 0, 16]
    assert first["other_citations"] == second["nearest"] == "a.txt, line 3: No pets."
    assert (second["id"], second["status"], second["quote"]) == (2, "insufficient", "")


def test_no_csv_cell_opens_like_a_formula(tmp_path):
    rows = written(tmp_path / "out.csv", [result(answer=text) for text in FORMULAS + MARKUP])
    assert [row["answer"] for row in rows] == [f"'{text}" for text in FORMULAS] + MARKUP
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_every_xlsx_cell_is_its_text(tmp_path):
    rows = written(tmp_path / "out.xlsx", [result(answer=text) for text in FORMULAS + MARKUP])
    assert [row["answer"] for row in rows] == FORMULAS + MARKUP
    with zipfile.ZipFile(tmp_path / "out.xlsx") as package:
        assert b"<f" not in package.read("xl/worksheets/sheet1.xml")


def test_text_that_a_cell_cannot_hold_is_marked(tmp_path):
    [row] = written(tmp_path / "out.xlsx", [result(question="\x1b[2J", answer="🔑" * 20_000)])
    assert (row["question"], row["answer"]) == ("\ufffd[2J", "🔑" * 16_382 + "…")


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    def interrupted():
        yield result()
        raise KeyboardInterrupt

    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_results(tmp_path / "out.csv", interrupted())
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "earlier"}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("out.pdf", ".csv or .xlsx"),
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
