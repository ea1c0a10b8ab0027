"""OpenAI's wire format as Azure, regional hosts, gateways and DeepSeek speak it."""

import threading
from pathlib import Path

import pytest

from canon.core.calls import Unrecorded
from canon.core.errors import CanonError
from canon.core.records import Record
from canon.models.chat import access
from canon.models.chat.access import find_access
from canon.models.chat.model import ChatModel
from canon.models.chat.wire import Prompt, Provider, Turn
from tests.scripted_model import Reply, ScriptedModel, error, honest, say

KEY = "0123456789abcdef"
OLD_NAME = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
NOT_ZERO = "Unsupported value: 'temperature' does not support 0 with this model."


def reasoning_model(request):
    if "max_tokens" in request.body:
        return error(OLD_NAME, 400, param="max_tokens", code="unsupported_parameter")
    if "temperature" in request.body:
        return error(NOT_ZERO, 400, param="temperature", code="unsupported_value")
    return honest(request)


def complete(model, **fields):
    prompt = Prompt(system="Reply.", turns=(Turn(role="user", content="Hello."),), reply_schema={"type": "object"})
    chat = ChatModel(**{"provider": "openai", "model": "direct", "base_url": model.url()} | fields)
    return chat.complete(prompt, Record, Unrecorded())


def test_a_reasoning_model_behind_a_gateway_answers_and_each_request_is_recorded(ask, attempts, canon, slept):
    with ScriptedModel(reasoning_model) as model:
        first = ask(model.url())
        *refused, answered = attempts()
        second = ask(model.url())

    assert (first["results"][0]["status"], slept, model.calls) == ("answered", [], 4)
    assert [(call.error.code, call.shown["temperature"]) for call in refused] == [("chat_setting_refused", 0)] * 2
    kept = {"reasoning_effort": "low", "store": False, "response_format": {"type": "json_schema"}}
    assert answered.receipt["sent"] == {"max_completion_tokens": 2048} | kept
    assert (answered.shown["temperature"], model.requests[-1].body["max_completion_tokens"]) == (None, 2048)
    assert first["trace_hash"] == second["trace_hash"]
    assert canon("replay", "--run-id", first["run_id"], "--recorded", "--json").json["verdict"] == "acceptable"


def test_questions_that_are_refused_at_the_same_time_are_all_answered(ask):
    with ScriptedModel(reasoning_model) as model:
        assert [result["status"] for result in ask(model.url(), times=6)["results"]] == ["answered"] * 6


def test_a_server_that_takes_no_schema_is_told_it_in_the_prompt(ask):
    with ScriptedModel(error("This response_format type is unavailable now", 400), honest) as model:
        assert ask(model.url())["results"][0]["status"] == "answered"

    assert model.requests[1].body["response_format"] == {"type": "json_object"}
    assert '"answers"' in model.requests[1].body["messages"][0]["content"].partition("The JSON schema")[2]


@pytest.mark.parametrize(
    ("message", "calls"),
    [("max_tokens, temperature and response_format are not supported", 2), ("max_tokens is too large: 2048", 1)],
)
def test_a_server_that_refuses_whatever_is_sent_fails_the_result(ask, message, calls):
    with ScriptedModel(error(message, 400)) as model:
        failure = ask(model.url())["results"][0]["error"]

    assert (failure["code"], message in failure["message"], model.calls) == ("chat_bad_request", True, calls)


def test_a_temperature_that_the_user_chose_is_not_given_up():
    with ScriptedModel(error(NOT_ZERO, 400)) as model, pytest.raises(CanonError, match="temperature"):
        complete(model, temperature=0.7)

    assert model.calls == 1


