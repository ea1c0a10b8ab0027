"""What a run will send to a chat model, in words for the person who starts it."""

from canon.core.phrases import counted
from canon.core.records import Record


class Sending(Record):
    """Worked out from the sizes of the documents, before anything is sent. Second attempts add to it."""

    model: str
    destination: str
    tokens: int
    whole_documents: int
    searched_documents: int
    """Of these, only the passages that a search finds are sent."""
    only_doubtful: bool = False

    @property
    def sentence(self) -> str:
        parts = {
            f"the whole text of {counted(self.whole_documents, 'document')}": self.whole_documents,
            f"passages from {counted(self.searched_documents, 'document')}": self.searched_documents,
        }
        what = " and ".join(words for words, count in parts.items() if count) or "nothing else"
        size = f"{float(f'{self.tokens:.2g}'):,.0f} tokens"
        if self.only_doubtful:
            return (
                f"What the local reader is unsure of goes to {self.model} at {self.destination}: "
                f"at most about {size}, with {what}."
            )
        return f"About {size} go to {self.model} at {self.destination}: what you ask, and {what}."
