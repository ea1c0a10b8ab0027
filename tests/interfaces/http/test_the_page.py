"""The page at `/`, in a browser."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.flows import NOTICE, answer, write_documents, write_flow

expect.set_options(timeout=60_000)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        page, troubles = context.new_page(), []
        for kind in ("dialog", "pageerror"):
            page.on(kind, troubles.append)
        yield page
        assert troubles == []


def test_a_visitor_asks_and_takes_the_bundle(canon, serve, page):
    markup = "The notice period is 30 days <img src=x onerror=alert(1)>."
    write_documents({"lease.txt": markup})
    page.goto(str(serve().base_url))
    page.get_by_label("Questions or statements").fill(f"{NOTICE} <b>now</b>\n")
    page.get_by_label("Folder").fill("absent")
    page.get_by_role("button", name="Ask").click()
    expect(page.get_by_role("alert")).to_contain_text("absent")
    page.get_by_label("Folder").fill("docs")
    page.get_by_role("button", name="Ask").click()
    expect(page.locator("blockquote").first).to_have_text(markup)
    expect(page.get_by_role("link")).to_have_text(f"{NOTICE} <b>now</b>")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the bundle").click()
    canon("verify", Path(download.value.path()), exits=0)


def test_an_approval_is_made_in_the_name_of_the_tokens_owner(canon, tenants, page):
    client, north, _ = tenants
    canon("run", *write_flow({"a": answer(NOTICE), "b": {"uses": "approval"}}, tenant_id="north"), exits=3)
    page.goto(str(client.base_url))
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("token")
    page.get_by_label("Token").fill(north["Authorization"].split()[1])
    page.keyboard.press("Enter")
    page.get_by_role("link", name=NOTICE).click()
    page.get_by_label("Note").fill("Read it.")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#run")).to_contain_text("Approved by Ada")
    (task,) = canon("inspect", "run", "latest", "--tenant-id", "north", "--json").json["tasks"]
    assert (task["approval"]["by"], task["approval"]["note"]) == ("Ada", "Read it.")


def test_the_enter_key_decides_nothing(canon, serve, page):
    run_id = canon("run", *write_flow({"b": {"uses": "approval"}}), "--json", exits=3).json["run_id"]
    page.goto(f"{serve().base_url}#{run_id}")
    page.get_by_label("Your name").fill("Ada")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Reject").click()
    expect(page.locator("#run")).to_contain_text("Rejected by Ada")


def test_a_replay_is_shown_with_its_verdict(canon, serve):
    client = serve()
    canon("ask", "docs", NOTICE, "--reader", "lexical", exits=0)
    write_documents({"lease.txt": "The notice period is 60 days."})
    canon("replay", "--run-id", "latest", exits=2)
    assert 'class="notice unacceptable"' in client.get("/page/runs/latest").text
