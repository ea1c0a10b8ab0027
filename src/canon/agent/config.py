"""Every choice that can change a brief. A resolved configuration holds no secret."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from canon.agent.convergence import ConvergenceRules
from canon.agent.topics import topics
from canon.agent.transcript import ModelMetadata
from canon.core.calls import Tool
from canon.core.config_files import unknown, validate
from canon.core.progress import Progress
from canon.core.records import Json, Record
from canon.index.contract import Contract, Mode
from canon.index.library import Library
from canon.models.chat.access import destination, set_aside_secrets
from canon.models.chat.model import ChatModel
from canon.models.chat.tokens import estimated_tokens
from canon.models.chat.wire import Provider
from canon.models.local.catalog import EMBED, RERANK, Model
from canon.reason.readers.chat.prompt import RULES
from canon.reason.readers.interface import Reader, ReadingKind
from canon.reason.readers.registry import choose
from canon.reason.readers.sending import Sending
from canon.reason.steps.scope import is_agreement
from canon.record.plan import Subject
from canon.record.scopes import in_scope

DEFAULT_GOAL = "Summarise the dataset."
MOST_BY_WORDS, MOST_BY_MODEL = 200, 20
"""Of a larger scope, only the documents that the search ranks first are read."""

_READERS = ("lexical", "local", "openai:MODEL", "anthropic:MODEL")
_TOP_K = 40
_PASSAGES_EACH = 4
_Lower = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class Parameters(Record):
    max_iterations: int = Field(default=3, ge=1, le=100)
    quality_threshold: float = Field(default=0.8, ge=0, le=1)
    max_retries: int = Field(default=2, ge=0, lt=20)
    """Of a call to a chat model, as are the delay and the timeout."""
    retry_delay: float = Field(default=1.0, ge=0)
    stage_timeout: float = Field(default=300, gt=0)


class Policy(Record):
    retry_allowed: bool = True
    """Without it there is one round, and one attempt at each call."""


class CritiqueRule(Record):
    retry_threshold: float = Field(default=1, ge=0)
    """Search again for a topic while the brief covers less than this share of its words."""


class SummarizationRule(Record):
    retry_on_empty: bool = True
    """Search again for a topic on which the brief says nothing."""


class FeedbackRules(Record):
    critique: CritiqueRule = CritiqueRule()
    summarization: SummarizationRule = SummarizationRule()


class Pipeline(Record):
    parameters: Parameters = Parameters()
    policy: Policy = Policy()
    feedback_rules: FeedbackRules = FeedbackRules()
    convergence: ConvergenceRules = ConvergenceRules()


class Logging(Record):
    log_dir: str | None = None
    log_level: Annotated[Literal["debug", "info", "warning", "error", "critical"], _Lower] = "info"
    log_file_name: str = "agent.log"
    structured_logging: bool = True


class OutputConfig(Record):
    output_dir: str | None = None
    """Stands in for `--out`."""


class Writing(Record):
    """What a chat model is told, and how closely it must keep to its quotes."""

    instructions: str = (
        "Write a short brief on the topic, towards the goal, from the passages alone. Give one claim for each sentence "
        "of the brief, and at most max_sentences: its quotes, and a statement that is clear by itself, keeps to the "
        "quotes' words and conditions, and adds nothing. Leave out passages that do not bear on the topic. "
        f"If none does, give no claims. {RULES}"
    )
    repair_request: str = (
        "Give corrected versions of the rejected claims alone. Leave out any that cannot be corrected."
    )
    min_quoted_words: float = Field(default=0.5, ge=0, le=1)
    max_own_words: float = Field(default=0.25, gt=0, le=1)


class PipelineConfig(Record):
    task_goal: str = DEFAULT_GOAL
    reader: str = "lexical"
    base_url: str | None = None
    max_sentences: int = Field(default=10, ge=1, le=200)
    """Shared among the topics, each of which gets at least one. Lead-ins, disagreements and each contract's
    own clause come on top."""
    retrieval: Contract = Contract(top_k=_TOP_K)
    rerank: Model = RERANK
    """The reranker of the search."""
    strategy: Annotated[Literal["extractive", "hybrid", "abstractive"], _Lower] = "hybrid"
    reason_runs: bool = Field(default=False, exclude_if=lambda is_set: not is_set)
    """The dataset is what `reason run` wrote, and not documents. `agent run` finds that out by itself."""
    writing: Writing = Writing()
    pipeline: Pipeline = Pipeline()
    model_metadata: ModelMetadata | None = None
    """Sets a chat model's temperature and token limit. It chooses the model only under `abstractive`."""
    logging: Logging = Logging()
    output: OutputConfig = OutputConfig()

    @model_validator(mode="after")
    def _settle(self) -> Self:
        kind, _, model = (part.strip() for part in self.reader.partition(":"))
        if kind.lower() not in (tuple(Provider) if model else _READERS):
            raise ValueError(unknown("reader", self.reader, _READERS))
        self.__dict__["reader"] = kind.lower() + (model and f":{model}")
        self.__dict__["base_url"] = set_aside_secrets(self.base_url) if self.base_url else None
        if "top_k" not in self.retrieval.model_fields_set:
            self.__dict__["retrieval"] = self.retrieval.but(top_k=_TOP_K)
        if self.reader != "lexical" and "mode" not in self.retrieval.model_fields_set:
            self.__dict__["retrieval"] = self.retrieval.but(mode=Mode.HYBRID, embedder=self.retrieval.embedder or EMBED)
        if self.rerank != RERANK:
            self.__dict__["retrieval"] = self.retrieval.but(reranker=self.rerank)
        if not self.chat and (self.base_url or self.strategy == "abstractive"):
            key = "base_url" if self.base_url else "the abstractive strategy"
            raise ValueError(f"{key} needs a chat model; set reader to openai:MODEL or anthropic:MODEL")
        return self

    @cached_property
    def chat(self) -> ChatModel | None:
        """`model_metadata` alone sends no document anywhere, unless the strategy asks for a model."""
        provider, _, model = self.reader.partition(":")
        stated, limits = self.model_metadata, self.pipeline.parameters
        fields: dict[str, Json] = {"provider": provider, "model": model, "base_url": self.base_url}
        if not model and self.strategy == "abstractive" and stated and stated.provider.lower() in list(Provider):
            fields |= {"provider": stated.provider.lower(), "model": stated.model_name}
        elif not model:
            return None
        if stated:
            fields = {"temperature": stated.temperature, "max_tokens": stated.max_tokens} | fields
        attempts = 1 + limits.max_retries if self.pipeline.policy.retry_allowed else 1
        return ChatModel(**fields, attempts=attempts, retry_delay=limits.retry_delay, timeout=limits.stage_timeout)

    @property
    def model(self) -> ModelMetadata:
        """What writes or ranks the sentences."""
        if chat := self.chat:
            return ModelMetadata(
                provider=chat.provider, model_name=chat.model, temperature=chat.temperature, max_tokens=chat.max_tokens
            )
        name = self.rerank.name if self.reader == "local" else "lexical"
        return ModelMetadata(provider="local", model_name=name, temperature=0, max_tokens=0)

    @cached_property
    def question_reader(self) -> Reader | None:
        """It answers the goal's questions. A chat model is shown what the lexical one finds, and reads that itself."""
        if self.reason_runs or self.retrieval.retriever:
            return None
        return choose("local" if self.reader == "local" else "lexical", ReadingKind.ANSWER, mode=self.retrieval.mode)

    def tools(self) -> tuple[Tool, ...]:
        """Every tool that the roles may call, retrieval apart."""
        reading = self.question_reader.tools() if self.question_reader and self.reader == "local" else ()
        return (self.chat.tool(),) if self.chat else reading

    def sending(self, subjects: Sequence[Subject], library: Library) -> Sending | None:
        """A chat model is shown two passages for each sentence of the brief, and each contract's on each topic."""
        if not (chat := self.chat):
            return None
        scope, dataset = subjects[0].scope, library.dataset
        sources, named = (
            in_scope(scope, dataset.sources),
            [one for one in topics(subjects[0].text or "") if one.subject],
        )
        contracts = sum(is_agreement(library.document(source)) for source in sources[:MOST_BY_MODEL])
        passages = 2 * self.max_sentences + _PASSAGES_EACH * contracts * len(named)
        size = min(dataset.text_size(scope), passages * self.retrieval.window_bytes)
        return Sending(
            model=chat.model,
            destination=destination(chat.provider, chat.base_url),
            tokens=estimated_tokens(size + len(self.writing.instructions)),
            whole_documents=0,
            searched_documents=len(sources),
        )

    def prepare(self, progress: Progress, language: str = "en") -> None:
        if self.chat:
            self.chat.check_access()
        if self.question_reader:
            self.question_reader.prepare(progress, language)


def resolve(overrides: dict[str, Json], where: str = "The pipeline's configuration") -> PipelineConfig:
    """The defaults with these changes. It reads no environment, and takes a resolved configuration's JSON too."""
    return validate(PipelineConfig, overrides, "config", where)
