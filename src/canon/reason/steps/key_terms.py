"""A contract's key terms: its parties, its dates and periods, and its governing law. No language model is needed."""

import re
from collections.abc import Callable
from dataclasses import replace

from canon.checks.arithmetic import calculate
from canon.reason.readers.interface import Doubt, Gap, Proposal, Reading
from canon.reason.steps.agreement import Agreement, Range, term_key
from canon.reason.steps.candidates import START_TERM, law_candidates, of_kind
from canon.reason.steps.chain import Found, answered, link_at, resting_on, worked_out
from canon.reason.steps.choosers import ranked
from canon.reason.steps.dates_of_agreement import LEAST, agreement_date, best_of, is_under_a_signature, last_signed
from canon.reason.steps.day_counts import (
    INITIAL_TERM,
    ONE_DAY,
    counts_its_first_day,
    has_its_anniversary,
    is_of_clear_days,
)
from canon.reason.steps.following import Follower, Pointer
from canon.reason.steps.parties import parties_of
from canon.record.claims import Status
from canon.record.plan import AnswerType
from canon.text.blanks import BLANK
from canon.text.typed_values import DATE, DURATION

_STARTING = re.compile(r"\b(?:commenc|begin|start|effect|in force|into force)", re.IGNORECASE)
_BLANK_LAW = re.compile(
    rf"(?i:(?:governed|construed)[^.]{{0,80}}laws?\s+of\s+(?:the\s+\w+\s+of\s+)?)\[?(?:{BLANK.pattern})"
)
_STARTS_ON = re.compile(
    r"\b(?i:this\s+(?:agreement|contract|lease)\s+(?:\w+\s+){0,2}?(?:commence|begin|start|takes?\s+effect)s?)"
    r"\s+(?:on|from|as\s+of)\s+the\s+(?P<term>(?:[A-Z][\w-]+\s+){1,3}Date)"
)
_ON_THE_LAST_SIGNING = re.compile(r"\beffective\b[^.]{0,60}\b(?:last|later|latest)\b[^.]{0,40}\bsign", re.IGNORECASE)
"""A date that stands anywhere but under a signature may then be that of another paper."""
_COUNTED_FROM = re.compile(
    r"\b(?:from|after|following|anniversary\W+of|(?:commenc|begin|start)(?:e|es|s|ing|ning)?|effective(?= as| on| upon)"
    r"|(?:effect|force)(?= as| on| upon))(?:\s+(?:on|upon|as|of|at|with|effect|from|and|including|the)\b)*\s+",
    re.IGNORECASE,
)
_A_START = re.compile(
    r"(?:its\s+)?(?:effective|commencement|start(?:ing)?)\s+date|it\s+takes\s+effect|such\s+date", re.I
)
_UP_TO = re.compile(
    r"\b(?:(?<!prior )to|until|through|(?:end|expir|terminat|conclud)\w*)(?:\s+(?:on|at|the))*\s+$", re.I
)
_CLOSE = 25
"""In characters, from words such as "starting on" to what they introduce."""
_PREAMBLE = 3000
_OF_THE_WHOLE = re.compile(
    r".{0,200}|.{0,200}\b(?:this (?:\w+ ){0,3}(?:agreement|contract|lease)|term)\b.*", re.IGNORECASE
)
"""Past the preamble, a sentence that gives the contract's start is short, or speaks of the contract or its term."""
_ASSUMED = 0.65
"""The most confidence in a start that is tied to an event of no given day, or that may be something else's."""


def parties(agreement: Agreement, follower: Follower) -> Found:
    named, confidence = parties_of(agreement)
    links = []
    for party in named:
        role = f"Party, called “{party.aliases[0]}”" if party.aliases else "Party"
        links.append(link_at(role, agreement, party.place, None, confidence, follower.context))
    answer = "; ".join(party.name for party in named)
    return Reading(Status.ANSWERED, answer, confidence, tuple(links)) if links else None


def governing_law(agreement: Agreement, follower: Follower) -> Found:
    for name, probability in ranked("law", law_candidates(agreement))[:1]:
        if probability >= LEAST and name.key not in agreement.definitions:
            return link_at("Governing law", agreement, name.place, None, probability, follower.context)
    if blank := _BLANK_LAW.search(agreement.text):
        link = link_at("", agreement, blank.span(), None, 1, follower.context)
        return Reading(Status.INSUFFICIENT, nearest=link.quotes, gap=Gap.WITHHELD)
    return None


def start(agreement: Agreement, follower: Follower, named: str = "") -> Found:
    """`named` is the term that a clause counts from."""
    agreement = (agreement, *follower.family)[-1]  # The contract itself, where this is an amendment.
    found = _start_as_stated(agreement, follower, named)
    if isinstance(found, Proposal) and _ON_THE_LAST_SIGNING.search(agreement.text):
        links = (found, *found.builds_on)
        if not any(one.mark and is_under_a_signature(one.mark) for one in links):
            return replace(found, confidence=min(found.confidence, _ASSUMED))
    return found


