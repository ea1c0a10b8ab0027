"""The report, as a reader meets it in a browser."""

import csv
import shutil
import unicodedata
from pathlib import Path

import duckdb
import pypdfium2
import pytest
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook

from tests.flows import ABSENT, DOCUMENTS, NOTICE, RENT, answer, write_flow, write_steps
from tests.ingest import files

LEXICAL = ("--reader", "lexical")
RECORDS = {"a.txt": "Records are kept for five years.", "b.txt": "Records are kept for seven years."}


@pytest.fixture
def report(canon, browser):
    """Opens the latest run's report. It may load nothing else, and cause no error or alert."""
    context, troubles = browser.new_context(offline=True), []

    def show():
        canon("report", "latest", "--out", "report.html", exits=0)
        page, address = context.new_page(), Path("report.html").resolve().as_uri()
        for kind in ("console", "dialog", "pageerror"):
            page.on(kind, troubles.append)
        page.on("request", lambda request: request.url == address or troubles.append(request))
        page.goto(address)
        return page

    yield show
    context.close()
    assert troubles == []


def test_a_citation_opens_its_source_by_keyboard(canon, folder, report):
    docs = folder(
        {"lease.pdf": files.pdf(files.line("The flat has three rooms."), files.line(DOCUMENTS["lease.txt"][7:37]))}
    )
    canon("ask", docs, NOTICE, *LEXICAL, exits=0)
    shutil.rmtree(docs)
    page = report()
    citation = page.get_by_role("button", name="lease.pdf, page 2")
    page.get_by_label("Find in results").focus()
    page.keyboard.press("Tab")
    expect(citation).to_be_focused()
    page.keyboard.press("Enter")
    viewer = page.get_by_role("dialog", name="lease.pdf, page 2")
    expect(viewer.locator("#viewer-text")).to_contain_text("The flat has three rooms.")
    expect(viewer.locator("#viewer-text mark")).to_have_text("The notice period is 30 days.")
    page.keyboard.press("Escape")
    expect(viewer).to_be_hidden()
    expect(citation).to_be_focused()


@pytest.mark.parametrize("start", ["Zoë", unicodedata.normalize("NFD", "Zoë"), "\ufeffLease\r\n\r\nZoë"])
def test_the_highlight_is_the_cited_bytes(canon, folder, report, start):
    canon("ask", folder({"a.txt": f"{start} 🔑 押金为九百元。"}), "押金为多少元？", *LEXICAL, exits=0)
    page = report()
    page.locator(".cite").click()
    assert page.locator("#viewer-text mark").text_content() == "押金为九百元。"


def test_conflicts_stand_side_by_side_and_skipped_files_are_named(canon, folder, report):
    canon("ask", folder(RECORDS | {"scan.pdf": files.pdf("")}), "How long are records kept?", *LEXICAL, exits=0)
    page = report()
    left, right = (side.bounding_box() for side in page.locator(".sides figure").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]
    assert sorted(page.locator(".sides blockquote").all_text_contents()) == sorted(RECORDS.values())
    expect(page.locator("#skipped")).to_contain_text("scan.pdf")


def test_the_matrix_is_a_grid_that_leads_to_its_results(canon, folder, report):
    leases = {f"{days}.txt": f"The notice period is {days} days." for days in (30, 60)}
    canon("ask", folder(leases), NOTICE, ABSENT, "--each", *LEXICAL, exits=0)
    page = report()
    for row, days in zip(page.locator(".matrix tbody tr").all(), (30, 60), strict=True):
        expect(row.locator("th, td")).to_contain_text([f"{days}.txt", f"{days} days", "No evidence found"])
    page.locator(".matrix").get_by_role("link", name="60 days").click()
    expect(page.locator("#viewer-text mark")).to_have_text(leases["60.txt"])


def test_results_can_be_narrowed(canon, folder, report):
    canon("ask", folder(DOCUMENTS), NOTICE, RENT, ABSENT, *LEXICAL, exits=0)
    page = report()
    shown = page.locator(".result:visible h3")
    page.get_by_role("button", name="Answered: 2").click()
    expect(shown).to_have_text([NOTICE, RENT])
    page.get_by_label("Find in results").fill("eur")
    expect(shown).to_have_text([RENT])
    expect(page.get_by_role("status")).to_have_text("Showing 1 of 3 results.")


