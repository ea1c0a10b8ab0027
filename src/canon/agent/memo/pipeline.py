"""The roles that write a memo. They go through the lifecycle of a brief, so no sentence gets past the verifier."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from canon.agent.lifecycle import ROUND, Phase, advance
from canon.agent.memo import outline, prose
from canon.agent.memo.facts import Material
from canon.agent.memo.outline import Point, Section
from canon.checks.memo import Grounds, faults
from canon.core.calls import Recorder
from canon.record.claims import Status
from canon.record.doubt import Gap

if TYPE_CHECKING:
    from canon.models.chat.model import ChatModel

_ROUNDS = 2
_REWORDED = ("deviations", "fallbacks", "contradicted", "conflicts", "deadlines")
"""The sections whose points each report one result."""
_YES_OR_NO = re.compile(r"(yes|no)\b", re.IGNORECASE)


@dataclass
class Memo:
    material: Material
    chat: "ChatModel | None" = None
    calls: Recorder | None = None
    sections: list[Section] = field(default_factory=list)
    unwritten: list[tuple[Point, list[str]]] = field(default_factory=list)
    """The points that the chat model has yet to word, each with the faults of its last attempt."""

    @property
    def summary(self) -> list[str]:
        return outline.summary(self.material, self.sections)

    @property
    def limits(self) -> list[str]:
        return list(outline.limits(self.material))

    @property
    def comparison(self) -> list[Point]:
        return list(outline.comparison(self.material))

    @property
    def reworded(self) -> list[Point]:
        """The points that a chat model may word."""
        return [point for section in self.sections if section.name in _REWORDED for point in section.points]


def write(material: Material, chat: "ChatModel | None" = None, calls: Recorder | None = None) -> Memo:
    """A point that the chat model leaves out, or gets wrong twice, stands in Canon's own words."""
    memo = Memo(material, chat, calls)
    path: tuple[Phase, ...] = (Phase.INIT,)
    for _ in range(_ROUNDS):
        for phase in ROUND:
            path = advance(path, phase)
            _ROLES[phase](memo)
        if not memo.unwritten:
            break
    return memo


def _plan(memo: Memo) -> None:
    if not memo.sections:
        memo.sections = outline.sections(memo.material)
        memo.unwritten = [(point, []) for point in memo.reworded] if memo.chat else []


def _draft(memo: Memo) -> None:
    if memo.chat and memo.calls:
        prose.reword(memo.unwritten, memo.chat, memo.calls)


def _judge(memo: Memo) -> None:
    """What is missing from the draft is asked for again."""
    memo.unwritten = [(point, ["it was left out"]) for point, _ in memo.unwritten if not point.prose]


def _verify(memo: Memo) -> None:
    documents = {fact.document for fact in memo.material.facts} - {""}
    for point in memo.reworded:
        if point.prose and (found := list(faults(point.prose, _grounds(point), documents))):
            point.prose = None
            memo.unwritten.append((point, found))


def _grounds(point: Point) -> Grounds:
    [fact] = point.facts
    verdict, is_answered = _YES_OR_NO.match(fact.finding), fact.status is Status.ANSWERED
    is_negative: bool | None = fact.gap is Gap.ABSENT or fact.status is Status.CONTRADICTED
    if verdict and is_answered:
        is_negative = verdict[1].lower() == "no"
    elif is_answered and not fact.value:
        is_negative = None
    return Grounds(
        document=fact.document,
        finding=fact.finding if is_answered and not verdict else "",
        is_negative=is_negative,
        texts=(point.topic, point.plain.replace(fact.document, ""), *(quote.quote for quote in fact.quotes)),
    )


_ROLES: dict[Phase, Callable[[Memo], None]] = {
    Phase.PLAN: _plan,
    Phase.EXECUTE: _draft,
    Phase.JUDGE: _judge,
    Phase.VERIFY: _verify,
}
