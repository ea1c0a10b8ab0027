"""Looking at documents as a run would see them, with nothing recorded."""

from dataclasses import dataclass
from pathlib import Path

from canon.app.datasets import read_data
from canon.app.options import Options
from canon.core.errors import ContractError
from canon.core.progress import Progress
from canon.core.records import Json
from canon.core.settings import settings
from canon.index.contract import Contract
from canon.index.library import Library, enforce_contract
from canon.ingest.dataset import Dataset
from canon.record.citations import cite
from canon.record.claims import Citation


@dataclass(frozen=True)
class Found:
    citation: Citation
    score: float
    why: dict[str, float]

    def to_json(self) -> dict[str, Json]:
        return self.citation.to_json() | {"score": self.score, "why": self.why}


def open_dataset(docs: Path, include: list[str] | None, exclude: list[str] | None, progress: Progress) -> Dataset:
    return read_data(docs, tuple(include or ()), tuple(exclude or ()), Options(progress=progress)).dataset


def listing(dataset: Dataset) -> dict[str, Json]:
    documents = (
        {
            "source": source,
            "format": entry.format,
            "language": entry.language,
            "size": entry.size,
            "sha256": entry.sha256,
        }
        for source, entry in dataset.entries.items()
    )
    return {"dataset_hash": dataset.hash, "language": dataset.language, "documents": documents, **omissions(dataset)}


def omissions(dataset: Dataset) -> dict[str, Json]:
    return {"skipped": [item.to_json() for item in dataset.skipped], "warnings": list(dataset.warnings)}


def search(dataset: Dataset, query: str, contract: Contract, scope: str | None, progress: Progress) -> list[Found]:
    if len(query) > (limit := settings().max_question_chars):
        raise ContractError(
            "too_large", f"The query is over the limit of {limit:,} characters (CANON_MAX_QUESTION_CHARS)."
        )
    if not query.strip() or any("\ud800" <= character <= "\udfff" for character in query):
        raise ContractError("bad_query", "The query is empty or not valid text. Give some words to search for.")
    hits = enforce_contract(contract, Library(lambda: dataset, progress).search(query, contract, scope))
    for document in {hit.passage.document for hit in hits}:
        dataset.original(document)  # Like any citation, these are checked against the file as it is now.
    return [Found(cite(hit.passage), hit.score, hit.why) for hit in hits]