def test_a_replay_shows_before_and_after(canon, folder, report):
    canon("ask", folder(DOCUMENTS), NOTICE, RENT, *LEXICAL, exits=0)
    edited = folder({"lease.txt": DOCUMENTS["lease.txt"].replace("30", "60")})
    canon("replay", "--run-id", "latest", "--against", edited, exits=2)
    change = report().locator(".change", has_text=NOTICE)
    expect(change.locator("blockquote")).to_contain_text(["30 days", "60 days"])
    expect(change.locator("p", has_text="Why:")).to_contain_text("lease.txt")


def test_an_approval_is_awaited_and_then_named(canon, report):
    tasks = {"terms": answer(NOTICE), "sign-off": {"uses": "approval"}}
    canon("run", *write_flow(tasks, dependencies=["sign-off:terms"]), exits=3)
    expect(report().locator(".notice.waiting")).to_contain_text("Nothing in it is final")
    canon("approve", "latest", "--by", "Legal", "--note", "Seen.", exits=0)
    page = report()
    expect(page.locator("#decision")).to_contain_text("Approved by Legal")
    expect(page.locator("svg g > text:first-of-type")).to_have_text(["Documents", "terms", "sign-off", "Decision"])


def test_a_failure_is_shown_as_one(canon, report):
    steps = write_steps("def rate(step):\n    raise ValueError('no such currency')\n")
    canon("run", *write_flow({"rate": {"uses": "rate"}, "terms": answer(NOTICE)}, dependencies=["terms:rate"]), *steps)
    notice = report().locator(".notice.failed")
    for words in ("This review failed.", "no such currency", "Not finished: 1 of 2 steps."):
        expect(notice).to_contain_text(words)


def test_each_sentence_of_a_brief_opens_its_source(canon, report):
    canon("run", *write_flow({"brief": {"uses": "pipeline", "with": {"goal": "notice period", "reader": "lexical"}}}))
    page = report()
    page.locator(".brief li", has_text="30 days").get_by_role("button").click()
    expect(page.locator("#viewer-text mark")).to_contain_text("The notice period is 30 days.")


def test_on_paper_it_has_the_quotes_and_the_checks(canon, folder, report):
    canon("ask", folder(DOCUMENTS), NOTICE, *LEXICAL, exits=0)
    printed = " ".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(report().pdf()))
    for words in ("The notice period is 30 days.", "lease.txt, line 3", "Each quote is exactly", "Trace hash"):
        assert words in " ".join(printed.split())


def test_text_stays_text_wherever_it_is_shown(canon, folder, report):
    code = "=1+1 </script><script>alert(1)</script> [bold] \x1b[31m '; DROP TABLE runs --"
    sentence, question = f"{code} and the gate code is 4711.", f"{code} what is the gate code?"
    docs = folder({"gate.txt": sentence})
    terminal = canon("ask", docs, question, *LEXICAL, "--out", "out.csv", exits=0).out
    assert "\x1b" not in terminal and code.replace("\x1b", "\\x1b") in terminal
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as written:
        assert next(csv.DictReader(written))["quote"].startswith("'=1+1 </script>")
    canon("ask", docs, question, *LEXICAL, "--out", "out.xlsx", exits=0)
    names, cells = CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0).to_python()
    assert cells[names.index("quote")].startswith("=1+1 </script>")
    with duckdb.connect(".canon/runs.duckdb", read_only=True) as store:
        assert store.sql("SELECT DISTINCT question FROM results").fetchall() == [(question,)]
    page = report()
    expect(page.locator(".result h3")).to_have_text(question.replace("\x1b", "␛"))
    page.locator(".cite").click()
    assert page.locator("#viewer-text").text_content() == sentence


def test_only_a_web_page_is_ever_replaced(canon, folder):
    canon("ask", folder(DOCUMENTS), NOTICE, *LEXICAL, exits=0)
    assert canon("report", "latest", "--out", ".canon/runs.duckdb", "--json", exits=2).error_code == "bad_out"
    canon("validate", "db", exits=0)
