from pathlib import Path

import pytest
from openpyxl.comments import Comment

import canon as api
from tests.ingest.files import xlsx
from tests.interfaces.spreadsheet.sheets import FEE, LEASES, NOTICE, START, Book, read_csv, write_csv


@pytest.fixture
def take(canon):
    return lambda path, by="Ann", exits=0: canon("review", "import", "latest", path, "--by", by, "--json", exits=exits)


def decided():
    return {
        (result.scope, result.id): (word.state, word.answer or word.status, [cited.quote for cited in word.citations])
        for result in api.review.show("latest").results
        if (word := result.review).state != "open"
    }


def test_edits_of_the_grid_and_the_list_become_decisions_once(ask, take):
    ask()
    book = Book()
    book.grid("lease-2.txt", NOTICE).value = "14 days"
    book.grid("lease-2.txt", FEE).value = 1300
    book.grid("lease-1.txt", START).value = "not stated"
    book.grid("lease-1.txt", "Accept row").value = "accepted"
    book.edit("lease-2.txt", FEE, note="Raised in May").edit("lease-10.txt", NOTICE, review="Accepted")
    book.edit("lease-10.txt", FEE, answer="40 EUR", quote="a sum of  40 EUR")
    book.sheets["Results"].row_dimensions[6].hidden = True  # A filter is on.
    book.sheets["Results"].delete_rows(2)
    imported = take(book.save()).json
    assert (imported["accepted"], imported["corrected"], imported["warnings"]) == (3, 4, [])
    assert decided() == {
        ("lease-1.txt", "q1"): ("accepted", "30 days", ["The notice period is 30 days."]),
        ("lease-1.txt", "q2"): ("accepted", "900 EUR", ["The fee is 900 EUR."]),
        ("lease-1.txt", "q3"): ("corrected", "insufficient", []),
        ("lease-2.txt", "q1"): (
            "corrected",
            "14 days",
            ["The notice period is 60 days, or 14 days in the first year."],
        ),
        ("lease-2.txt", "q2"): ("corrected", "1,300.00 EUR", []),
        ("lease-10.txt", "q2"): ("corrected", "40 EUR", ["a sum of 40 EUR"]),
        ("lease-10.txt", "q1"): ("accepted", "2 months", ["The notice period is 2 months."]),
    }
    assert [result["review"]["note"] for result in imported["results"]].count("Raised in May") == 1
    again = api.review.import_sheet("latest", "r.xlsx", by="Ann")
    assert (again.results, again.unchanged) == ((), 7)


@pytest.mark.parametrize("by_row", [False, True])
def test_to_accept_a_possible_passage_never_says_that_it_is_not_there(ask, take, by_row):
    ask()
    book = Book().edit("lease-2.txt", START, note="Ask Legal")
    assert book.grid("lease-2.txt", START).value.startswith("Possibly: ")
    (book.grid("lease-2.txt", "Accept row") if by_row else book.row("lease-2.txt", START)["review"]).value = "accepted"
    imported = take(book.save()).json
    assert "says “Possibly”, and was not accepted" in imported["warnings"][0]
    assert ("lease-2.txt", "q3") not in decided()
    assert "Ask Legal" in [result["review"]["note"] for result in imported["results"]]

    book.grid("lease-2.txt", START).value = "Not in the documents"
    take(book.save())
    assert decided()["lease-2.txt", "q3"][1] == "insufficient"


def test_a_decision_made_since_the_file_was_written_is_not_overwritten(ask, take):
    ask()
    api.review.correct("latest", "q1", scope="lease-1.txt", answer="31 days", by="Bo")
    assert take(Book().edit("lease-1.txt", FEE, answer="5 EUR").save()).json["corrected"] == 1
    assert take(Book().edit("lease-1.txt", FEE, answer="6 EUR").save()).json["corrected"] == 1
    before = decided()
    assert [word[1] for word in before.values()] == ["31 days", "6 EUR"]
    book = Book().edit("lease-1.txt", NOTICE, review="accepted").edit("lease-2.txt", FEE, review="accepted")
    refused = take(book.save(), exits=2)
    assert (refused.error_code, decided()) == ("decision_conflict", before)
    assert "Row 2 of Results: Bo corrected it" in refused.err


