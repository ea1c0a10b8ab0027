"""What may be a contract's dates, periods and governing law, each with the features that a chooser weighs."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from canon.reason.steps.agreement import Agreement, Range
from canon.reason.steps.choosers import Candidate, size, surroundings, tokens
from canon.record.values import DAY, Period, parsed
from canon.text.blanks import BLANK
from canon.text.typed_values import DATE, DURATION, Stated

BLANK_KEY = "blank"
START_TERM = re.compile(r"(?:\w+ )?(?:effective|commencement|start(?:ing)?) date")
_BLANK_DATE = re.compile(
    rf"(?:{BLANK.pattern}|\[\s\])[\s,]*(?:day\s+of\s*(?:{BLANK.pattern}|\[\s\])?[\s,]*)?(?:19|20)[\d_]{{0,2}}(?!\d)"
    r"|day\s+of[\s_,]+(?:19|20)[\d_]{0,2}(?!\d)"
)
_BLANK_PERIOD = re.compile(rf"(?:{BLANK.pattern})(?:\s*\((?:{BLANK.pattern})\))?(?:\s*(?:day|month|year)s?\b)?")
_ABOUT_TIME = re.compile(r"\b(?:term|renew|expir|continu|remain)", re.IGNORECASE)
_ABOUT_LAW = re.compile(r"\b(?:laws?|govern(?:ed|s|ing)?|construed)\b", re.IGNORECASE)
_NO_PART_OF_A_PLACE = (
    "a accordance act agreement all an and any applicable applied are as be by choice commonwealth conflict conflicts "
    "construed contract court courts domestic each either enforced excluding federal for governed governing in "
    "internal interpreted is it its jurisdiction law laws local of on or parties party province section shall state "
    "substantive such that the these this to under will with without"
)
_WORD_OF_A_PLACE = rf"(?!(?i:{'|'.join(_NO_PART_OF_A_PLACE.split())})\b)[A-Z](?:\.[A-Z])*[\w'’-]*"
_PLACE = re.compile(
    rf"\b{_WORD_OF_A_PLACE}(?:(?:\s{{1,12}}|(?<=(?i:republic|district|..states|.kingdom))\s+(?i:of)\s+(?:the\s)?"
    rf"|(?<=(?i:england))\s+(?i:and|&)\s+){_WORD_OF_A_PLACE}){{0,4}}"
)


@lru_cache(maxsize=32)
def time_candidates(agreement: Agreement) -> list[Candidate]:
    """Every date and duration, and the blanks that stand for one. A key is the readings, with a bar between."""
    found = sorted(
        [*map(agreement.settled, agreement.times), *_blanks(agreement), *_by_name(agreement)],
        key=lambda stated: stated.start,
    )
    keys = ["|".join(stated.readings) for stated in found]
    days = sorted(stated.readings[0] for stated in found if stated.kind == DATE and stated.value != BLANK_KEY)
    counts, seen = Counter(keys), Counter[object]()
    candidates = []
    for stated, key in zip(found, keys, strict=True):
        place, kind = (stated.start, stated.end), stated.kind
        sentence = agreement.sentence(place)
        own = [
            kind,
            f"{kind} number {size(seen[kind])}",
            f"{kind} in its sentence {min(seen[kind, sentence], 3)}",
            f"{kind} stated {size(counts[key])}",
            f"{kind} repeats {min(seen[key], 2)}",
            *_shape(stated, agreement.words(place), days),
        ]
        seen.update((kind, (kind, sentence), key))
        around = list(surroundings(agreement, place))
        beside = (f"{kind} {feature}" for feature in around if feature[0] in "<>")
        candidates.append(Candidate(place, key, (*own, *around, *beside, *_names(agreement, place))))
    return candidates


def of_kind(agreement: Agreement, *kinds: str) -> list[Candidate]:
    return [candidate for candidate in time_candidates(agreement) if candidate.features[0] in kinds]


def law_candidates(agreement: Agreement) -> list[Candidate]:
    """The names in each sentence that speaks of law."""
    sentences = dict.fromkeys(agreement.sentence(word.span()) for word in _ABOUT_LAW.finditer(agreement.text))
    candidates = []
    for sentence in sentences:
        names = (name for name in _PLACE.finditer(agreement.text, *sentence) if _may_be_a_law(agreement, name.span()))
        for number, name in enumerate(names):
            key = agreement.words(name.span()).casefold()
            own = (f"name {key}", f"number {min(number, 4)}", f"defined {key in agreement.definitions}")
            candidates.append(Candidate(name.span(), key, (*own, *surroundings(agreement, name.span()))))
    return candidates


def _may_be_a_law(agreement: Agreement, place: Range) -> bool:
    """A party's name is none, as in "the laws of the Disclosing Party's home"."""
    if re.match(r"\s+Part[yi]", agreement.text[place[1] : place[1] + 8]) or agreement.words(place).endswith(
        ("'s", "’s")
    ):
        return False
    return bool(_ABOUT_LAW.search(agreement.text, max(0, place[0] - 120), place[1] + 40))


def _by_name(agreement: Agreement) -> Iterator[Stated]:
    """A use of a term such as Notice Period stands for the duration that it means."""
    uses = agreement.terms_in(agreement.text, (0, len(agreement.text))) if agreement.named_periods else []
    for term, (start, end) in uses:
        if term not in agreement.named_periods:
            continue
        is_a_use = agreement.text[start].isupper() and all(one.name[0] != start for one in agreement.definitions[term])
        if is_a_use:
            yield agreement.named_periods[term]._replace(start=start, end=end)


def _blanks(agreement: Agreement) -> Iterator[Stated]:
    taken = bytearray(len(agreement.text))
    for stated in agreement.times:
        taken[stated.start : stated.end] = b"\1" * (stated.end - stated.start)
    for kind, form in ((DATE, _BLANK_DATE), (DURATION, _BLANK_PERIOD)):
        for blank in form.finditer(agreement.text):
            is_about_time = kind == DATE or _ABOUT_TIME.search(agreement.text, max(0, blank.start() - 120), blank.end())
            if is_about_time and not any(taken[blank.start() : blank.end() + 10]):
                taken[blank.start() : blank.end()] = b"\1" * len(blank[0])
                yield Stated(kind, (BLANK_KEY,), *blank.span())


def _shape(stated: Stated, words: str, days: list[str]) -> Iterator[str]:
    first = stated.readings[0]
    if first == BLANK_KEY:
        yield f"blank {stated.kind}"
    elif stated.kind == DATE:
        yield from (f"digits {len(first)}", f"slashes {'/' in words}", f"day of {'day' in words.casefold()}")
        yield from (f"latest {first == days[-1]}", f"earliest {first == days[0]}", f"day {first[8:]}")
    elif isinstance(period := parsed(first), Period):
        yield from (f"unit {first[-1]}", f"length {size(float(period.months * 30 + period.seconds / DAY))}")
        yield from (f"written {word}" for word in tokens(words)[-2:])


def _names(agreement: Agreement, place: Range) -> Iterator[str]:
    """The defined terms whose meaning it is a part of."""
    for term, definitions in agreement.definitions.items():
        for _, _, (start, end), is_in_brackets in definitions:
            distance = end - place[1] if is_in_brackets else place[0] - start
            if start <= place[0] and place[1] <= end + 1 and distance < 150:
                yield from (f"defines {term} {distance < 25}", *(f"defines {word}" for word in term.split()))
                if START_TERM.fullmatch(term):  # Said three times, it outweighs the words of a preamble.
                    yield from (f"defines the start {copy} {is_in_brackets}" for copy in range(3))
                    yield from (f"defines the start {copy}" for copy in range(3))
