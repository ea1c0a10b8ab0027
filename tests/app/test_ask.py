import hashlib
import os
import shutil
from pathlib import Path

import pytest

import canon as api
from tests.flows import ABSENT, NOTICE, RENT, events, write_documents

LEXICAL = ("--reader", "lexical", "--json")


@pytest.mark.parametrize("reader", ["local", "lexical"])
def test_an_answer_is_cited_and_a_silence_is_admitted(canon, reader):
    docs = write_documents()
    run = canon("ask", docs, NOTICE, ABSENT, "--reader", reader, "--json", exits=0).json
    answered, silent = run["results"]
    assert (run["status"], answered["id"], answered["status"], answered["answer"]) == (
        "completed",
        "q1",
        "answered",
        "30 days",
    )
    expected = {
        "source": "lease.txt",
        "span": [7, 36],
        "quote": "The notice period is 30 days.",
        "line": 3,
        "page": None,
    }
    assert answered["citations"][0].items() >= expected.items()
    assert (silent["status"], silent["citations"], silent["claim_id"]) == ("insufficient", [], None)


@pytest.mark.parametrize(
    ("text", "question", "span"),
    [
        ("Zoë 🔑 押金为九百元。", "押金为多少元？", [10, 31]),
        ("Zoe\u0308 🔑 押金为九百元。", "押金为多少元？", [11, 32]),
        ("\ufeffLease\r\n\r\nRent is 900 EUR.\r\n", "How much is the rent?", [12, 28]),
    ],
)
def test_a_span_is_bytes_of_the_file_on_disk(canon, text, question, span):
    docs = write_documents({"a.txt": text})
    cited = canon("ask", docs, question, *LEXICAL, exits=0).json["results"][0]["citations"][0]
    on_disk = (docs / "a.txt").read_bytes()[slice(*cited["span"])]
    assert (cited["span"], cited["offsets"]) == (span, "file")
    assert (cited["quote"].encode(), cited["sha256"]) == (on_disk, hashlib.sha256(on_disk).hexdigest())


def test_the_trace_hash_follows_the_answers_and_not_the_place_or_the_hash_seed(canon, canon_process):
    docs = write_documents()
    first = canon("ask", docs, NOTICE, RENT, *LEXICAL).json
    shutil.copytree(docs, "elsewhere")
    moved = canon_process("ask", "elsewhere", NOTICE, RENT, *LEXICAL, PYTHONHASHSEED="7").json
    write_documents({"lease.txt": "Lease\n\nThe notice period is 60 days. The monthly rent is 900 EUR.\n"})
    edited = canon("ask", docs, NOTICE, RENT, *LEXICAL).json
    assert first["trace_hash"] == moved["trace_hash"] != edited["trace_hash"]


def test_the_terminal_shows_the_marked_quote_its_place_and_the_run(canon):
    docs = write_documents({"lease.txt": "The notice period is 30 days.", "scan.pdf": "not a PDF"})
    shown = canon("ask", docs, NOTICE, ABSENT, "--reader", "lexical", exits=0)
    run_id = canon("runs", "--json").json["runs"][0]["run_id"]
    for expected in ("“The notice period is »30 days«.”", "lease.txt, line 1", "Not in the documents.", run_id):
        assert expected in shown.out
    assert "Skipped: scan.pdf (damaged" in shown.err


def test_a_file_of_questions_keeps_its_ids_scopes_and_order_and_is_no_document(canon):
    docs = write_documents()
    (docs / "asked.jsonl").write_text(
        f'{{"id": 95, "question": "{RENT}"}}\n{{"id": "pets", "question": "{NOTICE}", "scope": "pets.md"}}\n'
    )
    run = canon("ask", docs, NOTICE, "--questions", docs / "asked.jsonl", *LEXICAL, exits=0).json
    assert [(result["id"], result["scope"], result["status"]) for result in run["results"]] == [
        ("arg1", None, "answered"),
        (95, None, "answered"),
        ("pets", "pets.md", "insufficient"),
    ]
    assert run["skipped"] == []


