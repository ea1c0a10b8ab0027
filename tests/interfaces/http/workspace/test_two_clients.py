"""Two clients' folders of one name, on the page."""

from pathlib import Path

from playwright.sync_api import expect

from tests.accessibility import serious_faults
from tests.flows import NOTICE, write_documents
from tests.interfaces.http.workspace.steps import LEXICAL, choose, press
from tests.review.outputs import unpacked


def from_the_menu(page, label):
    page.locator(".menu summary").click()
    page.locator(".menu").get_by_role("button").filter(has=page.get_by_text(label, exact=True)).click()


def downloaded(page, label):
    with page.expect_download() as download:
        from_the_menu(page, label)
    return unpacked(Path(download.value.path()).read_bytes())


def correct(page, answer, quotes):
    page.keyboard.press("c")
    page.get_by_role("textbox", name="Answer").fill(answer)
    expect(page.locator(".correction blockquote")).to_have_count(quotes)
    press(page, "Save the correction")
    expect(page.get_by_role("gridcell")).to_contain_text(answer)


def test_each_is_reviewed_listed_and_handed_out_on_its_own(canon, serve, visit):
    client, runs = serve(), {}
    for name, days in (("alder", 30), ("zenith", 60)):
        write_documents({"contracts/lease.txt": f"The notice period is {days} days for {name.upper()}."}, name)
        body = {"docs": f"{name}/contracts", "questions": [NOTICE], "reader": LEXICAL[1]}
        runs[name] = client.post("/api/v1/ask", json=body | {"name": "Leases" * (name == "alder")}).json()["run_id"]
    page = visit(f"{client.base_url}#{runs['alder']}")
    choose(page, "30 days")
    correct(page, "30 days for ALDER", quotes=1)
    choose(page, "30 days")
    correct(page, "3 days, says ALDER", quotes=0)
    expect(page.locator(".pane")).to_contain_text("on their own word")
    page.keyboard.press("Escape")
    press(page, "Sign off")
    press(page, "Sign as Ada")
    expect(page.locator(".signatures")).to_contain_text("Signed by Ada")
    assert b"3 days, says ALDER" in downloaded(page, "Report as signed")
    from_the_menu(page, "History")
    expect(page.locator(".history li")).to_contain_text(["Ada signed", "3 days, says ALDER", "30 days for ALDER"])
    assert serious_faults(page) == []
    press(page, "Close")

    page.goto(f"{client.base_url}#")
    expect(page.locator(".runs li")).to_contain_text(["zenith/contracts", "1 of 1 reviewed · signed by Ada"])
    page.get_by_label("Find a review").fill("ada alder")
    expect(page.locator(".runs strong")).to_have_text(["Leases"])

    page.goto(f"{client.base_url}#{runs['zenith']}")
    sent = b"".join(downloaded(page, label) for label in ("Workbook", "Report", "Bundle"))
    assert b"ZENITH" in sent and b"ALDER" not in sent
    from_the_menu(page, "Archive")
    expect(page.locator(".notices")).to_contain_text("This review is archived.")
    page.goto(f"{client.base_url}#")
    expect(page.locator(".runs strong")).to_have_text(["Leases"])
    page.get_by_role("link", name="Archived reviews").click()
    expect(page.locator(".runs strong")).to_have_text(["zenith/contracts"])


def test_a_review_is_not_brought_up_to_date_with_the_next_clients_folder(serve):
    client = serve()
    write_documents(
        {name: f"The notice period of {name} is 30 days." for name in ("a.txt", "b.txt", "terms.txt")}, "inbox"
    )
    run = client.post("/api/v1/ask", json={"docs": "inbox", "questions": [NOTICE]}).json()["run_id"]
    Path("inbox").rename("alder")
    write_documents({"terms.txt": "The notice period is 5 days."}, "inbox")
    assert client.post(f"/workspace/runs/{run}/update").status_code in range(400, 500)
