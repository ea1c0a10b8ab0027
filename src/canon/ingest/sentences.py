"""Ranges of characters that hold one sentence each, and the clauses of one that is too long to cite."""

import re
from collections.abc import Iterator

from icu4py.breakers import SentenceBreaker

Range = tuple[int, int]
"""A half-open range of characters."""

LONG_CHARS = 600
"""A longer sentence is cut at its clause marks."""
_MAX_CHARS = 1000
_MIN_CLAUSE_CHARS = 40
_LINE_END = re.compile("[\r\n\x85\u2028\u2029]")
_EMOJI_AS_STOP = re.compile("[\u2600-\u27bf\U0001f300-\U0001faff](?= +[\u3040-\u9fff])")
"""Chinese and Japanese have no spaces inside a sentence, so an emoji and a space stand between two."""
_ABBREVIATIONS = (
    "Mr|Mrs|Ms|Messrs|Dr|Prof|St|Mt|Ft|Jr|Sr|Rev|Gen|Col|Lt|Capt|Sgt|Gov|Sen|Rep|Hon|Nos?|Art|Sec|Fig|Figs|Eq|Vol|Ch|"
    "vs?|cf|pp?|ca|approx|viz|incl|para|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|"
    "Nr|Abs|Hr|Fr|bzw|vgl|ggf|inkl|gem|sog|evtl|Mio|Mrd|Mme|Mlle|Sra|Dra|Sig|ул|им|см"
)
_UNFINISHED = re.compile(
    rf"(?:^|[\s(\[“\"'])(?:{_ABBREVIATIONS}|(?:[A-ZÀ-ÞА-Я]\.?-?)?[A-ZÀ-ÞА-Я]|(?:\w\. ?)+[^\W\d])\.$"
)
_DIGIT_AFTER_STOP = re.compile(r"\.(?<!\.\.)[”’\")]? +\d")
_BEFORE_NUMBERS = re.compile(
    rf"(?i:{_ABBREVIATIONS}|\w|\d\d?|al|app|apr|arts|chap|cl|co|corp|dept|doc|est|ex|ext|inc|jul|jun|ltd|mar|max|min|"
    r"nos|op|par|paras|pos|pt|ref|reg|resp|rn|rs|sch|secs|sect|ss|stat|subd|supp|tab|tel|ver|ziff)"
)
_COMPANY = re.compile(r"\b(?i:inc|ltd|corp|co|plc|llc|pty|bros)\.\s*$")
_OPENER = re.compile(r"(?:The|This|These|That|There|They|It|In|If|We|You|He|She|However|Der|Die|Das)[ ,]")
_CLOSING_MARKUP = re.compile(r"(?:[*_]{1,3}|\^\d+|[\w ]{1,20}\](?:\[\w+\])*)\s|(?=[^\x00-\x7f])")
_ORDINAL = re.compile(r"(?:^|[\s(–-])(?:\d{1,2}|[IVX]{1,4})\.$")
_WRITES_ORDINALS_WITH_A_DOT = frozenset(("cs", "da", "de", "et", "fi", "hr", "hu", "no", "pl", "sk", "sl", "sr", "tr"))
_NUMBERING = re.compile(r"[\W\d]*(?:(?:[a-z]|[ivx]+|(?:article|section|clause) [\divx.]+)[.)]\W*)?", re.IGNORECASE)
_CLAUSE_MARK = re.compile(r"[;:](?: and| or)?\s+|[；：]|(?:,|\band|\bor)\s+(?=\((?:[a-z]|[ivx]+|\d\d?)\)\s)")
_WEAKER_MARKS = (re.compile(r",\s+|[，、]"), re.compile(r"\s+"))


def sentences(text: str, start: int, end: int, language: str) -> list[Range]:
    """The sentences of one paragraph, trimmed. A line end inside it counts as a space."""
    found: list[Range] = []
    first = at = start
    # The breaker's own offsets count UTF-16 units, so the lengths of its pieces are added up instead.
    plain = _DIGIT_AFTER_STOP.sub(_as_capital, _EMOJI_AS_STOP.sub("!", _LINE_END.sub(" ", text[start:end])))
    for piece in SentenceBreaker(plain, "en"):
        at += len(piece)
        cut = at
        if at < end and text[at] in "☐☑☒" and piece.rstrip().endswith("?"):  # The boxes answer the question.
            continue
        if text.startswith("(", at, end) and _COMPANY.search(piece[-12:]):  # Acme Inc. ("Seller")
            continue
        if at < end and piece[-1].isascii() and not piece[-1].isspace():
            if not (closing := _CLOSING_MARKUP.match(text, at, end)):
                continue
            cut = closing.end()
        if cut > first and (at == end or _is_finished(piece.rstrip(), language, bool(_OPENER.match(text, cut)))):
            found += trimmed(text, first, cut)
            first = cut
    return found


def clauses(text: str, start: int, end: int) -> list[Range]:
    """The range cut at its clause marks, and then wherever a piece is still over the limit."""
    pieces: list[Range] = []
    for mark in _CLAUSE_MARK.finditer(text, start, end):
        if min(mark.end() - start, end - mark.end()) >= _MIN_CLAUSE_CHARS:
            pieces += cut_to_length(text, start, mark.end())
            start = mark.end()
    return [*pieces, *cut_to_length(text, start, end)]


def cut_to_length(text: str, start: int, end: int, limit: int = _MAX_CHARS) -> Iterator[Range]:
    while end - start > limit:
        stop = start + min(limit, (end - start) * 2 // 3)
        cuts = ([mark.end() for mark in marks.finditer(text, start + limit // 3, stop)] for marks in _WEAKER_MARKS)
        cut = next(filter(None, cuts), [stop])[-1]
        yield from trimmed(text, start, cut)
        start = cut
    yield from trimmed(text, start, end)


def trimmed(text: str, start: int, end: int) -> list[Range]:
    """The range without the white space at its ends, or no range if that is all there is."""
    rest = text[start:end].lstrip()
    return [(end - len(rest), end - len(rest) + len(rest.rstrip()))] if rest else []


def _as_capital(found: re.Match[str]) -> str:
    """Puts a capital in place of a digit after a full stop, as the Unicode rules start no sentence with a digit."""
    word = found.string[max(0, found.start() - 30) : found.start()]
    return found[0] if _BEFORE_NUMBERS.fullmatch(re.split(r"\W", word)[-1]) else found[0][:-1] + "X"


def _is_finished(piece: str, language: str, before_opener: bool) -> bool:
    if len(piece) < 20 and _NUMBERING.fullmatch(piece):
        return False
    tail = max(0, len(piece) - 12)
    is_ordinal = language in _WRITES_ORDINALS_WITH_A_DOT and _ORDINAL.search(piece, tail)
    return before_opener or not (is_ordinal or _UNFINISHED.search(piece, tail))
