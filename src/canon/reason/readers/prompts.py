"""What the instruction-tuned model is asked. The forms are close to those that Flan-T5 was tuned on."""

from typing import Annotated

from pydantic import Field

from canon.core.records import Record

DECLINE = "unanswerable"
VERDICTS = ("Yes", "It's impossible to say", "No")
YES_OR_NO = ("yes", "no")
_OPTIONS = "".join(["\n\nOPTIONS:", *(f"\n- {verdict}" for verdict in VERDICTS)])

Template = Annotated[str, Field(pattern=r"(?s)\{text\}.*\{question\}")]


class Prompts(Record):
    bears: Template = "Passage: {text}\nQuery: {question}\nDoes the passage answer the query? Answer yes or no."
    answer: Template = (
        "{text}\n\nPlease answer a question about this article. "
        f'If the question is {DECLINE}, say "{DECLINE}". {{question}}'
    )
    yes_no: Template = "{text}\n\nBased on the text above, {question}" + _OPTIONS
    statement: Template = '{text}\n\nBased on the paragraph above can we conclude that "{question}"?' + _OPTIONS
