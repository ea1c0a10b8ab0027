"""Whether what a claim rests on bears out its words. Whether those bytes are real is another check's business.

Words alone cannot show that a quote means what a paraphrase says. So these checks pass only what is quoted word for
word, fail what is plainly at odds with its quote, and say of the rest that it was not checked. They compare numbers
and negation with the frozen code of `text/quantities.py` and `text/negation.py`.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence

from canon.checks.agreement import NEGATION, disagreements
from canon.checks.paraphrase import at_odds
from canon.checks.wording import restates, unsupported
from canon.record.claims import Outcome, Stance
from canon.record.documents import Excerpt
from canon.text.negation import NEGATORS

Checked = tuple[Outcome, str]
"""An outcome, and the reason for it."""

PASSED: Checked = (Outcome.PASSED, "")

_WORD = re.compile(r"\w+")
_WHOLE_START, _WHOLE_END = re.compile(r"(?<![a-z\d])(?<!\d[.,])"), re.compile(r"(?![a-z\d]|[.,]\d)")
_VERDICT = re.compile(r"(?:yes|no)(?:$|\s*[,.:;–—]\s*)", re.IGNORECASE)
_MARKUP = re.compile(
    r"""</?[a-zA-Z]\w*(?:\s+[\w-]+=(?:"[^"]*"|'[^']*'))*\s*/?>|\]\([^()\s]*\)|(?<![^\W_])[*_]++|[*_]++(?![^\W_])"""
)
"""Tags, link targets and marks of emphasis. The readers' own pattern may change, and this one may not."""
_NUMBERING = re.compile(r"^\W*(?:(?:section|article|clause|part|chapter)\s+)?\d{1,2}(?:\.\d+)*\b", re.IGNORECASE)
_EMBEDS = frozenset({"that", "whether", "if", "unless", "dass", "ob", "que"})
_AFFIRMS = re.compile(
    r"\b(?:agree|acknowledg|accept|confirm|certif|declar|undert[ao]|underst[ao]|covenant|warrant|represent|guarant"
    r"|ensur|provid|requir|recogni|consent|promis|stat[ei]|not[ei]|mean|show|f[io]u?nd|demonstrat|conclu|reveal|report"
    r"|observ|establish|indicat|suggest|aware|advis|inform|except|save|so\b|such\b|true\b)\w*(?:\W+\w+){0,4}\W+that$"
)
"""The openings known to assert the clause after them. The list is of these, and not of the ways to deny, so that an
opening which nobody thought of fails."""
_REMINDS = re.compile(
    r"\b(?:remember|recall|mind|know|knew|reali[sz]|learn|see|explain|clarif|specif|stipulat|announc|notif|remind"
    r"|emphasi|stress|sure|clear|important|essential|necessary|mandat|expect|ask|request|recommend|insist|policy|rule)"
    r"\w*(?:\W+\w+){0,4}\W+that$"
)
"""More such openings, from edition 4 on."""
_SHARED = 2 / 3
"""The share of a statement's words that a clause needs in order to count as that statement."""


def without_markup(text: str) -> str:
    """A tag can hide the end of a sentence, `_not_` is no word, and a link holds numbers that nobody sees."""
    return _MARKUP.sub(" ", text)


