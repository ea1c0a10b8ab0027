"""The passages that lead from a question to its answer, where the answer's own passage has only a part of it.

"In which county is the mall?" may be answered by a passage on the town. The passage that puts the mall in that town
is then cited as the earlier step.
"""

import json
import math
from dataclasses import replace
from functools import cache
from importlib.resources import files

from canon.reason.readers.answer.candidates import Candidate, framed, passages
from canon.reason.readers.answer.overlap import Keywords
from canon.reason.readers.answer.question import Question, names
from canon.reason.readers.answer.two_hop import evenly, how_fully_named
from canon.reason.readers.interface import Proposal, ReaderContext, Reading
from canon.reason.readers.weights import LogisticModel
from canon.reason.steps.chain import stated
from canon.reason.steps.scope import in_scope
from canon.record.claims import Status
from canon.record.documents import Passage

WEIGHTS = "bridges.json"
_HITS, _MOST_CITED = 8, 3


def with_bridges(reading: Reading, question: str, context: ReaderContext) -> Reading:
    main = reading.proposals[0] if reading.status is Status.ANSWERED and len(reading.proposals) == 1 else None
    if main is None or main.role or main.calculation or main.defects or not main.quotes or len(in_scope(context)) < 2:
        return reading
    cited = passages_of(main)
    found = chosen(candidates(question, cited, context), cited, _model())
    links = tuple(stated("On the way", passage, None, None, main.confidence) for passage in found)
    return replace(reading, proposals=(replace(main, builds_on=(*main.builds_on, *links)),)) if links else reading


def passages_of(claim: Proposal) -> list[Passage]:
    """The first of each quote."""
    return [next(one for one in quote.document.passages if one.span[1] > quote.span[0]) for quote in claim.all_quotes]


def chosen(found: list[Candidate], cited: list[Passage], model: LogisticModel) -> list[Passage]:
    """None unless the answer then rests on two documents."""
    rated = sorted(((model.confidence(one.features), one.passage) for one in found), key=lambda pair: -pair[0])
    likely = [passage for share, passage in rated if share >= model.threshold][: max(0, _MOST_CITED - len(cited))]
    return likely if len({passage.document.source for passage in (*cited, *likely)}) > 1 else []


def candidates(question: str, cited: list[Passage], context: ReaderContext) -> list[Candidate]:
    """What a search for the question finds, and one for its other words with the answer's names. Also the sentence
    that opens each of those documents, as it says what the document is about."""
    asked, answer = Question(question), cited[0]
    if not asked.names or len(cited) >= _MOST_CITED:
        return []
    searching = replace(context, contract=context.contract.by_words().but(top_k=_HITS), examples=())
    first = list(passages(searching.search(question)))
    wording, known = Keywords.of(asked.topic, [answer, *first]), " ".join(map(framed, cited))
    language, rest = wording.language, wording.without(framed(answer))
    new_names = " ".join(name for name in names(f". {framed(answer)}") if not name[0].isdigit())
    bridge, named = evenly(new_names, language).without(question), rest.within(" ".join(asked.names))
    second = list(passages(searching.search(f"{rest.part(question)} {bridge.part(new_names)}"))) if rest.weights else []
    openings = [passage.document.passages[0] for passage in (answer, *first, *second)]
    by_place = {(passage.document.source, passage.number): passage for passage in (*openings, *first, *second)}
    ranks = [{(p.document.source, p.number): 1 / rank for rank, p in enumerate(hits, 1)} for hits in (first, second)]
    best = [{source: rank for (source, _), rank in reversed(own.items())} for own in ranks]
    found = []
    for place in by_place.keys() - {(passage.document.source, passage.number) for passage in cited}:
        passage = by_place[place]
        text, is_beside = framed(passage), passage.document.source == answer.document.source
        features = {
            "rank": ranks[0].get(place, 0),
            "second_rank": ranks[1].get(place, 0),
            "document_rank": best[0].get(place[0], 0),
            "document_second_rank": best[1].get(place[0], 0),
            "opens": float(passage.number == 0),
            "beside": float(is_beside),
            "document_cited": float(any(other.document.source == place[0] for other in cited)),
            "already_covered": wording.share(known),
            "covers": wording.share(passage.text),
            "adds": rest.share(passage.text),
            "adds_names": named.share(text),
            "asked_for": how_fully_named(passage, question, language),
            "answer_asked_for": how_fully_named(answer, question, language),
            "named_by_answer": 0 if is_beside else how_fully_named(passage, answer.text, language),
            "names_answer": 0 if is_beside else how_fully_named(answer, passage.text, language),
            "shared_names": 0 if is_beside else math.log1p(bridge.total - bridge.without(text).total),
        }
        found.append(Candidate(passage, features))
    return sorted(found, key=lambda one: (one.passage.document.source, one.passage.number))


@cache
def _model() -> LogisticModel:
    return LogisticModel.model_validate(json.loads(files(__package__).joinpath(WEIGHTS).read_bytes()))
