from pathlib import Path

import pytest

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
    book.edit("lease-2.txt", FEE, note="Raised in May").edit("lease-10.txt", START, review="Accepted")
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
        ("lease-10.txt", "q3"): ("accepted", "insufficient", []),
    }
    assert [result["review"]["note"] for result in imported["results"]].count("Raised in May") == 1
    again = api.review.import_sheet("latest", "r.xlsx", by="Ann")
    assert (again.results, again.unchanged) == ((), 7)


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
    assert "Now: The fee is 950 EUR." in note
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
    ask()
    assert "is of run" in take("clean.xlsx", exits=2).err


def test_what_is_typed_and_not_recorded_is_reported(ask, take):
    ask()
    book = Book().edit("lease-1.txt", FEE, note="Ask Bo", value="5 EUR")
    book.sheets["Grid"]["H4"], book.sheets["Grid"]["H5"] = "Owner", "Bo"
    warnings = " ".join(take(book.save()).json["warnings"])
    assert all(words in warnings for words in ("note was not recorded", "value follows", "'Owner'"))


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
