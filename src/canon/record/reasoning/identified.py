"""The base of the records that are named after their content."""

from abc import abstractmethod

from canon.core.records import Record


class Identified(Record):
    id: str = ""

    @abstractmethod
    def content_id(self) -> str:
        """Its id, unless it came with one."""

    def model_post_init(self, context: object) -> None:
        self.__dict__["id"] = self.id or self.content_id()
