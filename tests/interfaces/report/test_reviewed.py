"""The report leads with the word of people, and says whose it is."""

import zipfile
from pathlib import Path

from playwright.sync_api import expect

from tests.accessibility import serious_faults
from tests.flows import NOTICE, write_documents

LEASES = {
    name: f"The notice period is {days} days. For a garage it is 14 days."
    for name, days in (("a.txt", 30), ("b.txt", 60), ("c.txt", 90))
}
ASK = ("ask", "leases", NOTICE, "--each", "--reader", "lexical")


def decide(canon, verb, scope, *more):
    canon("review", verb, "latest", "q1", "--scope", scope, "--by", "Ada", *more, exits=0)


def test_corrections_and_signatures_lead(canon, report):
    write_documents(LEASES, "leases")
    canon(*ASK, exits=0)
    expect(report().locator("#standing")).to_have_text("No person has confirmed these results.")
    decide(
        canon,
        "correct",
        "a.txt",
        "--answer",
        "14 days",
        "--quote",
        "For a garage it is 14 days.",
        "--note",
        "A garage.",
    )
    decide(canon, "correct", "b.txt", "--answer", "Two months")
    canon("review", "sign", "latest", "--by", "Bo", exits=0)
    page = report()
    for words in ("People have reviewed 2 of 3 results.", "Signed by Bo", "with 1 result not confirmed"):
        expect(page.locator("#standing")).to_contain_text(words)
    expect(page.locator(".matrix td a")).to_contain_text(["14 days", "Two months", "90 days"])
    first, second, _ = page.locator(".result").all()
    for words in ("Corrected by Ada", "A garage.", "Canon had found:"):
        expect(first).to_contain_text(words)
    expect(second).to_contain_text("on their own word")
    page.get_by_role("button", name="Corrected: 2").click()
    expect(page.locator(".result:visible")).to_have_count(2)
    assert serious_faults(page) == []
    first.locator(".cite").click()
    expect(page.locator("#viewer-text mark")).to_have_text("For a garage it is 14 days.")
    assert serious_faults(page) == []

    decide(canon, "accept", "c.txt")
    expect(report().locator(".signature")).to_contain_text("Out of date")
    canon("export", "latest", "--out", "proof.zip", exits=0)
    assert "Two months" in zipfile.ZipFile("proof.zip").read("report.html").decode()


def test_a_stale_decision_does_not_lead_and_an_erased_one_is_gone(canon, report):
    write_documents(LEASES, "leases")
    canon(*ASK, exits=0)
    decide(canon, "correct", "a.txt", "--answer", "One month")
    decide(canon, "correct", "b.txt", "--answer", "Two months")
    write_documents({"a.txt": LEASES["a.txt"].replace("30", "45")}, "leases")
    canon(*ASK, exits=0)
    canon("erase", "leases", "b.txt", "--by", "Cy", "--reason", "Asked for.", "--yes", exits=0)
    page = report()
    expect(page.locator(".matrix td")).to_contain_text(["45 days", "Erased", "90 days"])
    expect(page.locator(".matrix small").first).to_have_text("Needs a new look")
    expect(page.locator(".result .notice")).to_contain_text("decided before the documents changed")
    expect(page.locator("#standing")).to_contain_text("Cy erased 1 result")
    assert not any(gone in Path("report.html").read_text("utf-8") for gone in ("60 days", "Two months", "One month"))
