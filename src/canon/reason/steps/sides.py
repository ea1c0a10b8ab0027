"""Which party a question means by "we" or "the supplier", and whether a passage is about that party."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache

from canon.reason.readers.interface import Doubt, Gap, ReaderContext, Reading
from canon.reason.steps.agreement import Agreement
from canon.reason.steps.chain import answered, link_at, resting_on
from canon.reason.steps.parties import HAS_A_FORM, Party, key_of, parties_of
from canon.record.claims import Status
from canon.record.plan import AnswerType

_SUPPLIER = "supplier|vendor|(?:service )?provider|seller"
_CUSTOMER = "customer|client|buyer|purchaser"
_ROLES = (
    re.compile(rf"{_SUPPLIER}|contractor|consultant|licensor|manufacturer|developer|carrier|transporter", re.I),
    re.compile(rf"{_CUSTOMER}|licensee|distributor|reseller|subscriber|shipper", re.I),
)
_DUTIES = (r"provide|supply|sell|deliver|perform|manufacture|invoice", r"pay|purchase|buy|reimburse")
"""What the supplier does, and what the customer does."""
_SIDE = re.compile(
    rf"\b(?:(?P<verb>do|are|have|were) )?(?:(?P<we>we|(?-i:us)|ours?)"
    r"|(?P<they>they|them|their|the (?:other (?:party|side)|counterparty))"
    rf"|the (?P<supplier>{_SUPPLIER})|the (?P<customer>{_CUSTOMER}))\b",
    re.IGNORECASE,
)
_SINGULAR = {"do": "does", "are": "is", "have": "has", "were": "was"}
_MUTUAL = re.compile(r"\b(?:(?:n?either|each|any|no|a|one|the other) party|both|the parties)\b", re.IGNORECASE)
_BEARS = (
    r"\b{0}(?:['’]s?)\s+(?:[\w,]+\s+){{0,5}}liabilit|liability\s+of\s+(?:the\s+)?{0}\b"
    r"|\b{0}\b(?:(?!\bto\b)[^.;]){{0,80}}?\b(?:be|is|are)\s+(?:held\s+)?(?:liable|responsible)|\b{0}\s+shall\s+have\s+no\s+liab"
)
CAP = re.compile(
    r"\bliab\w+[^.;]{0,600}?\b(?:exceed|limited\s+to|in\s+excess\s+of|capped|greater\s+than)", re.IGNORECASE
)
_FEWEST_USES = 3


@dataclass(frozen=True)
class Side:
    names: tuple[str, ...]
    """What the contract calls it, the usual name first."""
    party: Party | None = None
    """None for a role, such as Supplier, that the contract ties to no name."""

    @property
    def pattern(self) -> str:
        return "(?:" + "|".join(r"\s+".join(map(re.escape, name.split())) for name in self.names) + ")"

    def is_in(self, text: str) -> bool:
        return bool(re.search(rf"(?<!\w){self.pattern}(?!\w)", text, re.IGNORECASE))

    def bears_liability_in(self, text: str) -> bool:
        return bool(re.search(_BEARS.format(self.pattern), text, re.IGNORECASE))


@dataclass(frozen=True)
class Sided:
    """A question in the words of one contract."""

    question: str
    meant: tuple[Side, ...] = ()
    is_unclear: bool = False
    """It speaks of a side, and the contract does not show which party that is."""


def speaks_of_a_side(question: str, we: str | None) -> bool:
    return any(we or found["supplier"] or found["customer"] for found in _SIDE.finditer(question))


def in_its_words(question: str, agreement: Agreement, we: str | None) -> Sided:
    sides, meant, unclear = sides_of(agreement), [], []
    ours = next((side for side in sides if we and _is_called(side, we)), None)
    others = [side for side in sides if side is not ours]

    def renamed(found: re.Match[str]) -> str:
        if found["supplier"] or found["customer"]:
            side = _in_role(agreement, bool(found["customer"]))
        elif we:
            side = ours if found["we"] else others[0] if ours and len(others) == 1 else None
        else:
            return found[0]
        if side is None:
            unclear.append(found[0])
            return found[0]
        meant.append(side)
        verb = found["verb"] and _SINGULAR[found["verb"].lower()] + " "
        if side.is_in(found[0]):
            return found[0]
        is_possessive = (found["we"] or found["they"] or "").lower() in ("our", "ours", "their")
        return (
            (verb.capitalize() if verb and found[0][0].isupper() else verb or "") + side.names[0] + "'s" * is_possessive
        )

    return Sided(_SIDE.sub(renamed, question), tuple(dict.fromkeys(meant)), bool(unclear))


def of_that_side(reading: Reading, sided: Sided, agreement: Agreement, context: ReaderContext) -> Reading:
    """One party's liability is never given as the other's. Any other passage about the other party is doubtful."""
    if not reading.proposals or not reading.proposals[0].quotes or reading.proposals[0].defects:
        return reading
    text = " ".join(quote.text for quote in reading.proposals[0].quotes)
    others = [side for side in sides_of(agreement) if side not in sided.meant]
    if _MUTUAL.search(text) and not any(other.bears_liability_in(text) for other in others):
        return reading
    if sided.is_unclear or len(sided.meant) != 1:
        return replace(reading, doubt=reading.doubt or Doubt.PARTY) if sided.is_unclear else reading
    [side] = sided.meant
    is_on_liability = re.search(r"\bliab|\bcap", sided.question, re.IGNORECASE)
    if is_on_liability and not side.bears_liability_in(text) and any(one.bears_liability_in(text) for one in others):
        silence = replace(reading.withheld(), gap=Gap.UNSURE, doubt=Doubt.PARTY)
        return _own_cap(side, agreement, context) or silence if reading.status is Status.ANSWERED else silence
    if not side.is_in(text) and (is_on_liability or any(other.is_in(text) for other in others)):
        return replace(reading, doubt=reading.doubt or Doubt.PARTY)
    return reading


def only_the_side_meant(parties: Reading, sided: Sided) -> Reading:
    """Of the parties, the one that "Who is the supplier?" asks for. Where that is not clear, all, with a doubt."""
    meant = {side.party.name for side in sided.meant if side.party}
    links = [link for link in parties.proposals if link.mark and " ".join(link.mark.text.split()) in meant]
    if len(links) == 1:
        return answered(links[0])
    return replace(parties, doubt=Doubt.PARTY) if sided.is_unclear or len(sided.meant) == 1 else parties


@lru_cache(maxsize=32)
def sides_of(agreement: Agreement) -> tuple[Side, ...]:
    """The parties. One that is seldom named goes by the role that the text uses and ties to no other party."""

    def uses(name: str) -> int:
        return len(re.findall(rf"\b(?:{re.escape(name)}|{re.escape(name.upper())})(?!\w)", agreement.text))

    sides = []
    for party in parties_of(agreement).named:
        first = re.sub(r"(?i)^the ", "", party.name).split()[0].rstrip(",")
        short = [first] if not party.aliases and uses(first) > 2 * uses(party.name) else []
        sides.append(Side((*short, *party.names), party))
    counts = Counter(re.findall(r"\b[A-Z][a-z]+\b", agreement.text))
    words = (word for word, count in counts.most_common() if count >= _FEWEST_USES)
    roles = [word for word in words if any(role.fullmatch(word) for role in _ROLES)]
    roles = [word for word in roles if not any(Side((word,)).is_in(" ".join(side.names)) for side in sides)]
    unnamed = [side for side in sides if roles and 3 * max(map(uses, side.names)) < counts[roles[0]]]
    if len(unnamed) == 1 and len(sides) == 2:
        return tuple(replace(side, names=(roles[0], *side.names)) if side in unnamed else side for side in sides)
    return tuple(Side((word,)) for word in roles[:2]) if len(unnamed) == len(sides) and len(roles) > 1 else tuple(sides)


def _is_called(side: Side, we: str) -> bool:
    """`we` may give several names, with a bar between them."""
    given = [name.strip() for name in we.split("|") if key_of(name)]
    return any(
        key_of(ours) == key_of(name)
        or Side((ours.rstrip("."),)).is_in(name)
        or _without_form(ours) == _without_form(name)
        for ours in given
        for name in side.names
    )


def _without_form(name: str) -> str:
    return key_of(HAS_A_FORM.sub("", name)) or key_of(name)


def _in_role(agreement: Agreement, is_customer: bool) -> Side | None:
    """By its name; else, of two, by the other's name; else by who supplies and who pays."""
    sides = sides_of(agreement)
    own, opposite = (
        [s for s in sides if any(map(_ROLES[role].fullmatch, s.names))] for role in (is_customer, not is_customer)
    )
    if own or len(sides) != 2:
        return own[0] if len(own) == 1 else None
    if len(opposite) == 1:
        return sides[sides[0] is opposite[0]]

    def duties(side: Side, verbs: str) -> int:
        form = rf"\b{side.pattern},?\s+(?:shall|will|must|(?:hereby\s+)?agrees\s+to)\s+(?:{verbs})\b"
        return len(re.findall(form, agreement.text, re.IGNORECASE))

    supplying = [duties(side, _DUTIES[0]) - 2 * duties(side, _DUTIES[1]) for side in sides]
    return sides[(supplying[0] < supplying[1]) != is_customer] if abs(supplying[0] - supplying[1]) >= 2 else None


def _own_cap(side: Side, agreement: Agreement, context: ReaderContext) -> Reading | None:
    if context.answer_type is AnswerType.YES_NO:
        return None
    for passage in agreement.document.passages:
        if CAP.search(passage.text) and side.bears_liability_in(passage.text):
            cap = link_at("Cap", agreement, agreement.range_of(passage), None, 0.75, context, is_whole=True)
            if side.party:
                cap = resting_on(cap, link_at("Party", agreement, side.party.place, None, 1, context))
            return answered(cap)
    return None