def test_a_decision_that_the_file_shows_can_be_kept_changed_or_reopened(ask, take):
    ask()
    for scope in LEASES:
        api.review.correct("latest", "q1", scope=scope, answer="1 day", by="Bo")
    api.review.write_sheet("latest", "r.xlsx")
    book = Book().edit("lease-1.txt", NOTICE, review="accepted").edit("lease-2.txt", NOTICE, answer="2 days")
    assert take(book.edit("lease-10.txt", NOTICE, review="open").save()).json["warnings"] == []
    assert [word[:2] for word in decided().values()] == [("corrected", "1 day"), ("corrected", "2 days")]


def test_a_stale_decision_shows_what_changed_and_is_only_confirmed_by_name(ask, take):
    ask()
    api.review.correct("latest", "q1", scope="lease-1.txt", answer="1 month", by="Bo")
    ask(**{"lease-1.txt": LEASES["lease-1.txt"].replace("900", "950")})
    book = Book()
    note = book.grid("lease-1.txt", NOTICE).comment.text
    assert "Bo had corrected this as “1 month”" in note
    assert "Now: The fee is »950« EUR." in note
    book.grid("lease-1.txt", "Accept row").value = "accepted"
    assert take(book.save()).json["warnings"] == ["Cell B5 of Grid was not accepted with its row, because it is stale."]
    assert take(book.edit("lease-1.txt", NOTICE, review="confirmed").save()).json["confirmed"] == 1
    assert decided()["lease-1.txt", "q1"] == ("corrected", "1 month", [])


def test_a_sheet_with_any_fault_is_refused_whole(ask, take):
    ask(**{"locked.pdf": b"%PDF-1.4 torn"})
    Path("r.xlsx").rename("clean.xlsx")
    faults = {
        "is not in lease-1.txt": lambda book: book.edit("lease-1.txt", FEE, quote="The fee is waived."),
        "is no decision": lambda book: book.edit("lease-1.txt", FEE, review="fine"),
        "is no status": lambda book: book.edit("lease-1.txt", FEE, status="wrong"),
        "was emptied": lambda book: book.edit("lease-1.txt", FEE, answer=None),
        "are unchanged": lambda book: book.edit("lease-1.txt", FEE, review="corrected"),
        "not the question and scope": lambda book: book.edit("lease-1.txt", FEE, scope="lease-2.txt"),
        "has no key": lambda book: book.sheets["Results"].append(["q9", "Who pays?", "lease-1.txt", "", "Ann"]),
        "not asked or not read": lambda book: book.edit("locked.pdf", FEE, answer="9 EUR"),
        "no result to decide on": lambda book: setattr(book.grid("locked.pdf", FEE), "value", "9 EUR"),
        "in two ways": lambda book: setattr(book.grid("lease-2.txt", NOTICE), "value", "8 days"),
        "names no document": lambda book: setattr(book.grid("lease-1.txt", "Document"), "value", "Acme"),
        "is no question of the run": lambda book: setattr(book.sheets["Grid"]["B4"], "value", "Notice"),
        "has lost the column 'key'": lambda book: book.sheets["Grid"].delete_cols(7),
    }
    for message, spoil in faults.items():
        spoil(book := Book("clean.xlsx").edit("lease-2.txt", NOTICE, answer="7 days"))
        book.sheets.save("r.xlsx")
        assert message in take("r.xlsx", exits=2).json["error"]["message"]
    for content in (b"", b"id,answer\nq1,7 days\n", b"%PDF-1.4", Path("clean.xlsx").read_bytes()[:999]):
        Path("r.xlsx").write_bytes(content)
        assert take("r.xlsx", exits=2).error_code == "bad_sheet"
    assert decided() == {}
    ask("--force")
    assert "another review" in take("clean.xlsx", exits=2).err


