import json
import re
from pathlib import Path

import docx
import pytest

from canon.agent.config import DEFAULT_GOAL
from canon.checks.edition_1.briefs import review

CONTRACTS = Path(__file__).parents[1] / "reason" / "clauses" / "contracts"
NOT_FOUND = "The search found no passage, which does not show that there is none"


def quotes(run):
    return [citation.quote for citation in run.conclusion.citations]


def objections(record, conclusion, blobs):
    return {finding.check for finding in review(record, conclusion, blobs) if finding.outcome != "passed"}


@pytest.mark.parametrize("reader", ["lexical", "local"])
def test_a_brief_cites_the_bytes_of_each_sentence(brief, lease, blobs, reader):
    run = brief(lease, "Summarise our obligations on termination", reader=reader)

    assert run.conclusion.answer == (
        "lease.md > Termination\n"
        "- Either party may terminate the lease on 30 days' written notice. [1]\n"
        "- The tenant must return all keys on termination. [2]"
    )
    on_disk = (lease / "lease.md").read_bytes()
    assert [on_disk[slice(*citation.span)].decode() for citation in run.conclusion.citations] == quotes(run)
    assert [claim.status for claim in run.conclusion.claims] == ["validated"] * 2
    assert (run.result.decision, run.result.epistemic_verdict) == ("pass", "certain")
    assert (run.trace.stop_reason, run.trace.termination_reason) == ("confidence_threshold_met", "completed")
    assert not objections(run.to_bytes(), run.conclusion, blobs)


def test_the_reader_of_ask_reads_a_goals_subjects_unless_another_is_named(canon, lease):
    run = canon("agent", "run", lease, "--goal", "ending the tenancy", "--out", "brief", "--json", exits=0).json
    assert "30 days' written notice" in run["brief"]
    canon("agent", "run", lease, "--replay", "brief", exits=0)
    canon("agent", "run", lease, "--goal", "rent", "--reader", "lexical", "--out", "quick", exits=0)
    canon("agent", "run", lease, "--replay", "quick", exits=0)
    assert canon("agent", "run", lease, "--dry-run", "--json", exits=0).json["tools"] == []


def test_a_brief_that_found_nothing_does_not_say_that_there_is_nothing(canon, lease):
    said = canon("agent", "run", lease, "--goal", "keeping animals", "--reader", "lexical", "--out", "brief").out
    assert "which does not show that there is none." in said


def test_the_default_goal_summarises_every_record(brief, folder):
    texts = ["Kites need steady wind.", "Ferries wait for the tide.", "Ovens must be hot before baking."]
    rows = [json.dumps({"doc_id": f"d{number}", "content": text}) for number, text in enumerate(texts)]
    run = brief(folder({"notes.jsonl": "\n".join(rows)}), DEFAULT_GOAL)

    assert (run.conclusion.status, quotes(run)) == ("answered", texts)


def test_a_list_item_stands_under_the_words_that_forbid_it(brief, lease):
    lines = brief(lease, "pets").conclusion.answer.splitlines()

    assert lines[1] == "- The tenant shall not: [1]"
    assert re.fullmatch(r"  - (- )?keep pets in the flat; \[2\]", lines[2])


def test_a_goal_that_nothing_bears_on_is_insufficient(brief, lease):
    run = brief(lease, "Summarise the tenant's parking permit")

    assert (run.conclusion.status, run.conclusion.answer, quotes(run)) == ("insufficient", None, [])
    assert run.conclusion.nearest
    assert (run.result.decision, run.result.epistemic_verdict, run.result.confidence) == ("pass", "uncertain", 0)


def test_an_uncovered_topic_is_an_open_point(brief, lease):
    run = brief(lease, "Summarise rent and parking")

    assert run.conclusion.answer.endswith(f"Parking. {NOT_FOUND}.")
    assert (run.result.confidence, run.result.stop_reason) == (0.5, "epistemic_failure")


def test_each_contracts_clause_is_found_whatever_its_words_and_however_short_the_brief(brief):
    run = brief(CONTRACTS, "governing law, liability cap", max_sentences=1)

    cited = " ".join(quotes(run))
    assert all(words in cited for words in ("State of Ohio", "State of Texas", "total liability under this Agreement"))
    assert any(re.match("Liability cap. Not stated: .*services.txt", one) for one in run.result.brief.open_points)


