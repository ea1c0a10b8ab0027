from pathlib import Path

import pytest

import canon as api

LAW = "Which law governs the agreement?"
REFUSAL = "Is there a right of first refusal?"


def tools_called(canon):
    events = canon("inspect", "run", "latest", "--json").json["events"]
    return {event["payload"]["tool"] for event in events if "tool" in event["payload"]}


def test_the_kinds_are_listed_with_their_accuracy(canon):
    kinds = {kind["name"]: kind for kind in canon("clauses", "--json", exits=0).json["clauses"]}
    assert len(kinds) == 41 + 17
    assert kinds["governing-law"]["first"] > kinds["volume-restriction"]["first"] > 0
    assert [kind.to_json() for kind in api.clauses()] == list(kinds.values())
    assert "A ban on competing" in canon("clauses", exits=0).out


def test_an_absent_clause_needs_no_model(canon, ask):
    [result] = ask("services", REFUSAL, reader="local:small")
    assert (result["status"], result["gap"], result["doubtful"]) == ("insufficient", "absent", False)
    assert tools_called(canon) == {"retrieve"}


def test_a_short_contract_that_puts_it_plainly_is_left_to_the_reader(canon):
    nda = Path(__file__).parents[3] / "examples/ndas/birchmoor-software.txt"
    asked = canon("ask", nda, "Does this Agreement expire?", "--reader", "lexical", "--json", exits=0)
    assert asked.json["results"][0]["gap"] != "absent"


def test_the_claim_says_which_kind_its_question_was_taken_for(canon, ask):
    [result] = ask("distribution", "Is there a non-compete?")
    assert canon("explain", "claim", result["claim_id"], "--json").json["clause"] == "non-compete"
    assert "“non-compete”" in canon("explain", "claim", result["claim_id"]).out
    assert canon("replay", "--run-id", canon("runs", "--json").json["runs"][0]["run_id"]).code == 0


def test_no_finder_reads_a_document_that_is_no_contract(canon, folder):
    policy = "We keep our staff safe. You should report accidents to us on the day, and we will look into them. " * 12
    docs = folder({"policy.txt": f"{policy}\n\nYou must carry insurance for your own car."})
    [result] = canon("ask", docs, "Must you carry insurance?", "--reader", "lexical", "--json").json["results"]
    assert "your own car" in result["citations"][0]["quote"]
    assert canon("explain", "claim", result["claim_id"], "--json").json["clause"] is None


@pytest.mark.parametrize("kind", ["non-compete", "Non Compete", " NON_COMPETE "])
def test_a_file_may_name_the_kind(ask, kind):
    Path("q.csv").write_text(f"question,clause\nItem 7,{kind}\n")
    [result] = ask("distribution", "--questions", "q.csv")
    assert "compete with the Products" in result["citations"][0]["quote"]


def test_none_keeps_a_question_from_being_matched(canon, ask):
    Path("q.csv").write_text("question,clause\nWhat insurance must the Supplier maintain?,none\n")
    [result] = ask("distribution", "--questions", "q.csv")
    assert canon("explain", "claim", result["claim_id"], "--json").json["clause"] is None


def test_an_unknown_kind_is_refused_with_the_nearest(canon, contracts):
    Path("q.csv").write_text(f"question,clause\n{LAW},governing-lwa\n")
    assert "governing-law" in canon("ask", contracts, "--questions", "q.csv", "--reader", "lexical", exits=2).err


@pytest.mark.parametrize("column", ["clause\n{},A.5.1", "Clause\n{},Legal matters"])
def test_a_checklists_own_column_of_clauses_is_left_alone(ask, column):
    Path("q.csv").write_text("question," + column.format(LAW))
    assert "Ohio" in ask("distribution", "--questions", "q.csv")[0]["answer"]


def test_a_question_that_only_resembles_a_kind_does_not_get_its_clause_without_doubt(ask):
    [result] = ask("services", "How much is still owed on the note after the policy is handed over?", reader="local")
    assert result["doubtful"] or result["status"] == "insufficient"
