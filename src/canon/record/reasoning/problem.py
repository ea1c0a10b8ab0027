"""What is to be reasoned about, named by its content."""

from functools import cached_property
from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from canon.core.canonical import content_id
from canon.core.config_files import validate
from canon.core.records import Json, Record


class Constraints(Record):
    """The keys that a spec's `constraints` may hold. Where one is None, the reader's own value stands."""

    job: Literal["answer", "check"] = "answer"
    scope: str | None = None
    """A source, or a glob of sources."""
    corpus_path: str | None = Field(default=None, min_length=1)
    needs_retrieval: bool = False
    """Makes it an error to name no corpus."""
    query: str | None = None
    """Replaces the reader's first search."""
    top_k: int | None = Field(default=None, ge=1, le=1000)
    bm25_k1: float | None = Field(default=None, ge=0)
    bm25_b: float | None = Field(default=None, ge=0, le=1)
    min_supports_per_claim: PositiveInt = 1
    max_citations: PositiveInt | None = None
    """It never cuts below that minimum, or below one citation for each side of a conflict."""
    chunk_chars: PositiveInt | None = None
    """A label, like `overlap_chars`: passages are sentences and table rows."""
    overlap_chars: NonNegativeInt | None = None


class ProblemSpec(Record):
    id: str = ""
    """Always made from the other fields."""
    description: str
    constraints: dict[str, Json] = Field(default_factory=dict)
    expected_output_type: str = "Claim"
    expected: Json = None
    version: int | str | None = None

    @field_validator("description")
    @classmethod
    def _says_something(cls, description: str) -> str:
        if not description.strip():
            raise ValueError("it is empty; give the question or the statement")
        return description

    def model_post_init(self, context: object) -> None:
        content = [self.description, self.constraints, self.expected_output_type, self.expected, self.version]
        self.__dict__["id"] = content_id("spec", content)
        _ = self.rules

    @cached_property
    def rules(self) -> Constraints:
        return validate(Constraints, self.constraints, "spec", "constraints")


def pose(text: str, job: str, scope: str | None = None) -> ProblemSpec:
    """The problem of answering a question, or of checking a statement."""
    constraints = {"job": str(job)} | ({"scope": scope} if scope else {})
    return validate(ProblemSpec, {"description": text, "constraints": constraints}, "spec", "The question")
