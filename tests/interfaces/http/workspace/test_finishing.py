"""The jobs that a reviewer finishes on the page, and the work that it may not lose."""

import re
from pathlib import Path

import openpyxl
from playwright.sync_api import expect

import canon as api
from tests.accessibility import serious_faults
from tests.flows import ABSENT, NOTICE, RENT, answer, write_documents, write_flow
from tests.ingest import files
from tests.interfaces.http.workspace.steps import LEASES, LEXICAL, ask, choose, press, sign_in
from tests.scripted_model import ScriptedModel

PHONE = {"viewport": {"width": 390, "height": 800}}


def upload(page, label, name, content):
    page.get_by_label(label).set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})


def from_menu(page, label):
    page.locator(".menu summary").click()
    page.get_by_role("button", name=label).first.click()


def test_a_questionnaire_is_uploaded_and_had_back(serve, visit):
    page = visit(f"{serve().base_url}#/new")
    press(page, "docs")
    page.get_by_label("Questions, one a line").fill(RENT)
    asked = [NOTICE.removesuffix("?"), ABSENT.removesuffix("?")]
    upload(page, "Sheet to upload", "Acme.xlsx", files.xlsx(Sheet=[["Topic", "Response"], *([one] for one in asked)]))
    page.get_by_label("Column of the questions").select_option("Topic")
    expect(page.get_by_label("Questions, one a line")).to_have_value("\n".join([RENT, *asked]))
    press(page, "Ask the questions")
    expect(page.locator(".title")).to_contain_text("Finished")
    page.reload()
    from_menu(page, "Questionnaire")
    expect(page.get_by_role("dialog")).to_contain_text(
        re.compile("1 of 2 questions is answered.*Mona Lisa.*Left empty")
    )
    assert serious_faults(page) == []
    with page.expect_download() as download:
        page.get_by_role("dialog").get_by_role("button", name="Download").click()
    assert download.value.suggested_filename == "Acme (answered).xlsx"
    download.value.save_as("filled.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook("filled.xlsx")["Sheet"]["B"][1:]] == [
        "The notice period is 30 days. (Lease)",
        None,
    ]


def test_nothing_typed_or_decided_is_lost(canon, folder, serve, visit):
    canon("ask", folder(LEASES, "leases"), NOTICE, "--each", *LEXICAL, exits=0)
    api.review.correct("latest", "q1", scope="lease-1.txt", answer="11 days", note="By letter", by="Bo")
    page = visit(f"{serve().base_url}#latest")
    choose(page, "11 days")
    page.keyboard.press("c")
    expect(page.get_by_label("Note (optional)")).to_have_value("By letter")
    page.get_by_role("textbox", name="Answer").fill("12 days")
    choose(page, "20 days")
    page.reload()
    choose(page, "Correction not saved")
    press(page, "Go on with it")
    press(page, "Save the correction")
    choose(page, "12 days")
    page.keyboard.press("r")
    press(page, "Undo")
    expect(page.locator(".outcome")).to_contain_text(re.compile("12 days.*Corrected by Ada.*By letter"))
    page.get_by_text("Earlier decisions").click()
    page.get_by_role("listitem").filter(has_text="11 days").get_by_role("button", name="Put this back").click()
    expect(page.locator(".verdict")).to_contain_text("11 days")
    expect(page.locator(".unsaved")).to_have_count(0)

    press(page, "Sign off")
    expect(page.get_by_role("dialog")).to_contain_text("Nobody has confirmed 2 results")
    api.review.accept("latest", "q1", scope="lease-2.txt", by="Bo")
    press(page, "Sign as Ada")
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("confirmed 1 result.*These are the new counts"))
    press(page, "Sign as Ada")
    expect(page.locator(".signatures")).to_contain_text("Signed by Ada")
    expect(page.locator(".menu")).to_contain_text("Unsigned, as this Canon has no key")


