"""The reader that sends a chat model only what the local reader is unsure of."""

from collections.abc import Sequence
from typing import ClassVar

from canon.core.calls import Tool
from canon.core.progress import Progress
from canon.index.library import Library
from canon.reason.readers.answer.local import LocalReader
from canon.reason.readers.chat.reader import ChatReader
from canon.reason.readers.check.local import LocalChecker
from canon.reason.readers.interface import Reader, ReadingKind
from canon.reason.readers.sending import Sending
from canon.record.plan import Subject


class LocalFirstReader(ChatReader):
    version: ClassVar[int] = ChatReader.version + LocalReader.version + LocalChecker.version
    """It rises with any of theirs."""

    def first_reader(self) -> Reader:
        local = LocalReader() if self.job is ReadingKind.ANSWER else LocalChecker()
        search = local.retrieval.but(mode=self.retrieval.mode, retriever=self.retrieval.retriever)
        return local.but(retrieval=search, amendments=self.amendments, we=self.we)

    def tools(self) -> tuple[Tool, ...]:
        return tuple(dict.fromkeys((*super().tools(), *self.first_reader().tools())))

    def prepare(self, progress: Progress, language: str = "en") -> None:
        super().prepare(progress, language)
        self.first_reader().prepare(progress, language)

    def sending(self, subjects: Sequence[Subject], library: Library) -> Sending:
        return super().sending(subjects, library).but(only_doubtful=True)