def test_what_is_typed_and_not_recorded_is_reported(ask, take):
    ask()
    book = Book().edit("lease-1.txt", FEE, reviewed_by="Bo", value="5 EUR")
    book.sheets["Grid"]["H4"], book.sheets["Grid"]["H5"] = "Owner", "Bo"
    book.sheets["Summary"]["A4"].comment = Comment("Is this the right run?", "Bo")
    warnings = " ".join(take(book.save()).json["warnings"])
    assert all(words in warnings for words in ("decides nothing", "A4 of Summary", "value follows", "'Owner'"))


def test_what_excel_does_to_a_csv_file_is_no_correction(ask, take):
    ask()
    api.review.correct("latest", "q1", scope="lease-10.txt", answer="Zoë: 两个月", by="Bo")
    api.review.correct("latest", "q2", scope="lease-10.txt", answer="5%", by="Bo")
    api.review.write_sheet("latest", "r.csv")
    rows = read_csv("r.csv")
    respelled = {"3 March 2024": "03-Mar-24", "5%": "5.00%"}
    assert respelled.keys() < {row["answer"] for row in rows}
    rows = [row | {"answer": respelled.get(row["answer"], row["answer"])} for row in reversed(rows)]
    write_csv("r.csv", rows, "cp1252", delimiter=";")
    assert take("r.csv").json["results"] == []
    Path("r.xlsx").write_bytes(xlsx(r=[list(rows[0]), *(list(row.values()) for row in rows)]))
    assert take("r.xlsx").json["results"] == []
    write_csv("r.csv", [row | {"answer": row["answer"].replace("03-Mar", "04-Mar")} for row in rows])
    assert [result["review"]["answer"] for result in take("r.csv").json["results"]] == ["04-Mar-24"]


def test_a_statement_is_corrected_by_its_verdict(canon, folder, take):
    statement = "The notice period is 30 days."
    canon("check", folder(LEASES), statement, "--each", "--reader", "lexical", "--out", "r.xlsx", exits=0)
    cell = (book := Book()).grid("lease-1.txt", statement)
    assert cell.value == "Supported"
    cell.value = "wrong"
    assert "is no verdict" in take(book.save(), exits=2).err
    cell.value = "contradicted"
    take(book.save())
    assert decided() == {("lease-1.txt", "q1"): ("corrected", "contradicted", [])}


def test_an_older_file_never_undoes_a_newer_decision_of_the_same_person(ask, take):
    ask()
    take(Book().edit("lease-1.txt", FEE, answer="5 EUR").save())
    api.review.correct("latest", "q2", scope="lease-1.txt", answer="6 EUR", by="Ann")
    assert take("r.xlsx").json["results"] == []
    assert take(Book().edit("lease-2.txt", FEE, answer="7 EUR").save()).json["corrected"] == 1
    assert take(Book().edit("lease-1.txt", FEE, answer="8 EUR").save(), exits=2).error_code == "decision_conflict"
    assert [word[1] for word in decided().values()] == ["6 EUR", "7 EUR"]


def test_an_earlier_save_of_the_file_never_undoes_a_later_one(ask, take):
    ask()
    take(Book().edit("lease-1.txt", FEE, answer="5 EUR").save())
    Path("first.xlsx").write_bytes(Path("r.xlsx").read_bytes())
    take(Book().edit("lease-1.txt", FEE, answer="6 EUR").save())
    assert take("first.xlsx").json["results"] == []
    assert decided()["lease-1.txt", "q2"][1] == "6 EUR"


def sort_cells(cells, **how):
    for cell, value in zip(cells, sorted((cell.value for cell in cells), key=str, **how), strict=True):
        cell.value = value


@pytest.mark.parametrize(("sheet", "cells"), [("Grid", "A5:A7"), ("Grid", "B5:B7"), ("Results", "E2:E8")])
@pytest.mark.parametrize("is_edited_too", [False, True])
def test_a_column_that_was_sorted_on_its_own_is_refused(ask, take, sheet, cells, is_edited_too):
    ask()
    book = Book()
    if is_edited_too:
        book.grid("lease-10.txt", START).value = "1 May 2025"
    sort_cells([cell for [cell] in book.sheets[sheet][cells]])
    assert "a sort of only some columns" in take(book.save(), exits=2).json["error"]["message"]
    assert decided() == {}