def test_a_review_is_decided_while_it_runs_and_grows_once_it_is_stopped(canon, folder, serve, visit):
    folder(LEASES | {"wrong.txt": "The notice period is 1 day."}, "leases")
    with ScriptedModel() as model:
        model.stall(2)
        page = visit(serve(*model.flags(), CANON_CONCURRENT_CALLS="1").base_url)
        ask(page, "leases", NOTICE)
        choose(page, "10 days")
        page.keyboard.press("a")
        expect(page.locator("header.run")).to_contain_text("1 of 1 reviewed")
        press(page, "Stop")
        expect(page.locator(".progress")).to_contain_text("Stopping")
        model.release()
        expect(page.locator(".notice")).to_contain_text("2 of 4 results are kept")
        page.get_by_role("link", name="Add or change").click()
        upload(page, "Documents to add", "lease-3.txt", b"The notice period is 3 days.")
        expect(page.locator(".contents")).to_contain_text("5 documents read")
        press(page, "Take out wrong.txt")
        page.get_by_role("dialog").get_by_role("button", name="Take it out").click()
        assert serious_faults(page) == []
        press(page, "Go on with these")
        expect(page.locator("header.run")).to_contain_text(re.compile("Finished.*4 documents.*1 of 4 reviewed"))
        assert model.calls == 4
    [listed] = canon("runs", "--json", exits=0).json["runs"]
    assert (listed["status"], Path("leases/wrong.txt").exists()) == ("completed", True)
    canon("validate", "db", exits=0)


def test_a_wrong_file_is_deleted_and_a_folder_is_added_to_only_when_asked(serve, visit):
    page = visit(f"{serve().base_url}#/new")
    upload(page, "Documents to add", "wrong.txt", b"Theirs.")
    page.get_by_label("Name of the folder").fill("Docs")
    press(page, "Add the files")
    expect(page.get_by_role("dialog", name="Add to that folder?")).to_be_visible()
    assert not Path("docs/wrong.txt").exists()
    press(page, "Add to it")
    press(page, "Take out wrong.txt")
    page.get_by_label("Delete it from the folder").check()
    page.get_by_role("dialog").get_by_role("button", name="Take it out").click()
    expect(page.locator(".contents")).to_contain_text("2 documents read")
    assert not Path("docs/wrong.txt").exists()


def test_positions_and_formulas_are_set_on_the_page_and_columns_sort_and_filter(folder, serve, visit):
    terms = {
        "a.txt": ("2 months", "1 May 2031"),
        "b.txt": ("100 days", "2 June 2030"),
        "c.txt": ("9 days", "3 March 2032"),
    }
    folder(
        {name: "The notice period is {}. The lease ends on {}.".format(*own) for name, own in terms.items()}, "leases"
    )
    page = visit(f"{(client := serve()).base_url}#/new")
    press(page, "leases")
    page.get_by_label("Questions, one a line").fill(f"{NOTICE}\nWhen does the lease end?\nLast day for notice")
    page.get_by_text("Set answer types").click()
    page.get_by_role("group", name=NOTICE).get_by_label("Standard").fill("<= 90 days")
    page.get_by_role("group", name="When does").get_by_label("Short name").fill("end")
    page.get_by_role("group", name="Last day").get_by_label("Formula").fill("end - q1")
    page.get_by_label("Our side").fill("Acme")
    press(page, "Ask the questions")
    expect(page.get_by_role("gridcell").filter(has_text="Deviation")).to_contain_text("100 days")
    press(page, NOTICE)
    page.get_by_role("dialog").get_by_label("Sort").select_option("Shortest first")
    assert serious_faults(page) == []
    press(page, "Apply")
    expect(page.get_by_role("rowheader")).to_have_text(["c.txt", "a.txt", "b.txt"])
    press(page, "Last day for notice")
    page.get_by_label("To", exact=True).fill("2031-03-01")
    press(page, "Apply")
    expect(page.get_by_role("rowheader")).to_have_text(["a.txt", "b.txt"])
    press(page, NOTICE)
    page.get_by_role("checkbox", name="Deviation").check()
    press(page, "Apply")
    expect(page.get_by_role("rowheader")).to_have_text(["b.txt"])
    request = client.get("/workspace/runs/latest/request").json()
    assert (request["reader"], request["we"], request["items"][2]["formula"]) == ("lexical", "Acme", "end - q1")
    assert client.get("/workspace/runs", params={"find": "lease end?"}).json()["total"] == 1