def _start_as_stated(agreement: Agreement, follower: Follower, named: str) -> Found:
    """What the contract defines as its start comes first."""
    dates = last_signed(agreement, ranked("effective_date", of_kind(agreement, DATE)))
    shares = {candidate.key: share for candidate, share in dates}
    homes = (*follower.family, agreement)
    terms = dict.fromkeys(term for home in homes for term in home.definitions if START_TERM.fullmatch(term))
    terms = {named: None} if named in terms else {term: None for term in terms if len(term.split()) == 2}
    if not terms and (said := _STARTS_ON.search(agreement.text)):
        terms = {term_key(said["term"]): None}
    defined = [follower.meaning(agreement, term, AnswerType.DATE) for term in terms]
    if links := [found for found in defined if isinstance(found, Proposal)]:
        best = max(links, key=lambda link: shares.get(link.value or "", 0))
        is_only = len({link.value for link in links}) == 1
        chosen_too = 0 if follower.family and is_only else shares.get(best.value or "", 0)
        return replace(best, confidence=max(best.confidence * is_only, chosen_too, LEAST))
    if silence := next(filter(None, defined), None):
        return silence
    chosen = best_of("Start", agreement, dates, follower.context)
    if isinstance(chosen, Proposal):
        is_said = _STARTING.search(chosen.statement) or is_counted_from(agreement, dates[0][0].place[0])
        is_in_passing = dates[0][0].place[0] > _PREAMBLE and not _OF_THE_WHOLE.fullmatch(chosen.statement)
        confidence = min(chosen.confidence, _ASSUMED if is_in_passing or (terms and not is_said) else 1)
        return replace(chosen, role="Start" if is_said else "Date of the agreement", confidence=confidence)
    return chosen


def initial_term(agreement: Agreement, follower: Follower) -> Found:
    """Where the contract names its last day, a period counts only if it leads up to that day from a date beside it."""
    found = ranked("term", of_kind(agreement, DATE, DURATION))
    sentence = agreement.sentence(found[0][0].place) if found else (0, 0)
    beside = [pair for pair in found[:4] if agreement.sentence(pair[0].place) == sentence]
    periods = [one for one, _ in beside if one.features[0] == DURATION]
    if not periods:
        return None
    share = found[0][1]
    if periods[0] is not found[0][0]:
        began = _start_of_term(agreement, periods[0].place, follower)
        if not isinstance(began, Proposal) or not _leads_up_to(began.value or "", periods[0].key, found[0][0].key):
            return None
    share += sum(other for one, other in beside[1:] if one is periods[0] or one.features[0] == DATE)
    return best_of(INITIAL_TERM, agreement, [(periods[0], round(share, 3))], follower.context)


def expiry(agreement: Agreement, follower: Follower) -> Found:
    """The last day as the contract names it, or else its start and its term added up."""
    found, context = ranked("term", of_kind(agreement, DATE, DURATION)), follower.context
    found = [pair for pair in found if pair[0].features[0] != DATE or not is_counted_from(agreement, pair[0].place[0])]
    if not found:
        return None
    first, sentence = found[0][0], agreement.sentence(found[0][0].place)
    beside = [(one, share) for one, share in found[1:4] if agreement.sentence(one.place) == sentence]
    ends = [one for one, _ in beside if one.features[0] == DATE and _is_an_end(agreement, one.place[0])]
    for last_day in [first] if first.features[0] == DATE else ends[:1]:
        share = found[0][1] + sum(share for one, share in beside if one.features[0] == DURATION or one is last_day)
        return best_of("End of the initial term", agreement, [(last_day, round(share, 3))], context)
    term = best_of(INITIAL_TERM, agreement, found, context)
    if not isinstance(term, Proposal):
        return term
    named = agreement.named_periods.get(term_key(agreement.words(first.place)))
    is_counted_there = named and _COUNTED_FROM.search(
        agreement.text, named.end, agreement.sentence((named.start, named.end))[1]
    )
    began = _start_of_term(agreement, (named.start, named.end) if named and is_counted_there else first.place, follower)
    if not isinstance(began, Proposal):
        return _added("End of the initial term", began, "+", term, follower)
    counts = counts_its_first_day(term, began)
    is_a_day_less = bool(counts) and has_its_anniversary(began.value or "", term.value or "")
    began = replace(began, may_be_a_day_late=began.may_be_a_day_late or counts is None)
    return _added("End of the initial term", began, "+", term, follower, is_a_day_less)


def renewal_term(agreement: Agreement, follower: Follower) -> Found:
    return best_of("Renewal term", agreement, ranked("renewal", of_kind(agreement, DURATION)), follower.context)


