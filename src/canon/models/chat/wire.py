"""What each chat provider is sent, and what its replies mean. No network here."""

from collections.abc import Set
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from canon.core.canonical import encode
from canon.core.records import Json, Record


class Provider(StrEnum):
    OPENAI = "openai"
    """OpenAI itself, or any server that speaks its chat completions."""
    DEEPSEEK = "deepseek"
    ANTHROPIC = "anthropic"


class Turn(Record):
    role: Literal["user", "assistant"]
    content: str


class Prompt(Record):
    system: str
    turns: tuple[Turn, ...] = ()
    reply_schema: dict[str, Json]
    documents: str = Field(default="", exclude=True)
    """It opens the first turn. Many requests have the same, so providers can cache it, and the record keeps it once."""

    @property
    def text(self) -> str:
        """All of it that can hold a document's words."""
        return "\n".join([self.documents, *(turn.content for turn in self.turns)])


def object_of(properties: dict[str, Json]) -> dict[str, Json]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


class Ending(StrEnum):
    """How a reply ended. Each but the first is an error's code."""

    COMPLETE = "complete"
    TRUNCATED = "chat_truncated"
    NO_ROOM = "chat_out_of_tokens"
    REFUSED = "chat_refused"
    EMPTY = "chat_empty"
    ERROR = "chat_error_reply"
    UNREADABLE = "chat_unreadable"
    UNFINISHED = "chat_unfinished"


_FINISHED = ("stop", "end_turn", "stop_sequence", "eos", "eos_token")
"""The stop reasons that are known to mean success. Providers keep adding others, and those mean failure."""
_CUT_OFF = ("length", "max_tokens", "model_context_window_exceeded")


@dataclass(frozen=True)
class Reply:
    ending: Ending
    text: str = ""
    model: str | None = None
    stop_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    @property
    def ran_out_thinking(self) -> bool:
        """A reply with fewer characters than it was charged tokens spent most of them on thoughts."""
        is_short = self.ending is Ending.TRUNCATED and len(self.text) < (self.output_tokens or 0)
        return self.ending is Ending.NO_ROOM or is_short


def request_settings(
    provider: Provider, max_tokens: int, temperature: float | None, effort: str | None, refused: Set[str]
) -> dict[str, Json]:
    """All of a request but its model and prompt. What the server has `refused` is put in another way, or left out."""
    # OpenAI's reasoning models refuse the old name, and some compatible servers ignore the new one.
    is_renamed = provider is Provider.OPENAI and "max_tokens" in refused
    settings: dict[str, Json] = {"max_completion_tokens" if is_renamed else "max_tokens": max_tokens}
    if temperature or (temperature == 0 and "temperature" not in refused):  # Only the default of 0 is given up.
        settings["temperature"] = temperature
    if provider is Provider.DEEPSEEK and temperature is not None and "thinking" not in refused:
        settings["thinking"] = {"type": "disabled"}  # Thinking, which is its default, ignores the temperature.
    if provider is Provider.OPENAI:
        wishes = {"reasoning_effort": effort, "store": False}
        settings |= {name: value for name, value in wishes.items() if value is not None and name not in refused}
    if provider is not Provider.ANTHROPIC:
        takes_schema = provider is Provider.OPENAI and "response_format" not in refused
        settings["response_format"] = {"type": "json_schema" if takes_schema else "json_object"}
    return settings


def request_body(provider: Provider, prompt: Prompt, settings: dict[str, Json], refused: Set[str]) -> dict[str, Json]:
    turns = [turn.to_json() for turn in prompt.turns]
    is_bounded = provider is not Provider.ANTHROPIC and "maxItems" not in refused
    schema = prompt.reply_schema if is_bounded else _unbounded(prompt.reply_schema)
    if prompt.documents and provider is Provider.ANTHROPIC:  # It caches only up to a block that is marked.
        cached = {"type": "text", "text": prompt.documents, "cache_control": {"type": "ephemeral"}}
        turns[0]["content"] = [cached, {"type": "text", "text": turns[0]["content"]}]
    elif prompt.documents:  # Some chat templates take no two turns of the user in a row.
        turns[0]["content"] = f"{prompt.documents}\n\n{turns[0]['content']}"
    if provider is Provider.ANTHROPIC:
        output = {"format": {"type": "json_schema", "schema": schema}}
        return settings | {"system": prompt.system, "messages": turns, "output_config": output}
    system, shape = prompt.system, settings["response_format"]
    if shape["type"] == "json_schema":
        shape = shape | {"json_schema": {"name": "reply", "strict": True, "schema": schema}}
    else:
        system = f"{system}\nThe JSON schema: {encode(schema).decode()}"
    return settings | {"messages": [{"role": "system", "content": system}, *turns], "response_format": shape}


