"""Values that are worked out from other rows, and how results stand to a playbook."""

import csv
import json
import subprocess
import sys
import zipfile
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.checks.arithmetic import calculate
from canon.reason.steps.positions import Found, position_of
from canon.record.claims import Status
from canon.record.plan import Subject

LEASES = {
    "a.txt": "Rent is first due on 31 January 2024.\n\nThe rent is fixed for 13 months.\n\nThe deposit is 900 EUR.\n",
    "b.txt": "Rent is first due on 1 March 2024.\n\nThe deposit is $2,000.\n",
}
START = {"id": "first-due", "question": "When is rent first due?", "answer_type": "date"}
FIXED = {"id": "fixed", "question": "How long is the rent fixed?", "answer_type": "duration"}
DEPOSIT = {"id": "deposit", "question": "How much is the deposit?"}
REVIEW = {"id": "review", "question": "Rent review", "formula": "first-due + fixed"}
WARN = {"id": "warn", "question": "Warning", "formula": "Review - 30 days", "standard": ">= 1 February 2025"}


@pytest.fixture
def ask(canon, folder):
    def run(*rows, docs=LEASES, exits=0, more=("--json",)):
        with Path("rows.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list({key: None for row in rows for key in row}))
            writer.writeheader()
            writer.writerows(rows)
        arguments = ("--questions", "rows.csv", "--each", "--reader", "lexical", *more)
        return canon("ask", folder(docs), *arguments, exits=exits)

    return run


def cells(outcome, scope="a.txt"):
    return {result["id"]: result for result in outcome.json["results"] if result["scope"] == scope}


def test_a_formula_is_worked_out_from_rows_above_or_below_and_cites_what_they_cite(ask, canon):
    done = ask(WARN, START, REVIEW, FIXED)
    found = cells(done)
    assert list(found) == ["first-due", "fixed", "review", "warn"]
    assert (found["review"]["value"], found["warn"]["value"]) == ("2025-02-28", "2025-01-29")
    assert found["warn"]["citations"] == found["first-due"]["citations"] + found["fixed"]["citations"]
    assert [(step["role"], step["text"]) for step in found["warn"]["steps"]] == [
        ("first-due", "31 January 2024"),
        ("fixed", "13 months"),
        ("review", "31 January 2024 + 13 months = 28 February 2025"),
        ("Worked out", "28 February 2025 - 30 days = 29 January 2025"),
    ]
    assert found["warn"]["checks"]["calculation"] == "passed"
    lacking = cells(done, "b.txt")["review"]
    assert (lacking["status"], lacking["missing"]) == ("insufficient", "a value for fixed")
    canon("replay", "--run-id", "latest", "--recorded", exits=0)
    canon("validate", "db", exits=0)


def test_values_and_positions_follow_a_correction(ask, canon):
    assert cells(ask(START, FIXED, REVIEW, WARN))["warn"]["position"] == "deviation"
    by = ("--scope", "a.txt", "--by", "Ann")
    canon("review", "accept", "latest", "review", *by, exits=0)
    canon("review", "correct", "latest", "fixed", *by, "--answer", "two years", exits=0)
    found = cells(canon("review", "show", "latest", "--json", exits=0))
    assert (found["review"]["value"], found["review"]["review"]["value"]) == ("2025-02-28", "2026-01-31")
    assert found["review"]["review"]["state"] == "open"
    assert (found["warn"]["review"]["value"], found["warn"]["position"]) == ("2026-01-01", "standard")
    assert canon("runs", "--json", exits=0).json["runs"][0]["decided"] == 1
    canon("export", "latest", "--out", "r.zip", exits=0)
    lines = map(json.loads, zipfile.ZipFile("r.zip").read("reviews.jsonl").splitlines())
    assert [(line["state"], line.get("was")) for line in lines] == [("corrected", None), ("open", "accepted")]
    subprocess.run([sys.executable, Path(__file__).parents[2] / "docs/verify_bundle.py", "r.zip"], check=True)
    canon("review", "accept", "latest", "warn", *by, exits=0)
    accepted = cells(canon("review", "show", "latest", "--json", exits=0))["warn"]["review"]
    assert (accepted["state"], accepted["value"]) == ("accepted", "2026-01-01")
    canon("validate", "db", exits=0)
    Path("docs/a.txt").write_text(LEASES["a.txt"].replace("13 months", "14 months"))
    flagged = [
        claim for claim in canon("impact", "docs", "--json", exits=1).json["claims"] if claim["state"] == "changed"
    ]
    assert {"fixed", "review"} <= {claim["id"] for claim in flagged}


def test_a_formula_keeps_its_place_among_the_questions(ask):
    assert list(cells(ask(START, FIXED, REVIEW, DEPOSIT))) == ["first-due", "fixed", "review", "deposit"]


@given(st.dates(date(1900, 1, 1), date(2200, 1, 1)), st.integers(0, 240), st.integers(0, 8000))
def test_months_compare_with_days_only_where_the_calendar_cannot_change_the_outcome(first, months, days):
    last = date.fromisoformat(
        calculate({"operation": "sum", "terms": [["+", str(first)], ["+", f"P{months}M"]]})["value"]
    )
    found = Found(Status.ANSWERED, f"{months} months", f"P{months}M", False, {})
    position = position_of(Subject("term", standard=f"<= {days} days"), found)
    is_clamped = last.day != first.day
    assert is_clamped or position in ("unknown", "standard" if (last - first).days <= days else "deviation")


def test_business_days_are_not_taken_for_days(ask):
    found = cells(ask(START, REVIEW | {"formula": "first-due - 5 business days"}))["review"]
    assert (found["status"], found["missing"]) == ("insufficient", "a calendar of business days")


@pytest.mark.parametrize(
    ("row", "standard", "fallback", "positions"),
    [
        (DEPOSIT, "<= 1,000 EUR", "", ["standard", "unknown"]),
        (DEPOSIT, "at most €500", "≤ 900 EUR", ["fallback", "unknown"]),
        (DEPOSIT, ">= 1,000 USD", "", ["unknown", "unknown"]),
        (DEPOSIT, "< $1,000", "", ["unknown", "deviation"]),
        (DEPOSIT, "absent", "", ["deviation", "deviation"]),
        (FIXED, "12 months | 2 years", "> 1 year", ["fallback"]),
        (FIXED, "<= 395 days", "", ["unknown"]),
        (FIXED, ">= 390 days", "", ["standard"]),
        (FIXED, ">= 10 business days", "", ["unknown"]),
        (FIXED, "The rent is fixed for 24 months.", "The rent is fixed for 13 months.", ["fallback"]),
    ],
)
def test_a_result_is_compared_with_its_positions_and_no_unit_is_guessed(ask, row, standard, fallback, positions):
    results = ask(row | {"standard": standard, "fallback": fallback}).json["results"]
    assert [result["position"] for result in results][: len(positions)] == positions


@pytest.mark.parametrize(
    ("standard", "answer", "position"),
    [
        ("England and Wales", "English", "standard"),
        ("State of New York", "New York", "standard"),
        ("England or Ireland", "Republic of Ireland", "standard"),
        ("England | Ireland", "Northern Ireland", "deviation"),
        ("Mutual", "Yes", "unknown"),
    ],
)
def test_a_name_is_compared_however_it_is_written(standard, answer, position):
    assert position_of(Subject("law", standard=standard), Found(Status.ANSWERED, answer, None, False, {})) == position


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"formula": "first-due + fxed"}, "Did you mean 'fixed'?"),
        ({"formula": "warn + 1 day"}, "goes in a circle"),
        ({"formula": "first-due +"}, "nothing on one side"),
        ({"formula": "first-due + first-due"}, "date + date"),
        ({"formula": "1 year"}, "names no other row"),
        ({"standard": "<= soon"}, "no comparison"),
        ({"standard": "Net 30"}, "no comparison"),
        ({"standard": "<= 60 dayz"}, "no comparison"),
        ({"standard": "< 03/04/2025"}, "no one day"),
        ({"standard": "<= 60 days"}, "cannot give the type duration"),
        ({"fallback": "yes"}, "no standard"),
    ],
)
def test_a_bad_formula_or_position_is_refused_before_anything_runs(ask, change, message):
    refused = ask(START, FIXED, REVIEW | change, WARN, exits=2).json["error"]
    assert message in refused["message"]
    assert not Path(".canon").exists()


def test_the_column_standard_of_a_questionnaire_is_its_own(ask):
    done = ask(DEPOSIT | {"Standard": "27001 A.9", "Your answer": ""})
    assert json.dumps([result["position"] for result in done.json["results"]]) == "[null, null]"
    assert "the questionnaire's own" in done.err