def test_whole_rows_may_be_sorted_and_a_swap_may_be_meant(ask, take):
    ask()
    book = Book().edit("lease-1.txt", FEE, answer="1,250.50 EUR").edit("lease-2.txt", FEE, answer="900 EUR")
    for column in book.sheets["Results"].iter_cols(min_row=2):
        for cell, value in zip(column, [cell.value for cell in reversed(column)], strict=True):
            cell.value = value
    take(book.save(), exits=2)
    book.edit("lease-1.txt", FEE, review="corrected").edit("lease-2.txt", FEE, review="corrected")
    assert take(book.save()).json["corrected"] == 2


def test_a_colleagues_edits_are_recorded_under_both_names(ask, take, canon):
    ask()
    book = Book().edit("lease-1.txt", FEE, answer="5 EUR", reviewed_by="Bo").edit("lease-1.txt", START, review="accept")
    book.grid("lease-2.txt", NOTICE).value, book.grid("lease-2.txt", "Reviewed by").value = "1 day", "Cy"
    asked = take(book.save(), exits=2)
    assert (asked.error_code, "Bo, Cy" in asked.err, decided()) == ("whose_edits", True, {})
    imported = canon("review", "import", "latest", "r.xlsx", "--by", "Ann", "--as-named", "--json", exits=0).json
    people = [(result["review"]["by"], result["review"]["imported_by"]) for result in imported["results"]]
    assert set(people) == {("Cy", "Ann"), ("Bo", "Ann"), ("Ann", None)}
    assert take("r.xlsx").json["unchanged"] == 3
    book.edit("lease-10.txt", FEE, answer="4 EUR", reviewed_by="BB").save()
    [result] = api.review.import_sheet("latest", "r.xlsx", by="Ann", edits_by="Bo").results
    assert (result.review.by, result.review.imported_by) == ("Bo", "Ann")
    canon("export", "latest", "--out", "b.zip", exits=0)


def test_answers_that_slid_by_a_row_are_refused(ask, take):
    ask()
    book = Book()
    first, second, third = (book.grid(f"lease-{number}.txt", NOTICE) for number in (1, 2, 10))
    first.value, second.value = second.value, third.value
    assert "hold what Canon wrote in other rows" in take(book.save(), exits=2).err and decided() == {}


def test_a_note_above_canons_comment_is_not_dropped_unsaid(ask, take):
    ask()
    comment = (book := Book()).grid("lease-1.txt", NOTICE).comment
    comment.text = f"See the side letter.\n{comment.text}"
    assert "Type under its last line" in take(book.save(), exits=2).err


def test_a_comment_is_a_note(ask, take):
    ask()
    book = Book().edit("lease-1.txt", FEE, review="accepted")
    book.row("lease-1.txt", FEE)["answer"].comment = Comment("Bo:\nNet of VAT", "Bo")
    book.row("lease-2.txt", FEE)["question"].comment = Comment("Ask the landlord", "Bo")
    book.grid("lease-10.txt", NOTICE).comment.text += "See the annex"
    imported = take(book.save()).json
    notes = [(result["review"]["state"], result["review"]["note"]) for result in imported["results"]]
    assert sorted(notes) == [("accepted", "Net of VAT"), ("open", "Ask the landlord"), ("open", "See the annex")]
    assert (imported["noted"], imported["warnings"], take("r.xlsx").json["unchanged"]) == (2, [], 3)
    api.review.write_sheet("latest", "again.xlsx")
    assert Book("again.xlsx").row("lease-2.txt", FEE)["note"].value == "Ask the landlord"
    assert take("again.xlsx").json["results"] == []


def test_the_ways_of_typing_that_the_documents_do_not_say(ask, take):
    ask()
    typed = ["N/A", "n.a.", "Not in the document", "not specified.", "The contract is silent", "None"]
    book = Book()
    for [cell], text in zip(book.sheets["Results"]["E2:E7"], typed, strict=True):
        cell.value = text
    statuses = [result["review"]["status"] for result in take(book.save()).json["results"]]
    assert statuses == ["insufficient"] * 5 + ["answered"]
