"""The report, as a reader meets it in a browser."""

import csv
import re
import shutil
import unicodedata
from pathlib import Path

import duckdb
import pypdfium2
import pytest
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook

from tests.accessibility import serious_faults
from tests.firefox import ESCAPE
from tests.flows import ABSENT, DOCUMENTS, NOTICE, RENT, answer, write_flow, write_steps
from tests.ingest import files

LEXICAL = ("--reader", "lexical")
RECORDS = {"a.txt": "Records are kept for five years.", "b.txt": "Records are kept for seven years."}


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
        expect(row.locator("th, td")).to_contain_text([f"{days}.txt", f"{days} days", "Not in the documents"])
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
    change = (page := report()).locator(".change", has_text=NOTICE)
    expect(change.locator("blockquote")).to_contain_text(["30 days", "60 days"])
    expect(change.locator("p", has_text="Why:")).to_contain_text("lease.txt")
    expect(change.locator("del, ins")).to_have_text(["30", "60"])
    expect(page.locator("#changes > .note")).to_contain_text("put to the documents as they are now")
    assert not re.search("statuses|events|dataset", page.locator("#changes").inner_text())
    assert serious_faults(page) == []


def test_an_approval_is_awaited_and_then_named(canon, report):
    tasks = {"terms": answer(NOTICE), "sign-off": {"uses": "approval", "with": {"message": "May it go out?"}}}
    canon("run", *write_flow(tasks, dependencies=["sign-off:terms"]), exits=3)
    expect(report().locator(".notice.waiting")).to_contain_text("Nothing in it is final")
    canon("approve", "latest", "--by", "Legal", "--note", "Seen.", exits=0)
    page = report()
    expect(page.locator("#decision")).to_contain_text(
        re.compile(r"Approved by Legal\s+on .* UTC: May it go out\? Seen.")
    )
    expect(page.locator("svg g > text:first-of-type")).to_have_text(["Documents", "terms", "sign-off", "Decision"])


@pytest.mark.parametrize(
    "policy",
    [
        {"max_rule_cost": 1, "escalate_on": ["verification_cost_budget"]},
        {"required_evidence": ["pets.md"], "escalate_on": ["required_evidence"]},
    ],
)
def test_what_the_rules_refer_to_a_person_is_not_called_passed(canon, report, policy):
    canon("run", *write_flow(policy=policy), exits=3)
    decision = report().locator("#decision")
    for words in ("Referred to a person", "Awaited: The rules refer"):
        expect(decision).to_contain_text(words)
    canon("approve", "latest", "--by", "Ada", "--note", "Fine.", exits=0)
    expect(report().locator("#decision")).to_contain_text(re.compile(r"Approved by Ada\s+on .*The rules refer.*Fine."))


def test_questions_that_were_not_reached_are_named(canon, report):
    canon("run", *write_flow({"terms": answer(NOTICE, RENT, ABSENT)}), "--budget", "steps=1", exits=1)
    page = report()
    named = page.locator(".result h3, #not-reached li").all_inner_texts()
    assert named == [NOTICE, RENT, ABSENT]
    expect(page.locator("#not-reached")).to_contain_text(ABSENT)


def test_names_and_text_read_in_their_true_order(canon, folder, report):
    names = ["lease-1.txt", "lease-2.txt", "lease-10.txt", "חוזה.txt"]
    canon(
        "ask", folder(dict.fromkeys(names, "The monthly rent is \u202e100 euros.")), RENT, "--each", *LEXICAL, exits=0
    )
    page = report()
    expect(page.locator(".matrix tbody th")).to_have_text(names)
    expect(page.locator(".result .scope")).to_contain_text(names)
    page.locator(".cite").last.click()
    expect(page.locator("#viewer-text")).to_have_text("The monthly rent is [U+202E]100 euros.")
    assert "\u202e" not in page.locator("body").inner_text()
    name, suffix = (part.bounding_box()["x"] for part in page.locator("#viewer-title bdi").all())
    assert name < suffix


def test_a_search_marks_its_hits_and_unfolds_them(canon, folder, report):
    canon("ask", folder(DOCUMENTS), NOTICE, "How much does the boiler cost?", *LEXICAL, exits=0)
    page = report()
    page.get_by_label("Find in results").fill("DOGS")
    expect(page.locator(".nearest .hit:visible")).to_have_text(["Dogs"])
    page.get_by_label("Find in results").fill("")
    expect(page.locator(".hit, .nearest[open]")).to_have_count(0)


def test_it_works_from_disk_in_firefox(canon, folder, firefox):
    leases = {f"{days}.txt": f"Zoë 🔑\n\nThe notice period is {days} days." for days in (30, 60)}
    canon("ask", folder(leases), NOTICE, "--each", *LEXICAL, exits=0)
    canon("report", "latest", "--out", "report.html", exits=0)
    firefox.open(Path("report.html").resolve().as_uri())
    firefox.click(".matrix tr:last-child td a")
    assert firefox.text("#viewer[open] #viewer-text mark") == "The notice period is 60 days."
    assert firefox.evaluate("getComputedStyle(viewer).display")["value"] == "flex"
    firefox.type(ESCAPE)
    firefox.click("#find")
    firefox.type("60")
    assert (firefox.text("#showing"), firefox.text(".hit")) == ("Showing 1 of 2 results.", "60")


def test_a_failure_is_shown_as_one(canon, report):
    steps = write_steps("def rate(step):\n    raise ValueError('no such currency')\n")
    canon("run", *write_flow({"rate": {"uses": "rate"}, "terms": answer(NOTICE)}, dependencies=["terms:rate"]), *steps)
    notice = report().locator(".notice.failed")
    for words in ("This review failed.", "no such currency", "Not reached: 1 of 2 results."):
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


def test_a_wide_grid_prints_whole_words_under_their_titles(canon, folder, report):
    long = f"Notwithstanding {'the aforementioned considerations, ' * 12}how long is the notice period?"
    questions = [long, *(f"Under schedule{number}, what is the monthly rent?" for number in range(9))]
    text = "The notice period is 30 days, notwithstanding representations. The monthly rent is 900 EUR."
    canon("ask", folder({f"lease-{n}.txt": text for n in range(20)}), *questions, "--each", *LEXICAL, exits=0)
    page = report()
    assert page.locator(".scrolls thead").bounding_box()["height"] < page.viewport_size["height"] / 4
    expect(page.locator("#matrix")).to_contain_text(f"Question 1 in full: {long}")
    page.evaluate("document.querySelectorAll('section:not(#matrix)').forEach((section) => section.remove())")
    sheets = [sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(page.pdf(format="A4"))]
    with_rows = [sheet for sheet in sheets if "lease-" in sheet]
    assert len(with_rows) > 2 and all(re.search(r"Document\s+\d+\.", sheet) for sheet in with_rows)
    words = set(re.findall(r"\w+", " ".join(with_rows).partition("in full")[0]))
    assert {"Notwithstanding", *(f"schedule{number}" for number in range(9))} <= words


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
    assert page.locator("#viewer-text").text_content() == sentence.replace("\x1b", "␛")


def test_only_a_web_page_is_ever_replaced(canon, folder):
    canon("ask", folder(DOCUMENTS), NOTICE, *LEXICAL, exits=0)
    assert canon("report", "latest", "--out", ".canon/runs.duckdb", "--json", exits=2).error_code == "bad_out"
    canon("validate", "db", exits=0)
