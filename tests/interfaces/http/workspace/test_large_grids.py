"""A large grid gets its cells a few rows at a time."""

from playwright.sync_api import expect

from tests.flows import write_documents
from tests.interfaces.http.workspace.steps import LEXICAL

DOCUMENTS, QUESTIONS = 32, 20


def test_a_link_to_a_far_cell_opens_it_and_every_row_gets_its_cells(canon, serve, visit):
    fees = {f"{number:02}.txt": f"The fee in each year is {number + 100} EUR." for number in range(DOCUMENTS)}
    questions = [f"How much is the fee in year {number + 1}?" for number in range(QUESTIONS)]
    canon("ask", write_documents(fees, "fees"), *questions, "--each", *LEXICAL, "--json", exits=0)
    page = visit(f"{serve().base_url}#latest?cell={DOCUMENTS * QUESTIONS - 1}")
    expect(page.locator(".cell[aria-selected] .said")).to_have_text("131 EUR")
    expect(page.locator(".paper .quote.answer")).to_contain_text("131 EUR")
    expect(page.locator(".cell .said")).to_have_count(DOCUMENTS * QUESTIONS)
    page.keyboard.press("a")
    expect(page.locator(".cell[data-tone=accepted]")).to_have_count(1)
