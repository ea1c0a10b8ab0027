"""Questions and statements with their right answers: a folder of `docs/` and `cases.jsonl`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import PositiveInt, model_validator

from canon.core.config_files import parse_json, read_config, validate
from canon.core.errors import ContractError
from canon.core.progress import Progress
from canon.core.records import Record, Span
from canon.ingest.dataset import Dataset, scan
from canon.reason.readers.interface import ReadingKind
from canon.record.claims import Place, Status
from canon.record.plan import Subject

_PACKAGED = Path(__file__).with_name("suites")
_EXPECTATIONS = {
    ReadingKind.ANSWER: (Status.ANSWERED, Status.CONFLICTING, Status.INSUFFICIENT),
    ReadingKind.CHECK: (Status.SUPPORTED, Status.CONTRADICTED, Status.CONFLICTING, Status.INSUFFICIENT),
}


class Gold(Record):
    """Where the right evidence lies: at a span of bytes, at a quote, or anywhere in the source."""

    source: str
    span: Span | None = None
    quote: str | None = None

    def overlaps(self, place: Place) -> bool:
        start, end = self.span or place.span
        return place.source == self.source and place.span[0] < end and start < place.span[1]


class GoldCase(Record):
    id: str | int
    question: str | None = None
    statement: str | None = None
    scope: str | None = None
    expect: Status
    answers: tuple[str, ...] = ()
    evidence: tuple[Gold, ...] = ()
    sources_needed: PositiveInt = 1

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if bool((self.question or "").strip()) == bool((self.statement or "").strip()):
            raise ValueError("give either a question or a statement")
        if self.expect not in _EXPECTATIONS[self.job]:
            raise ValueError(f"expect one of: {', '.join(_EXPECTATIONS[self.job])}")
        sources = {gold.source for gold in self.evidence}
        if self.expect is not Status.INSUFFICIENT and len(sources) < self.sources_needed:
            raise ValueError(f"give the evidence, from at least {self.sources_needed} source(s)")
        return self

    @property
    def job(self) -> ReadingKind:
        return ReadingKind.ANSWER if (self.question or "").strip() else ReadingKind.CHECK

    @property
    def subject(self) -> Subject:
        return Subject(self.id, self.question if self.job is ReadingKind.ANSWER else self.statement, self.scope or None)


@dataclass(frozen=True)
class Suite:
    name: str
    dataset: Dataset
    cases: tuple[GoldCase, ...]
    """All their gold evidence has a span."""


def load_suite(name: str, progress: Progress) -> Suite:
    """The folder at this path, or else the packaged suite of this name."""
    packaged = {path.name: path for path in sorted(_PACKAGED.iterdir())}
    folder = Path(name) if Path(name, "cases.jsonl").exists() else packaged.get(name)
    if folder is None:
        raise ContractError(
            "bad_suite",
            f"{name!r} is no folder with problems.jsonl, or with cases.jsonl and docs/. "
            f"The packaged suites are: {', '.join(packaged)}.",
        )
    path = folder / "cases.jsonl"
    lines = enumerate(read_config(path, "suite").splitlines(), 1)
    rows = {f"{path}, line {number}": line for number, line in lines if line.strip()}
    parsed = {where: validate(GoldCase, parse_json(row, "suite", where), "suite", where) for where, row in rows.items()}
    if not parsed:
        raise ContractError("bad_suite", f"{path} holds no case. Give one JSON object a line.")
    dataset = scan(folder / "docs", progress=progress)
    cases: dict[str, GoldCase] = {}
    for where, case in parsed.items():
        try:
            if str(case.id) in cases:
                raise ContractError("bad_suite", f"The id {case.id!r} is used twice.")
            dataset.matching(case.subject.scope)
            cases[str(case.id)] = case.but(evidence=tuple(_placed(gold, dataset) for gold in case.evidence))
        except ContractError as error:
            raise ContractError("bad_suite", f"{where}: {error}") from error
    return Suite(folder.resolve().name, dataset, tuple(cases.values()))


def _placed(gold: Gold, dataset: Dataset) -> Gold:
    text = dataset.document(gold.source).text
    if gold.span:
        if not 0 <= gold.span[0] < min(gold.span[1], len(text)):
            message = f"{list(gold.span)} is no range of the {len(text)} bytes of {gold.source}."
            raise ContractError("bad_suite", message)
        return gold
    quote = gold.quote.encode() if gold.quote else text
    if (count := text.count(quote)) != 1:
        raise ContractError("bad_suite", f"The quote occurs {count} times in {gold.source}; it has to occur once.")
    return gold.but(span=(text.index(quote), text.index(quote) + len(quote)))
