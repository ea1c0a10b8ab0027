"""What a reader is given, what it gives back, and how that is put on record."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import ClassVar

from pydantic import Field

from canon.checks.conclusion import Examiner
from canon.checks.support import answer_support, has_other_figures
from canon.core.blobs import Blobs
from canon.core.calls import FILE_NAMES, RETRIEVE, Call, Recorder, Tool
from canon.core.canonical import compact
from canon.core.progress import Progress
from canon.core.records import Json, Record
from canon.index.contract import Contract, Hit
from canon.index.library import Library, retrieve
from canon.reason.readers.sending import Sending
from canon.record.citations import is_text, locate
from canon.record.claims import Calculation, Claim, Finding, Listing, Outcome, Stance, Status, Submission
from canon.record.documents import Excerpt
from canon.record.doubt import SURE, Doubt, Gap
from canon.record.output import Output
from canon.record.plan import AnswerType, Subject
from canon.text.markup import plain
from canon.text.typed_values import value_of

__all__ = ["Doubt", "Gap", "Proposal", "Reader", "ReaderContext", "Reading", "ReadingKind", "Stance"]

_NEAREST = 3
_LOOK_UP = Tool(name=RETRIEVE, version="look-up 1")


class ReadingKind(StrEnum):
    ANSWER = "answer"
    CHECK = "check"


@dataclass(frozen=True)
class Proposal:
    """A claim that nobody has verified yet."""

    statement: str
    quotes: tuple[Excerpt, ...]
    """Best first."""
    confidence: float
    stance: Stance = Stance.ASSERTS
    mark: Excerpt | None = None
    """The short answer, inside the first quote."""
    builds_on: tuple["Proposal", ...] = ()
    """Earlier claims. Their quotes are cited after this one's."""
    calculation: Call | None = None
    """A call already made through the context, whose result the statement reports."""
    defects: tuple[Finding, ...] = ()
    """What the reader already knows to be wrong, such as a quote that it could not find. They reject the claim."""
    superseded: bool = False
    """A later amendment replaced the passage. It is cited to show what changed."""
    role: str = ""
    """What it settles in a chain of claims, in a word or two. It is then shown as a step."""
    value: str | None = None
    may_be_a_day_late: bool = False
    """Its value is counted over a period whose first day may or may not be a part of it."""

    @property
    def all_quotes(self) -> tuple[Excerpt, ...]:
        return (*self.quotes, *(quote for earlier in self.builds_on for quote in earlier.all_quotes))

    def claim(self) -> Claim:
        """The same for the record, where a place stands for each excerpt."""
        call = self.calculation
        return Claim(
            statement=self.statement.strip(),
            quotes=list(dict.fromkeys(map(locate, self.quotes))),
            confidence=self.confidence,
            stance=self.stance,
            mark=self.mark and locate(self.mark),
            builds_on=[earlier.claim() for earlier in self.builds_on],
            calculation=call and Calculation(call=call.id, request=call.request),
            defects=self.defects,
            superseded=self.superseded,
            role=self.role,
            value=self.value,
        )


@dataclass(frozen=True)
class Reading:
    status: Status
    answer: str | None = None
    confidence: float | None = None
    proposals: tuple[Proposal, ...] = ()
    """The main one first; one for each side of a conflict; none if the evidence is insufficient."""
    withdrawn: tuple[Proposal, ...] = ()
    """Attempts that failed review and were tried again. They stay in the record."""
    nearest: tuple[Excerpt, ...] = ()
    doubt: Doubt | None = None
    """Why a person should read it. Low confidence, a conflict, a scan and an `unsure` gap need no saying."""
    gap: Gap | None = None
    """Of an insufficient reading. Left unsaid, it is `unsure` if any passage was found: `absent` has to be earned."""
    missing: Excerpt | None = None
    """For the gap `elsewhere`: the words, inside the first of `nearest`, that name what is not among the documents."""
    lacking: str | None = None
    """What it would take to work out the value, in words that repeat no document."""
    listing: Listing | None = None
    unsure_of: tuple[str, ...] = ()
    """These two are as in `Submission`."""

    @property
    def is_doubtful(self) -> bool:
        """As far as the reader goes. The result may also be doubtful for a scan or an amendment."""
        if self.doubt or self.status is Status.CONFLICTING:
            return True
        if not self.proposals:
            return self.gap in (None, Gap.UNSURE)
        return (min(one.confidence for one in self.proposals) if self.confidence is None else self.confidence) < SURE

    def withheld(self) -> "Reading":
        """No answer, with the quotes as the nearest passages."""
        quotes = tuple(quote for proposal in self.proposals for quote in proposal.quotes)
        return Reading(Status.INSUFFICIENT, withdrawn=self.withdrawn, nearest=quotes)


