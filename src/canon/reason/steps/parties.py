"""The parties to an agreement, and the names that they go by."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from canon.reason.steps.agreement import Agreement, Range
from canon.reason.steps.choosers import Candidate, score, size, surroundings, tokens

_FORMS = (
    r"(?-i:I)ncorporated|inc|(?-i:C)orp(?:oration)?|co|ltd|(?-i:L)imited|l\.?l\.?c|l\.?l?\.?p|plc|gmbh|(?-i:AG)|"
    r"s\.?a(?:\.?[sr])?(?:\.?l)?|"
    r"[nb]\.?v|n\.a|pty|pte|s\.p\.a|s\.r\.l|(?-i:A/?[SB])|oy|k\.k|bhd|national association"
)
_NO_PART_OF_A_NAME = (
    "a abn acn agreement amendment among an and are as at attention attn between by contract date dated each "
    "effective entered exhibit for from having hereby hereinafter in into is its made name now of on or parties party "
    "recitals source that the therefore this title to whereas with witnesseth you"
)
_WORD = (
    rf"(?!(?i:{'|'.join(_NO_PART_OF_A_NAME.split())})(?![\w.-]\w|\w))"
    r"(?:(?:[a-z]{1,5}-?|\d+)?[A-ZÀ-Þ][\w'’&/+!-]*|[a-z]+(?=\.com|,?\s(?:Inc|LLC|Ltd)\b)|\d+(?=\s[A-Z]|,?\s(?:Inc|LLC)))"
    r"(?:\.\w+)*(?:(?<![a-z]{3})(?<![A-Z]{4})\.)?"
)
_ENDING = rf"(?:\s?,\s?|\s{{1,3}})(?i:{_FORMS})(?![\w-])\.?"
_NEXT_WORD = (
    r"(?<!\b(?i:inc|ltd|ll[cp]|plc)\.)"  # The word after `Ltd.` begins another sentence.
    rf"(?:[ \t\xa0]{{1,3}}\n?(?:(?:&|de|du|la|\([A-Z][\w. ]{{0,12}}\))\s)?|\n){_WORD}"
)
_RUN = rf"{_WORD}(?:{_ENDING}|{_NEXT_WORD}){{0,9}}"
_NAME = re.compile(rf"(?<![\w.'’-]){_RUN}")
_LINK = re.compile(r"\s{1,3}(?i:of|of the|and|for)\s{1,3}|,\s")
HAS_A_FORM = re.compile(rf"(?<![\w.])(?:{_FORMS})\.?$", re.IGNORECASE)
_ARTICLE = re.compile(r"\b(?:The|THE)\s{1,3}$")
_ENDS_A_SENTENCE = re.compile(r"\b(?:gmbh|plc|ll[cp]|a[bgs]|limited|corporation)\.$", re.IGNORECASE)
_OTHER_NAME = re.compile(r"(?:\b(?:known|business|trading)\s+as|formerly|\b(?:f/?k/?a|d/?b/?a|a/k/a))\W+$|\ban?\s+$")
"""What stands before a party's other name, or before its description."""
_RECITALS = re.compile(r"whereas|recitals|witnesseth|background|table of contents|source:", re.IGNORECASE)
_INTRODUCING = re.compile(r"\b(?:between|among)\b|in witness whereof", re.IGNORECASE)
_ALIAS = re.compile(r"[\"“]\s?(?:[Tt]he )?([^\"“”()]{1,40}?)[,.]?\s?[\"”)]")
_BARE_ALIAS = re.compile(r"\((?:the )?['‘*]*([A-Z][a-z]+(?: [A-Z][a-z]+)?)['’*]*\)(?=[.,;]|\s+and\b|\s*$|\s*\n)")
_LABEL = re.compile(r"(?:^|(?<=\n)|(?<=[.;] )|(?=Party ))[|* ]*(?:The )?(Party [A-D]|[A-Z][a-z]+)\**\s*[:：|]\**\s*$")
"""What a form or a table calls the party whose name follows."""
_NO_ALIAS = re.compile(
    r"(?:.*\b(?:agreement|date|parties)|party|between|and|name|by|source|to|from|we|us|our|you|your)", re.IGNORECASE
)
_OPENING, _AFTER_A_CUE, _MOST_CUES, _ALIAS_REACH = 3000, 900, 4, 450
_BEST, _TOGETHER = 8, 700
_LEAST = 0.01
"""The probability that it takes to be one of two parties. Any further one has to be likelier than not."""
_ONLY_ONE = 0.3
"""That a contract names just one party, as a form may."""


