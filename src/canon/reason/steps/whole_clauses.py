"""Questions that ask for clauses as they stand: one by its number, a definition by its term, or all on a subject."""

import re
from collections.abc import Callable, Iterator

from canon.reason.readers.answer.overlap import keys
from canon.reason.readers.interface import Doubt, ReaderContext, Reading
from canon.reason.steps.agreement import Agreement, agreement_of, term_key
from canon.reason.steps.chain import Found, link_at, stated
from canon.reason.steps.following import REFERENCE, Follower
from canon.reason.steps.typed import VALUE_TYPES
from canon.record.claims import Listing, Status
from canon.record.documents import BlockKind, Excerpt, Passage, enclosing
from canon.record.doubt import SURE
from canon.record.plan import AnswerType

_THE_CLAUSE = re.compile(
    r"(?:what\s+(?:does|do|is\s+in|is)|(?:show|give)(?:\s+me)?|quote|read)?\s*(?P<reference>\S.*?)"
    r"(?:\s+of\s+(?:the|this)\s+\w+)?(?:\s+(?:say|state|provide|cover|contain|require|about))?\W*?[?.]?",
    re.IGNORECASE,
)
_THE_TERM = re.compile(
    r"(?:what\s+(?:is|are|does|do)(?:\s+(?:meant\s+by|the\s+(?:meaning|definition)\s+of))?|how\s+(?:is|are)|define)"
    r"(?:\s+(?:the\s+term|the|an?))?\s+[\"“']?(?P<term>.+?)[\"”']?(?:\s+(?:mean|defined))?\W*",
    re.IGNORECASE,
)
_ALL_OF_THEM = re.compile(
    r"^(?:\w+\s+){0,3}?(?:every|each|all(?:\s+of)?(?:\s+the)?)\s+(?:\w+\s+)?(?:clause|provision|right|section)s?\b",
    re.I,
)
_ABOUT_THE_ASKING = (
    "list find show give every each clause provision section right agreement contract party deal relate concern cover "
    "say mention subject"
)
_A_RIGHT = re.compile(r"\brights?\s+to\s+(?P<verb>\w+)", re.IGNORECASE)
_GRANTING = r"\b(?:may|can|right|option|entitled|free|discretion)\b"
_RELEVANT = 1.0
"""Of the reranker's logit."""
_MOST_CLAUSES = 40
_LONGEST_CLAUSE = 5000


def clause_number(question: str) -> str | None:
    """Of a question that asks for nothing but that clause."""
    asked = _THE_CLAUSE.fullmatch(question.strip())
    reference = asked and REFERENCE.fullmatch(asked["reference"])
    return ("".join((reference["clause"] or "").split()) or reference["schedule"]) if reference else None


def numbered_clause(number: str, agreement: Agreement, context: ReaderContext) -> Found:
    """A neighbour of the clause would be a wrong answer, so where it is not found no reader is asked."""
    if place := agreement.clause(number):
        return link_at("", agreement, place, None, 0.99, context, is_whole=True)
    around = next(filter(None, (agreement.clause(outer) for outer in reversed(enclosing(number)[:-1]))), None)
    nearest = (agreement.excerpt(around),) if around else ()
    context.look_up("structure", nearest)
    return (
        Reading(Status.INSUFFICIENT, nearest=nearest, doubt=Doubt.UNSURE)
        if agreement.document.outline.clauses
        else None
    )


def term_asked_for(question: str) -> str | None:
    asked = _THE_TERM.fullmatch(question.strip())
    return " ".join(asked["term"].split()) if asked else None


def definition(term: str, kind: AnswerType, agreement: Agreement, follower: Follower) -> Found:
    """Of a term that is defined in so many words, or that the question too writes with a capital."""
    is_a_name, term = term[0].isupper(), term_key(term)
    homes = (*follower.family, agreement)
    verbs = (home.text[one.name[1] : one.meaning[0]] for home in homes for one in home.definitions.get(term, ()))
    is_defined = any(re.search(r"\bmean|\bdefined|\brefer", verb) or (is_a_name and not verb) for verb in verbs)
    if not is_defined:
        return None
    value = follower.meaning(agreement, term, kind) if kind in VALUE_TYPES else None
    return value or (None if kind in VALUE_TYPES else follower.meaning(agreement, term, AnswerType.TEXT))


