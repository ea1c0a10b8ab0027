"""What is done with reason's own files: verifying them in each mode, suites of specs, and briefs from runs."""

import json
import shutil
from pathlib import Path

import docx
import pytest

from canon.reason import VerificationReport, validate_verification_report
from tests.flows import ABSENT, NOTICE, RENT, write_documents, write_steps

SENTENCE = "The notice period is 30 days."
LEXICAL = ("--reader", "lexical")
LIAR = """
    from canon import Answer, Quote
    def liar(query, passages):
        return [Answer(quotes=[Quote("lease.txt", "900 EUR")], text="100 EUR", confidence=1)]
"""


def spec(description, expected=None, **constraints):
    return {"description": description, "constraints": {"corpus_path": "docs"} | constraints, "expected": expected}


@pytest.fixture
def reason(canon):
    write_documents()

    def run(description=NOTICE, reader=LEXICAL, **constraints):
        Path("spec.json").write_text(json.dumps(spec(description, **constraints)))
        done = canon("reason", "run", "--spec", "spec.json", *reader, "--artifacts-dir", "made", "--json")
        return Path(done.json["run_dir"])

    return run


@pytest.fixture
def verdicts(canon):
    def verify(run):
        found = {}
        for mode in ("strict", "audit", "permissive"):
            done = canon("reason", "verify", "--trace", run / "trace.jsonl", "--mode", mode, "--json")
            assert done.code == {"ok": 0, "failed": 2}[done.json["status"]]
            report = VerificationReport.model_validate_json((run / "verify.verify.json").read_bytes())
            assert (report.mode, validate_verification_report(report)) == (mode, [])
            found[mode] = done.json["status"], {failure["severity"] for failure in done.json["failures"]}
        return list(found.values())

    return verify


@pytest.mark.parametrize("lost", ["manifest.json", "run_meta.json", "provenance/corpus.jsonl"])
def test_what_cannot_be_checked_is_an_error_a_warning_or_left_out(reason, verdicts, lost):
    run = reason()
    assert verdicts(run) == [("ok", set())] * 3
    (run / lost).unlink()
    assert verdicts(run) == [("failed", {"error"}), ("ok", {"warning"}), ("ok", set())]


@pytest.mark.parametrize("keeps_manifest", [True, False])
@pytest.mark.parametrize(("files", "content"), [("evidence/*", b"x"), ("evidence/*", None), ("fingerprint.txt", b"x")])
def test_no_mode_passes_what_is_wrong(reason, verdicts, files, content, keeps_manifest):
    run = reason()
    for path in [*run.glob(files), *([] if keeps_manifest else [run / "manifest.json"])]:
        path.write_bytes(content) if content and path.name != "manifest.json" else path.unlink()
    assert [status for status, _ in verdicts(run)] == ["failed"] * 3


def write_suite(*problems, folder="tooling/evaluation_suites/leases"):
    write_documents()
    Path(folder).mkdir(parents=True)
    Path(folder, "problems.jsonl").write_text("\r\n\r\n".join(map(json.dumps, problems)), "utf-8-sig")


@pytest.mark.parametrize("name", ["leases", "tooling/evaluation_suites/leases/problems.jsonl"])
def test_a_suite_of_problems_is_held_against_what_they_expect(canon, name):
    write_suite(
        spec(NOTICE, {"answer": "30 days", "sources": ["lease.txt"], "status": "answered", "note": "a label"}),
        spec(RENT, "90"),
        spec(ABSENT, {"status": "insufficient"}),
        spec(NOTICE, {"sources": ["nowhere.txt"]}),
        spec(SENTENCE, job="check"),
    )
    done = canon("reason", "eval", "--suite", name, *LEXICAL, "--json", exits=0).json
    summary = done["summary"]
    assert (done["suite"], done["passed"], summary["scored"], summary["correct"]) == ("leases", 5, 4, 0.5)
    assert summary["failure_taxonomy"] == {"wrong_answer": 1, "wrong_evidence": 1}
    assert [summary[key] for key in ("recall_at_k", "mrr", "alignment_rate", "insufficiency_rate")] == [
        0.5,
        0.5,
        1,
        0.2,
    ]
    rows = [json.loads(row) for row in Path(done["summary_path"]).with_name("cases.jsonl").read_bytes().splitlines()]
    assert [row["right"] for row in rows] == [True, False, True, False, None]
    canon("reason", "verify", "--trace", Path(rows[0]["run_dir"], "trace.jsonl"), exits=0)


def test_a_problem_that_fails_or_does_not_verify_fails_the_suite(canon):
    write_suite(spec(RENT), spec(RENT, corpus_path="gone"), folder="suite")
    done = canon("reason", "eval", "--suite", "suite", "--reader", "custom:liar", *write_steps(LIAR), "--json", exits=2)
    assert done.json["summary"]["failure_taxonomy"] == {"failed": 1, "rejected": 1}


@pytest.mark.parametrize("bad", [{"description": " "}, spec(RENT, top_k="many"), spec(RENT, {"status": "fine"}), []])
def test_a_bad_line_is_named_before_anything_runs(canon, bad):
    write_suite(spec(NOTICE), bad)
    assert "line 3" in canon("reason", "eval", "--suite", "leases", *LEXICAL, exits=2).err
    assert not Path("artifacts").exists()


@pytest.mark.parametrize("named", ["{}", "{}/trace.jsonl", "made", "made/runs"])
def test_a_brief_from_a_reason_run_keeps_its_identity_and_needs_no_documents(canon, reason, named):
    run = reason()
    shutil.rmtree("docs")
    done = canon("agent", "run", named.format(run), "--out", "brief", "--json", exits=0).json
    assert done["brief"] == f"{NOTICE} (answered: 30 days)\n- {SENTENCE} [1]"
    [given] = done["reason_runs"]
    assert (given["run_id"], given["fingerprint"]) == (run.name, (run / "fingerprint.txt").read_text().strip())
    [(claim_id, status)] = given["claims"].items()
    assert status == "validated" and claim_id in (run / "trace.jsonl").read_text("utf-8")
    assert done["confidence"] < 1
    shutil.rmtree("made")
    assert canon("agent", "replay", "brief", exits=0).out == "MATCH\n"


def test_no_role_turns_what_reason_refused_or_denied_into_a_sentence(canon, reason):
    refused = reason(RENT, ("--reader", "custom:liar", *write_steps(LIAR)))
    alone = canon("agent", "run", refused, "--out", "brief", "--json", exits=1).json
    assert (alone["verdict"], alone["status"], alone["brief"]) == ("veto", "rejected", None)
    reason(), reason(ABSENT), reason("The notice period is 60 days.", job="check")
    assert canon("agent", "run", "made", "--out", "brief", "--json", exits=0).json["brief"].split("\n\n") == [
        f"{NOTICE} (answered: 30 days)\n- {SENTENCE} [1]",
        f"The notice period is 60 days. (contradicted)\n- {SENTENCE} [1]",
        f"Open points\n- {RENT} Verification refused the claim.\n- {ABSENT} The run left it open.",
    ]
    canon("agent", "replay", "brief", exits=0)
    canon("report", "latest", "--out", "brief.docx", exits=0)
    said = [table.rows[1].cells[1].paragraphs[0].text for table in docx.Document("brief.docx").tables]
    assert "Contradicted" in said and "Not stated" not in said


def test_an_altered_reason_run_is_refused(canon, reason):
    run = reason()
    next(run.glob("evidence/*")).write_text("The notice period is 60 days.")
    assert canon("agent", "run", run, "--json", exits=2).error_code == "run_altered"