@dataclass
class ReaderContext:
    """All that a reader may touch while it reads for one question. A call that comes up twice is made once."""

    library: Library | None
    """None where there are no documents: every search then finds nothing."""
    calls: Recorder
    contract: Contract
    scope: str | None = None
    answer_type: AnswerType = AnswerType.TEXT
    examples: tuple[str, ...] = ()
    """Passages like the one that is wanted. They guide every search."""
    left_out: Collection[str] = ()
    """Sources in scope whose passages no search returns."""
    asked_scope: str | None = None
    """That of the question, where a step of its reasoning has narrowed `scope`."""
    queries: list[str] = field(default_factory=list)
    hits: list[Hit] = field(default_factory=list)
    tried: list[str] = field(default_factory=list)
    """The id of each call that was made, in order."""
    _results: dict[str, Json] = field(default_factory=dict)
    _retrieved: set[str] = field(default_factory=set)

    @property
    def blobs(self) -> Blobs:
        return self.calls.blobs

    def call(self, call: Call, act: Callable[[], Json]) -> Json:
        if call.id not in self._results:
            self.tried.append(call.id)
            self._results[call.id] = self.calls.call(call, act)
        return self._results[call.id]

    def search(self, query: str, top_k: int | None = None) -> list[Hit]:
        """The best passages under the reader's contract and the question's scope; at most the contract's top_k."""
        hits = self._find(query)[:top_k]
        self.hits += hits
        return hits

    def take(self, call: Call, excerpts: Sequence[Excerpt], **more: Json) -> None:
        """Put on record a retrieval that was made elsewhere, so that its excerpts may be quoted."""
        documents = {excerpt.document.id: excerpt.document for excerpt in excerpts}
        for document in documents.values():
            document.keep(self.blobs)
        self._retrieved.update(self.call(call, lambda: {"documents": list(documents), **more})["documents"])

    def look_up(self, what: str, excerpts: Sequence[Excerpt]) -> None:
        """Put on record what was found by a document's structure. `what` enters the chain, so it quotes nothing."""
        ids = list(dict.fromkeys(excerpt.document.id for excerpt in excerpts))
        places = [[ids.index(excerpt.document.id), *excerpt.span] for excerpt in excerpts]
        call = Call(_LOOK_UP, {"what": what, "documents": ids, "places": places}, {"look_up": what})
        self.take(call, excerpts, hits=[], places=places)

    def file_names(self) -> tuple[str, ...]:
        """Of the whole dataset. Nothing else outside the question's scope may bear on a reading."""
        self.look_up(FILE_NAMES, ())
        return self.library.dataset.sources if self.library else ()

    def by_words(self) -> "ReaderContext":
        """The same, but its searches use no model."""
        return replace(self, contract=self.contract.by_words(), examples=())

    def review(self, proposal: Proposal) -> tuple[Finding, ...]:
        """The findings that would reject this proposal."""
        return self._examiner().judge(proposal.claim()).faults

    def submit(self, reading: Reading, floor: float | None = None, **more: Json) -> Output:
        """Put the reading on record, for the checks to judge. `more` are further fields of the `Submission`."""
        retrieved = list(dict.fromkeys(locate(hit.passage) for hit in self.hits))
        notes = {"queries": self.queries, "retrieved": len(retrieved), **more.pop("notes", {})}
        confidence = reading.confidence
        if confidence is None:
            confidence = min((proposal.confidence for proposal in reading.proposals), default=1)
        if reading.proposals and confidence < (floor or 0) and not any(map(self.review, reading.proposals)):
            reading, notes["abstained"] = reading.withheld(), "low_confidence"
        claims, withdrawn = ([one.claim() for one in some] for some in (reading.proposals, reading.withdrawn))
        answer = self._short_answer(reading.answer, claims)
        nearest = [locate(near) for near in reading.nearest if is_text(near)] or retrieved[:_NEAREST]
        submission = Submission(
            status=reading.status,
            answer=answer,
            value=self._value(reading, answer),
            confidence=reading.confidence,
            claims=claims,
            withdrawn=withdrawn,
            doubt=reading.doubt,
            gap=reading.gap if nearest else None,
            lacking=reading.lacking,
            listing=reading.listing,
            unsure_of=reading.unsure_of,
            missing=reading.missing and locate(reading.missing),
            notes=notes,
            **more,
        )
        quoted = (quote for proposal in (*reading.proposals, *reading.withdrawn) for quote in proposal.all_quotes)
        return Output(
            format=2,
            submission=self.blobs.put(compact(submission)),
            evidence=list(dict.fromkeys([*retrieved, *map(locate, filter(self._is_known, quoted))])),
            nearest=() if claims else list(dict.fromkeys(nearest)),
        )

    def _find(self, query: str) -> list[Hit]:
        if self.library is None:
            return []
        if query not in self.queries:
            self.queries.append(query)
        hits = retrieve(self.library, self, query, self.contract, self.scope, self.examples)
        self._retrieved.update(hit.passage.document.id for hit in hits)
        return [hit for hit in hits if hit.passage.document.source not in self.left_out]

    def _value(self, reading: Reading, answer: str | None) -> str | None:
        if not answer or reading.status is not Status.ANSWERED or reading.doubt in (Doubt.TWO_VALUES, Doubt.WRONG_TYPE):
            return None
        return next((main.value for main in reading.proposals), None) or value_of(answer, self.answer_type)

    def _is_known(self, quote: Excerpt) -> bool:
        return is_text(quote) and quote.document.id in self._retrieved

    def _examiner(self) -> Examiner:
        return Examiner("", self.blobs, self._retrieved, self._results)

    def _short_answer(self, answer: str | None, claims: list[Claim]) -> str | None:
        """Words of the reader's own give way to the claims' wording. A wrong figure stays, and rejects the result."""
        texts = [text for claim in claims for text in self._examiner().judge(claim).texts] if answer else []
        if answer and texts and answer_support(answer, texts)[0] is Outcome.FAILED:
            is_wrong = has_other_figures(answer, [*texts, *map(plain, texts)])  # Markup can hide a number in words.
            return answer if is_wrong else " ".join(claim.statement for claim in claims)
        return answer