def test_each_puts_every_question_to_every_document(canon):
    docs = write_documents({"a[1].txt": "The notice period is 30 days.", "b.txt": "The notice period is 90 days."})
    run = canon("ask", docs, NOTICE, "--each", "--out", "matrix.csv", *LEXICAL, exits=0).json
    assert [(result["scope"], result["answer"]) for result in run["results"]] == [
        ("a[1].txt", "30 days"),
        ("b.txt", "90 days"),
    ]
    assert len(Path("matrix.csv").read_text(encoding="utf-8").splitlines()) == 3


def test_each_works_document_by_document_and_lists_question_by_question(canon):
    docs = write_documents({"a.txt": "The notice period is 30 days.", "b.txt": "The rent is 900 EUR."})
    results = canon("ask", docs, NOTICE, RENT, "--each", *LEXICAL, exits=0).json["results"]
    assert [(result["id"], result["scope"], result["step_index"]) for result in results] == [
        ("q1", "a.txt", 0),
        ("q1", "b.txt", 2),
        ("q2", "a.txt", 1),
        ("q2", "b.txt", 3),
    ]


def test_one_bad_question_fails_the_run_and_the_others_stand(canon):
    Path("asked.csv").write_text(f"question,scope\n{NOTICE},nowhere.txt\n{RENT},\n")
    run = canon("ask", write_documents(), "--questions", "asked.csv", *LEXICAL, exits=1).json
    assert [result["status"] for result in run["results"]] == ["failed", "answered"]
    assert (run["status"], run["error"]["code"]) == ("failed", "bad_scope")


def test_the_manifest_and_policy_are_stored_with_the_run(canon):
    canon("ask", write_documents(), NOTICE, "--dataset-id", "leases", *LEXICAL, exits=0)
    (header,) = events(canon("inspect", "run", "latest", "--json", exits=0).json, "RUN_START")
    assert (header["preset"], header["policy"]["failure_mode"]) == ("review/1", "continue")
    assert header["plan"]["manifest"]["dataset"]["dataset_id"] == "leases"


def test_a_policy_among_the_documents_is_not_one_of_them(canon):
    docs = write_documents()
    canon("init", docs, exits=0)
    policy = Path(shutil.move("policy.json", docs))
    from_python = api.ask(docs, NOTICE, reader="lexical", policy=policy)
    assert not from_python.skipped
    assert from_python.plan_hash == canon("ask", docs, NOTICE, "--policy", policy, *LEXICAL).json["plan_hash"]


def test_a_store_among_the_documents_is_not_one_of_them(canon):
    docs = write_documents()
    first, second = (canon("ask", docs, NOTICE, "--db-path", docs / "runs.duckdb", *LEXICAL).json for _ in range(2))
    assert (second["skipped"], second["plan_hash"]) == ([], first["plan_hash"])


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["missing", NOTICE], "no_documents"),
        (["empty", NOTICE], "no_documents"),
        (["docs"], "bad_question"),
        (["docs", " "], "bad_question"),
        (["docs", "x" * 4001], "too_large"),
        (["docs", "caf\udce9?"], "bad_request"),
        (["docs", NOTICE, "--reader", "oracle"], "unknown_reader"),
        (["docs", NOTICE, "--questions", "missing.txt"], "bad_questions"),
        (["docs", NOTICE, "--budget", "money=3"], "bad_usage"),
        (["docs", NOTICE, "--no-such-flag"], "bad_usage"),
        (["docs", "--questions", "asked.csv", "--out", "asked.csv"], "bad_out"),
    ],
)
def test_bad_input_is_refused_before_there_is_a_store(canon, arguments, code):
    write_documents()
    Path("empty").mkdir()
    refused = canon("ask", "--reader", "lexical", *arguments, "--json", exits=2)
    assert (refused.error_code, Path(".canon").exists()) == (code, False)
    assert code in refused.err


