"""A function of the user's as a recorded call, and the passages that such a retriever chooses."""

import logging
import re
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import deepcopy
from itertools import islice, zip_longest
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import TypeAdapter

from canon.core.calls import CUSTOM, Call, Entropy, EntropySource, Magnitude, Recorder, Tool
from canon.core.custom import Query, Quote
from canon.core.errors import CanonError, ContractError
from canon.core.records import Json, Record
from canon.record.documents import Document, Passage
from canon.record.entropy import INTENT_NEEDED

if TYPE_CHECKING:
    from canon.ingest.dataset import Dataset

Functions = Mapping[str, Callable[..., Any]]
Reply = TypeVar("Reply")
_log = logging.getLogger("canon")


class Function(Record):
    """How a plan describes a function of the user's. The code comes from `--steps`, and never from here."""

    name: str
    params: dict[str, Json] = {}
    source: EntropySource | None = None
    """Of its entropy. With none, the function is declared repeatable."""
    magnitude: Magnitude = Magnitude.LOW

    def tool(self) -> Tool:
        source = self.source
        entropy = Entropy(source=source, intent=INTENT_NEEDED[source], magnitude=self.magnitude) if source else None
        return Tool(name=CUSTOM + self.name, version="", entropy=entropy, external=True)

    def replies(self, kind: type[Reply], functions: Functions, query: Query, given: object) -> list[Reply]:
        """What it returns or raises may repeat a document, so that goes to the log and stays out of the error."""
        function, adapter = functions.get(self.name), TypeAdapter(kind)
        if function is None:
            raise ContractError("unknown_step", f"No function {self.name!r} was given. Name its file with --steps.")
        try:
            returned = function(deepcopy(query), given)
            if isinstance(returned, Iterable):
                returned = list(islice(returned, query.top_k if kind is Quote else None))
        except (Exception, SystemExit) as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            _log.warning("%s raised %r at %s, line %s.", self.name, error, place.filename, place.lineno)
            raise CanonError("call_failed", f"The call to {self.name} raised {type(error).__name__}.") from error
        try:
            return [adapter.validate_json(adapter.dump_json(one, warnings="error"), strict=True) for one in returned]
        except (TypeError, ValueError) as error:
            _log.warning("%s returned %.500r.", self.name, returned)
            message = f"{self.name} has to return a list of canon.{kind.__name__}, with fields of the right types."
            raise CanonError("bad_reply", message) from error


class _Texts(Mapping[str, str]):
    def __init__(self, dataset: "Dataset", scope: str | None) -> None:
        self._dataset, self._sources = dataset, dict.fromkeys(dataset.matching(scope))

    def __getitem__(self, source: str) -> str:
        if source not in self:
            raise KeyError(source)
        return self._dataset.document(source).text.decode()

    def __contains__(self, source: object) -> bool:
        return source in self._sources

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)


def chosen_passages(
    retriever: Function,
    functions: Functions,
    dataset: "Dataset",
    calls: Recorder,
    text: str,
    top_k: int,
    scope: str | None,
) -> list[Passage]:
    """One sentence of each quote comes before any quote's second, so that a long quote cannot crowd out the others."""

    def act() -> Json:
        texts, found = _Texts(dataset, scope), []
        query = Query(text=text, job="search", top_k=top_k, params=retriever.params)
        for number, quote in enumerate(retriever.replies(Quote, functions, query, texts), 1):
            passages = _holding(dataset.document(quote.source), quote.text) if quote.source in texts else []
            if not passages:
                _log.warning("%s returned %.500r.", retriever.name, quote)
                fault = "is not in its document, word for word" if quote.source in texts else "is of no source in scope"
                raise CanonError("retrieval_contract", f"Quote {number} of the retriever {retriever.name} {fault}.")
            found.append(sorted(passages, key=lambda passage: -len(_words(passage.text) & _words(text))))
        places = ((one.document.source, one.number) for turn in zip_longest(*found) for one in turn if one)
        return list(dict.fromkeys(places))[:top_k]

    request = {"query": text, "top_k": top_k, "scope": scope, "params": retriever.params}
    places = calls.call(Call(retriever.tool(), request, {"top_k": top_k, "scope": scope}), act)
    documents = {source: dataset.document(source) for source in dict(places)}
    return [documents[source].passages[number] for source, number in places]


def _holding(document: Document, quote: str) -> list[Passage]:
    """The sentences that the quote touches, wherever it stands. Only white space may differ."""
    text, spans, at, offset = document.text.decode(), [], 0, 0
    for match in re.finditer(r"\s+".join(map(re.escape, quote.split())), text) if quote.strip() else ():
        offset += len(text[at : match.start()].encode())
        at = match.start()
        spans.append((offset, offset + len(match[0].encode())))
    return [p for p in document.passages if any(start < p.span[1] and p.span[0] < end for start, end in spans)]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
