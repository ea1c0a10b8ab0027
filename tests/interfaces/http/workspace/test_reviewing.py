"""A review in the browser, from the first upload to the signed bundle."""

import shlex
import sys
import time
from pathlib import Path

import openpyxl
from playwright.sync_api import expect

from tests.accessibility import serious_faults
from tests.firefox import ENTER
from tests.flows import ABSENT, NOTICE, RENT, answer, write_documents, write_flow
from tests.ingest import files
from tests.interfaces.http.workspace.steps import LEASES, LEXICAL, choose, press


def test_from_upload_to_signed_bundle(canon, serve, visit):
    page = visit(f"{serve().base_url}#/new", name=None)
    uploads = {name: text.encode() for name, text in LEASES.items()} | {"blank.pdf": files.pdf(""), "run.py": b"1"}
    page.get_by_label("Documents to add").set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in uploads.items()]
    )
    page.get_by_label("Name of the folder").fill("Leases")
    press(page, "Add the files")
    expect(page.locator(".contents")).to_contain_text("3 documents read")
    expect(page.locator(".omitted")).to_contain_text("blank.pdf It has no text")
    expect(page.locator(".refused")).to_contain_text("run.py was not added")
    sheet = f"id;Question\nterm;{NOTICE}\nart;{ABSENT}\n".encode()
    page.get_by_label("Sheet to upload").set_input_files({"name": "q.csv", "mimeType": "text/csv", "buffer": sheet})
    expect(page.get_by_label("Questions, one a line")).to_have_value(f"{NOTICE}\n{ABSENT}")
    assert serious_faults(page) == []
    press(page, "Ask the questions")

    page.get_by_label("Order").select_option("In order")
    expect(page.get_by_role("rowheader")).to_have_text(list(LEASES))
    press(page, "Start reviewing")
    expect(page.locator(".paper .quote").first).to_contain_text("The notice period is")
    assert serious_faults(page) == []
    page.keyboard.press("a")
    page.get_by_label("Your name").fill("Ada")
    page.keyboard.press("Enter")
    expect(page.locator(".pane h2")).to_have_text(ABSENT)
    page.keyboard.press("a")
    expect(page.locator(".subject")).to_contain_text("lease-2.txt")
    page.keyboard.press("Escape")
    press(page, "Accepted 2")
    expect(page.get_by_role("rowheader")).to_have_text(["lease-1.txt"])

    press(page, "Sign off")
    expect(page.get_by_role("dialog")).to_contain_text("Nobody has confirmed 4 results")
    press(page, "Sign as Ada")
    expect(page.locator(".signatures")).to_contain_text("Signed by Ada")
    for label in ("Workbook", "Report", "Bundle"):
        page.locator(".menu summary").click()
        with page.expect_download() as download:
            page.get_by_role("button", name=label).first.click()
        download.value.save_as(label + Path(download.value.suggested_filename).suffix)
    canon("verify", "Bundle.zip", exits=0)
    assert "Ada" in Path("Report.html").read_text("utf-8") and Path("Workbook.xlsx").read_bytes().startswith(b"PK")
    results = canon("review", "show", "latest", "--json", exits=0).json["results"]
    accepted = [(r["id"], r["scope"], r["review"]["by"]) for r in results if r["review"]["state"] == "accepted"]
    assert accepted == [("term", "lease-1.txt", "Ada"), ("art", "lease-1.txt", "Ada")]

    book = openpyxl.load_workbook("Workbook.xlsx")
    next(cell for row in book["Results"] for cell in row if cell.value == "100 days").value = "A term"
    book.save("Edited.xlsx")
    page.get_by_label("Corrected workbook").set_input_files("Edited.xlsx")
    expect(page.get_by_role("dialog")).to_contain_text("1 corrected")
    expect(page.locator(".signatures")).to_contain_text("Out of date")


def test_open_shows_the_workspace_in_the_browser(serve):
    Path("browser.py").write_text("import pathlib, sys; pathlib.Path('opened').write_text(sys.argv[1])")
    client = serve("--open", BROWSER=f"{shlex.quote(sys.executable)} browser.py %s")
    for _ in range(300):
        if Path("opened").exists() and Path("opened").read_text():
            break
        time.sleep(0.05)
    assert "static/main.js" in client.get(Path("opened").read_text()).text


def test_a_dropped_file_replaces_another_only_when_asked(serve, visit):
    page = visit(f"{serve().base_url}#/new")
    press(page, "docs")
    dropped = page.evaluate_handle("new DataTransfer()")
    dropped.evaluate("transfer => transfer.items.add(new File(['New terms.'], 'lease.txt'))")
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": dropped})
    expect(page.locator(".refused")).to_contain_text("lease.txt was not added. A file of this name is already there.")
    assert "30 days" in Path("docs/lease.txt").read_text("utf-8")
    press(page, "Replace it")
    expect(page.locator(".refused")).to_have_text("lease.txt was replaced.")
    assert Path("docs/lease.txt").read_text("utf-8") == "New terms."


