"""What a chat model is sent: a document once with all its questions, or passages and then more on request."""

import json
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.models.chat.items import parts_of, shares_of
from canon.store.store import Store
from tests.scripted_model import WIRES, ScriptedModel, answer, busy, citing, error, honest, result, say

LEASES = {
    "east.txt": "The notice period is 30 days.\n\nThe monthly rent is 900 EUR.\n\nThe deposit is 1,800 EUR.",
    "west.txt": "The notice period is 60 days.\n\nThe monthly rent is 700 EUR.\n\nThe deposit is 1,400 EUR.",
}
QUESTIONS = ["What is the notice period?", "What is the monthly rent?", "What is the deposit?"]


@pytest.fixture
def ask(canon, folder, request):
    """No two tests share a model's name, or what was learnt of its server."""

    def command(model, *flags, files=LEASES, questions=QUESTIONS, wire="openai"):
        reader = "--reader", f"{wire}:{abs(hash(request.node.nodeid))}", "--base-url", model.url(wire)
        return canon("ask", folder(files), *questions, *reader, "--mode", "lexical", *flags, "--json").json

    return command


def east(ask, model, *flags, **more):
    return ask(model, *flags, files={"east.txt": LEASES["east.txt"]}, **more)


def statuses(out):
    return [one["status"] for one in out["results"]]


def sizes(model):
    return [len(request.task["items"]) for request in model.requests]


def stored():
    return Store(Path(".canon/runs.duckdb"), "local").open("latest")


@pytest.mark.parametrize("wire", WIRES)
def test_each_document_is_sent_once_and_each_step_has_its_own_receipt(ask, canon, wire):
    with ScriptedModel() as model:
        out = ask(model, "--each", wire=wire)

    assert sizes(model) == [3, 3]
    expected = {(name, sentence) for name, text in LEASES.items() for sentence in text.split("\n\n")}
    assert {(one["scope"], one["citations"][0]["quote"]) for one in out["results"]} == expected
    assert ("cache_control" in json.dumps(model.requests[0].body)) == (wire == "anthropic")
    run, tokens = stored(), 0
    for step in run.steps():
        (call,) = (effect for effect in step.effects if effect.tool == "chat")
        kept = b"".join(map(run.blobs.get, call.kept)).decode()
        assert [question for question in QUESTIONS if question in kept] == [step.step.subject.text]
        tokens += call.tokens
    assert tokens == 200
    assert canon("replay", "--run-id", "latest", "--recorded", "--json").json["verdict"] == "acceptable"