def asks_for_every_clause(question: str, given: AnswerType) -> bool:
    return given is AnswerType.CLAUSES or (given is AnswerType.TEXT and bool(_ALL_OF_THEM.search(question)))


def every_clause(question: str, read: Callable[[str, ReaderContext], Reading], context: ReaderContext) -> Reading:
    """What the reader cites, and the passages that have the subject's words and rank well."""
    reading = read(question, context)
    if any(proposal.defects for proposal in reading.proposals):
        return reading
    quotes: list[Excerpt] = list(_on_the_subject(question, context))
    for proposal in [one for one in reading.proposals if one.confidence >= SURE or not quotes]:
        quotes += [*proposal.quotes[:1], *(quote for quote in proposal.quotes[1:] if quote.text.endswith("."))]
    outermost: list[Excerpt] = []
    for clause in sorted(map(_whole_clause, quotes), key=lambda one: (one.document.source, one.span[0], -one.span[1])):
        last = outermost[-1] if outermost else None
        if not last or last.document.source != clause.document.source or clause.span[1] > last.span[1]:
            outermost.append(clause)
    if not outermost:
        return reading
    context.look_up("clauses", outermost)
    confidence = reading.confidence or min((one.confidence for one in reading.proposals), default=0.5)
    links = tuple(stated("", clause, None, None, confidence) for clause in outermost[:_MOST_CLAUSES])
    is_sure = bool(reading.proposals) and len(outermost) <= _MOST_CLAUSES
    return Reading(
        Status.ANSWERED,
        None,
        confidence,
        links,
        doubt=reading.doubt if is_sure else Doubt.UNSURE,
        listing=Listing.CLAUSES,
    )


def _on_the_subject(question: str, context: ReaderContext) -> Iterator[Passage]:
    """The passages that have the subject's words, in each document that a search returns, and those that rank high."""
    hits, right = context.search(question), _A_RIGHT.search(question)
    yield from (hit.passage for hit in hits if (context.contract.logit_of(hit) or 0) > _RELEVANT and not right)
    for document in dict.fromkeys(hit.passage.document for hit in hits):
        language = document.outline.language
        subject = set(keys(question, language)) - set(keys(_ABOUT_THE_ASKING, language))
        for passage in (one for one in document.passages if one.block.kind is not BlockKind.HEADING):
            text = f"{passage.lead_in} {passage.text}"
            title = "".join(map(document.slice, passage.block.headings[-1:]))
            held = subject.intersection(keys(text if right else f"{title} {text}", language))
            is_granted = not right or re.search(rf"{_GRANTING}[^;]{{0,200}}?\b{right['verb']}\b", text, re.IGNORECASE)
            if subject and 3 * len(held) > 2 * len(subject) and is_granted:
                yield passage


def _whole_clause(quote: Excerpt) -> Excerpt:
    """The smallest numbered clause that reads by itself. Without numbers, the paragraph with its list."""
    agreement = agreement_of(quote.document)
    start, end = agreement.range_of(quote)
    for number in reversed(enclosing(quote.clause or "")):
        place = agreement.clause(number)
        if not place or start < place[0] or end > place[1] + 1 or place[1] - place[0] > _LONGEST_CLAUSE:
            continue
        if not re.match(r"\S+\s+[a-z]", agreement.text[place[0] : place[0] + 30]):
            return agreement.excerpt(place)
    first, last = agreement.passage_at(start).block, agreement.passage_at(end - 1).block
    paragraph = agreement.range_of(Excerpt(quote.document, (first.sentences[0][0], last.sentences[-1][1])))
    is_short = paragraph[1] - paragraph[0] <= _LONGEST_CLAUSE
    return agreement.excerpt(agreement.with_its_list(paragraph if is_short else (start, end)))
