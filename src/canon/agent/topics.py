"""What a goal asks about. The words for asking, and the related words, are English; any others are the subject."""

import re
from dataclasses import dataclass
from functools import cache

from canon.reason.readers.chat.wording import content_terms
from canon.text.words import stemmer, words

_ASKING = frozenset(
    """summarise summarize summarising summarizing summary summaries brief briefly write give list describe explain
    outline overview provide prepare draft produce tell show find extract review answer please short concise key main
    important relevant points facts findings ideas sentence sentences bullet about regarding concerning relating related
    say says said state states happen happens apply applies what how why whom me us them under upon into
    each every""".split()  # noqa: SIM905
)
_GENERAL = frozenset(
    """dataset corpus document documents file files folder text texts content contents input following source sources
    contract contracts agreement agreements nda ndas policy policies terms conditions rule rules provision provisions
    clause clauses section sections question""".split()  # noqa: SIM905
)
"""These help a search, but a passage need not hold them."""

_ANGLES = {
    "obligation obligations duty duties responsibility responsibilities requirement requirements commitments must": (
        "shall must agree agrees required responsible responsibility obliged obligated undertake undertakes"
    ),
    "right rights options entitlements": "may can entitled right",
    "long last lasts deadline deadlines": "day days week weeks month months year years",
}
"""For each name that a goal gives to duties, rights or time limits, the words that documents use for them."""

_RELATED = (
    "terminate cancel cancellation end expire expiry expiration",
    "pay paid payment fee charge price cost bill invoice",
    "keep kept retain retention store storage preserve",
    "delete deletion erase erasure destroy destruction remove removal",
    "share disclose disclosure transfer reveal",
    "notice notify notification inform",
    "liability liable damages indemnify indemnity",
    "confidential confidentiality secret secrecy",
    "change amend amendment modify modification",
    "dispute arbitration court jurisdiction",
    "secure security protect protection safeguard",
    "duration term period",
    "late overdue arrears",
    "refund reimburse reimbursement repay",
    "employee staff personnel worker",
    "holiday vacation leave",
    "child children minor age",
)

_BETWEEN_TOPICS = re.compile(r"[,;?!\n、，；]|\.(?!\S)|\band\b", re.IGNORECASE)


@dataclass(frozen=True)
class Topic:
    title: str
    """As the goal has it. Empty for the documents as a whole."""
    query: str = ""
    subject: tuple[str, ...] = ()
    """The words that a passage is measured by."""
    cues: frozenset[str] = frozenset()
    """Words that mark the kind of sentence that is wanted."""
    label: str = ""
    """The title, with a word such as "rights" that follows it in the goal."""

    @property
    def heading(self) -> str:
        return f"{self.label[:1].upper()}{self.label[1:]}" or "Summary"

    @property
    def queries(self) -> list[str]:
        """The cues get a search of their own, or they would crowd out the subject."""
        return [self.query, " ".join([self.query, *sorted(self.cues)])] if self.query and self.cues else [self.query]


def topics(goal: str) -> list[Topic]:
    """A word such as "rights" holds for its own subject, and for those that follow if it stands before it."""
    cues: frozenset[str] = frozenset()
    found: dict[frozenset[str], Topic] = {}
    for part in _BETWEEN_TOPICS.split(goal):
        written, subject = part.split(), tuple(dict.fromkeys(filter(_is_subject, words(part))))
        places = [place for place, chunk in enumerate(written) if set(words(chunk)) & set(subject)]
        cues = _cues(" ".join(written[: places[0]]) if places else part) or cues
        if places:
            title = " ".join(written[places[0] : places[-1] + 1])
            query = " ".join(word for word in words(part) if word in subject or word in _GENERAL)
            label = " ".join([title, *filter(_cues, written[places[-1] + 1 : places[-1] + 2])])
            found.setdefault(frozenset(subject), Topic(title, query, subject, _cues(part) or cues, label))
    return list(found.values()) or [Topic("", cues=cues)]


def related(word: str) -> list[str]:
    return _related_by_stem().get(stemmer("en")(word), [])


@cache
def _related_by_stem() -> dict[str, list[str]]:
    return {stemmer("en")(word): group.split() for group in _RELATED for word in group.split()}


def _is_subject(word: str) -> bool:
    return bool(content_terms(word, "en")) and not (_cues(word) or word in _ASKING or word in _GENERAL)


def _cues(text: str) -> frozenset[str]:
    named = [cues for names, cues in _ANGLES.items() if set(names.split()) & set(words(text))]
    return frozenset(named[-1].split() if named else ())
