"""A playbook in the browser: the chain behind a cell, and what follows from a correction."""

from pathlib import Path

from playwright.sync_api import expect

from tests.accessibility import serious_faults
from tests.flows import write_documents
from tests.interfaces.http.workspace.steps import choose, press

NDAS = Path(__file__).parents[4] / "examples"


def test_a_cell_shows_its_chain_and_formulas_and_positions_follow_a_correction(serve, visit):
    write_documents({path.name: path.read_text() for path in (NDAS / "ndas").iterdir()}, "ndas")
    page = visit(f"{serve().base_url}#/new")
    press(page, "ndas")
    page.get_by_label("Sheet to upload").set_input_files(NDAS / "nda-playbook.csv")
    page.get_by_label("Our side").fill("Harbour & Finch")
    expect(page.get_by_role("status").filter(has_text="9 questions")).to_be_visible()
    press(page, "Ask the questions")

    choose(page, "16 December 2031")
    expect(page.locator(".chain li").last).to_have_text("Worked out: 16 December 2026 + 5 years = 16 December 2031")
    assert serious_faults(page) == []
    choose(page, "five years")
    expect(page.locator(".verdict")).to_contain_text("Deviation")
    page.keyboard.press("c")
    page.get_by_role("textbox", name="Answer").fill("two years")
    page.keyboard.press("Enter")
    expect(page.get_by_role("gridcell").filter(has_text="16 December 2028")).to_be_visible()
    choose(page, "16 December 2028")
    expect(page.locator(".outcome")).to_contain_text("Worked out again from the corrected survival.")
