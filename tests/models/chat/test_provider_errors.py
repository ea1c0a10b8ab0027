"""The errors and stop reasons that providers really send."""

import json
import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.models.chat.http_errors import http_error, with_cause
from tests.scripted_model import Reply, ScriptedModel, error, honest, stopping

NO_CREDIT = {
    "OpenAI": error("You exceeded your current quota", 429, type="insufficient_quota", code="insufficient_quota"),
    "OpenAI's project": error("No more this month", 429, code="project_spend_limit_exceeded"),
    "Anthropic's cap": error("Paused until May", 429, details={"error_code": "enforced_spend_limit_reached"}),
    "Anthropic's balance": error("Your credit balance is too low to access the API", 400),
    "DeepSeek": error("Insufficient Balance", 402),
}
HOPELESS = {
    "OpenAI's context": (error("Reduce the length", 400, code="context_length_exceeded"), "chat_prompt_too_long"),
    "Anthropic's context": (error("prompt is too long: 210000 tokens > 200000 maximum", 400), "chat_prompt_too_long"),
    "llama.cpp's context": (error("request exceeds the available context size", 500), "chat_prompt_too_long"),
    "more than a minute's tokens": (error("Request too large: Limit 500, Requested 900", 429), "chat_prompt_too_long"),
    "Azure's filter": (error("The response was filtered", 400, code="content_filter"), "chat_refused"),
    "region": (error("Country, region, or territory not supported", 403), "chat_unauthorized"),
    "schema": (error("Invalid schema", 400), "chat_bad_request"),
    "an echo": (error("Field required", 422, input="The credit balance is nil."), "chat_bad_request"),
    "not implemented": (error("No chat here", 501), "chat_bad_request"),
    "status 200": (error("Upstream failed"), "chat_error_reply"),
}


@pytest.mark.parametrize("reply", NO_CREDIT.values(), ids=NO_CREDIT)
def test_an_account_without_credit_stops_the_run_at_once_until_it_is_resumed(ask, canon, slept, reply):
    with ScriptedModel(reply) as model:
        out = ask(model.url())
        assert (out["status"], out["error"]["code"]) == ("interrupted", "chat_quota_exceeded")
        assert (model.calls, slept) == (1, [])
        assert reply.openai["error"]["message"] in out["error"]["message"]
        model.play(honest)
        canon("resume", "latest", exits=0)


@pytest.mark.parametrize(("reply", "code"), HOPELESS.values(), ids=HOPELESS)
def test_what_cannot_succeed_is_not_repeated_and_fails_with_the_providers_cause(ask, wire, reply, code):
    with ScriptedModel(reply) as model:
        failure = ask(model.url(wire), wire)["results"][0]["error"]

    # What is too long whole is sent again as passages, and also alone if the server may have been crowded.
    assert (failure["code"], model.calls) == (code, 2 + (reply.status == 500) if "too_long" in code else 1)
    assert reply.openai["error"]["message"] in failure["message"]
    assert "model's name" not in failure["message"]


@pytest.mark.parametrize(
    ("reply", "cause", "calls"),
    [
        (error("Out of memory on GPU 0", 500), "Out of memory on GPU 0", 3),
        (error("Overloaded", 529), "Overloaded", 3),
        (Reply(b"<html><title>502 Bad Gateway</title><p>nginx", None, 502), "HTTP 502: 502 Bad Gateway.", 3),
        (Reply([{"error": {"message": "Try later"}}], None, 503), "Try later", 3),
        (error("Broken for good", 500, {"x-should-retry": "false"}), "Broken for good", 1),
    ],
)
def test_a_server_that_fails_interrupts_the_run_with_its_own_words(ask, reply, cause, calls):
    with ScriptedModel(reply) as model:
        out = ask(model.url())

    assert (out["status"], model.calls) == ("interrupted", calls)
    assert cause in out["error"]["message"]


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after-ms": "250", "Retry-After": "1"}, 0.25),
        ({"retry-after-ms": "soon", "Retry-After": "7"}, 7),
        ({"Retry-After": "60"}, 60),
        ({"Retry-After": "nan"}, 1),
    ],
)
def test_the_wait_that_the_server_names_is_kept(ask, wire, slept, caplog, headers, wait):
    with ScriptedModel(error("Slow down", 429, headers), honest) as model:
        assert (ask(model.url(wire), wire)["status"], slept) == ("completed", [wait])

    assert ("Trying again in 60 s" in caplog.text) == (wait == 60)


def test_a_wait_may_be_a_date():
    headers = {"retry-after": formatdate(time.time() + 40, usegmt=True)}

    assert http_error("It failed", 429, headers, "", "", "").retry_after == pytest.approx(40, abs=5)


@pytest.mark.parametrize("reason", ["schema_enforcement_failed", "pause_turn", "insufficient_system_resource", None])
def test_a_stop_reason_that_is_not_known_to_mean_success_fails_the_result(ask, attempts, wire, reason):
    with ScriptedModel(stopping(reason, {})) as model:
        (result,) = ask(model.url(wire), wire)["results"]

    assert (result["status"], result["error"]["code"], attempts()[0].tokens) == ("failed", "chat_unfinished", 100)
    assert str(reason) in result["error"]["message"]


@pytest.mark.parametrize("reason", ["eos_token", "STOP"])
def test_other_servers_words_for_success_are_known(ask, reason):
    with ScriptedModel(lambda request: stopping(reason, {"results": [honest(request) | {"id": 1}]})) as model:
        assert ask(model.url())["results"][0]["status"] == "answered"


def test_a_message_loses_what_it_quotes_of_the_prompt_and_keeps_the_rest():
    passage = 'Ada Lund is paid\n"900 EUR" a week.'
    body = json.dumps({"error": {"message": f"Cannot tokenise {passage} (offset 7)"}})

    assert with_cause("It failed", body, json.dumps({"text": passage})) == "It failed: Cannot tokenise … (offset 7)."


KEYS = st.sampled_from(["error", "message", "detail", "code"])
BODIES = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda some: st.lists(some, max_size=2) | st.dictionaries(KEYS, some),
    max_leaves=5,
)


@given(st.integers(300, 599), BODIES.map(json.dumps) | st.text(), st.text())
def test_any_response_is_some_error_with_a_short_message(status, body, wait):
    found = http_error("It failed", status, {"retry-after": wait}, body, "A prompt.", "Check the key.")

    assert found.code.startswith("chat_")
    assert len(found.message) < 600
