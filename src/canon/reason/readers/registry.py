"""From a reader's name to the reader, and from a reader to the JSON that a plan stores."""

from dataclasses import dataclass
from importlib import import_module

from canon.core.config_files import merged, unknown, validate
from canon.core.errors import ContractError
from canon.core.records import Json, without_none
from canon.core.settings import chat_url
from canon.reason.readers.interface import Reader, ReadingKind


@dataclass(frozen=True)
class _Row:
    kind: str
    """What a plan calls it. Never rename one."""
    names: tuple[str, ...]
    """One that ends in `:MODEL` gives the reader its `provider`, `model` and `job`; `:NAME`, its `name` and `job`."""
    jobs: tuple[ReadingKind, ...]
    module: str
    reader: str

    def load(self) -> type[Reader]:
        found: type[Reader] = getattr(import_module(f"{__package__}.{self.module}"), self.reader)
        return found


_ROWS = (
    _Row("local", ("local",), (ReadingKind.ANSWER,), "answer.local", "LocalReader"),
    _Row("local_check", ("local",), (ReadingKind.CHECK,), "check.local", "LocalChecker"),
    _Row("local_small", ("local:small",), (ReadingKind.ANSWER,), "answer.local", "SmallReader"),
    _Row("local_small_check", ("local:small",), (ReadingKind.CHECK,), "check.local", "SmallChecker"),
    _Row("lexical", ("lexical",), (ReadingKind.ANSWER,), "answer.lexical", "LexicalReader"),
    _Row("lexical_check", ("lexical",), (ReadingKind.CHECK,), "check.lexical", "LexicalChecker"),
    _Row("chat", ("openai:MODEL", "anthropic:MODEL"), tuple(ReadingKind), "chat.reader", "ChatReader"),
    _Row(
        "local_then_chat",
        ("local+openai:MODEL", "local+anthropic:MODEL"),
        tuple(ReadingKind),
        "chat.local_first",
        "LocalFirstReader",
    ),
    _Row("custom", ("custom:NAME",), tuple(ReadingKind), "custom", "FunctionReader"),
)

NAMES = tuple(dict.fromkeys(name for row in _ROWS for name in row.names))


def choose(
    name: str,
    job: ReadingKind,
    *,
    base_url: str | None = None,
    min_confidence: float | None = None,
    mode: str | None = None,
    top_k: int | None = None,
    retriever: str | None = None,
    options: dict[str, Json] | None = None,
) -> Reader:
    """The named reader. `options` overrides its other fields; a nested one changes only the keys that it gives."""
    name = name.strip()
    provider, model = _parts(name)
    reader, is_custom = reader_class(name, job), provider == "custom"
    identity = {"name": model} if is_custom else {"provider": provider.removeprefix("local+"), "model": model}
    named = identity | {"job": job} if model else {}
    if mode and retriever:
        raise ContractError("bad_usage", "Give --mode or --retriever, not both: a retriever takes the mode's place.")
    custom = {"mode": "lexical", "retriever": {"name": retriever}} if retriever else {}
    retrieval = without_none({"mode": mode, "top_k": top_k}) | custom
    flags = without_none({"base_url": base_url, "min_confidence": min_confidence, "retrieval": retrieval or None})
    given = merged(options or {}, flags)
    if "base_url" in reader.model_fields and (url := chat_url(identity["provider"])):
        given = {"base_url": url} | given  # The plan names the server, so that one's replies are never another's.
    known = [field for field in reader.model_fields if field not in named]
    if wrong := [key for key in given if key not in known]:
        raise ContractError("bad_reader", f"{unknown(f'option of the {name} reader', wrong[0], known)}.")
    fields = reader.model_fields
    defaults = {key: fields[key].get_default(call_default_factory=True) for key in given}
    nested = {key: default.to_json() for key, default in defaults.items() if hasattr(default, "to_json")}
    return validate(reader, merged(nested, given) | named, "reader", f"The {name} reader")


def reader_class(name: str, job: ReadingKind) -> type[Reader]:
    provider, model = _parts(name)
    form = provider + ("" if not model else ":NAME" if provider == "custom" else ":MODEL")
    row = next((row for row in _ROWS if form in row.names and job in row.jobs), None)
    if row is None:
        raise ContractError("unknown_reader", f"{unknown('reader', name, NAMES)}.")
    return row.load()


def _parts(name: str) -> tuple[str, str]:
    """The provider in lower case, and the model or function, if the name has one."""
    name = name.strip()
    provider, _, model = (name, "", "") if name.lower() == "local:small" else name.partition(":")
    return provider.lower(), model


def job_of(reader: Reader) -> ReadingKind:
    jobs = next((row.jobs for row in _ROWS if row.reader == type(reader).__name__), (ReadingKind.ANSWER,))
    return ReadingKind(getattr(reader, "job", jobs[0]))


def checker_for(reader: Reader) -> Reader:
    """The reader of the same name that checks statements."""
    if "job" in type(reader).model_fields:
        return reader.but(job=ReadingKind.CHECK)
    name = next(row.names[0] for row in _ROWS if row.reader == type(reader).__name__)
    return choose(name, ReadingKind.CHECK).but(retrieval=reader.retrieval)


def dump(reader: Reader) -> dict[str, Json]:
    home = type(reader).__module__, type(reader).__name__
    for row in _ROWS:
        if home == (f"{__package__}.{row.module}", row.reader):
            return {"kind": row.kind, **reader.to_json()}
    raise ContractError("unknown_reader", f"{unknown('reader', home[1], NAMES)}.")


def restore(stored: Json) -> Reader:
    kind = stored.get("kind") if isinstance(stored, dict) else None
    row = next((row for row in _ROWS if row.kind == kind), None)
    if row is None:
        raise ContractError("unknown_reader", f"{unknown('kind of reader', str(kind), (row.kind for row in _ROWS))}.")
    fields = {key: value for key, value in stored.items() if key != "kind"}
    return validate(row.load(), fields, "reader", "The stored reader")