def test_text_selected_on_a_page_corrects_the_answer(canon, folder, serve, visit):
    again = "For a garage it is 14 days."
    pages = files.line(again), files.lines("The notice period is 30 days.", again)
    canon("ask", folder({"lease.pdf": files.pdf(*pages)}, "pdfs"), NOTICE, *LEXICAL, exits=0)
    page = visit(f"{serve().base_url}#latest")
    choose(page, "30 days")
    picture, mark = page.get_by_alt_text("Page 2"), page.locator(".layer > span", has=page.locator(".quote")).first
    expect(mark).to_be_in_viewport()
    sheet, quote = picture.bounding_box(), mark.bounding_box()
    assert abs((quote["x"] - sheet["x"]) / sheet["width"] - 72 / 612) < 0.01
    assert abs((quote["y"] + quote["height"] / 2 - sheet["y"]) / sheet["height"] - 88 / 792) < 0.01

    page.locator(".page").nth(1).get_by_text("14", exact=True).dblclick()
    press(page, "Correct with this text")
    expect(page.get_by_role("textbox", name="Answer")).to_have_value("14")
    page.keyboard.type(" days")
    assert serious_faults(page) == []
    page.keyboard.press("Enter")
    expect(page.get_by_role("gridcell")).to_have_text("14 daysCorrected")
    expect(page.locator(".outcome")).to_contain_text("Canon had found")
    review = canon("review", "show", "latest", "--json").json["results"][0]["review"]
    assert [(cited["quote"], cited["page"]) for cited in review["citations"]] == [(again, 2)]


def test_a_page_can_be_quoted_in_firefox(canon, folder, serve, firefox):
    lease = files.pdf(files.lines("The notice period is 30 days.", "Fortnightly."))
    canon("ask", folder({"lease.pdf": lease}, "pdfs"), NOTICE, *LEXICAL, exits=0)
    firefox.open(f"{serve().base_url}#latest")
    firefox.click(".cell:has(.said)")
    assert firefox.text(".page:has(img) .quote") == "The"  # Each word lies in a box of its own.
    firefox.click(".layer > span:last-child", times=2)
    firefox.click(".use:not([hidden])")
    firefox.type(ENTER)
    firefox.find("dialog[open] input")
    firefox.type(f"Ada{ENTER}")
    assert firefox.text(".cell[data-tone=corrected] .said") == "Fortnightly"


def test_text_stays_text_and_a_search_can_be_quoted(canon, folder, serve, visit):
    markup = "<img src=x onerror=alert(1)>"
    text = f"\ufeffZoë 🔑\r\n\r\nThe notice period is 30 days {markup}.\r\n\r\nThe fee is \u202e100 euros."
    canon("ask", folder({"חוזה.txt": text}, "odd"), f"{NOTICE} <b>now</b>", *LEXICAL, exits=0)
    page = visit(f"{serve().base_url}#latest", viewport={"width": 390, "height": 760})
    expect(page.get_by_role("rowheader")).to_have_text(f"{NOTICE} <b>now</b>")
    choose(page, "30 days")
    expect(page.locator(".paper")).to_contain_text(f"{markup}. The fee is [U+202E]100 euros.")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.keyboard.press("/")
    page.keyboard.type("100  EUROS")
    expect(page.locator(".hit")).to_have_text("100 euros")
    page.keyboard.press("Escape")
    page.keyboard.press("c")
    page.keyboard.press("Enter")
    expect(page.locator(".outcome")).to_contain_text("Corrected by Ada")
    review = canon("review", "show", "latest", "--json").json["results"][0]["review"]
    assert (review["answer"], review["citations"][0]["quote"]) == ("100 euros", "The fee is \u202e100 euros.")


def test_changed_documents_make_a_decision_stale(canon, folder, serve, visit):
    canon("ask", folder(LEASES, "leases"), NOTICE, "--each", *LEXICAL, exits=0)
    for scope in LEASES:
        canon("review", "accept", "latest", "q1", "--scope", scope, "--by", "Bo", exits=0)
    write_documents({"lease-2.txt": LEASES["lease-2.txt"].replace("20", "45")}, "leases")
    page = visit(f"{serve().base_url}#latest")
    expect(page.locator(".notice.stale")).to_contain_text("Edited: lease-2.txt")
    press(page, "Bring it up to date")
    expect(page.locator(".standing")).to_have_text(["Needs a new look", "Accepted", "Accepted"])
    press(page, "Go on reviewing")
    expect(page.locator(".outcome figure:has(~ .notice.stale) mark")).to_have_text("45 days")
    expect(page.locator(".outcome del b")).to_have_text("20")
    expect(page.locator(".outcome ins b")).to_have_text("45")
    assert serious_faults(page) == []
    page.keyboard.press("a")
    expect(page.locator("header.run")).to_contain_text("3 of 3 reviewed")


