import contextlib
import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.app.options import Options
from canon.app.reason import ReasonChoices, load_problem, run_problem
from canon.core.canonical import sha256
from canon.core.errors import ContractError
from canon.export.reason.replay import replay_run
from canon.export.reason.verify import verify_run
from canon.interfaces.cli import main
from canon.reason import VerificationReport, validate_verification_report
from tests.scripted_model import ScriptedModel, citing, honest, result, say

QUESTION = "How many cars does the ferry carry?"
FERRY = "The ferry carries 120 cars."
CORPUS = [
    {"doc_id": "d1", "title": "Ferry", "text": f"{FERRY} It sails at noon."},
    {"doc_id": "d2", "text": "The bakery opens at six. Bread costs 3 EUR."},
]
STEP = "provenance/step.json"
LEXICAL = ("--reader", "lexical")


def printed(*arguments, code=0):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)) as out:
        ended = main.invoke(["reason", *map(str, arguments)])
    text = out.buffer.getvalue().decode()
    assert ended == code, text
    return text


def canon(*arguments, code=0):
    return json.loads(printed(*arguments, "--json", code=code))


def write_lines(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def pose(description=QUESTION, **constraints):
    write_lines("corpus.jsonl", CORPUS)
    write_lines(
        "spec.json", [{"description": description, "constraints": {"corpus_path": "corpus.jsonl"} | constraints}]
    )
    return "run", "--spec", "spec.json"


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def run():
    return Path(canon(*pose(), *LEXICAL)["run_dir"])


@pytest.mark.parametrize("reader", ["lexical", "local"])
def test_a_run_verifies_and_replays_elsewhere_with_no_corpus_or_model(reader, monkeypatch):
    out = canon(*pose(), "--reader", reader)
    assert (out["result"]["status"], out["result"]["citations"][0]["quote"]) == ("answered", FERRY)
    assert out["summary"] == {"failures": 0, "checks_failed": 0, "checks_total": 10}

    moved = Path(shutil.move(out["run_dir"], "moved"))
    Path("corpus.jsonl").unlink()
    monkeypatch.setenv("CANON_MODEL_DIR", "no-models")
    verified = canon("verify", "--trace", moved / "trace.jsonl", "--plan", moved / "plan.json")
    assert (verified["status"], [check["passed"] for check in verified["checks"]]) == ("ok", [True] * 10)
    replayed = canon("replay", "--trace", moved / "trace.jsonl")
    assert replayed["replayed_fingerprint"] == (moved / "fingerprint.txt").read_text().strip()
    assert canon("verify", "--trace", replayed["replay_trace_path"])["status"] == "ok"
    assert not Path("no-models").exists()


def test_the_manifest_covers_every_file_and_a_second_run_writes_the_same(run):
    files = contents(run)
    assert files == contents(Path(canon(*pose(), *LEXICAL, "--artifacts-dir", "other")["run_dir"]))
    assert json.loads(files.pop("manifest.json")) == {name: sha256(content) for name, content in files.items()}
    assert b'"uri":"corpus://d1#0-27"' in files["trace.jsonl"]

    report = VerificationReport.model_validate_json(files["verify.json"])
    assert validate_verification_report(report) == []
    assert len(validate_verification_report(report.but(checks=(report.checks[0].but(passed=False),)))) == 4


def test_another_seed_reader_or_corpus_is_another_run(run):
    others = [canon(*pose(), *LEXICAL, *flags)["run_id"] for flags in (("--seed", 1), ("--min-confidence", 0.1))]
    write_lines("corpus.jsonl", CORPUS[:1])
    others.append(canon("run", "--spec", "spec.json", *LEXICAL)["run_id"])
    assert len({run.name, *others}) == 4


def test_every_constraint_may_be_given_and_no_evidence_is_invented():
    defaults = {"needs_retrieval": False, "query": QUESTION, "top_k": 3, "chunk_chars": 800, "overlap_chars": 120}
    defaults |= {"bm25_k1": 1.2, "bm25_b": 0.75, "min_supports_per_claim": 2, "max_citations": 2}
    assert canon(*pose(**defaults), *LEXICAL)["result"]["status"] == "insufficient"

    out = canon(*pose(**defaults, corpus_path=None))
    assert (out["result"]["status"], Path(out["run_dir"], "evidence").exists()) == ("insufficient", False)
    assert canon("replay", "--trace", Path(out["run_dir"], "trace.jsonl"))["diff"]["identical"]
    assert "corpus_path" in canon(*pose(needs_retrieval=True, corpus_path=None), code=2)["error"]["message"]


def test_a_statement_is_checked():
    out = canon(*pose("The ferry carries 210 cars.", job="check"), *LEXICAL)
    assert out["result"]["status"] == "contradicted"


def test_retrieval_takes_its_limit_from_the_spec():
    run = Path(canon(*pose("The ferry, the bakery and bread?", top_k=1), *LEXICAL)["run_dir"])
    assert json.loads((run / "run_meta.json").read_bytes())["reader"]["retrieval"]["top_k"] == 1


def test_a_chat_model_is_asked_once():
    with ScriptedModel() as model:
        first, second = canon(*pose(), *model.flags()), canon(*pose(), *model.flags())
        assert canon("replay", "--trace", Path(first["run_dir"], "trace.jsonl"))["diff"]["identical"]
    assert (first["result"]["status"], second, model.calls) == ("answered", first, 1)


lying = citing(FERRY, words="210 cars")


@pytest.mark.parametrize(("flags", "code"), [((), 1), (("--fail-on-verify",), 2), (("--no-fail-on-verify",), 0)])
def test_a_rejected_claim_fails_the_run(flags, code):
    with ScriptedModel(lying) as model:
        out = canon(*pose(), *model.flags(), *flags, code=code)
    assert (out["result"]["status"], out["result"]["citations"]) == ("rejected", [])
    assert "quote_found" in out["verify_failures"][0]["message"]


def test_a_failed_call_is_an_error_and_leaves_no_run():
    with ScriptedModel(say("{", cut_off=True)) as model:
        assert "truncated" in canon(*pose(), *model.flags(), code=1)["error"]["code"]
    assert not Path("artifacts").exists()


def test_a_change_to_any_file_is_found(run):
    for name, content in contents(run).items():
        if name != "manifest.json":
            (run / name).write_bytes(content + b" ")
            out = canon("verify", "--trace", run / "trace.jsonl", code=2)
            assert (out["status"], out["failures"][0]["message"]) == ("failed", f"manifest: {name} has changed")
            assert canon("replay", "--trace", run / "trace.jsonl", code=2)["error"]["code"] == "run_altered"
            (run / name).write_bytes(content)


def test_an_altered_run_is_not_overwritten(run):
    (run / "trace.jsonl").unlink()
    left = contents(run)
    assert canon(*pose(), *LEXICAL, code=2)["error"]["code"] == "run_altered"
    assert contents(run) == left


def test_the_same_run_may_be_started_twice_at_once():
    pose()
    with ScriptedModel() as model, ThreadPoolExecutor() as pool:
        model.stall()
        choices = ReasonChoices("openai:scripted", model.url(), artifacts_dir=Path("out"))
        started = [pool.submit(run_problem, *load_problem(Path("spec.json")), choices, Options()) for _ in range(2)]
        model.wait_for(2)
        model.release()
        first, second = (future.result() for future in started)
    assert (first.report.failures, second.report.failures) == ((), ())
    assert list(Path("out/runs").iterdir()) == [first.run_dir] == [second.run_dir]


def test_a_failed_verification_never_prints_ok(run):
    (run / "manifest.json").unlink()
    assert printed("verify", "--trace", run / "trace.jsonl", code=1).splitlines()[-1] == "failed"


def test_a_person_sees_the_quote_the_verdicts_and_the_table(run):
    assert "corpus.jsonl#d1, line 1" in printed(*pose(), *LEXICAL)
    assert printed("verify", "--trace", run / "trace.jsonl").count("passed") == 10
    assert "identical" in printed("replay", "--trace", run / "trace.jsonl")
    assert "--min-confidence" in printed("eval", *LEXICAL)


@pytest.mark.parametrize("linked", ["evidence", "evidence/*"])
def test_evidence_cannot_lie_outside_the_run_by_link(run, linked):
    inside = next(run.glob(linked))
    inside.symlink_to(Path(shutil.move(inside, "outside")).absolute())
    checks = {check["name"]: check for check in canon("verify", "--trace", run / "trace.jsonl", code=2)["checks"]}
    assert "leads out of the run directory" in checks["evidence_hashes"]["details"]


@pytest.mark.parametrize("start", ["../", "/", "C:/", "evidence\\\\", "evidence/../../"])
def test_evidence_cannot_lie_outside_the_run_by_path(run, start):
    trace = run / "trace.jsonl"
    trace.write_bytes(trace.read_bytes().replace(b'"evidence/', f'"{start}'.encode()))
    assert "content_path" in canon("verify", "--trace", trace, code=2)["error"]["message"]


def test_a_replay_writes_nothing_through_a_link(run):
    Path("outside").mkdir()
    (run / "replay").symlink_to(Path("outside").absolute())
    assert canon("replay", "--trace", run / "trace.jsonl", code=2)["error"]["code"] == "path_escapes"
    assert contents(Path("outside")) == {}


def test_a_replay_derives_the_trace_and_does_not_copy_it(run):
    step, manifest = (json.loads((run / name).read_bytes()) for name in (STEP, "manifest.json"))
    step["effects"][0]["receipt"]["documents"] = []  # The quote is then from no document that the step retrieved.
    write_lines(run / STEP, [step])
    write_lines(run / "manifest.json", [manifest | {STEP: sha256((run / STEP).read_bytes())}])
    assert "step's record" in canon("verify", "--trace", run / "trace.jsonl", code=2)["failures"][0]["message"]
    out = canon("replay", "--trace", run / "trace.jsonl", code=2)
    assert "claim_emitted" in [event["kind"] for event in out["diff"]["differing_events"]]
    assert canon("replay", "--trace", run / "trace.jsonl", "--no-fail-on-diff") == out


@pytest.mark.parametrize(
    ("limit", "small", "code"),
    [
        ("RAR_RETRIEVAL_CORPUS_MAX_BYTES", "20", 2),
        ("RAR_RUN_DISK_QUOTA_BYTES", "1000", 1),
        ("RAR_RUN_TIME_BUDGET_SEC", "1e-9", 1),
        ("RAR_RUN_CPU_BUDGET_SEC", "1e-9", 1),
        ("RAR_RUN_CPU_BUDGET_SEC", "soon", 2),
    ],
)
def test_a_limit_stops_the_run_and_is_named(monkeypatch, limit, small, code):
    monkeypatch.setenv(limit, small)
    assert limit in canon(*pose(), *LEXICAL, code=code)["error"]["message"]
    assert not Path("artifacts").exists()
    monkeypatch.setenv(limit, "1000000")
    assert canon(*pose(), *LEXICAL)["result"]["status"] == "answered"


VALUES = st.sampled_from([None, True, -1, 0.5, 10**30, "", "x", "../x", "\0", "\ud800", [], [[]], [9, 1], {}, {"x": 1}])


def mutated(value, draw):
    """The JSON with one value, at any depth, removed or replaced."""
    if not isinstance(value, dict | list) or not value or not draw(st.integers(0, 7)):
        return draw(VALUES)
    copy, key = value.copy(), draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    if draw(st.integers(0, 7)):
        copy[key] = mutated(value[key], draw)
    else:
        del copy[key]
    return copy


@pytest.mark.parametrize("name", ["trace.jsonl", "spec.json", "plan.json", "run_meta.json", "manifest.json", STEP])
def test_a_mutated_run_is_refused_or_fails_and_never_crashes(run, name):
    original = (run / name).read_bytes()
    rows = [json.loads(line) for line in original.splitlines()]

    @given(st.data())
    def check(data):
        changed, line = list(rows), data.draw(st.integers(0, len(rows) - 1))
        changed[line] = mutated(rows[line], data.draw)
        if changed == rows:
            return
        write_lines(run / name, changed)
        with contextlib.suppress(ContractError):
            assert verify_run(run / "trace.jsonl").failures
        with pytest.raises(ContractError):
            replay_run(run / "trace.jsonl")

    check()


@given(st.data())
def test_a_mutated_spec_loads_or_is_refused(data):
    spec = {"description": QUESTION, "version": 1, "constraints": {"corpus_path": "c", "top_k": 3, "job": "answer"}}
    write_lines("spec.json", [mutated(spec, data.draw)])
    try:
        assert load_problem(Path("spec.json"))[0].id.startswith("spec_v1_")
    except ContractError as error:
        assert (error.code, "spec.json" in error.message) == ("bad_spec", True)


def suite(folder, cases):
    folder({"docs/a.txt": FERRY, "docs/b.txt": "Bread costs 3 EUR."}, "mine")
    write_lines("mine/cases.jsonl", [{"id": number} | case for number, case in enumerate(cases)])
    return "eval", "--suite", "mine"


ANSWERED = {"question": QUESTION, "expect": "answered", "evidence": [{"source": "a.txt", "span": [18, 21]}]}


def test_eval_scores_against_the_gold_answers(folder):
    cases = [
        ANSWERED | {"answers": ["lorries", "the ferry"]},
        ANSWERED | {"evidence": [{"source": "b.txt"}]},
        ANSWERED | {"question": "Xylophone?"},
        {"question": QUESTION, "expect": "insufficient"},
        {"question": "Xylophone?", "expect": "insufficient"},
        {"statement": FERRY, "expect": "supported", "evidence": [{"source": "a.txt", "quote": "120 cars"}]},
        {"statement": FERRY, "expect": "contradicted", "evidence": [{"source": "a.txt"}]},
    ]
    with ScriptedModel(lambda request: result() if "Xylophone" in request.asked else honest(request)) as model:
        out = canon(*suite(folder, cases), *model.flags())
    summary = out["summary"]
    expected = {"correct": 0.429, "precision": 0.4, "recall": 0.4, "false_answers": 0.5, "answer_f1": 0.4}
    expected |= {"quote_bytes": 27, "bad_citations": 0, "recall_at_k": 0.6, "mrr": 0.6, "alignment_rate": 0.571}
    assert {key: summary[key] for key in expected} == expected
    assert summary["failure_taxonomy"] == {"false_answer": 1, "missed": 1, "wrong_evidence": 1, "wrong_status": 1}
    assert (out["total"], out["passed"], model.calls) == (7, 7, 7)
    assert json.loads(Path(out["summary_path"]).read_bytes()) == summary


def test_the_calibration_table_foretells_min_confidence():
    table = canon("eval", *LEXICAL)["summary"]["calibration"]
    assert table[0]["decided"] > table[-1]["decided"]
    for row in table[::3]:
        summary = canon("eval", *LEXICAL, "--min-confidence", row["min_confidence"])["summary"]
        assert (summary["correct"], summary["precision"]) == (row["correct"], row["precision"])


@pytest.mark.parametrize(("reply", "fault"), [(lying, "rejected"), (say("{", cut_off=True), "failed")])
def test_a_failed_case_fails_the_evaluation_and_is_no_abstention(folder, reply, fault):
    with ScriptedModel(reply) as model:
        out = canon(*suite(folder, [{"question": QUESTION, "expect": "insufficient"}]), *model.flags(), code=2)
    assert (out["failed"], out["summary"]["correct"], out["summary"]["failure_taxonomy"]) == (1, 0, {fault: 1})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": 0}, "used twice"),
        ({"expect": "supported"}, "expect one of: answered"),
        ({"evidence": []}, "give the evidence"),
        ({"evidence": [{"source": "aa.txt"}]}, "Did you mean 'a.txt'"),
        ({"evidence": [{"source": "a.txt", "quote": "lorries"}]}, "occurs 0 times"),
        ({"evidence": [{"source": "a.txt", "span": [900, 910]}]}, "no range"),
        ({"scope": "c.txt"}, "matches no document"),
        ({"answer": "120"}, "did you mean answers"),
    ],
)
def test_a_bad_case_is_refused_by_its_line(folder, change, message):
    said = canon(*suite(folder, [ANSWERED, ANSWERED | change]), *LEXICAL, code=2)["error"]["message"]
    assert "line 2" in said and message in said
