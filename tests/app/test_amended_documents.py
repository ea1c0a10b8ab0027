"""`impact` and `replay --against` after real amendments: neither gives a false all-clear, nor cries wolf."""

import json
from pathlib import Path

import pytest

from tests.flows import write_documents

NDA = """Mutual Non-Disclosure Agreement

This Agreement is made between Alder Ltd and Birch Inc.

1. Definitions. "Confidential Information" means any written information that is marked as secret.

2. Return. The recipient shall return all Confidential Information within 10 days of a request.

3. Assignment. Neither party may assign this Agreement without written consent.

4. Notices. Notices are given by post. Electronic mail is not enough.

5. Governing law. This Agreement is governed by the laws of Florida.

6. Counterparts. This Agreement may be signed in counterparts.
"""
QUESTIONS = ("When must the recipient return information?", "May a party assign it?", "Which law governs?")
RETURN, ASSIGN, LAW = "q1", "q2", "q3"
EXCEPTION = "This does not apply to a sale of the business."
FIRST = Path("ndas/a.txt")
ASK = ("ask", "ndas", *QUESTIONS, "--reader", "lexical")
AGAINST = ("replay", "--run-id", "latest", "--against", "ndas")


@pytest.fixture
def ndas():
    return write_documents({"a.txt": NDA, "b.txt": NDA.replace("Florida", "Ohio")}, "ndas")


@pytest.fixture
def asked(canon, ndas):
    done = canon(*ASK, "--each", "--json", exits=0).json
    assert [result["status"] for result in done["results"]] == ["answered"] * 6
    return done


def edit(old, new):
    assert old in FIRST.read_text()
    FIRST.write_text(FIRST.read_text().replace(old, new))


def flagged(canon, exits=1):
    claims = canon("impact", "ndas", "--json", exits=exits).json["claims"]
    touched = (claim for claim in claims if claim["state"] not in ("intact", "moved"))
    return {(claim["id"], claim["scope"]): claim["differences"][-1]["reason"] or claim["state"] for claim in touched}


@pytest.mark.parametrize(
    ("old", "new", "question", "reason"),
    [
        ("consent.", f"consent. {EXCEPTION}", ASSIGN, "in_its_clause"),
        ("consent.", f"consent.\n\n{EXCEPTION}", ASSIGN, "in_its_clause"),
        ("in counterparts.", "in counterparts.\n\nTexas replaces Florida throughout.", LAW, "repeats_its_value"),
        ("in counterparts.", "in counterparts.\n\nThe ten days become a fortnight.", RETURN, "repeats_its_value"),
        ("in counterparts.", "in counterparts.\n\nSection 3 is deleted.", ASSIGN, "names_its_clause"),
        ("any written", "any written or spoken", RETURN, "defines_its_term"),
    ],
)
def test_an_amendment_flags_the_result_that_it_bears_on_and_no_other(canon, asked, old, new, question, reason):
    edit(old, new)
    assert flagged(canon) == {(question, "a.txt"): reason}
    replayed = canon(*AGAINST, "--json", exits=2).json
    shown = [change for change in replayed["changes"] if change["kind"] in ("changed", "new_evidence")]
    assert [(change["after"]["id"], change["after"]["scope"]) for change in shown] == [(question, "a.txt")]


def test_an_exception_that_is_removed_or_moved_between_clauses_is_flagged(canon, ndas):
    edit("consent.", f"consent. {EXCEPTION}")
    canon(*ASK, "--each", exits=0)
    edit(f" {EXCEPTION}", "")
    assert flagged(canon) == {(ASSIGN, "a.txt"): "in_its_clause"}
    edit("a request.", f"a request. {EXCEPTION}")
    assert flagged(canon) == {(ASSIGN, "a.txt"): "in_its_clause", (RETURN, "a.txt"): "in_its_clause"}


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("Terms\n\nGuests may park for 2 hours.\n\nSoup is served.\n", "\n\nSoup", "\n\nThis ends at dusk.\n\nSoup"),
        ("# Terms\n\n## Weekdays\n\nGuests may park for 2 hours.\n", "Weekdays", "Sundays"),
        ("# Weekdays\n\nGuests may park for 2 hours.\n", "Weekdays", "Sundays"),
        ("Guests may park for 2 hours in:\n\n- the yard\n- the street\n", "- the street\n", ""),
    ],
)
def test_what_a_quote_is_read_with_counts_in_a_document_without_numbers(canon, text, old, new):
    write_documents({"a.md": text}, "ndas")
    canon("ask", "ndas", "How long may guests park?", "--reader", "lexical", exits=0)
    write_documents({"a.md": text.replace(old, new)}, "ndas")
    assert list(flagged(canon)) == [("q1", None)]


def test_a_new_document_in_the_quotes_words_and_not_the_questions_is_flagged(canon, ndas):
    canon("ask", "ndas", "Which law governs?", "--reader", "lexical", "--include", "[ac].txt", exits=0)
    write_documents({"c.txt": "Texas replaces Florida throughout."}, "ndas")
    assert flagged(canon) == {("q1", None): "repeats_its_value"}