def renewal_notice(agreement: Agreement, follower: Follower) -> Found:
    found = ranked("notice", of_kind(agreement, DURATION))
    return best_of("Notice to prevent renewal", agreement, found, follower.context)


def last_day_for_notice(agreement: Agreement, follower: Follower) -> Found:
    notice = renewal_notice(agreement, follower)
    if not isinstance(notice, Proposal):
        return notice
    return _added("Last day for notice", expiry(agreement, follower), "-", notice, follower, is_of_clear_days(notice))


KeyTerm = Callable[[Agreement, Follower], Found]
_ANY = AnswerType.TEXT
KEY_TERMS: dict[str, dict[AnswerType, KeyTerm]] = {
    # kind of clause: for each type of answer that is wanted, what finds it
    "parties": dict.fromkeys((_ANY, AnswerType.LIST, AnswerType.NAME), parties),
    "agreement-date": dict.fromkeys((_ANY, AnswerType.DATE), lambda one, by: agreement_date(one, by.context)),
    "effective-date": dict.fromkeys((_ANY, AnswerType.DATE), start),
    "expiration-date": {_ANY: expiry, AnswerType.DATE: expiry, AnswerType.DURATION: initial_term},
    "renewal-term": {AnswerType.DURATION: renewal_term, AnswerType.DATE: expiry},
    "renewal-notice": {AnswerType.DURATION: renewal_notice, AnswerType.DATE: last_day_for_notice},
    "governing-law": dict.fromkeys((_ANY, AnswerType.NAME), governing_law),
}


def _added(
    role: str, day: Found, sign: str, period: Proposal, follower: Follower, is_a_day_less: bool = False
) -> Found:
    """The period's clause is cited first. Where no day can be worked out, that clause is the answer."""
    if isinstance(day, Reading) and day.gap in (Gap.WITHHELD, Gap.ELSEWHERE):
        return replace(day, nearest=(*day.nearest, *period.quotes))
    if isinstance(day, Proposal) and day.value and period.value:
        terms = [("+", day.value), (sign, period.value), *[("-", ONE_DAY)] * is_a_day_less]
        total = worked_out(role, terms, [period, day], follower.context)
        if isinstance(total, Proposal):
            return replace(total, quotes=period.quotes)
    clause = replace(period, mark=None, value=None, role="")
    return replace(answered(clause), doubt=Doubt.WRONG_TYPE)


def _leads_up_to(first_day: str, period: str, last_day: str) -> bool:
    gap = calculate({"operation": "sum", "terms": [["+", first_day], ["+", period], ["-", last_day]]})
    return gap.get("value") in ("P0D", "P1D")


def is_counted_from(agreement: Agreement, at: int) -> bool:
    """Whether the words before a date count something from it."""
    return any(cue.end() >= at - 4 for cue in _COUNTED_FROM.finditer(agreement.text, max(0, at - 60), at + 1))


def _is_an_end(agreement: Agreement, at: int) -> bool:
    return bool(_UP_TO.search(agreement.text, max(0, at - 40), at))


def _start_of_term(agreement: Agreement, period: Range, follower: Follower) -> Found:
    """What the period's own sentence counts it from. Where it says nothing, the contract's start."""
    sentence, text = agreement.sentence(period), agreement.text
    cues = [cue.end() for cue in _COUNTED_FROM.finditer(text, sentence[0], min(sentence[1], period[1] + 80))]
    cues.sort(key=lambda at: (not period[1] <= at <= period[1] + 2 * _CLOSE, at > period[0]))
    dates = [one for one in agreement.times if one.kind == DATE and sentence[0] <= one.start < sentence[1]]
    pointers = follower.pointers(agreement, sentence, AnswerType.DATE)
    for at in cues:
        named = _A_START.match(text, at)
        near = [pointer for pointer in pointers if at <= pointer.place[0] <= at + _CLOSE]
        for one in (
            one for one in dates if at - 4 <= one.start <= at + _CLOSE and not _is_an_end(agreement, one.start)
        ):
            return link_at(
                "Start", agreement, (one.start, one.end), agreement.settled(one).value, 0.95, follower.context
            )
        for pointer in near[:1] or ([Pointer(named.span(), "effective date")] if named else []):
            if START_TERM.fullmatch(pointer.term) and (
                len(pointer.term.split()) == 2 or pointer.term.startswith("agr")
            ):
                found = start(agreement, follower, pointer.term)
            else:
                found = follower.follow(agreement, pointer, AnswerType.DATE)
            if isinstance(found, Proposal) and found.quotes[0].span != agreement.excerpt(sentence).span:
                return resting_on(found, link_at("Counted from", agreement, pointer.place, None, 1, follower.context))
            return found
        if 0 <= at - period[1] <= _CLOSE:
            break  # It runs from an event.
    return None if cues else start(agreement, follower)
