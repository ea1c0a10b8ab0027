"""`canon.ask` and `canon.check`."""

import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypedDict, Unpack

from canon.app.ask import AskRequest, inquire
from canon.app.declarations import load_policy
from canon.app.options import Options
from canon.app.recording import raise_if_stopped_by_hand
from canon.core.calls import CUSTOM
from canon.core.custom import CustomReader, CustomRetriever
from canon.core.records import without_none
from canon.reason.readers.interface import ReadingKind
from canon.review.results import Run

AnyPath = str | os.PathLike[str]
Item = str | Mapping[str, str | int | None]
Items = Item | Iterable[Item] | os.PathLike[str]


class Choices(TypedDict, total=False):
    """Each is the command-line option of the same name."""

    reader: str | CustomReader
    column: str
    each: bool
    each_folder: bool
    we: str
    learn_from: str
    policy: AnyPath
    min_confidence: float
    mode: str
    top_k: int
    base_url: str
    include: Iterable[str]
    exclude: Iterable[str]
    dataset_id: str
    name: str
    db_path: AnyPath
    tenant_id: str
    workers: int
    cluster: str
    retriever: str | CustomRetriever


def ask(docs: AnyPath, questions: Items, *more: Item, **choices: Unpack[Choices]) -> Run:
    """Answer questions from a folder of documents, and record the run.

    `questions` is a question, a list of them, or the `Path` of a file of them. A question may be a mapping with
    `question` and optionally `id` and `scope`. Bad input raises `ContractError`. A run that fails raises nothing:
    its `status` and `error` say so, and its other results stand.
    """
    return _inquire(ReadingKind.ANSWER, docs, questions, more, choices)


def check(docs: AnyPath, statements: Items, *more: Item, **choices: Unpack[Choices]) -> Run:
    """Check whether the documents support or contradict statements. Otherwise as `ask`."""
    return _inquire(ReadingKind.CHECK, docs, statements, more, choices)


def _inquire(job: ReadingKind, docs: AnyPath, items: Items, more: tuple[Item, ...], choices: Choices) -> Run:
    if strangers := sorted(choices.keys() - Choices.__optional_keys__):
        raise TypeError(f"unexpected keyword argument {strangers[0]!r}")
    given = without_none(choices)
    for key in given.keys() & {"include", "exclude"}:
        given[key] = (given[key],) if isinstance(given[key], str) else tuple(given[key])
    policy_file = Path(given.pop("policy")) if "policy" in given else None
    policy = load_policy(policy_file) if policy_file else None
    db_path = Path(given.pop("db_path")) if "db_path" in given else None
    how = {key: given.pop(key) for key in ("name", "tenant_id", "workers", "cluster") if key in given}
    functions: dict[str, Any] = {}
    for key, prefix in (("reader", CUSTOM), ("retriever", "")):
        if callable(function := given.get(key)):
            name = getattr(function, "__name__", "")
            name = name if name.isidentifier() and name not in functions else key
            functions[name], given[key] = function, prefix + name
    options = Options(db_path, steps=functions, **how)
    file, items = (Path(items), ()) if isinstance(items, os.PathLike) else (None, items)
    first = (items,) if isinstance(items, str | Mapping) else items
    given["column_name"] = given.pop("column", None)
    request = AskRequest(job, Path(docs), [*first, *more], file, **given).without(policy_file)
    for warning in request.question_file.warnings:
        warnings.warn(warning, stacklevel=3)
    run = inquire(request, options, policy)
    raise_if_stopped_by_hand(run)
    return Run.of(run)
