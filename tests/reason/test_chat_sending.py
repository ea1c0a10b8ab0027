"""Knowing what goes to a chat model before it goes, sending less, and trying a model out."""

import json
import logging

import pytest

import canon as api
from tests.scripted_model import ScriptedModel, answer, citing, error, honest, result

LEASE = "".join(f"Crate {n} is kept in the store by the north gate.\n\n" for n in range(200)) + "The rent is 900 EUR."
FILES = {"east.txt": LEASE, "west.txt": f"West.\n\n{LEASE}"}
ASKED = "What is the rent?", "Where is crate 7 kept?", "--each", "--mode", "lexical"


@pytest.mark.parametrize(
    ("flags", "what"), [((), "the whole text of 2 documents"), (("--top-k", 4), "passages from 2 documents")]
)
def test_an_estimate_sends_nothing_and_is_near_what_the_run_sends(canon, folder, flags, what):
    with ScriptedModel() as model:
        command = "ask", folder(FILES), *ASKED, *model.flags(), *flags
        said, sending = canon(*command, "--estimate").out, canon(*command, "--estimate", "--json").json["sending"]
        assert model.calls == 0
        noted = canon(*command, exits=0).err

    sent = sum(len(message["content"]) for request in model.requests for message in request.body["messages"])
    assert sending["tokens"] == pytest.approx(sent / 4, rel=0.5)
    assert (what in said, model.url().split("/")[2] in said, said.strip() in noted) == (True, True, True)


def test_a_brief_says_what_it_sends_too(canon, folder):
    with ScriptedModel() as model:
        canon("init", folder(FILES), *model.flags(), exits=0)
        noted = canon("run", "flow.json", "--policy", "policy.json").err

    assert "passages from 2 documents" in noted


def test_python_is_told_before_the_first_request(folder, caplog):
    with ScriptedModel(lambda request: honest(request) if caplog.records else error("Too early.", 400)) as model:
        run = api.ask(folder(FILES), ASKED[0], mode="lexical", **model.options())

    assert (run.status, [record.levelno for record in caplog.records]) == ("completed", [logging.WARNING])


def test_the_estimate_names_a_hosted_service_without_its_key_or_a_password(canon, folder, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    command = "ask", folder(FILES), ASKED[0], "--estimate"
    assert "at api.openai.com:" in canon(*command, "--reader", "openai:any", exits=0).out
    assert "hunter2" not in canon(*command, "--reader", "openai:any", "--base-url", "http://me:hunter2@[::1]:9/v1").out
    assert canon(*command).out == "Nothing is sent.\n"


def test_a_server_that_the_environment_names_is_on_record_and_gets_none_of_anothers_replies(canon, folder, monkeypatch):
    for other in ("First.", "Second."):
        with ScriptedModel() as model:
            monkeypatch.setenv("OPENAI_BASE_URL", model.url())
            docs = folder(FILES | {"west.txt": other})
            canon("ask", docs, ASKED[0], "--each", "--reader", "openai:scripted", exits=0)
        assert model.calls == 2
        assert model.url() in canon("inspect", "run", "latest", "--json").out


def test_only_what_the_local_reader_is_unsure_of_is_sent(canon, folder):
    docs = folder({"a.txt": "The ferry carries 120 cars.\n\nThe ferry carries 90 people."})
    (docs / "b.txt").write_text("The ferry carries 80 people.")
    cars, people = "How many cars does the ferry carry?", "How many people does the ferry carry?"
    with ScriptedModel(citing("90 people", words="90")) as model:
        reader = "--reader", "local+openai:scripted", "--base-url", model.url()
        out = canon("ask", docs, cars, people, *reader, "--json", exits=0)

    assert [item["question"] for request in model.requests for item in request.task["items"]] == [people]
    assert [one["value"] for one in out.json["results"]] == ["120", "90"]
    assert "at most about" in out.err
    assert canon("replay", "--run-id", "latest", "--recorded", "--json").json["verdict"] == "acceptable"


@pytest.fixture
def suite(folder):
    cases = [
        {"question": "How many cars does the ferry carry?", "expect": "answered", "evidence": [{"source": "a.txt"}]},
        {"question": "Zork?", "expect": "answered", "evidence": [{"source": "a.txt", "quote": "Plugh"}]},
        {"question": "Who is the auditor?", "expect": "insufficient"},
    ]
    lines = "\n".join(json.dumps({"id": number} | case) for number, case in enumerate(cases))
    return folder({"cases.jsonl": lines, "docs/a.txt": "The ferry carries 120 cars.\n\nPlugh is red."}, "suite")


def knowing(request):
    return result() if "auditor" in request.asked else result(answer(2 if "Zork" in request.asked else 1))


@pytest.mark.parametrize(("line", "verdict"), [(knowing, "beats the"), (result(answer(1)), "does not beat the")])
def test_a_model_is_compared_with_the_local_reader(canon, suite, line, verdict):
    with ScriptedModel(line) as model:
        out = canon("models", "test", *model.flags(), "--suite", suite, exits=0)

    assert f"openai:scripted {verdict} local reader." in out.out
    assert ("local: 2 of 3 right" in out.out, "tokens go to scripted" in out.err, model.calls) == (True, True, 3)


def test_a_model_that_gives_no_usable_reply_gets_no_score(canon):
    with ScriptedModel(error("No such model.", 404)) as model:
        out = canon("models", "test", *model.flags(), "--json", exits=1)

    assert (out.error_code, "No such model" in out.json["error"]["message"]) == ("no_usable_reply", True)
