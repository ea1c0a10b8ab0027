"""The comparisons of a statement with its grounds that every edition of the checks shares."""

import re
from collections.abc import Sequence

from canon.checks.agreement import disagreements
from canon.record.claims import Stance
from canon.record.reasoning.claims import Finding, Outcome

_MARKER = re.compile(r"\[evidence:[^\]\s]+\]")
_WORD = re.compile(r"\d+|[^\W\d]+")
_CONNECTIVES = frozenset({"yes", "no", "and", "or"})


def unsupported(statement: str, stance: Stance, grounds: Sequence[str]) -> list[Finding]:
    """The faults of a statement, given the text of its quotes, its prior claims and its calculation."""
    if not statement.strip():
        return [failed("quote_support", "the claim says nothing")]
    to_compare = stance is Stance.ASSERTS and statement not in grounds
    problems = disagreements(statement, grounds) if to_compare else []
    findings = [failed("quote_support", problem) for problem in problems]
    if any(all(marker not in ground for ground in grounds) for marker in _MARKER.findall(statement)):
        findings.append(failed("citation_markers", "the statement holds a marker that is none of its supports"))
    return findings


def restates(answer: str, texts: Sequence[str]) -> bool:
    """Whether a short answer is made of these texts' own words."""
    answer, text = answer.casefold(), "\n".join(texts).casefold()
    if set(_WORD.findall(answer)) - _CONNECTIVES <= set(_WORD.findall(text)):
        return True
    # Scripts that put no space between words.
    return not answer.isascii() and re.search(rf"(?<!\d){re.escape(answer)}(?!\d)", text) is not None


def failed(check: str, detail: str) -> Finding:
    return Finding(check=check, outcome=Outcome.FAILED, detail=detail)