class Reader(Record):
    """A way to read, with every choice that can change its results. The plan stores it whole.

    Importing and building one is cheap: it loads models only inside `prepare` and a call's `act`.
    """

    version: ClassVar[int] = 2
    """Raise it when the same settings would read otherwise. An older plan is then resolved again, and says so."""

    retrieval: Contract = Contract()
    min_confidence: float | None = Field(default=None, ge=0, le=1)
    """Replaces the reader's own thresholds for abstaining."""
    amendments: bool = False
    """Take the documents in scope for one contract and its amendments."""
    we: str | None = Field(default=None, max_length=1000, exclude_if=lambda name: name is None)
    """The party that "we" means in a question. Several names have a bar between them."""
    first_query: str | None = Field(default=None, exclude_if=lambda query: query is None)
    """Searched for in place of the reader's own first query."""
    min_supports: int = Field(default=1, ge=1, exclude_if=lambda count: count == 1)
    """How many passages have to give the same answer, each in a reading of its own."""

    def tools(self) -> tuple[Tool, ...]:
        """Every tool that `read` may call, retrieval apart."""
        return ()

    def prepare(self, progress: Progress, language: str = "en") -> None:
        """Fetch what `read` needs for documents in that language, or raise an error that names the alternatives."""

    def batch_size(self, scope: str | None, library: Library) -> int:
        """How many questions on this scope may be read side by side, so that their calls can go `together`."""
        return 1

    def sends_to(self) -> str | None:
        """The host of its chat model, if it has one."""
        return None

    def sending(self, subjects: Sequence[Subject], library: Library) -> Sending | None:
        """What would go to a chat model, to read for these."""
        return None

    def first_reader(self) -> "Reader | None":
        """One that is tried first. This one then reads only what that leaves doubtful."""
        return None

    def floor(self, own: float) -> float:
        return own if self.min_confidence is None else self.min_confidence

    @abstractmethod
    def read(self, question: str, context: ReaderContext) -> Reading:
        """Answer the question, or check the statement."""