def test_questions_on_one_document_go_together_wherever_they_stand_in_their_file(ask):
    rows = [{"question": question, "scope": name} for question in QUESTIONS for name in LEASES]
    Path("questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with ScriptedModel() as model:
        out = ask(model, "--questions", "questions.jsonl", questions=())

    assert (sizes(model), [one["citations"][0]["source"] for one in out["results"]]) == ([3, 3], [*LEASES] * 3)


def test_a_question_about_a_side_is_sent_as_it_was_asked(ask):
    deal = (
        'This Agreement is made between Alder Ltd (the "Seller") and Birch Ltd (the "Buyer").\n\n'
        "1. The Seller shall deliver the goods.\n\n2. The Buyer shall pay within 30 days."
    )
    questions = ["What must the supplier do?", "When must we pay?"]
    with ScriptedModel() as model:
        ask(model, "--we", "Birch Ltd", files={"deal.txt": deal}, questions=questions)

    sent = [(item["question"], item["we_are"]) for item in model.requests[0].task["items"]]
    assert sent == [(question, "Birch Ltd") for question in questions]


def test_requests_on_one_document_differ_only_at_their_end(ask):
    with ScriptedModel() as model:
        east(ask, model, questions=[f"What is the rent? ({number})" for number in range(26)])

    assert sorted(sizes(model)) == [1, 25]
    one, other = (
        (r.body["response_format"], r.body["messages"][0], r.turns[0].split('"items"')[0]) for r in model.requests
    )
    assert one == other


def test_erasing_one_document_reaches_its_requests_and_no_others(ask, canon):
    with ScriptedModel() as model:
        ask(model, "--each")
    canon("erase", "docs", "east.txt", "--reason", "asked", "--by", "Ada", "--yes", exits=0)

    assert statuses(canon("inspect", "run", "latest", "--json").json) == ["erased", "answered"] * 3
    canon("validate", "db", exits=0)
    run = stored()
    kept = {digest for step in run.steps() for effect in step.effects for digest in effect.kept if digest in run.blobs}
    texts = b"".join(run.blobs.get(digest) for digest in kept - run.erased.blobs)
    assert (b"900 EUR" in texts, b"700 EUR" in texts) == (False, True)


def test_a_bundle_holds_nothing_of_a_document_that_was_sent_and_not_cited(ask, canon):
    with ScriptedModel(citing("900 EUR")) as model:
        ask(model)
    canon("export", "latest", "--out", "run.zip", exits=0)

    with zipfile.ZipFile("run.zip") as bundle:
        assert b"700 EUR" not in b"".join(map(bundle.read, bundle.namelist()))


@pytest.mark.parametrize(
    ("bad", "status"), [({"answers": "none"}, "failed"), (result(answer(2, words="950 EUR")), "rejected")]
)
def test_one_bad_item_fails_only_its_own_result(ask, bad, status):
    with ScriptedModel(lambda request: bad if "rent" in request.asked else honest(request)) as model:
        assert statuses(east(ask, model)) == ["answered", status, "answered"]

    assert sizes(model) == [3, 1]


@pytest.mark.parametrize("refusal", [say(None, refusal="No."), error("Blocked", 400, code="content_filter")])
def test_a_refusal_of_one_question_costs_the_others_nothing(ask, refusal):
    with ScriptedModel(lambda request: refusal if "deposit?" in request.turns[0] else honest(request)) as model:
        assert statuses(east(ask, model)) == ["answered", "answered", "failed"]


def test_a_busy_server_is_asked_again_with_all_the_questions(ask):
    with ScriptedModel(busy(retry_after=0), honest) as model:
        assert statuses(east(ask, model)) == ["answered"] * 3

    assert sizes(model) == [3, 3]


@pytest.mark.parametrize(("budget", "sent"), [("tokens=150", [3, 3]), ("tokens=100", [3]), ("calls=2", [1, 1])])
def test_a_budget_stops_the_next_request(ask, budget, sent):
    with ScriptedModel() as model:
        assert ask(model, "--each", "--budget", budget)["error"]["code"] == "budget_exceeded"

    assert sizes(model) == sent


LONG = {"long.md": "".join(f"{n}. Crate {n} is kept in the store by the north gate.\n\n" for n in range(1, 260))}
CRATE = ["Where is crate 7 kept?"]


def cutting(limit):
    """A server that reads the last 375 tokens of any longer prompt, and finds nothing there."""

    def reply(request):
        if len(request.turns[0]) <= limit:
            return honest(request)
        cut = say({"results": [result(id=1)]})
        cut.openai["usage"]["prompt_tokens"] = 375
        return cut

    return reply


def test_a_prompt_that_the_server_cut_fails_the_result(ask):
    with ScriptedModel(cutting(0)) as model:
        (found,) = ask(model, files=LONG, questions=CRATE)["results"]

    assert (found["status"], found["error"]["code"]) == ("failed", "chat_prompt_cut")
    assert "larger context" in found["error"]["message"]


TOO_LONG = error("This model's maximum context length is 4096 tokens.", 400)


@pytest.mark.parametrize("line", [cutting(14_000), lambda r: TOO_LONG if len(r.sentences) > 200 else honest(r)])
def test_a_document_that_is_too_long_for_the_model_is_searched(ask, line):
    with ScriptedModel(line) as model:
        assert statuses(ask(model, files=LONG, questions=CRATE)) == ["answered"]

    assert [request.item.get("may_look_up") for request in model.requests] == [None, True]


def test_a_question_for_each_document_of_a_large_folder_sends_none_of_them_whole(canon, folder):
    filler = "".join(f"Crate {n} is kept in the store by the north gate of the yard.\n\n" for n in range(1800))
    docs = folder({name: f"{text}\n\n{filler}" for name, text in LEASES.items()})
    with ScriptedModel(citing("deposit", verdict="yes")) as model:
        noted = canon("ask", docs, "Which documents mention a deposit?", *model.flags(), "--mode", "lexical").err

    assert (model.calls, "passages from 2 documents" in noted) == (2, True)
    assert max(len(request.sentences) for request in model.requests) < 200


def test_a_reply_that_failed_its_result_is_not_reused(ask):
    with ScriptedModel(lambda request: "Sorry." if "900 EUR" in request.turns[0] else honest(request)) as model:
        assert statuses(ask(model, "--each", questions=QUESTIONS[:1])) == ["failed", "answered"]
        model.play(honest)
        changed = LEASES | {"west.txt": "The notice period is 9 days."}
        assert statuses(ask(model, "--each", files=changed, questions=QUESTIONS[:1])) == ["answered"] * 2


def test_tokens_that_came_from_anthropics_cache_were_read(ask):
    reply = say({"results": [result(answer(1), id=1)]})
    reply.anthropic["usage"] |= {"input_tokens": 200, "cache_read_input_tokens": 6000}
    with ScriptedModel(reply) as model:
        assert (statuses(ask(model, files=LONG, questions=CRATE, wire="anthropic")), model.calls) == (["answered"], 1)


DEED = {
    "deed.md": '# Rent\n\nThe rent is the Base Sum.\n\n# Meanings\n\n"Base Sum" means 900 EUR.\n\n'
    "# Leaving\n\n7.1 A tenant quits on 30 days' warning.\n\n# Pets\n\nDogs are welcome.\n"
}


def looking(kind, text):
    return result(look_up=[{"kind": kind, "text": text}])


@pytest.mark.parametrize(
    ("kind", "text", "words"),
    [("search", "dogs", "Dogs"), ("definition", "Base Sum", "900 EUR"), ("clause", "7.1", "30 days")],
)
def test_a_model_that_was_shown_too_little_may_ask_for_more(ask, canon, kind, text, words):
    with ScriptedModel(looking(kind, text), citing(words, words=words)) as model:
        (found,) = ask(model, "--top-k", 1, files=DEED, questions=["What is the rent?"])["results"]

    assert (found["answer"], words in model.requests[0].turns[0]) == (words, False)
    assert canon("replay", "--run-id", "latest", "--recorded", "--json").json["verdict"] == "acceptable"


def test_a_model_that_never_has_enough_is_stopped_and_its_silence_is_doubtful(ask):
    with ScriptedModel(looking("search", "dogs")) as model:
        (found,) = ask(model, "--top-k", 1, files=DEED, questions=["What is the rent?"])["results"]

    assert [request.item.get("may_look_up") for request in model.requests] == [True, True, None]
    assert (found["gap"], found["doubtful"]) == ("unsure", True)


def test_a_look_stays_within_the_scope(ask):
    with ScriptedModel(looking("search", "700 EUR 900 EUR"), honest) as model:
        ask(model, "--each", "--top-k", 1, questions=QUESTIONS[:1])

    assert all(len({part["source"] for part in request.task["documents"]}) == 1 for request in model.requests)


@given(st.integers(0, 10**6), st.integers(1, 25))
def test_the_shares_of_a_request_add_up(total, count):
    assert sum(shares_of(total, count)) == total


@given(st.lists(st.integers(0, 4), max_size=6))
def test_an_item_gets_a_part_only_if_the_reply_has_just_one_for_it(ids):
    text = json.dumps({"results": [{"id": number, "place": place} for place, number in enumerate(ids)]})
    assert [bool(part) for part in parts_of(text, 3)] == [ids.count(number) == 1 for number in (1, 2, 3)]