def _unbounded(schema: Json) -> Json:
    """Anthropic and Azure take no bound on a list."""
    if not isinstance(schema, dict):
        return schema
    return {key: _unbounded(value) for key, value in schema.items() if key != "maxItems"}


def _or_none(value: Json, validate: ValidatorFunctionWrapHandler) -> Json:
    try:
        return validate(value)
    except ValidationError:
        return None


_T = TypeVar("_T")
_Maybe = Annotated[_T | None, WrapValidator(_or_none)]
"""One odd field must not hide the rest of a reply, least of all its usage."""
_Count = _Maybe[Annotated[int, Field(ge=0, lt=2**40)]]
_Word = _Maybe[Annotated[str, Field(max_length=200)]]


class _Usage(BaseModel):
    prompt_tokens: _Count = None
    completion_tokens: _Count = None
    input_tokens: _Count = None
    output_tokens: _Count = None
    cache_creation_input_tokens: _Count = None
    cache_read_input_tokens: _Count = None

    @property
    def read(self) -> int | None:
        """Anthropic counts the tokens of its cache apart. OpenAI includes them."""
        parts = [self.input_tokens, self.cache_creation_input_tokens, self.cache_read_input_tokens]
        return self.prompt_tokens or sum(filter(None, parts)) or None


class _Block(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: _Maybe[str | list[_Block]] = None
    refusal: _Maybe[str] = None


class _Choice(BaseModel):
    message: _Maybe[_Message] = None
    finish_reason: _Word = None


class _Body(BaseModel):
    """The fields of both formats, which do not collide."""

    model: _Word = None
    usage: _Maybe[_Usage] = None
    error: Json = None
    choices: _Maybe[list[_Choice]] = None
    content: _Maybe[list[_Block]] = None
    stop_reason: _Word = None


def read_reply(raw: bytes) -> Reply:
    """Any bytes are some reply."""
    try:
        body = _Body.model_validate_json(raw)
    except ValidationError:
        return Reply(Ending.UNREADABLE)
    choice = (body.choices or [_Choice()])[0]
    message, usage = choice.message or _Message(), body.usage or _Usage()
    content = message.content or body.content or ""
    text = content if isinstance(content, str) else "".join(block.text for block in content)
    text = _unwrapped(text)
    stop = choice.finish_reason or body.stop_reason
    reason = (stop or "").lower()
    signs = {
        Ending.ERROR: body.error,
        Ending.REFUSED: message.refusal or reason in ("refusal", "content_filter"),
        Ending.TRUNCATED: reason in _CUT_OFF and text.strip(),
        Ending.NO_ROOM: reason in _CUT_OFF,
        Ending.UNFINISHED: reason not in _FINISHED and (reason or text.strip()),
        Ending.EMPTY: not text.strip(),
    }
    ending = next((ending for ending, seen in signs.items() if seen), Ending.COMPLETE)
    return Reply(ending, text, body.model, stop, usage.read, usage.completion_tokens or usage.output_tokens)


def _unwrapped(text: str) -> str:
    """Where a server does not enforce the schema, thoughts may come before the JSON, and a code fence around it."""
    text = text.strip()
    if not text.startswith("{") and "</think>" in text:
        text = text.partition("</think>")[2].strip()
    elif text.startswith("<think>"):
        return ""
    if not text.startswith("{") and text.count("```") >= 2:
        return text.partition("```")[2].rpartition("```")[0].removeprefix("json")
    return text
