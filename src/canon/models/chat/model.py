"""A chat model as a recorded call. Whatever it replies is recorded as data first, and judged afterwards."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Self, TypeVar

from pydantic import BaseModel, Field, ValidationError, model_validator

from canon.core.batching import together
from canon.core.calls import CHAT, Call, Entropy, EntropySource, Intent, Recorder, Tool
from canon.core.canonical import encode, sha256
from canon.core.errors import CanonError, UnavailableError
from canon.core.records import Json, Record
from canon.models.chat.access import HOSTED, Access, find_access, is_hosted, set_aside_secrets
from canon.models.chat.client import Response, client_library, send
from canon.models.chat.http_errors import TOO_LONG, TRANSIENT, http_error, unsupported, with_cause
from canon.models.chat.items import asking, parts_of, shares_of
from canon.models.chat.server import Server, server_of
from canon.models.chat.tokens import was_cut
from canon.models.chat.wire import Ending, Prompt, Provider, read_reply, request_body, request_settings

Shape = TypeVar("Shape", bound=BaseModel)

_PROBLEMS = {
    Ending.TRUNCATED: "was truncated at the token limit and is not used. Raise max_tokens (see docs/chat-models.md)",
    Ending.NO_ROOM: "reached the token limit before it said anything. Raise max_tokens (see docs/chat-models.md)",
    Ending.REFUSED: "is a refusal. Reword the question, or use another model",
    Ending.EMPTY: "has no content. Run it again, or use another model",
    Ending.UNREADABLE: "is not a chat completion. Check the base URL",
    Ending.UNFINISHED: "has the stop reason {!r}, which does not say that it is complete. Run it again",
}
PROMPT_CUT = "chat_prompt_cut"
_SETTING_REFUSED, _CROWDED = "chat_setting_refused", "chat_crowded"
_NOTABLE_WAIT = 10
_TOKENS_FOR_AN_ITEM = 250
_SHARED_TRIES = 2
"""An item that got no usable result from so many shared requests is sent alone."""

_Exchange = tuple[dict[str, Json], bytes]
"""A step's receipt, and the reply or its own part of one."""


