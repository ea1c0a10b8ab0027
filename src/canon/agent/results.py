"""The results of a brief's questions. They are kept with its submission, and its text and its memo are made of them."""

from collections.abc import Sequence
from contextlib import suppress

from canon.agent.memo.facts import Fact
from canon.core.blobs import Blobs, MissingBlobError
from canon.core.records import Record
from canon.record.citations import cite, kept_excerpt
from canon.record.claims import Citation, Claim, Place, Status
from canon.record.doubt import Gap


class BriefResult(Record):
    question: str
    source: str = ""
    """Empty where it is of all documents together."""
    status: Status = Status.INSUFFICIENT
    claims: tuple[int, ...] = ()
    """Their places among the submission's claims, each after those that introduce it."""
    is_reworded: bool = False
    """Whether a chat model wrote any of them."""
    gap: Gap | None = None
    nearest: Place | None = None
    caution: str | None = None
    see_also: tuple[str, ...] = ()
    """The numbers of further clauses on the subject."""


class BriefResults(Record):
    results: tuple[BriefResult, ...]
    alerts: tuple[str, ...] = ()
    """What the brief leaves out."""

    def facts(self, step: int, claims: Sequence[Claim], blobs: Blobs) -> list[Fact]:
        return [_fact(result, step, [claims[number] for number in result.claims], blobs) for result in self.results]


def _fact(result: BriefResult, step: int, claims: Sequence[Claim], blobs: Blobs) -> Fact:
    marked = next((claim for claim in claims if claim.mark), None)
    places = dict.fromkeys(place for claim in claims for place in claim.quotes) or filter(None, [result.nearest])
    quotes: list[Citation] = []
    for place in places:
        mark = marked.mark.span if marked and marked.mark and marked.quotes[0] == place else None
        with suppress(MissingBlobError):  # A bundle withholds the documents that are not cited.
            quotes.append(cite(kept_excerpt(blobs, place), mark))
    if marked and marked.mark:
        answer = kept_excerpt(blobs, marked.mark).text
    elif result.is_reworded:
        answer = " ".join(claim.statement for claim in claims)
    else:
        answer = quotes[0].quote if claims else ""
    return Fact(
        step,
        result.source,
        result.question,
        result.status,
        answer=answer,
        value=marked.value if marked else None,
        gap=result.gap,
        quotes=tuple(quotes),
        caution=result.caution,
        see_also=result.see_also,
    )