def quote_support(
    statement: str, stance: Stance, quotes: Sequence[Excerpt], grounds: Sequence[str], edition: int
) -> Checked:
    """`grounds` are the texts of all the claim's quotes, its prior claims and its calculation."""
    quote, read = quotes[0], without_markup if edition >= 3 else str
    if not statement.strip():
        return Outcome.FAILED, "the claim says nothing"
    statement, quoted, before, after = map(read, (statement, quote.text, *_rest_of_sentence(quote)))
    is_whole = not _WORD.search(before + after)
    if is_whole and statement.split() == quoted.split():
        return PASSED if stance is Stance.ASSERTS else (Outcome.FAILED, "the quote says just what it is said to deny")

    grounds = list(map(read, grounds))
    if edition >= 4:
        faults = at_odds(statement, stance, grounds, [read(text) for one in quotes for text in _headings(one)])
    else:
        faults = [fault.detail for fault in unsupported(statement, stance, grounds)]
    if faults:
        return Outcome.FAILED, "; ".join(faults)
    if stance is Stance.DENIES:
        return Outcome.NOT_CHECKED, "only the reader judged that the quotes say otherwise"
    if is_whole and _words(statement) == _words(quoted):
        return PASSED
    if _is_only_mentioned(_words(statement), before + quoted, (_AFFIRMS, _REMINDS) if edition >= 4 else (_AFFIRMS,)):
        return Outcome.FAILED, "the quoted sentence mentions the statement, and does not assert it"
    return Outcome.NOT_CHECKED, "its numbers, dates and negation agree with the quotes; only the reader judged the rest"


def answer_support(answer: str, texts: Sequence[str]) -> Checked:
    """`texts` are the claims' statements and all that they rest on."""
    verdict = _VERDICT.match(answer)
    rest = answer[verdict.end() :] if verdict else answer
    if all(_stands_in(part, texts) for part in rest.split("; ") if part):
        return (Outcome.NOT_CHECKED, "only the reader judged whether it is yes or no") if verdict else PASSED

    if restates(answer, texts):
        return Outcome.NOT_CHECKED, "its words are in the quotes, in another order"
    return Outcome.FAILED, "the quotes do not give its words"


def has_other_figures(answer: str, texts: Sequence[str]) -> bool:
    return any(fault != NEGATION for fault in disagreements(answer, texts))


def _stands_in(part: str, texts: Sequence[str]) -> bool:
    """Word for word, and with no number or word cut in two. Scripts without spaces can be cut anywhere."""
    wanted = " ".join(part.casefold().split())
    for text in (" ".join(text.casefold().split()) for text in texts):
        at = -1
        while (at := text.find(wanted, at + 1)) >= 0:
            if _WHOLE_START.match(text, at) and _WHOLE_END.match(text, at + len(wanted)):
                return True
    return False


def _rest_of_sentence(quote: Excerpt) -> tuple[str, str]:
    """What the quote's first sentence says before it, and its last one after it."""
    document, (start, end) = quote.document, quote.span
    blocks = document.outline.blocks

    def around(at: int) -> tuple[int, int]:
        number = bisect_right(blocks, at, key=lambda block: block.sentences[0][0]) - 1
        sentences = blocks[number].sentences if number >= 0 else ()
        return next(((first, last) for first, last in sentences if first < at < last), (at, at))

    return document.slice((around(start)[0], start)), document.slice((end, around(end)[1]))


def _headings(quote: Excerpt) -> list[str]:
    """Without their own numbers, which are no values."""
    blocks = quote.document.outline.blocks
    number = bisect_right(blocks, quote.span[0], key=lambda block: block.sentences[0][0]) - 1
    spans = blocks[number].headings if number >= 0 else ()
    return [_NUMBERING.sub("", quote.document.slice(span)) for span in spans]


def _is_only_mentioned(said: list[str], text: str, affirming: Sequence[re.Pattern[str]]) -> bool:
    """Whether the text has the statement as a clause that hangs on other words: "We deny that …", "If …"."""
    content = [word for word in said if len(word) > 3] or said
    for sentence in re.split(r"[.;:!?]\s", text.casefold()):
        found = list(_WORD.finditer(sentence))
        words = [word[0] for word in found]
        for place, word in enumerate(words):
            opening, clause = words[:place], words[place + 1 :]
            if word not in _EMBEDS or word in said or not set(content[:1]) & set(clause[:3]):
                continue
            if len(set(content) & set(clause) - set(opening)) < _SHARED * len(set(content)):
                continue
            is_doubted = not (NEGATORS | {"t", "few", "little"}).isdisjoint(opening)
            if is_doubted or not any(form.search(sentence[: found[place].end()]) for form in affirming):
                return not set(opening[-1:]) & set(content)  # "Data that customers upload" only narrows "data".
    return False


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())