class Party(NamedTuple):
    name: str
    place: Range
    aliases: tuple[str, ...]
    """As the document defines them: `Supplier`, `Acme`."""
    probability: float

    @property
    def names(self) -> tuple[str, ...]:
        """The one that the document uses comes first."""
        return (*self.aliases, self.name)


class Parties(NamedTuple):
    named: tuple[Party, ...]
    """In the order of the text."""
    confidence: float
    """That these are all the parties, and that each is one."""


def key_of(name: str) -> str:
    """The same for `Acme, Inc.` and `ACME INC`."""
    return "".join(re.findall(r"[^\W_]+", name.casefold().removeprefix("the ")))


@lru_cache(maxsize=32)
def parties_of(agreement: Agreement) -> Parties:
    found = party_candidates(agreement)
    return chosen(agreement, [(one, 1 / (1 + math.exp(-score("parties", one.features)))) for one in found])


def chosen(agreement: Agreement, scored: list[tuple[Candidate, float]]) -> Parties:
    """The likeliest names that are no part of each other."""
    kept: list[tuple[Candidate, float]] = []
    passed_over = 0.0
    scored = _beside_the_best(agreement, scored)
    for one, probability in sorted(scored, key=lambda pair: -pair[1]):
        words = agreement.words(one.place)
        is_an_alias = words.casefold() in agreement.definitions and " " not in words and probability < 0.9
        is_apart = len(kept) >= 2 and not any(_are_together(agreement, one, other) for other, _ in kept)
        if is_an_alias or is_apart or any(_is_same(agreement, one, other) for other, _ in kept):
            continue
        if probability >= (_LEAST if len(kept) < 2 else 0.5 if HAS_A_FORM.search(words) else 0.8):
            kept.append((one, probability))
        else:
            passed_over = max(passed_over, probability)
    kept.sort(key=lambda pair: pair[0].place)
    keys = {one.key for one, _ in kept}
    mentions = sorted((one for one, share in scored if one.key in keys and share >= _LEAST), key=lambda one: one.place)
    aliases: dict[str, tuple[str, ...]] = {}
    for one, following in zip(mentions, [*mentions[1:], None], strict=False):  # A cover page gives none.
        end = min(one.place[1] + _ALIAS_REACH, following.place[0] if following else len(agreement.text))
        end = min(end, max(agreement.sentence(one.place)[1], one.place[1] + _ALIAS_REACH // 2))
        label = _LABEL.search(agreement.text, max(0, one.place[0] - 30), one.place[0])
        labels = (label[1],) if label and not _NO_ALIAS.fullmatch(label[1]) else ()
        own = _aliases(agreement.text[one.place[1] : end]) or labels
        aliases[one.key] = aliases.get(one.key) or own
    parties = []
    for one, share in kept:
        article = _ARTICLE.search(agreement.text, max(0, one.place[0] - 6), one.place[0])
        place = (article.start(), one.place[1]) if article else one.place
        parties.append(Party(agreement.words(place), place, aliases[one.key], round(share, 3)))
    least = min([*(party.probability for party in parties), 1 if len(parties) > 1 else _ONLY_ONE])
    return Parties(tuple(parties), round(min(least**0.5, 1 - passed_over), 3))


def _beside_the_best(agreement: Agreement, scored: list[tuple[Candidate, float]]) -> list[tuple[Candidate, float]]:
    """Parties are named together, so a name is likelier beside another that is surely a party's."""
    best = sorted(scored, key=lambda pair: -pair[1])[:_BEST]
    weighed = []
    for one, probability in scored:
        near = (
            other_probability * (1 if agreement.sentence(one.place) == agreement.sentence(other.place) else 0.6)
            for other, other_probability in best
            if _are_together(agreement, one, other) and not _is_same(agreement, one, other)
        )
        odds = probability / (1 - probability + 1e-9) * (0.05 + 1.5 * (max(near, default=0) / best[0][1]) ** 2)
        weighed.append((one, odds / (1 + odds)))
    return weighed


def party_candidates(agreement: Agreement) -> list[Candidate]:
    """The names near the start, after "between" and by the signatures."""
    text = agreement.text
    cues = list(_INTRODUCING.finditer(text))
    cues = [*cues[:_MOST_CUES], *(cue for cue in cues[_MOST_CUES:] if len(cue[0]) > 10)][: 2 * _MOST_CUES]
    regions = [(0, _OPENING), *((cue.start(), cue.end() + _AFTER_A_CUE) for cue in cues)]
    places = sorted({place for region in regions for place in _names(text, region)})
    places = [place for place in places if not _OTHER_NAME.search(text, max(0, place[0] - 30), place[0])]
    keys = [key_of(agreement.words(place)) for place in places]
    whole, counts, seen = key_of(text), Counter(keys), Counter[str]()
    forms = Counter(key_of(text[start:end].split()[0]) for start, end in places if HAS_A_FORM.search(text[start:end]))
    candidates = []
    for place, key in zip(places, keys, strict=True):
        words, after = agreement.words(place), text[place[1] : place[1] + _ALIAS_REACH]
        has_form, aliases = bool(HAS_A_FORM.search(words)), _aliases(after)
        cue = max((cue for cue in cues if cue.end() <= place[0]), key=lambda cue: cue.end(), default=None)
        is_in_brackets = text.rfind("(", max(0, place[0] - 150), place[0]) > text.rfind(")", 0, place[0])
        is_longer_there = any(other != place and other[0] <= place[0] and place[1] <= other[1] for other in places)
        ands = agreement.words(agreement.sentence(place)).casefold().split("between")[-1][:600].count(" and ")
        parts = words.casefold().split(" and ")
        own = [
            f"last {tokens(words.rstrip('.'))[-1:]}",
            *(f"has {word}" for word in tokens(words)),
            f"words {min(len(words.split()), 7)}",
            f"capitals {words.isupper()}",
            f"stated {size(whole.count(key))}",
            f"stated last {key in whole[len(whole) // 2 :]}",
            f"named {size(counts[key])} {min(seen[key], 2)}",
            f"first word has a form {bool(forms[key_of(words.split()[0])])}",
            f"defined {words.casefold() in agreement.definitions}",
            f"joins a term {' and ' in words and not agreement.definitions.keys().isdisjoint(parts)}",
            f"and {' and ' in words.casefold()} {min(ands, 3)}",
            f"in brackets {is_in_brackets}",
            f"part {is_longer_there}",
            f"cue {cue and (cue[0][:3].lower(), cue is cues[0], size((place[0] - cue.end()) / 8))}",
            f"bracket {size(after.find('(') + 1)}",
            f"alias {size(text.count(aliases[0])) if aliases else None}",
            f"alias in name {bool(aliases) and key_of(aliases[0])[:4] in key}",
        ]
        seen[key] += 1
        around = (feature for feature in surroundings(agreement, place) if not feature.startswith(("before", "after")))
        candidates.append(Candidate(place, key, (*own, *(f"{has_form} {feature}" for feature in own), *around)))
    return candidates


def _names(text: str, region: Range) -> Iterator[Range]:
    """Each run of capitalised words, and the same joined to the next runs, as in `Bank of England`."""
    runs = [run.span() for run in _NAME.finditer(text, region[0], region[1] + 100) if run.start() < region[1]]
    for first, (start, end) in enumerate(runs):
        for following in [None, *runs[first + 1 : first + 3]]:
            if following and (HAS_A_FORM.search(text[start:end]) or not _LINK.fullmatch(text, end, following[0])):
                break
            end = following[1] if following else end
            if len(key_of(text[start:end])) > 2 and not HAS_A_FORM.fullmatch(text[start:end]):
                yield start, end - bool(_ENDS_A_SENTENCE.search(text, start, end))


def _aliases(after: str) -> tuple[str, ...]:
    """The names in the first brackets that have any, unless the sentence has gone on to what a party does."""
    after = re.split(r"\b(?:shall|will|agrees|desires|wishes)\b", after, maxsplit=1)[0]
    for brackets in re.finditer(r"\([^()]*\)|(?:referred\s+to\s+as|called)[^()]{1,50}", after):
        if names := [" ".join(name.split()) for name in _ALIAS.findall(brackets[0])]:
            return tuple(name for name in names if name and not _NO_ALIAS.fullmatch(name))[:3]
    return tuple(name for name in _BARE_ALIAS.findall(after)[:1] if not _NO_ALIAS.fullmatch(name))


def _are_together(agreement: Agreement, one: Candidate, other: Candidate) -> bool:
    start, end = sorted((one.place[0], other.place[0]))
    return end - start < _TOGETHER and not _RECITALS.search(agreement.text, start, end)


def _is_same(agreement: Agreement, one: Candidate, other: Candidate) -> bool:
    """A name within another is a short form of it, unless both are companies that one sentence names."""
    if one.key == other.key or (one.place[0] < other.place[1] and other.place[0] < one.place[1]):
        return True
    are_companies = all(HAS_A_FORM.search(agreement.words(name.place)) for name in (one, other))
    are_two = are_companies and agreement.sentence(one.place) == agreement.sentence(other.place)
    return (one.key in other.key or other.key in one.key) and not are_two
