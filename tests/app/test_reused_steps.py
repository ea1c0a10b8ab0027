"""A step whose question and documents are unchanged is taken over, and gives just what reading again would."""

import json
import random
import shutil
from itertools import count
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import duckdb
import pytest

from canon.app import step_kinds
from canon.app.options import Options
from canon.runtime import step_keys
from tests.flows import ABSENT, NOTICE, RENT
from tests.scripted_model import ScriptedModel

FEES = "How much are the fees?"
QUESTIONS = (NOTICE, RENT, ABSENT, FEES)


def lease(number):
    return (
        f"Lease Agreement\n\nThis Agreement is made between Owner{number} Ltd and Tenant{number} Ltd.\n\n"
        f"1. The notice period is {number}0 days.\n\n2. The monthly rent is {number}00 EUR.\n\n"
        + ("3. The fees are set out in Schedule 2.\n" if number % 2 else f"3. The fees are {number}5 EUR.\n")
    )


LEASES = {f"{name}/lease.txt": lease(number) for number, name in enumerate("abcdef", 1)}
ALL = set(LEASES)
POINT_ELSEWHERE = {"a/lease.txt", "c/lease.txt", "e/lease.txt"}


@pytest.fixture
def ask(canon, folder):
    """Gives the run, and the scopes of the steps that were read and not taken over."""

    def run(*arguments, docs="docs", reader=("--reader", "lexical"), tenant="local"):
        done = canon("ask", docs, *arguments, *reader, "--tenant-id", tenant, "--json", exits=0).json
        steps = Options(tenant_id=tenant).store().open(done["run_id"]).steps()
        return done, {step.step.subject.scope for step in steps if not all(one.served for one in step.effects)}

    folder(LEASES)
    return run


def test_only_the_amended_document_is_read_again(ask, folder, canon):
    asked = (NOTICE, RENT, ABSENT, "What is the rent?", "--each")
    assert ask(*asked)[1] == ALL
    folder({"b/lease.txt": lease(9)})
    run, read = ask(*asked)
    assert read == {"b/lease.txt"}
    assert "90 days" in run["results"][1]["answer"]
    canon("validate", "db", exits=0)
    canon("replay", "--run-id", run["run_id"], exits=0)
    shutil.rmtree("docs")
    canon("replay", "--run-id", run["run_id"], "--recorded", exits=0)
    canon("export", run["run_id"], "--out", "run.zip", exits=0)
    canon("verify", "run.zip", exits=0)


