"""What a person does on the page, again and again."""

from playwright.sync_api import expect

LEXICAL = ("--reader", "lexical")
LEASES = {f"lease-{number}.txt": f"The notice period is {number}0 days. The rent is 900 EUR." for number in (1, 2, 10)}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, text):
    page.get_by_role("gridcell").filter(has_text=text).first.click()
    expect(page.locator(".pane:not(.loading) .verdict")).to_be_attached()


def sign_in(page, headers):
    page.get_by_label("Token").fill(headers["Authorization"].split()[1])
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()


def ask(page, folder, *questions):
    page.get_by_role("navigation").get_by_role("link", name="New review").click()
    press(page, folder)
    page.get_by_label("Questions, one a line").fill("\n".join(questions))
    press(page, "Ask the questions")