def test_a_brief_says_that_there_is_nothing_only_where_the_reader_is_confident(brief):
    run = brief(CONTRACTS, "governing law, liquidated damages, parking", "services.txt")

    assert run.result.brief.open_points == (
        "Liquidated damages. Not stated: services.txt.",
        f"Parking. {NOT_FOUND}: services.txt.",
    )


def test_each_contract_gives_its_own_rights_and_a_list_is_quoted_whole(brief, folder):
    opening = "This Agreement binds both parties.\n\nThe Termination Fee may be paid in cash.\n\n"
    causes = "Alpha may terminate if:\n\n(a) Beta pays late; or\n\n(b) Beta is insolvent.\n"
    docs = {f"{name}.txt": f"{opening}{name} may terminate on {len(name)} days' notice." for name in ("Bo", "Cleo")}
    run = brief(folder(docs | {"Alpha.txt": opening + causes}), "termination rights", max_sentences=1)

    assert sorted(quotes(run)) == [
        causes.strip(),
        "Bo may terminate on 2 days' notice.",
        "Cleo may terminate on 4 days' notice.",
    ]


def test_a_brief_is_a_memo_of_its_results(brief, canon):
    run = brief(CONTRACTS, "Summarise the governing law and liability caps")
    for name in ("brief.docx", "brief.html"):
        canon("report", run.stored_run_id, "--out", name, exits=0)

    memo = docx.Document("brief.docx")
    findings = [paragraph.text for paragraph in memo.paragraphs]
    assert run.result.brief.open_points and set(run.result.brief.open_points) <= set(findings)
    laws, caps = ({row.cells[0].paragraphs[0].text: row.cells[1].text for row in table.rows} for table in memo.tables)
    assert {laws[source].split("\n")[0] for source in laws} >= {"Ohio", "Texas"}
    assert caps["services.txt"] == "Not stated"
    assert any("total liability under this Agreement" in said for said in caps.values())
    assert "Not stated: " in Path("brief.html").read_text(encoding="utf-8")


def test_one_party_is_not_given_as_the_parties(brief, canon):
    canon("report", brief(CONTRACTS, "the parties").stored_run_id, "--out", "brief.docx", exits=0)

    [table] = docx.Document("brief.docx").tables
    assert all(row.cells[1].text.startswith("“") for row in table.rows[1:])


def test_a_heading_that_runs_into_its_paragraph_is_no_finding(brief, folder):
    docs = folder({"a.txt": "4.1 Parking Permits. The tenant gets one parking permit."})

    assert quotes(brief(docs, "parking permits")) == ["The tenant gets one parking permit."]


def test_a_short_brief_says_what_it_left_out(brief, folder):
    docs = folder({"a.txt": "The deposit is held by ____ in escrow.", "b.txt": "Owners forward each deposit to banks."})
    run = brief(docs, "deposit held", max_sentences=1, pipeline={"policy": {"retry_allowed": False}})
    assert run.result.brief.open_points == ("Deposit held. The passage has a blank or a redaction: a.txt.",)

    (more,) = brief(docs, "deposit", max_sentences=1).result.brief.open_points[-1:]
    assert re.fullmatch(r"The documents say more on “deposit” .* Not cited: [ab]\.txt\.", more)


@pytest.mark.parametrize(
    ("other", "status"),
    [
        ("We keep records for seven years.", "conflicting"),
        ("Records are not kept for five years.", "conflicting"),
        ("Records are kept for 60 months.", "answered"),
        ("Records are signed within seven days.", "answered"),
    ],
)
def test_sources_disagree_only_on_the_same_point(brief, folder, other, status):
    run = brief(folder({"a.txt": "Records are kept for five years.", "b.txt": other}), "Summarise the rules on records")

    assert run.conclusion.status == status
    if status == "conflicting":
        assert sorted(quotes(run)) == sorted(["Records are kept for five years.", other])
        assert run.conclusion.answer.startswith("Sources disagree: ")
        assert run.result.epistemic_verdict == "contradictory"