def test_a_statement_is_checked_and_a_list_is_kept(canon, serve, visit):
    page, statement = visit(f"{serve().base_url}#/new"), "The notice period is 60 days."
    press(page, "docs")
    page.get_by_label("Questions, one a line").fill(statement)
    expect(page.locator(".caution")).to_contain_text("reads like a statement")
    page.get_by_label("Questions, one a line").fill(RENT)
    press(page, "Save as a list")
    page.get_by_label("Name of the list").fill("Money")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Delete this list")).to_be_visible()
    page.get_by_label("Questions, one a line").fill("")
    page.reload()
    page.get_by_label("Take a list").select_option(label="Money")
    expect(page.get_by_label("Questions, one a line")).to_have_value(RENT)
    page.get_by_label("Check statements").check()
    page.get_by_label("Statements, one a line").fill(statement)
    page.get_by_label("All documents together").press("Enter")
    page.get_by_label("All documents together").check()
    press(page, "Check the statements")
    expect(page.get_by_role("gridcell")).to_contain_text("Contradicted")
    assert [run["flow_id"] for run in canon("runs", "--json").json["runs"]] == ["check"]


def test_a_result_can_be_decided_where_two_agents_share_its_id(canon, serve, visit):
    run_id = canon("run", *write_flow({"rent": answer(RENT), "terms": answer(NOTICE)}), "--json").json["run_id"]
    page = visit(f"{serve().base_url}#{run_id}")
    choose(page, "30 days")
    press(page, "Accept")
    expect(page.get_by_text("1 of 2 reviewed")).to_be_visible()
    results = canon("review", "show", run_id, "--json").json["results"]
    assert [(result["id"], result["review"]["state"]) for result in results] == [("q1", "open"), ("q1", "accepted")]


def test_a_possible_passage_is_taken_with_one_key_and_teaches_the_other_cells(canon, folder, serve, visit):
    pets = {"a.txt": "No dog or cat may live in the flat.", "b.txt": "No dog or cat may live in the house."}
    docs = folder({name: f"The rent is 900 EUR.\n\n{text}" for name, text in pets.items()}, "lets")
    canon("ask", docs, "Which fee is charged for a dog licence?", "--each", *LEXICAL, exits=0)
    page = visit(f"{serve().base_url}#latest")
    choose(page, "Possibly: No dog or cat may live in the flat.")
    page.keyboard.press("a")
    expect(page.get_by_role("gridcell").first).to_have_text(f"{pets['a.txt']}Corrected")
    press(page, "Learn from my decisions")
    expect(page.get_by_role("gridcell").filter(has_text="house")).not_to_contain_text("Possibly")
    expect(page.get_by_role("gridcell").filter(has_text="flat")).to_contain_text("Corrected")


def test_a_possible_passage_is_turned_down_with_one_key(canon, folder, serve, visit):
    docs = folder({"a.txt": "The rent is 900 EUR.\n\nNo dog or cat may live in the flat."}, "lets")
    canon("ask", docs, "Which fee is charged for a dog licence?", "--each", *LEXICAL, exits=0)
    page = visit(f"{serve().base_url}#latest")
    choose(page, "Possibly: No dog")
    page.keyboard.press("x")
    expect(page.get_by_role("gridcell").first).to_contain_text("Not in the documents")


def test_a_decision_on_the_same_question_in_other_words_is_taken_with_one_key(canon, folder, serve, visit):
    docs = folder({"a.txt": "The notice period is 30 days, or 14 days in the first year."}, "lets")
    canon("ask", docs, NOTICE, "--each", *LEXICAL, exits=0)
    canon("review", "correct", "latest", "q1", "--answer", "14 days", "--quote", "14 days", "--by", "Bo", exits=0)
    canon("ask", docs, "What is the length of the notice period?", "--each", *LEXICAL, exits=0)
    page = visit(f"{serve().base_url}#latest")
    choose(page, "Decided before, in other words")
    expect(page.get_by_role("button", name="Take the earlier decision")).to_be_visible()
    page.keyboard.press("k")
    expect(page.get_by_text("1 of 1 reviewed")).to_be_visible()
    review = canon("review", "show", "latest", "--json").json["results"][0]["review"]
    assert (review["state"], review["answer"], review["by"]) == ("corrected", "14 days", "Ada")
