"""Checks a statement with no model. It decides only where a passage has nearly the same words."""

from canon.index.contract import Contract
from canon.readers.check.near_verbatim import restatement
from canon.readers.check.verdicts import Opinion, verdict
from canon.readers.interface import Reader, ReaderContext, Reading


class LexicalChecker(Reader):
    retrieval: Contract = Contract(top_k=8)
    confidences: tuple[float, float, float] = (0.95, 0.85, 0.75)
    """By how many words the passage adds among the statement's: none, one or two."""

    def read(self, question: str, context: ReaderContext) -> Reading:
        passages = [hit.passage for hit in context.search(question)]
        opinions = [
            Opinion(passage, found.stance, self.confidences[found.added], dissent=self.confidences[found.added])
            for passage in passages
            if (found := restatement(question, passage)) and found.stance
        ]
        return verdict(question, opinions, self.min_confidence or 0, passages, context)
