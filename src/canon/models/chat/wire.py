"""What each chat provider is sent, and what its replies mean. No network here."""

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
    turns: tuple[Turn, ...]
    reply_schema: dict[str, Json]


class Ending(StrEnum):
    """How a reply ended. Each but the first is an error's code."""

    COMPLETE = "complete"
    TRUNCATED = "chat_truncated"
    NO_ROOM = "chat_out_of_tokens"
    REFUSED = "chat_refused"
    EMPTY = "chat_empty"
    ERROR = "chat_error_reply"
    UNREADABLE = "chat_unreadable"


@dataclass(frozen=True)
class Reply:
    ending: Ending
    text: str = ""
    model: str | None = None
    stop_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


def request_body(provider: Provider, prompt: Prompt, max_tokens: int, *, hosted: bool) -> dict[str, Json]:
    turns = [turn.to_json() for turn in prompt.turns]
    if provider is Provider.ANTHROPIC:
        output = {"format": {"type": "json_schema", "schema": _unbounded(prompt.reply_schema)}}
        return {"system": prompt.system, "messages": turns, "max_tokens": max_tokens, "output_config": output}
    system = prompt.system
    shape: Json = {
        "type": "json_schema",
        "json_schema": {"name": "reply", "strict": True, "schema": prompt.reply_schema},
    }
    if provider is Provider.DEEPSEEK:  # It promises JSON, but takes no schema.
        system, shape = f"{system}\nThe JSON schema: {encode(prompt.reply_schema).decode()}", {"type": "json_object"}
    # OpenAI's newer models refuse the old name, and some compatible servers ignore the new one.
    limit = "max_completion_tokens" if hosted and provider is Provider.OPENAI else "max_tokens"
    return {"messages": [{"role": "system", "content": system}, *turns], limit: max_tokens, "response_format": shape}


def _unbounded(schema: Json) -> Json:
    """Anthropic takes no bound on a list."""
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


class _Message(BaseModel):
    content: _Maybe[str] = None
    refusal: _Maybe[str] = None


class _Choice(BaseModel):
    message: _Maybe[_Message] = None
    finish_reason: _Word = None


class _Block(BaseModel):
    text: str = ""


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
    text = message.content or "".join(block.text for block in body.content or ())
    stop = choice.finish_reason or body.stop_reason
    cut_off = stop in ("length", "max_tokens", "model_context_window_exceeded")
    signs = {
        Ending.ERROR: body.error,
        Ending.REFUSED: message.refusal or stop in ("refusal", "content_filter"),
        Ending.TRUNCATED: cut_off and text.strip(),
        Ending.NO_ROOM: cut_off,
        Ending.EMPTY: not text.strip(),
    }
    ending = next((ending for ending, seen in signs.items() if seen), Ending.COMPLETE)
    spent = usage.prompt_tokens or usage.input_tokens, usage.completion_tokens or usage.output_tokens
    return Reply(ending, text, body.model, stop, *spent)