def test_an_azure_deployment_gets_its_key_and_version_also_on_resume(ask, canon, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", "the-other-key")
    path = "/openai/deployments/review/chat/completions?api-version=2024-10-21"
    with ScriptedModel(error("Try on 2024-10-21", 503)) as model:
        out = ask(model.url().removesuffix("/v1") + path)
        access._urls_as_given.clear()  # As in a new process.
        model.play(honest)
        canon("resume", "latest", exits=0)

    assert "Try on 2024-10-21" in out["error"]["message"]
    sent = {(each.path, each.headers["api-key"], each.headers.get("authorization")) for each in model.requests}
    assert sent == {(path, KEY, None)}


@pytest.mark.parametrize(
    ("given", "url", "variable"),
    [
        ("https://eu.api.openai.com/v1", "https://eu.api.openai.com/v1", "OPENAI_API_KEY"),
        ("https://firm.openai.azure.com/", "https://firm.openai.azure.com/openai/v1", "AZURE_OPENAI_API_KEY"),
        ("https://firm.openai.azure.com/openai/v1/", "https://firm.openai.azure.com/openai/v1", "AZURE_OPENAI_API_KEY"),
    ],
)
def test_azure_and_regional_hosts_are_openais_service(given, url, variable):
    """Nothing is sent."""
    chat = ChatModel(provider="openai", model="any", base_url=given)
    with pytest.raises(CanonError, match=f"^{variable} is not set"):
        chat.check_access()
    Path(".env").write_text(f"{variable}={KEY}\r\n", encoding="utf-8-sig")  # As Windows' tools save it.
    found = find_access(Provider.OPENAI, chat.base_url)

    assert (found.url, found.key, found.hosted, chat.temperature, chat.max_tokens) == (url, KEY, True, None, 4096)


@pytest.mark.parametrize(("temperature", "thinking"), [(0.7, {"type": "disabled"}), (None, None)])
def test_deepseek_thinks_only_where_that_overrides_no_temperature(temperature, thinking):
    with ScriptedModel({}) as model:
        complete(model, provider="deepseek", temperature=temperature)

    assert (model.requests[0].body.get("thinking"), model.requests[0].body["max_tokens"]) == (thinking, 2048)


def test_content_may_come_in_parts():
    reply = say(None)
    reply.openai["choices"][0]["message"]["content"] = [{"type": "thinking"}, {"type": "text", "text": "{}"}]
    with ScriptedModel(reply) as model:
        assert complete(model) == Record()


@pytest.mark.parametrize("form", ["```json\n{}\n```", "Here it is:\n```\n{}\n```\nDone.", "<think>A {b}.</think>\n{}"])
def test_json_is_read_out_of_a_code_fence_and_after_thoughts(form):
    with ScriptedModel(form) as model:
        assert complete(model) == Record()


@pytest.mark.parametrize(
    ("setting", "refusal"),
    [
        ("reasoning_effort", error("Unrecognized request argument supplied: reasoning_effort", 400)),
        ("reasoning_effort", error('"llama3" does not support thinking', 400)),
        ("store", error('Invalid JSON payload received. Unknown name "store": Cannot find field.', 400)),
        ("store", Reply({"detail": [{"loc": ["body", "store"], "msg": "Extra inputs are not permitted"}]}, {}, 422)),
        ("maxItems", error("Invalid schema for response_format 'reply': 'maxItems' is not permitted.", 400)),
    ],
)
def test_a_setting_that_the_server_does_not_know_is_left_out(ask, setting, refusal):
    with ScriptedModel(lambda request: refusal if f"'{setting}'" in str(request.body) else honest(request)) as model:
        assert ask(model.url())["results"][0]["status"] == "answered"

    assert (model.calls, model.requests[1].body["response_format"]["type"]) == (2, "json_schema")


def test_azure_is_sent_no_bound_on_a_list(ask):
    with ScriptedModel() as model:
        ask(model.url().removesuffix("/v1") + "/openai/deployments/review?api-version=2024-10-21")

    assert ("maxItems" in str(model.requests[0].body), model.requests[0].body["store"]) == (False, False)


@pytest.mark.parametrize("times", [1, 3])
@pytest.mark.parametrize("begun", [None, "<think>Let me see", '{"results"'])
def test_a_model_that_runs_out_of_tokens_while_thinking_is_given_more(ask, wire, begun, times):
    def thinker(request):
        return honest(request) if request.body["max_tokens"] > 10_000 else say(begun, cut_off=True)

    with ScriptedModel(thinker) as model:
        statuses = [one["status"] for _ in range(2) for one in ask(model.url(wire), wire, times)["results"]]

    assert (statuses, model.calls) == (["answered"] * 2 * times, 3)


def test_a_model_that_never_stops_thinking_fails_the_result(ask):
    with ScriptedModel(say(None, cut_off=True)) as model:
        assert (ask(model.url())["results"][0]["error"]["code"], model.calls) == ("chat_out_of_tokens", 2)


def test_requests_that_overflow_a_shared_context_go_one_at_a_time(canon, folder):
    docs = folder({f"{number}.txt": f"Ferry {number} carries 120 cars." for number in range(4)})
    with ScriptedModel(*[error("Context size has been exceeded.", 500)] * 4, honest) as model:
        model.stall()
        threading.Thread(target=lambda: (model.wait_for(4, timeout=20), model.release())).start()
        canon("ask", docs, "How many cars?", "--each", *model.flags(), "--mode", "lexical", exits=0)

    assert model.calls == 8


def test_a_prompt_that_overflows_the_context_alone_is_too_long(ask):
    with ScriptedModel(error("Context size has been exceeded.", 500)) as model:
        assert ask(model.url())["results"][0]["error"]["code"] == "chat_prompt_too_long"
