"""The reader that asks a chat model. The model cites by number, so every claim is in the documents' own words."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from canon.core.calls import Tool
from canon.core.errors import CanonError
from canon.core.progress import Progress
from canon.core.records import Json
from canon.index.contract import Contract, Mode
from canon.index.library import Library
from canon.models.chat.access import destination
from canon.models.chat.http_errors import TOO_LONG
from canon.models.chat.items import MOST_ITEMS
from canon.models.chat.model import PROMPT_CUT, ChatModel
from canon.models.chat.tokens import estimated_tokens
from canon.models.local.catalog import MULTILINGUAL_VERIFY, VERIFY, Model
from canon.models.local.hub import pull
from canon.reason.readers.chat.looking import WINDOWS_FOR_A_LOOK, looked_up, searched
from canon.reason.readers.chat.request import INSTRUCTIONS, MOST_LOOK_UPS, prompt_for
from canon.reason.readers.chat.results import ModelResult, reply_to_question, reply_to_statement
from canon.reason.readers.chat.second_opinion import doubt_on_answer, doubt_on_statement
from canon.reason.readers.interface import Doubt, Gap, Reader, ReaderContext, Reading, ReadingKind
from canon.reason.readers.pipeline import Reply, Sentences, proposal, read_with
from canon.reason.readers.sending import Sending
from canon.reason.steps.which_documents import asked_of_each
from canon.record.documents import Excerpt, Passage
from canon.record.plan import AnswerType, Subject
from canon.record.scopes import in_scope

_WINDOWS = 16
_ITEM_BYTES = 40
"""Of an item of a request, beside its question."""


class ChatReader(Reader, ChatModel):
    version: ClassVar[int] = 4

    job: ReadingKind
    retrieval: Contract = Contract(mode=Mode.HYBRID, top_k=_WINDOWS)
    whole_bytes: int = Field(default=200_000, ge=0)
    """The documents in scope are sent whole if they have no more text than this. Otherwise they are searched."""
    questions_at_once: int = Field(default=MOST_ITEMS, ge=1, le=MOST_ITEMS)
    """So many questions share a request for documents that are sent whole."""
    looks: int = Field(default=2, ge=0, le=10)
    """How many times the model may ask to see more of documents that were searched."""
    guidance: str = ""
    """The user's own words to the model. They follow Canon's instructions."""
    entail: Model = VERIFY
    multilingual_entail: Model = MULTILINGUAL_VERIFY

    def tools(self) -> tuple[Tool, ...]:
        judges = (self.retrieval.reranker.tool("rerank"), self.entail.tool("entail"))
        return self.tool(), *(judges if self._has_second_opinion else ())

    def prepare(self, progress: Progress, language: str = "en") -> None:
        self.check_access()
        for model in self._judges(language) if self._has_second_opinion else ():
            pull(model, progress)

    def batch_size(self, scope: str | None, library: Library) -> int:
        return self.questions_at_once if self.sends_whole(scope, library) else 1

    def sends_whole(self, scope: str | None, library: Library) -> bool:
        """A user who steers the search has chosen what is to be sent."""
        if self.retrieval.retriever or self.retrieval.top_k != _WINDOWS or self.first_query or self.min_supports > 1:
            return False
        return library.dataset.text_size(scope) <= self.whole_bytes

    def sends_to(self) -> str:
        return destination(self.provider, self.base_url)

    def sending(self, subjects: Sequence[Subject], library: Library) -> Sending:
        asked = [subject for subject in subjects if not subject.formula]
        size = sum(len(subject.text or "") + _ITEM_BYTES for subject in asked)
        sources: dict[bool, set[str]] = {True: set(), False: set()}
        of_each = Counter(one.scope for one in asked if asked_of_each(one.text or "", are_contracts=True))
        for scope, count in Counter(subject.scope for subject in asked).items():
            is_whole, text = self.sends_whole(scope, library), library.dataset.text_size(scope)
            text = text if is_whole else min(text, self.retrieval.top_k * self.retrieval.window_bytes)
            requests = math.ceil(count / self.batch_size(scope, library))
            in_it = in_scope(scope, library.dataset.sources)
            if not is_whole:  # Some questions are put to each document in turn.
                requests += (len(in_it) - 1) * (count if self.amendments else of_each[scope])
            size += requests * (len(self._instructions) + text)
            sources[is_whole].update(in_it)
        return Sending(
            model=self.model,
            destination=self.sends_to(),
            tokens=estimated_tokens(size),
            whole_documents=len(sources[True]),
            searched_documents=len(sources[False] - sources[True]),
        )

    def read(self, question: str, context: ReaderContext) -> Reading:
        """Documents that turn out to be too long for the model are searched instead."""
        try:
            return read_with(self, self.job, question, context)
        except CanonError as error:
            if error.code not in (TOO_LONG, PROMPT_CUT) or not self._is_whole(context):
                raise
        return read_with(self.but(whole_bytes=0), self.job, question, context)

    def to_show(self, question: str, context: ReaderContext) -> Iterable[Passage]:
        if not (context.library and self._is_whole(context)):
            return searched(question, None, context)
        # A later run tells new evidence by what a search finds, and a silence shows its nearest passages.
        context.by_words().search(question, WINDOWS_FOR_A_LOOK)
        documents = [one for one in context.library.documents(context.scope) if one.source not in context.left_out]
        context.look_up("whole", [Excerpt(document, (0, len(document.text))) for document in documents])
        return [passage for document in documents for passage in document.passages]

    def reply(self, question: str, shown: Sentences, context: ReaderContext) -> Reply:
        item: dict[str, Json] = {"question" if self.job is ReadingKind.ANSWER else "statement": question}
        if context.answer_type is not AnswerType.TEXT:
            item["type"] = context.answer_type.value
        if self.we:
            item["we_are"] = self.we
        said = self._after_looking(item, shown, context)
        reply = self._reply_from(question, said, shown, context)
        statement = question if self.job is ReadingKind.CHECK else None
        faults = {answer: context.review(proposal(answer, shown, statement)) for answer in reply.answers}
        if withdrawn := tuple(answer for answer, found in faults.items() if found):
            findings = [fault.detail for found in faults.values() for fault in found]
            rejected = {"answers": [one.model_dump(exclude_unset=True) for one in said.answers], "because": findings}
            said = self._ask(item | {"rejected": rejected}, shown, context)
            reply = replace(self._reply_from(question, said, shown, context), withdrawn=withdrawn)
            if not reply.answers:  # It gave way, which does not show that the documents are silent.
                nearest = (*withdrawn[0].sentences, *reply.nearest)
                return replace(reply, nearest=nearest, gap=Gap.UNSURE, doubt=Doubt.UNSURE)
        return replace(reply, doubt=reply.doubt or self._second_opinion(question, reply, shown, context))

    def _after_looking(self, item: dict[str, Json], shown: Sentences, context: ReaderContext) -> ModelResult:
        """The model's result, once it has seen what it asks for or may ask no more."""
        if self._is_whole(context):
            return self._ask(item, shown, context).model_copy(update={"look_up": []})
        done: list[Json] = []
        for _ in range(self.looks):
            said = self._ask(item | {"may_look_up": True} | ({"looked_up": done} if done else {}), shown, context)
            if not said.look_up:
                return said
            for wanted in said.look_up[:MOST_LOOK_UPS]:
                seen = list(dict.fromkeys(passage.document for passage in shown.passages))
                shown.add(*looked_up(wanted, seen, context))
                done = [*done, wanted.model_dump()]
        return self._ask(item | ({"looked_up": done} if done else {}), shown, context)

    def _ask(self, item: dict[str, Json], shown: Sentences, context: ReaderContext) -> ModelResult:
        prompt = prompt_for(self.job, self._instructions, shown)
        return self.complete_item(prompt, item, ModelResult, context)

    def _reply_from(self, question: str, said: ModelResult, shown: Sentences, context: ReaderContext) -> Reply:
        if self.job is ReadingKind.CHECK:
            return reply_to_statement(said, shown)
        return reply_to_question(question, said, shown, context)

    def _second_opinion(self, question: str, reply: Reply, shown: Sentences, context: ReaderContext) -> Doubt | None:
        sentences = shown.find(reply.answers[0].sentences) if reply.answers else []
        if not (sentences and self._has_second_opinion):
            return None
        reranker, entail = self._judges(sentences[0].document.outline.language)
        verdict = reply.answers[0].verdict
        if self.job is ReadingKind.CHECK:
            return doubt_on_statement(entail, question, verdict, sentences, context)
        return doubt_on_answer(reranker, entail, question, verdict, sentences, context)

    def _is_whole(self, context: ReaderContext) -> bool:
        """The question's own scope decides, since that is what the user was told about."""
        return context.library is not None and self.sends_whole(context.asked_scope, context.library)

    @property
    def _instructions(self) -> str:
        return INSTRUCTIONS[self.job] + self.guidance

    @property
    def _has_second_opinion(self) -> bool:
        """With `--mode lexical` no local model is used at all."""
        return self.retrieval.uses_models

    def _judges(self, language: str) -> tuple[Model, Model]:
        if language == "en":
            return self.retrieval.reranker, self.entail
        return self.retrieval.multilingual_reranker, self.multilingual_entail