class ChatModel(Record):
    provider: Provider
    model: str = Field(min_length=1)
    base_url: str | None = None
    """Without its secrets."""
    temperature: float | None = Field(default=None, ge=0, le=2)
    """None leaves it to the provider. Unless given it is 0, but None for OpenAI and Anthropic, who may refuse one."""
    max_tokens: int = Field(default=2048, ge=1)
    """For a reply on one question. Each further question in the request adds a little."""
    thinking_tokens: int = Field(default=14_000, ge=0)
    """Added to `max_tokens` once the model has run out of them while thinking."""
    reasoning_effort: str | None = "low"
    """For OpenAI and servers like it. It is left out if the server refuses it."""
    attempts: int = Field(default=3, ge=1, le=20)
    retry_delay: float = Field(default=1, ge=0)
    """Seconds before the second attempt, doubled for each later one, unless the server names a wait."""
    max_wait: float = Field(default=150, ge=0)
    """Seconds that one call may spend between its attempts, in all."""
    timeout: float = Field(default=300, gt=0)

    @model_validator(mode="after")
    def _settle(self) -> Self:
        url = self.__dict__["base_url"] = None if self.base_url is None else set_aside_secrets(self.base_url)
        address = url or HOSTED[self.provider]
        if self.provider is Provider.OPENAI and is_hosted(Provider.DEEPSEEK, address):
            self.__dict__["provider"] = Provider.DEEPSEEK
        takes_any = self.provider is not Provider.ANTHROPIC and not is_hosted(Provider.OPENAI, address)
        # A hosted model may think at length before it replies; a server of one's own may have a small context.
        defaults = {"temperature": 0.0} if takes_any else {"max_tokens": 4096}
        self.__dict__.update({name: value for name, value in defaults.items() if name not in self.model_fields_set})
        return self

    @property
    def name(self) -> str:
        return f"{self.provider}:{self.model}"

    @property
    def _server(self) -> Server:
        return server_of(self.name, self.base_url)

    def tool(self) -> Tool:
        where = f" at {self.base_url}" if self.base_url else ""
        version = f"{self.name}{where} temperature={self.temperature} max_tokens={self.max_tokens}"
        version += f" reasoning_effort={self.reasoning_effort}" if self.reasoning_effort != "low" else ""
        entropy = Entropy(source=EntropySource.EXTERNAL_ORACLE, intent=Intent.LLM)
        return Tool(name=CHAT, version=version, entropy=entropy, external=True)

    def check_access(self) -> None:
        """Refuse a missing client or key before any step runs. It sends nothing."""
        find_access(self.provider, self.base_url)
        client_library(self.provider)

    def complete(self, prompt: Prompt, shape: type[Shape], calls: Recorder) -> Shape:
        """The reply in the shape asked for, or an error whose code says what came instead."""
        return self._alone(prompt, shape, calls, lambda text: text)

    def complete_item(self, prompt: Prompt, item: dict[str, Json], shape: type[Shape], calls: Recorder) -> Shape:
        """The result for one item. Steps that wait with the same prompt share a request, and each records its own part.

        The call's id is that of the item asked alone, whichever others went with it.
        """
        own, key = asking(prompt, [item]), (self.tool(), prompt.system, prompt.documents)

        def shared(wait: float) -> _Exchange:
            return together(key, item, partial(self._exchange_items, prompt, wait))

        def only_part(text: str) -> str:
            return parts_of(text, 1)[0]

        for tries in range(_SHARED_TRIES):
            receipt = self._call(own, tries, calls, shared)
            if "shared_by" in receipt:
                _refuse_if_cut(self.name, receipt)
                with suppress(ValidationError):
                    return shape.model_validate_json(calls.blobs.get(receipt["reply"]))
            elif not receipt.get("needs_room"):
                return self._parsed(receipt, own, shape, calls, only_part)
        return self._alone(own, shape, calls, only_part, _SHARED_TRIES)

    def _alone(
        self, prompt: Prompt, shape: type[Shape], calls: Recorder, part: Callable[[str], str], tries: int = 0
    ) -> Shape:
        receipt = self._call(prompt, tries, calls, partial(self._exchange, prompt, 1))
        if receipt.get("needs_room"):
            receipt = self._call(prompt, tries + 1, calls, partial(self._exchange, prompt, 1))
        return self._parsed(receipt, prompt, shape, calls, part)

    def _parsed(
        self, receipt: Json, prompt: Prompt, shape: type[Shape], calls: Recorder, part: Callable[[str], str]
    ) -> Shape:
        _refuse_if_cut(self.name, receipt)
        raw = calls.blobs.get(receipt["reply"])
        reply = read_reply(raw)
        whose = f"The reply of {self.name}"
        kept = f"The record keeps the raw reply under the digest {receipt['reply']}."
        if reply.ending is Ending.ERROR:
            what = with_cause(f"{whose} is an error, though its HTTP status is 200", raw.decode(), prompt.text)
            raise CanonError(reply.ending.value, f"{what} {kept}")
        if reply.ending is not Ending.COMPLETE:
            raise CanonError(reply.ending.value, f"{whose} {_PROBLEMS[reply.ending].format(reply.stop_reason)}. {kept}")
        try:
            return shape.model_validate_json(part(reply.text))
        except ValidationError:
            advice = "Use a model and a server that honour a JSON schema"
            raise CanonError(
                "chat_malformed", f"{whose} is not the JSON that was asked for. {advice}. {kept}"
            ) from None

    def _call(self, prompt: Prompt, tries: int, calls: Recorder, exchange: Callable[[float], _Exchange]) -> Json:
        """Each request is one attempt in the record. One that taught Canon how to ask this server costs no retry.

        `tries` counts the earlier replies to this prompt that could not be used.
        """
        documents = {"documents": sha256(prompt.documents.encode())} if prompt.documents else {}
        request = prompt.to_json() | documents | ({"tries": tries} if tries else {})
        shown = {"provider": self.provider, "model": self.model, "prompt": sha256(encode(prompt))} | documents

        def act(wait: float) -> Json:
            for content in filter(None, (encode(prompt), prompt.documents.encode())):
                calls.blobs.put(content)
            receipt, reply = exchange(wait)
            return receipt | {"reply": calls.blobs.put(reply)}

        attempt, wait, waited = 1, 0.0, 0.0
        while True:
            temperature = self._settings(frozenset(self._server.refused)).get("temperature")
            call = Call(self.tool(), request, shown | {"temperature": temperature}, _tokens)
            try:
                return calls.call(call, partial(act, wait))
            except UnavailableError as error:
                if error.code in (_SETTING_REFUSED, _CROWDED):
                    wait = 0
                    continue
                wait = self.retry_delay * 2 ** (attempt - 1) if error.retry_after is None else error.retry_after
                attempt, waited = attempt + 1, waited + wait
                if error.code not in TRANSIENT or attempt > self.attempts or waited > self.max_wait:
                    raise

    def _exchange_items(self, prompt: Prompt, wait: float, items: Sequence[dict[str, Json]]) -> list[_Exchange]:
        """No step's record holds another's question or result, so each can be exported and erased by itself."""
        count = len(items)
        if count == 1:
            return [self._exchange(asking(prompt, items), 1, wait)]
        try:
            receipt, raw = self._exchange(asking(prompt, items), count, wait)
        except CanonError as error:
            if error.code != Ending.REFUSED:
                raise
            # A content filter may mind just one of the questions.
            receipt, raw = {"model": None, "stop_reason": error.code, "usage": {}}, b""
        reply = read_reply(raw)
        parts = parts_of(reply.text if reply.ending is Ending.COMPLETE else "", count)
        usage = {name: shares_of(total, count) for name, total in receipt["usage"].items()}
        receipt |= {"shared_by": count, "whole_reply": sha256(raw)}
        return [
            (receipt | {"usage": {name: shares[place] for name, shares in usage.items()}}, part.encode())
            for place, part in enumerate(parts)
        ]

    def _exchange(self, prompt: Prompt, items: int, wait: float) -> _Exchange:
        """The wait is in here so that replay, which never acts, never sleeps."""
        if wait >= _NOTABLE_WAIT:
            logging.getLogger(__name__).warning("%s is busy. Trying again in %g s.", self.name, wait)
        if wait:
            time.sleep(wait)
        access, server = find_access(self.provider, self.base_url), self._server
        refused, has_room = frozenset(server.refused), server.thinks
        refused |= {"max_tokens"} if access.hosted else set()
        refused |= {"maxItems"} if access.is_azure else set()
        more_tokens = (items - 1) * _TOKENS_FOR_AN_ITEM + has_room * self.thinking_tokens
        settings = self._settings(refused, more_tokens)
        body = {"model": self.model} | request_body(self.provider, prompt, settings, refused)
        with server.slot() as is_alone:
            response = send(self.provider, access, body, self.timeout)
        if response.status >= 300:
            raise self._error(access, response, prompt, refused, is_alone)
        raw = response.body.encode()
        reply = read_reply(raw)
        needs_room = reply.ran_out_thinking and self.thinking_tokens > 0 and not has_room
        server.thinks |= needs_room
        signs = {"needs_room": needs_room, "prompt_cut": was_cut(prompt.system + prompt.text, reply.input_tokens)}
        receipt = {
            "server": access.url,
            "sent": settings,
            "model": reply.model,
            "stop_reason": reply.stop_reason,
            "usage": {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens},
        }
        return receipt | {sign: True for sign, is_seen in signs.items() if is_seen}, raw

    def _settings(self, refused: frozenset[str], more_tokens: int = 0) -> dict[str, Json]:
        limit = self.max_tokens + more_tokens
        return request_settings(self.provider, limit, self.temperature, self.reasoning_effort, refused)

    def _error(
        self, access: Access, response: Response, prompt: Prompt, refused: frozenset[str], was_alone: bool
    ) -> CanonError:
        """Notes what the next request has to do otherwise, if the server's refusal shows that."""
        what, sent = f"{access.url} answered HTTP {response.status}", self._settings(refused)
        named = unsupported(response.status, response.body, (*sent, "maxItems")) - refused
        if "maxItems" in named:  # The message names the response format too, and that can stay.
            named = frozenset({"maxItems"})
        if "maxItems" in named or self._settings(refused | named) != sent:
            self._server.refused.update(named)
            return UnavailableError(_SETTING_REFUSED, with_cause(what, response.body, prompt.text))
        key_advice = (
            f"Check {access.key_name}. Credentials in a base URL are not stored: "
            f"to resume or replay, put that URL in {self.provider.name}_BASE_URL."
        )
        error = http_error(what, response.status, response.headers, response.body, prompt.text, key_advice)
        if error.code == TOO_LONG and response.status >= 500 and not was_alone:
            self._server.one_at_a_time = True
            return UnavailableError(_CROWDED, with_cause(what, response.body, prompt.text))
        return error


def _refuse_if_cut(name: str, receipt: Json) -> None:
    if receipt.get("prompt_cut"):
        raise CanonError(
            PROMPT_CUT,
            f"The server of {name} read far fewer tokens than it was sent, so it cut the prompt and the reply is not "
            "used. Give the model a larger context (in Ollama: OLLAMA_CONTEXT_LENGTH), or lower --top-k.",
        )


def _tokens(receipt: Json) -> int:
    return sum(count or 0 for count in receipt["usage"].values())
