"""Finding more support for a claim, where a problem demands more than the reader gave."""

from dataclasses import replace

from canon.readers.context import TracingDesk
from canon.readers.interface import Proposal, Reader, Reading


def places(proposal: Proposal) -> set[object]:
    """The distinct passages that a proposal rests on, through earlier claims too."""
    own: set[object] = {(quote.document.source, quote.span) for quote in proposal.quotes}
    return own.union(*map(places, proposal.builds_on))


def corroborated(question: str, reading: Reading, reader: Reader, context: TracingDesk, required: int) -> Reading:
    """Read again without the passages already quoted, for as long as that gives the same verdict from new ones."""
    while len(reading.proposals) == 1 and len(places(main := reading.proposals[0])) < required:
        context.set_aside = main.quotes
        again = reader.read(question, context)
        faulty = tuple(filter(context.review, again.proposals))
        reading = replace(reading, withdrawn=reading.withdrawn + again.withdrawn + faulty)
        if faulty or _verdict(again) != _verdict(reading):
            break
        quotes = (quote for proposal in again.proposals for quote in proposal.quotes)
        if not (fresh := tuple(quote for quote in quotes if not context.is_set_aside(quote))):
            break
        reading = replace(reading, proposals=(replace(main, quotes=main.quotes + fresh),))
    return reading


def _verdict(reading: Reading) -> object:
    return reading.status, (reading.answer or "").casefold().rstrip(".").split()
