"""Reading a contract together with its amendments, with any reader.

The contract is read first, then each amendment on its own, oldest first. An amendment's answer takes over only where
it says that it changes something and points at the passage in force. Any weaker sign gives a conflict, with the
amendment first, so that a person decides.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from canon.reason.readers.interface import Gap, Proposal, ReaderContext, Reading
from canon.record.claims import Status
from canon.record.documents import Document, Excerpt, Passage
from canon.text.clause_numbers import opening_number, overlap, references
from canon.text.quantities import Date, Match, Quantity, Value, compare, values
from canon.text.words import terms

_KIND = (
    r"(?:amendment|addendum|variation|modification|side letter|change order|supplemental agreement|amending agreement"
    r"|amended and restated|nachtrag|avenant|adenda)"
)
_NAMED = re.compile(rf"(?<![a-z])(?:{_KIND}|amend|amdt)(?:e?s)?(?![a-z])")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_NUMBERED = re.compile(
    rf"({'|'.join(_ORDINALS)}|\b\d\d?(?=st|nd|rd|th))\w* {_KIND}|{_KIND} ?(?:no|nr|number)?[. #]*(\d\d?)\b(?![ ./]\d)"
)
_CHANGES = re.compile(
    r"\b(?:amend(?:s|ed)?|replac|supersed|substitut|delet|struck|strik|restated|instead|in place of|in lieu|no longer"
    r"|(?:is|are|be|hereby) (?:chang|modifi|vari|extend|increas|reduc|shorten|rais|lower|remov|revis)"
    r"|shall (?:now )?read|ceases? to apply|ersetzt|geändert|remplac|modifié)",
    re.IGNORECASE,
)
_UNCHANGED = re.compile(
    r"\b(?:except as|save as|other than as|all other|full force|unchanged|unaffected|as amended|whereas|wish to)\b",
    re.IGNORECASE,
)
_OPENING_BYTES = 1500
_TITLE_WORDS = 14
_SAME_WORDING = 0.6
_CLAUSE_BLOCKS = 6


def read_amended(read: Callable[[str, ReaderContext], Reading], question: str, context: ReaderContext) -> Reading:
    library = context.library
    documents = [library.document(source) for source in library.dataset.matching(context.scope)] if library else []
    amendments = [document for document in documents if is_amendment(document)]
    if not amendments or len(documents) == 1:
        return read(question, context)
    originals = [document.source for document in documents if document not in amendments]
    reading = Reading(Status.INSUFFICIENT)
    if len(originals) == 1:
        reading = read(question, replace(context, scope=originals[0]))
    elif originals:
        reading = read(question, replace(context, left_out={amendment.source for amendment in amendments}))
    ordered, is_order_known = _oldest_first(amendments)
    for amendment in ordered:
        alone = replace(context, scope=amendment.source)
        alone.search("", 1)  # A document may be quoted only once it has been retrieved.
        reading = _amended(reading, read(question, alone), amendment, originals, is_order_known)
    return reading


def latest_first(documents: Sequence[Document]) -> list[Document]:
    """The amendments, and then the other documents, of which the longest is taken for the contract and comes last."""
    amendments = [document for document in documents if is_amendment(document)]
    others = sorted((one for one in documents if one not in amendments), key=lambda one: len(one.text))
    return [*reversed(_oldest_first(amendments)[0]), *others]


def is_amendment(document: Document) -> bool:
    return any(_NAMED.search(name) for name in _names(document))


def _names(document: Document) -> list[str]:
    """Its title, if it opens with one, and its file's name."""
    opening = [passage.text for passage in document.passages[:1] if len(passage.text.split()) <= _TITLE_WORDS]
    names = [*opening, document.source.partition("/")[2] or document.source]
    return [re.sub(r"[\s_-]+", " ", name.casefold()) for name in names]


def _oldest_first(amendments: list[Document]) -> tuple[list[Document], bool]:
    """By number, else by date, and whether either tells them all apart."""
    for key in (_number, _date):
        keys = list(map(key, amendments))
        if all(keys) and len(set(keys)) == len(keys):
            return sorted(amendments, key=key), True
    return amendments, False


def _number(amendment: Document) -> tuple[int, ...]:
    for found in filter(None, map(_NUMBERED.search, _names(amendment))):
        return (_ORDINALS.index(found[1]) + 1 if found[1] in _ORDINALS else int(found[1] or found[2]),)
    return ()


def _date(amendment: Document) -> tuple[int, ...]:
    """The latest before its first change: it names the contract's date too, and a change may name any."""
    opening = _CHANGES.split(amendment.text[:_OPENING_BYTES].decode(errors="ignore"))[0]
    days = [found.value for found in values(f"{amendment.source} {opening}") if isinstance(found, Date) and found.value]
    return max(days).timetuple()[:3] if days else ()


