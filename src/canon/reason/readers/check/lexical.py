"""Checks a statement with no model. It decides only where a passage has nearly the same words."""

from collections.abc import Sequence

from canon.index.contract import Contract
from canon.reason.readers.check.near_verbatim import restatement
from canon.reason.readers.check.verdicts import Opinion, verdict
from canon.reason.readers.interface import Reader, ReaderContext, Reading, ReadingKind
from canon.reason.readers.pipeline import Reply, Sentences, read_with
from canon.record.documents import Passage

CONFIDENCES = (0.95, 0.85, 0.75)


class LexicalChecker(Reader):
    retrieval: Contract = Contract(top_k=8)
    confidences: tuple[float, float, float] = CONFIDENCES
    """By how many words the passage adds among the statement's: none, one or two."""

    def read(self, question: str, context: ReaderContext) -> Reading:
        return read_with(self, ReadingKind.CHECK, question, context)

    def to_show(self, question: str, context: ReaderContext) -> list[Passage]:
        return [hit.passage for hit in context.search(question)]

    def reply(self, question: str, shown: Sentences, context: ReaderContext) -> Reply:
        opinions = restated(question, shown.passages, self.confidences)
        return verdict(question, opinions, self.floor(0), shown, context) or Reply(nearest=(1, 2, 3))


def restated(statement: str, passages: Sequence[Passage], confidences: Sequence[float]) -> list[Opinion]:
    return [
        Opinion(passage, found.stance, confidences[found.added], dissent=confidences[found.added])
        for passage in passages
        if (found := restatement(statement, passage)) and found.stance
    ]
