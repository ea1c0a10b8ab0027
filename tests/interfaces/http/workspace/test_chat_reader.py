"""A server that offers a chat model."""

from playwright.sync_api import expect

from tests.flows import NOTICE
from tests.interfaces.http.workspace.steps import press
from tests.scripted_model import ScriptedModel


def test_the_page_says_where_the_text_goes_and_how_much_before_any_is_sent(serve, visit):
    with ScriptedModel() as model:
        page, host = visit(serve(*model.flags()).base_url), model.url().split("/")[2]
        page.get_by_role("navigation").get_by_role("link", name="New review").click()
        press(page, "docs")
        page.get_by_label("Questions, one a line").fill(NOTICE)
        note, reader = page.locator(".sending"), page.get_by_role("combobox", name="Reader")
        expect(reader).to_contain_text(f"scripted, a chat model: sends the documents to {host}")
        expect(note).to_contain_text(f"tokens go to scripted at {host}")
        expect(note).to_contain_text("the whole text of 2 documents")
        reader.select_option("local+openai:scripted")
        expect(note).to_contain_text("What the local reader is unsure of")
        reader.select_option("lexical")
        expect(note).to_be_empty()

    assert model.calls == 0