def test_each_word_is_selected_at_its_own_place_and_a_long_name_wraps(canon, folder, serve, visit):
    words = "The notice period is 30 days from the 1st day of June, 1999 in all.".split()  # noqa: SIM905
    places = {at: 72 + 7.2 * len(" ".join(["", *words[:at]])) for at in range(len(words) + 1)}
    drawn = "".join(files.line(word, places[at]) for at, word in enumerate(words))
    canon("ask", folder({f"{'Lease_' * 20}.pdf": files.pdf(drawn)}, "leases"), NOTICE, "--each", *LEXICAL, exits=0)
    address = f"{serve().base_url}#latest?cell=0"
    page = visit(address)
    expect(page.locator(".layer .quote").first).to_be_in_viewport()
    sheet, line = page.locator(".page").bounding_box(), page.locator(".layer .quote").first.bounding_box()
    for move, point in ((page.mouse.down, places[8] - 1), (page.mouse.up, places[13] - 8)):
        page.mouse.move(sheet["x"] + sheet["width"] * point / 612, line["y"] + line["height"] / 2)
        move()
    assert " ".join(page.evaluate("getSelection().toString()").split()) == "1st day of June, 1999"
    phone = visit(address, **PHONE)
    expect(phone.locator(".layer .quote").first).to_be_attached()
    assert phone.locator("main, .pane").evaluate_all("all => all.every((one) => one.scrollWidth <= 390)")


def test_signing_out_reaches_every_tab_and_a_refused_token_clears_the_page(canon, tenants, visit):
    client, north, _ = tenants
    client.post("/api/v1/ask", json={"docs": "docs", "questions": [NOTICE]}, headers=north)
    page = visit(f"{client.base_url}#latest?cell=0")
    other = page.context.new_page()
    other.goto(page.url)
    for tab in (page, other):
        sign_in(tab, north)
        expect(tab.locator(".paper")).to_contain_text("30 days")
    refusal = {"error": {"code": "unauthorized", "message": ""}}
    page.route(re.compile(r"latest\?after"), lambda route: route.fulfill(status=401, json=refusal), times=1)
    expect(page.get_by_role("dialog")).to_contain_text("no longer accepted")
    assert "30 days" not in page.content()
    sign_in(page, north)
    expect(page.locator(".paper")).to_contain_text("30 days")
    press(page, "Sign out")
    expect(other.get_by_label("Token")).to_be_visible()
    assert "30 days" not in other.content()


def test_what_is_said_of_changed_documents_is_true(canon, folder, serve, visit):
    gate = {"uses": "approval"}
    waiting = canon("run", *write_flow({"terms": answer(NOTICE), "gate": gate}, dependencies=["gate:terms"]), "--json")
    done = canon("ask", folder(LEASES, "leases"), NOTICE, *LEXICAL, "--json", exits=0).json["run_id"]
    write_documents({"late.pdf": "%PDF-1.4 torn", "more.txt": "Keys are due."})
    page = visit(f"{(client := serve()).base_url}#{waiting.json['run_id']}")
    expect(page.locator(".notice.stale")).to_contain_text("so it can go on")
    [(_, why)] = client.get("/workspace/documents", params={"path": "docs"}).json()["skipped"]
    assert why == "It is damaged. Open it and save it again, or ask for another copy."
    folder({"lease-3.txt": "The notice period is 3 days."}, "leases")
    assert len({client.post(f"/workspace/runs/{done}/update").json()["run_id"] for _ in range(2)}) == 1