def test_too_many_steps_are_refused(canon, monkeypatch):
    monkeypatch.setenv("CANON_MAX_STEPS", "3")
    assert canon("ask", write_documents(), NOTICE, RENT, "--each", *LEXICAL, exits=2).error_code == "too_many_steps"


def test_models_that_cannot_be_had_are_an_error_that_names_the_alternative(canon_process):
    failed = canon_process("ask", write_documents(), NOTICE, "--json", CANON_MODEL_DIR="none", HF_HUB_OFFLINE="1")
    assert (failed.code, failed.error_code) == (1, "model_unavailable")
    assert "--reader lexical" in failed.err


def test_the_local_reader_says_what_it_cannot_do_in_other_languages(canon):
    docs = write_documents(
        {"miete.txt": "Die Kündigungsfrist beträgt dreißig Tage. Die Miete ist monatlich zu zahlen."}
    )
    assert "not English" in canon("ask", docs, "Wie lang ist die Kündigungsfrist?", "--json").json["warnings"][0]
    assert canon("ask", docs, "Wie lang ist die Kündigungsfrist?", *LEXICAL).json["warnings"] == []


def test_python_gives_the_same_results_typed(canon):
    docs = write_documents()
    run = api.ask(docs, [NOTICE, {"id": "art", "question": ABSENT}], reader="lexical")
    assert [(result.id, result.status) for result in run.results] == [
        ("q1", api.Status.ANSWERED),
        ("art", api.Status.INSUFFICIENT),
    ]
    stored = canon("inspect", "run", run.run_id[:8], "--json").json
    assert stored["results"] == [result.to_json() for result in run.results]
    assert (
        api.check(os.fspath(docs), "The monthly rent is 700 EUR.", reader="lexical").results[0].status == "contradicted"
    )
    with pytest.raises(api.ContractError, match="blank"):
        api.ask(docs, "")


def test_init_writes_a_pair_that_runs_as_ask_does_from_any_folder(canon):
    docs = write_documents()
    Path("asked.txt").write_text(NOTICE)
    canon("init", docs, "--questions", "asked.txt", "--reader", "lexical", "--out", docs / "flow", exits=0)
    run = canon("run", docs / "flow/flow.json", "--policy", docs / "flow/policy.json", "--json", exits=0).json
    assert run["trace_hash"] == canon("ask", docs, NOTICE, *LEXICAL).json["trace_hash"]
    assert canon("init", docs, "--out", docs / "flow", "--json", exits=2).error_code == "file_exists"


def test_init_with_no_questions_declares_a_cited_summary(canon):
    canon("init", write_documents(), exits=0)
    (summary,) = canon("run", "flow.json", "--policy", "policy.json", "--json", exits=0).json["results"]
    assert (summary["uses"], summary["status"]) == ("pipeline", "answered")
    assert {cited["source"] for cited in summary["citations"]} == {"lease.txt", "pets.md"}


def test_earlier_output_among_the_documents_is_no_evidence(canon, folder):
    ask = ("ask", folder({"a.txt": "The deposit is 2,700 EUR."}), "How much is the deposit?", "--reader", "lexical")
    for name in ("r.csv", "r.xlsx"):
        canon(*ask, "--out", f"docs/{name}", exits=0)
    canon("report", "latest", "--out", "docs/r.html", exits=0)
    canon("agent", "run", "docs", "--goal", "deposit", "--reader", "lexical", "--out", "docs/brief", exits=0)
    again = ("agent", "run", "docs", "--replay", "docs/brief", "--json")
    assert canon(*again, exits=0).json["replay"] == "MATCH"
    assert canon(*again, "--out", "docs/brief", exits=2).error_code == "bad_output"
    folder({"a.txt": "The flat has a balcony."})
    run = canon(*ask, "--json", exits=0).json
    assert run["results"][0]["status"] == "insufficient"
    skipped = {file["source"]: file["reason"] for file in run["skipped"]}
    assert skipped == dict.fromkeys(("brief/", "r.csv", "r.html", "r.xlsx"), "own_output")