def test_an_all_clear_names_the_edited_documents_that_results_rest_on(canon, asked):
    edit("by post", "by courier")
    found = canon("impact", "ndas", "--json", exits=0).json
    assert (found["documents"], found["relied_on"]) == ({"added": [], "edited": ["a.txt"], "removed": []}, {"a.txt": 3})
    assert "rest on these changed documents: a.txt (3)" in canon("impact", "ndas", exits=0).out


def test_a_new_file_that_cannot_be_read_is_no_all_clear(canon, asked):
    Path("ndas/amendment.pdf").write_bytes(b"%PDF-1.7 cut short")
    assert canon("impact", "ndas", "--json", exits=1).json["unread"] == ["amendment.pdf"]
    canon(*AGAINST)
    canon("impact", "ndas", exits=0)


def test_added_and_removed_documents_are_followed(canon, asked):
    FIRST.unlink()
    write_documents({"c.txt": NDA.replace("Florida", "Maine")}, "ndas")
    found = canon("impact", "ndas", "--json", exits=1).json
    assert (found["unasked"], found["documents"]["removed"]) == (["c.txt"], ["a.txt"])
    assert found["states"]["source_gone"] == 3

    replayed = canon(*AGAINST, "--json", exits=2).json
    assert replayed["status"] == "completed"
    assert [result["scope"] for result in replayed["results"]] == ["b.txt", "c.txt"] * 3
    assert "Maine" in replayed["results"][-1]["citations"][0]["quote"]
    assert sorted((change["kind"], *change["causes"]) for change in replayed["changes"]) == [
        *[("added", "c.txt was added.")] * 3,
        *[("removed", "a.txt was removed.")] * 3,
    ]
    assert "plan_hash" not in replayed["diff"]
    assert flagged(canon, exits=0) == {}
    canon("validate", "db", exits=0)
    canon("replay", "--run-id", "latest", exits=0)


def test_an_unasked_document_alone_is_no_all_clear(canon, asked):
    write_documents({"amendment.txt": "The parties have shaken hands."}, "ndas")
    assert "Not yet asked: amendment.txt." in canon("impact", "ndas", exits=1).out


def test_each_keeps_to_a_questions_own_scope_and_each_folder_to_folders(canon):
    write_documents({"x/a.txt": NDA, "y/a.txt": NDA}, "ndas")
    Path("q.jsonl").write_text(json.dumps({"question": QUESTIONS[2], "scope": "x/*"}))
    canon("ask", "ndas", "--questions", "q.jsonl", "--each", "--reader", "lexical", exits=0)
    by_document = canon("runs", "--json").json["runs"][0]["run_id"]
    canon("ask", "ndas", QUESTIONS[1], "--each-folder", "--reader", "lexical", exits=0)
    write_documents({"x/b.txt": NDA, "y/b.txt": NDA, "z/a.txt": NDA}, "ndas")
    assert canon("impact", "ndas", "--json", exits=1).json["unasked"] == ["x/b.txt", "z/"]
    for run, scopes in (("latest", ["x/", "y/", "z/"]), (by_document, ["x/a.txt", "x/b.txt"])):
        results = canon("replay", "--run-id", run, "--against", "ndas", "--json").json["results"]
        assert [result["scope"] for result in results] == scopes


def test_a_question_about_one_named_document_is_not_put_to_others(canon):
    write_documents({"a.txt": NDA}, "ndas")
    Path("q.jsonl").write_text(json.dumps({"question": QUESTIONS[2], "scope": "a.txt"}))
    canon("ask", "ndas", "--questions", "q.jsonl", "--reader", "lexical", exits=0)
    write_documents({"b.txt": NDA}, "ndas")
    assert canon("impact", "ndas", "--json", exits=0).json["documents"]["added"] == ["b.txt"]


def test_only_the_real_change_is_shown_with_its_word_marked(canon, asked):
    FIRST.write_text("DRAFT " + NDA.replace("10 days", "15 days"))
    assert flagged(canon) == {(RETURN, "a.txt"): "changed"}
    shown = canon(*AGAINST, exits=2).out
    assert "1 of 6 changed." in shown
    assert shown.count("Before") == 1
    assert "Taken out: “10”. Put in: “15”." in shown
    canon("report", "latest", "--out", "r.html", exits=0)
    page = Path("r.html").read_text()
    assert page.count('class="change"') == 1
    assert all(part in page for part in ("1 of 6 changed", "<del>10</del>", "<ins>15</ins>"))


def test_two_spellings_of_one_folder_are_one_folder(canon, ndas):
    canon(*ASK, exits=0)
    canon("init", "ndas", "--out", "flow", exits=0)
    canon("run", "flow/flow.json", "--policy", "flow/policy.json", exits=0)
    assert canon("impact", "ndas", "--json", exits=0).json["warnings"] == []


def test_a_corrected_result_is_judged_by_the_persons_quote(canon, asked):
    given = ("--answer", "By post", "--quote", "Notices are given by post.")
    canon("review", "correct", "latest", LAW, "--scope", "a.txt", "--by", "Ana", *given, exits=0)
    edit("by post", "by courier")
    assert flagged(canon) == {(LAW, "a.txt"): "changed"}
