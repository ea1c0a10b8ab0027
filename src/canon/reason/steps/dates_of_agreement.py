"""Choosing one of a contract's dates or periods, as the first link of a chain."""

import re
from dataclasses import replace
from datetime import date

from canon.reason.readers.interface import Doubt, Gap, ReaderContext, Reading
from canon.reason.steps.agreement import Agreement, term_key
from canon.reason.steps.candidates import BLANK_KEY, of_kind
from canon.reason.steps.chain import Found, link_at, resting_on
from canon.reason.steps.choosers import Candidate, ranked
from canon.record.claims import Status
from canon.record.documents import Excerpt
from canon.record.doubt import SURE
from canon.record.values import parsed
from canon.text.blanks import BLANK
from canon.text.typed_values import DATE

LEAST = 0.05
"""The probability below which a chooser's best candidate is not worth showing."""
_UNDER_A_SIGNATURE = re.compile(r"\b(?:Dated?|DATED?)\W{0,4}$")
_BESIDE, _DAYS_APART = 500, 60


def agreement_date(agreement: Agreement, context: ReaderContext) -> Found:
    found = ranked("agreement_date", of_kind(agreement, DATE))
    return best_of("Date of the agreement", agreement, last_signed(agreement, found), context)


def best_of(role: str, agreement: Agreement, found: list[tuple[Candidate, float]], context: ReaderContext) -> Found:
    """The first as a link. If it is a blank, the silence that says so."""
    if not found or found[0][1] < LEAST:
        return None
    (start, end), key, probability = *found[0][0][:2], found[0][1]
    link = link_at(role, agreement, (start, end), None if "|" in key else key, probability, context)
    lacks_its_day = re.fullmatch(r"\d{4}-\d\d", key) and BLANK.search(agreement.text, max(0, start - 20), end)
    if key == BLANK_KEY or lacks_its_day:
        doubt = Doubt.UNSURE if probability < SURE else None
        return Reading(Status.INSUFFICIENT, confidence=probability, nearest=link.quotes, gap=Gap.WITHHELD, doubt=doubt)
    if period := agreement.named_periods.get(term_key(name := agreement.words((start, end)))):
        meaning = link_at(name, agreement, (period.start, period.end), period.value, probability, context)
        return resting_on(meaning, replace(link, value=None))
    return link


def is_under_a_signature(day: Excerpt) -> bool:
    before = day.document.text[max(0, day.span[0] - 12) : day.span[0]]
    return bool(_UNDER_A_SIGNATURE.search(before.decode(errors="ignore")))


def last_signed(agreement: Agreement, found: list[tuple[Candidate, float]]) -> list[tuple[Candidate, float]]:
    """A contract that is dated only by its signatures is made when the last party signs."""
    days = {one.key: day for one, _ in found[:4] if isinstance(day := parsed(one.key), date)}
    if not found or found[0][0].key not in days:
        return found
    first = found[0][0]
    signed = [
        (one, probability)
        for one, probability in found[:4]
        if one.key in days
        and abs(one.place[0] - first.place[0]) < _BESIDE
        and abs((days[one.key] - days[first.key]).days) < _DAYS_APART
        and is_under_a_signature(agreement.excerpt(one.place))
    ]
    if len(signed) < 2 or signed[0][0] is not first:
        return found
    return [(max((one for one, _ in signed), key=lambda one: one.key), round(sum(share for _, share in signed), 3))]
