"""A chat model as a recorded call. Whatever it replies is recorded as data first, and judged afterwards."""

import logging
import time
from collections import defaultdict
from functools import partial
from typing import Self, TypeVar

from pydantic import BaseModel, Field, ValidationError, model_validator

from canon.core.calls import CHAT, Call, Entropy, EntropySource, Intent, Recorder, Tool
from canon.core.canonical import encode, sha256
from canon.core.errors import CanonError, UnavailableError
from canon.core.records import Json, Record
from canon.models.chat.access import HOSTED, Access, find_access, is_hosted, set_aside_secrets
from canon.models.chat.client import Response, client_library, send
from canon.models.chat.http_errors import TRANSIENT, http_error, unsupported, with_cause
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
_SETTING_REFUSED = "chat_setting_refused"
_NOTABLE_WAIT = 10

_refused: defaultdict[tuple[str, str | None], set[str]] = defaultdict(set)
"""The settings that a model at a base URL has refused to this process. Behind a gateway, no name tells them."""


class ChatModel(Record):
    provider: Provider
    model: str = Field(min_length=1)
    base_url: str | None = None
    """Without its secrets."""
    temperature: float | None = Field(default=None, ge=0, le=2)
    """None leaves it to the provider. Unless given it is 0, but None for OpenAI and Anthropic, who may refuse one."""
    max_tokens: int = Field(default=2048, ge=1)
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

    def tool(self) -> Tool:
        where = f" at {self.base_url}" if self.base_url else ""
        version = f"{self.name}{where} temperature={self.temperature} max_tokens={self.max_tokens}"
        entropy = Entropy(source=EntropySource.EXTERNAL_ORACLE, intent=Intent.LLM)
        return Tool(name=CHAT, version=version, entropy=entropy, external=True)

    def check_access(self) -> None:
        """Refuse a missing client or key before any step runs. It sends nothing."""
        find_access(self.provider, self.base_url)
        client_library(self.provider)

    def complete(self, prompt: Prompt, shape: type[Shape], calls: Recorder) -> Shape:
        """The reply in the shape asked for, or an error whose code says what came instead."""
        receipt = self._call(prompt, calls)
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
            return shape.model_validate_json(reply.text)
        except ValidationError:
            advice = "Use a model and a server that honour a JSON schema"
            raise CanonError(
                "chat_malformed", f"{whose} is not the JSON that was asked for. {advice}. {kept}"
            ) from None

    def _call(self, prompt: Prompt, calls: Recorder) -> Json:
        """Each request is one attempt in the record. One that the server refused for a setting costs no retry."""
        shown = {"provider": self.provider, "model": self.model, "prompt": sha256(encode(prompt))}
        attempt, wait, waited = 1, 0.0, 0.0
        while True:
            refused = frozenset(_refused[self.name, self.base_url])
            temperature = self._settings(refused).get("temperature")
            call = Call(self.tool(), prompt.to_json(), shown | {"temperature": temperature}, _tokens)
            try:
                return calls.call(call, partial(self._act, prompt, refused, calls, wait))
            except UnavailableError as error:
                if error.code == _SETTING_REFUSED:
                    wait = 0
                    continue
                wait = self.retry_delay * 2 ** (attempt - 1) if error.retry_after is None else error.retry_after
                attempt, waited = attempt + 1, waited + wait
                if error.code not in TRANSIENT or attempt > self.attempts or waited > self.max_wait:
                    raise

    def _act(self, prompt: Prompt, refused: frozenset[str], calls: Recorder, wait: float) -> Json:
        """The wait is in here so that replay, which never acts, never sleeps."""
        if wait >= _NOTABLE_WAIT:
            logging.getLogger(__name__).warning("%s is busy. Trying again in %g s.", self.name, wait)
        if wait:
            time.sleep(wait)
        calls.blobs.put(encode(prompt))
        access = find_access(self.provider, self.base_url)
        if access.hosted:
            refused |= {"max_tokens"}
        settings = self._settings(refused)
        body = {"model": self.model} | request_body(self.provider, prompt, settings)
        response = send(self.provider, access, body, self.timeout)
        if response.status >= 300:
            raise self._error(access, response, prompt, refused)
        raw = response.body.encode()
        reply = read_reply(raw)
        return {
            "server": access.url,
            "sent": settings,
            "model": reply.model,
            "stop_reason": reply.stop_reason,
            "usage": {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens},
            "reply": calls.blobs.put(raw),
        }

    def _settings(self, refused: frozenset[str]) -> dict[str, Json]:
        return request_settings(self.provider, self.max_tokens, self.temperature, refused)

    def _error(self, access: Access, response: Response, prompt: Prompt, refused: frozenset[str]) -> CanonError:
        """Notes any setting that the server refused and that the next request can do without."""
        what, sent = f"{access.url} answered HTTP {response.status}", self._settings(refused)
        named = unsupported(response.status, response.body, tuple(sent))
        if self._settings(refused | named) != sent:
            _refused[self.name, self.base_url].update(named)
            return UnavailableError(_SETTING_REFUSED, with_cause(what, response.body, prompt.text))
        key_advice = (
            f"Check {access.key_name}. Credentials in a base URL are not stored: "
            f"to resume or replay, put that URL in {self.provider.name}_BASE_URL."
        )
        return http_error(what, response.status, response.headers, response.body, prompt.text, key_advice)


def _tokens(receipt: Json) -> int:
    return sum(count or 0 for count in receipt["usage"].values())