def _amended(before: Reading, own: Reading, amendment: Document, originals: list[str], is_later: bool) -> Reading:
    """What holds once this amendment is read. `own` is what it says by itself."""
    if any(proposal.defects for reading in (before, own) for proposal in reading.proposals):
        return replace(own if own.proposals else before, proposals=(*own.proposals, *before.proposals))
    if not before.proposals:
        if own.proposals:
            return own
        first, second = (own, before) if before.gap is Gap.ABSENT or not before.nearest else (before, own)
        return replace(first, nearest=(*first.nearest, *second.nearest)[:3])
    in_force = [proposal for proposal in before.proposals if not proposal.superseded]
    pointing = [passage for passage in amendment.passages if changes_something(passage) and _points_at(passage, before)]
    quote = own.proposals[0].quotes[0] if own.proposals else None
    lead = next((passage for passage in _leading_to(quote) if changes_something(passage)), None) if quote else None
    is_same_point = quote is not None and (lead in pointing or _has_same_wording(quote, in_force[0].quotes[0]))
    if quote and _differs(own, before) and (is_same_point or (lead and not pointing) or _other_figures(own, before)):
        is_later = is_later or in_force[0].quotes[0].document.source in originals
        if lead and is_same_point and is_later and Status.CONFLICTING not in (own.status, before.status):
            return replace(own, proposals=(*own.proposals, *map(_superseded, before.proposals)))
        return _conflict(own.proposals, before)
    if pointing and not (quote and lead in pointing and _is_restated(quote, before)):
        return _conflict([_as_it_stands(_with_new_wording(passage)) for passage in pointing[:2]], before)
    return before


def changes_something(passage: Excerpt) -> bool:
    return bool(_CHANGES.search(passage.text)) and not _UNCHANGED.search(passage.text)


def _points_at(change: Passage, reading: Reading) -> bool:
    """Whether it names the clause of a quote, or else repeats the answer."""
    named = references(change.text)
    quotes = [quote for proposal in reading.proposals for quote in proposal.quotes[:1]]
    clauses = [clause for quote in quotes if quote.document is not change.document and (clause := _clause(quote))]
    if named and clauses:
        return any(overlap(a, b) for a in named for b in clauses)
    main = reading.proposals[0]
    answer = (main.mark or main.quotes[0]).text
    if figures := _figures(answer):
        return any(compare(ours, theirs) is Match.SAME for ours in figures for theirs in _figures(change.text))
    names = re.findall(r"(?:of|by|under|in) (?:the )?(?:State of )?([A-Z]\w+)", answer) if not main.mark else []
    wanted = [name for name in names if name not in ("Agreement", "State")] or [answer.split(" of ")[-1]]
    return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", change.text) for name in wanted)


def _clause(quote: Excerpt) -> str | None:
    """The number of the quote's paragraph, or of the nearest one before it."""
    starts = [block.sentences[0][0] for block in quote.document.outline.blocks if block.sentences[0] < quote.span[::-1]]
    for start in reversed(starts[-_CLAUSE_BLOCKS:]):
        if found := opening_number(quote.document.text[start : start + 40].decode(errors="ignore")):
            return found
    return None


def _leading_to(quote: Excerpt) -> Iterator[Passage]:
    """The quote's sentence, those before it in its paragraph, and one that introduces that paragraph."""
    passages = [passage for passage in quote.document.passages if passage.span[0] < quote.span[1]]
    for passage in reversed(passages):
        if passage.block is not passages[-1].block:
            yield from [passage] if passage.text.endswith((":", "follows.")) else []
            return
        yield passage


def _with_new_wording(change: Passage) -> Excerpt:
    """A change that ends in a colon is quoted with the sentence that it introduces."""
    following = change.document.passages[change.number + 1 : change.number + 2] if change.text.endswith(":") else ()
    return Excerpt(change.document, (change.span[0], (following or [change])[0].span[1]))


def _has_same_wording(new: Excerpt, old: Excerpt) -> bool:
    ours, theirs = ({term for term in terms(quote.text) if len(term) > 3 and term.isalpha()} for quote in (new, old))
    return len(ours & theirs) >= max(2, _SAME_WORDING * len(theirs))


def _figures(text: str) -> list[Value]:
    return [found for found in values(text) if not isinstance(found, Quantity) or found.measure]


def _differs(own: Reading, before: Reading) -> bool:
    if own.status is not before.status or own.status is not Status.ANSWERED:
        return own.status is not before.status
    ours, theirs = (set(map(str, _figures(reading.answer or ""))) for reading in (own, before))
    if ours and theirs:
        return ours != theirs
    return terms(own.answer or "") != terms(before.answer or "")


def _other_figures(own: Reading, before: Reading) -> bool:
    """Dates do not count: an amendment has a date of its own."""
    ours, theirs = ([v for v in _figures(r.answer or "") if isinstance(v, Quantity)] for r in (own, before))
    return any(compare(a, b) is Match.DIFFERENT for a in ours for b in theirs)


def _is_restated(quote: Excerpt, before: Reading) -> bool:
    """Whether a changed clause keeps the figure that was the answer, and brings no other of its kind."""
    old = [str(figure) for figure in _figures(before.answer or "")]
    return bool(old) and old == [str(figure) for figure in _figures(quote.text)]


def _as_it_stands(quote: Excerpt) -> Proposal:
    return Proposal(quote.text, (quote,), 1)


def _superseded(proposal: Proposal) -> Proposal:
    return replace(_as_it_stands(proposal.quotes[0]), mark=proposal.mark, superseded=True)


def _conflict(later: Sequence[Proposal], before: Reading) -> Reading:
    return Reading(Status.CONFLICTING, None, before.confidence, (*later, *before.proposals))