def test_two_contracts_do_not_disagree_and_one_among_policies_gets_no_result_of_its_own(brief, folder):
    contracts = {f"{days}.txt": f"This Agreement may be terminated on {days} days' notice." for days in (30, 60)}
    run = brief(folder(contracts), "termination")
    assert (run.conclusion.status, len(quotes(run))) == ("answered", 2)

    policies = {f"{name}.txt": f"The {name} is closed on Sundays." for name in ("canteen", "gym", "garage")}
    assert brief(folder(policies), "canteen").result.brief.open_points == ()


def test_a_scope_keeps_other_documents_out(brief, folder):
    run = brief(folder({"a.txt": "The rent is 900 EUR.", "b.txt": "The rent is 950 EUR."}), "rent", "b.txt")

    assert (run.conclusion.status, quotes(run)) == ("answered", ["The rent is 950 EUR."])


def test_a_gap_leads_to_new_retrieval(brief, lease):
    run = brief(lease, "Summarise deletion")

    assert quotes(run) == ["The landlord shall erase the tenant's references after two years."]
    assert run.trace.execution_path == ("INIT", *["PLAN", "EXECUTE", "JUDGE", "VERIFY"] * 2, "FINALIZE", "DONE")
    assert [each.verdict for each in run.trace.convergence.rounds] == ["veto", "pass"]
    assert [len(entry.calls) for entry in run.trace.entries if entry.agent_id == "reader"] == [1, 1]


@pytest.mark.parametrize(
    ("pipeline", "verdict", "stop"),
    [
        ({"policy": {"retry_allowed": False}}, "pass", "epistemic_failure"),
        ({"feedback_rules": {"summarization": {"retry_on_empty": False}}}, "pass", "epistemic_failure"),
        ({"parameters": {"max_iterations": 1}}, "veto", "max_iterations"),
        ({"parameters": {"max_iterations": 1, "quality_threshold": 0}}, "pass", "max_iterations"),
        ({"convergence": {"identical_verdicts": 1}}, "veto", "convergence_reached"),
    ],
)
def test_each_limit_stops_the_revision(brief, lease, blobs, pipeline, verdict, stop):
    run = brief(lease, "Summarise deletion", pipeline=pipeline)

    assert (run.conclusion.status, run.result.decision, run.result.stop_reason) == ("insufficient", verdict, stop)
    assert objections(run.to_bytes(), run.conclusion, blobs) == ({"agent_verdict"} if verdict == "veto" else set())


@pytest.mark.parametrize(("threshold", "rounds"), [(1, 2), (0.6, 1)])
def test_the_critique_threshold_decides_whether_a_missing_word_is_sought(brief, lease, threshold, rounds):
    rules = {"feedback_rules": {"critique": {"retry_threshold": threshold}}}

    assert len(brief(lease, "landlord references deletion", pipeline=rules).trace.convergence.rounds) == rounds


def test_the_record_quotes_no_document_that_it_does_not_cite(brief, folder):
    run = brief(folder({"a.txt": "The late fee is 40 EUR.", "b.txt": "Zebras pay no fee."}), "late fee")

    assert len(run.conclusion.evidence) == 2
    assert "zebra" not in (run.to_bytes().decode() + run.conclusion.model_dump_json()).lower()


def test_review_rejects_an_altered_handoff(brief, lease, blobs):
    run = brief(lease, "termination")
    record, conclusion = run.to_bytes(), run.conclusion
    first, *others = conclusion.citations
    altered = {
        "agent_brief": (record, conclusion.but(answer=f"{conclusion.answer}\n- No notice is needed. [1]")),
        "agent_lifecycle": (record.replace(b'"JUDGE","VERIFY","FINALIZE"', b'"JUDGE","FINALIZE"'), conclusion),
        "agent_handoff": (record.replace(b'"max_iterations":3', b'"max_iterations":9'), conclusion),
        "citation_bytes": (record, conclusion.but(citations=(first.but(line=1), *others))),
    }

    for check, (record, conclusion) in altered.items():
        assert objections(record, conclusion, blobs) == {check}