@pytest.mark.parametrize("seed", range(2))
def test_a_run_that_takes_steps_over_equals_a_fresh_one(ask, folder, canon, seed):
    chance, numbers, taken_over = random.Random(seed), count(10), 0
    rows, flags = [{"question": question} for question in QUESTIONS], {"--each": None}

    def some_file():
        return chance.choice(sorted(Path("docs").rglob("*.txt")))

    def amend():
        text = f"Amendment\n\nThis Amendment changes the Lease. The notice period is {next(numbers)} days.\n"
        (some_file().parent / f"amendment-{next(numbers)}.txt").write_text(text)

    def swap():
        one, other = some_file(), some_file()
        texts = one.read_text(), other.read_text()
        other.write_text(texts[0])
        one.write_text(texts[1])

    def ask_by_folder():
        flags["--each-folder"] = flags.pop("--each")

    changes = [
        lambda: some_file().write_text(lease(next(numbers))),
        lambda: (path := some_file()).rename(path.with_name(f"renamed-{next(numbers)}.txt")),
        lambda: folder({f"{next(numbers)}/Schedule 2.txt": "The fees are 77 EUR.\n"}),
        lambda: some_file().unlink(),
        amend,
        swap,
        ask_by_folder,
        lambda: chance.shuffle(rows),
        lambda: chance.choice(rows).update(answer_type=chance.choice(["clause", "amount", "yes_no"])),
        lambda: chance.choice(rows).update(examples=["The monthly rent is 5 EUR."]),
        lambda: flags.update({"--min-confidence": chance.choice(["0.2", "0.99"])}),
        lambda: flags.update({"--top-k": "1"}),
    ]
    for change in (lambda: None, *chance.sample(changes, len(changes))):
        change()
        Path("questions.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        asked = ("--questions", "questions.jsonl", *filter(None, (word for pair in flags.items() for word in pair)))
        run, read = ask(*asked, "--dataset-id", "leases")
        fresh, all_read = ask(*asked, "--strict-determinism", tenant="fresh")
        assert (run["results"], run["trace_hash"]) == (fresh["results"], fresh["trace_hash"])
        taken_over += len(all_read - read)
    assert taken_over > 15
    canon("validate", "db", exits=0)


def test_a_schedule_that_arrives_is_no_longer_missing(ask, folder):
    def missing(run):
        return {result["scope"] for result in run["results"] if result["missing"]}

    assert missing(ask(*QUESTIONS, "--each")[0]) == POINT_ELSEWHERE
    folder({"Schedule 2.txt": "The fees are 77 EUR.\n"})
    assert missing(ask(*QUESTIONS, "--each")[0]) == set()


def test_an_archive_that_was_skipped_is_read_once_its_limit_is_raised(ask, monkeypatch):
    texts = {"small": "Soup is served at noon.", "large": "Leonardo painted the Mona Lisa.\n\n" + "More words. " * 1000}
    for name, text in texts.items():
        with ZipFile(f"docs/{name}.zip", "w", ZIP_DEFLATED) as archive:
            archive.writestr("note.txt", text)
    asked = (ABSENT, *(f"What is the rent of flat {number}?" for number in range(20)))
    with monkeypatch.context() as patch:
        patch.setenv("CANON_MAX_DOCUMENT_BYTES", "5000")
        assert ask(*asked)[0]["results"][0]["status"] == "insufficient"
    assert ask(*asked)[0]["results"][0]["status"] == "answered"


@pytest.mark.parametrize(
    "reader", [("--reader", "local:small"), ("--reader", "lexical", "--workers", "2")], ids=["in threads", "on workers"]
)
def test_formulas_rest_on_steps_that_were_taken_over(ask, folder, reader):
    rows = [
        {"id": "notice", "question": NOTICE, "answer_type": "duration"},
        {"id": "rent", "question": RENT, "answer_type": "amount"},
        {"id": "longer", "question": "With a week more?", "formula": "notice + 7 days"},
        {"id": "double", "question": "For two months?", "formula": "rent + rent"},
    ]
    Path("questions.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    ask("--questions", "questions.jsonl", "--each", reader=reader)
    folder({"b/lease.txt": lease(9)})
    run, _ = ask("--questions", "questions.jsonl", "--each", reader=reader)
    assert [result["value"] for result in run["results"][12:15]] == ["P17D", "P97D", "P37D"]
    steps = Options().store().open(run["run_id"]).steps()
    read = {step.step.subject.scope for step in steps if step.key and not all(one.served for one in step.effects)}
    assert read == {"b/lease.txt"}


@pytest.mark.parametrize("how", [{"docs": "copy"}, {"tenant": "other"}], ids=["dataset", "tenant"])
def test_nothing_is_taken_from_another(ask, folder, how):
    ask(*QUESTIONS, "--each")
    folder(LEASES, "copy")
    assert ask(*QUESTIONS, "--each", **how)[1] == ALL


def test_nothing_is_taken_by_a_strict_run_or_after_an_upgrade(ask, monkeypatch):
    ask(*QUESTIONS, "--each")
    assert ask(*QUESTIONS, "--each")[1] == POINT_ELSEWHERE
    assert ask(*QUESTIONS, "--each", "--strict-determinism")[1] == ALL
    monkeypatch.setattr(step_keys, "installation", lambda: "another")
    assert ask(*QUESTIONS, "--each")[1] == ALL


def test_erasure_reaches_what_was_taken_over_and_that_is_then_read_again(ask, canon):
    ask(*QUESTIONS, "--each")
    second, _ = ask(*QUESTIONS, "--each")
    canon("erase", "docs", "b/lease.txt", "--by", "Ann", "--reason", "Asked to.", "--yes", exits=0)
    assert "20 days" not in canon("inspect", "run", second["run_id"], "--json", exits=0).out
    third, read = ask(*QUESTIONS, "--each")
    assert (read, third["trace_hash"]) == (POINT_ELSEWHERE | {"b/lease.txt"}, second["trace_hash"])
    canon("validate", "db", exits=0)


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE event_log SET payload = replace(payload, 'answered', 'insufficient') WHERE step_index = 5",
        "DELETE FROM blobs WHERE contains(decode(content), 'notice period is 20 days')",
    ],
    ids=["an event", "content"],
)
def test_nothing_damaged_is_taken_over(ask, damage):
    first, _ = ask(*QUESTIONS, "--each")
    with duckdb.connect(".canon/runs.duckdb") as db:
        db.execute(damage)
    second, read = ask(*QUESTIONS, "--each")
    assert "b/lease.txt" in read
    assert second["results"] == first["results"]


def test_a_chat_model_is_asked_anew_unless_a_document_has_changed(ask, folder):
    asked = (NOTICE, RENT, ABSENT, "What is the rent?", "--each")
    with ScriptedModel() as model:
        ask(*asked, reader=model.flags())
        folder({"b/lease.txt": lease(9)})
        assert ask(*asked, reader=model.flags())[1] == {"b/lease.txt"}
        assert ask(*asked, reader=model.flags())[1] == ALL


def test_a_run_that_is_stopped_before_its_sync_says_so_and_resumes(ask, folder, canon, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    asked = (NOTICE, RENT, ABSENT, "What is the rent?", "--each")
    ask(*asked)
    folder({"f/lease.txt": lease(9)})
    with monkeypatch.context() as patch:
        patch.setattr(step_kinds.Performer, "perform", interrupt)
        stopped = canon("ask", "docs", *asked, "--reader", "lexical", exits=1)
    assert "interrupted: 24 not finished" in stopped.out
    resumed = canon("resume", "latest", "--json", exits=0).json
    assert resumed["trace_hash"] == ask(*asked, "--strict-determinism")[0]["trace_hash"]
