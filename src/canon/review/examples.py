"""What people decided in one run, as examples and a lesson for the same questions in another."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from canon.core.canonical import compact
from canon.core.errors import ContractError
from canon.core.settings import settings
from canon.reason.clauses.lessons import Marked, learn
from canon.record.citations import kept_document
from canon.record.claims import Citation, Status
from canon.record.documents import Document
from canon.record.doubt import Gap
from canon.record.plan import MOST_EXAMPLES, Example, Subject
from canon.record.questions import question_key
from canon.record.review import Review, ReviewState
from canon.review.results import results
from canon.store.results import Result
from canon.store.run import StoredRun

_MOST_QUOTES = 8
"""As examples for one question. Every step of a review matrix carries them."""
_MOST_DOCUMENTS = 25
"""That one lesson is drawn from."""

_Decided = tuple[Result, Review]


class Teacher:
    """Holds the decisions that stand in a run."""

    def __init__(self, run: StoredRun, asked: Iterable[Subject]) -> None:
        self._run, self._decided = run, defaultdict[str, list[_Decided]](list)
        self._document = lru_cache(maxsize=256)(lambda document_id: kept_document(run.blobs, document_id))
        for result in results(run):
            if result.review and result.review.stands:
                self._decided[question_key(result.question)].append((result, result.review))
        keys = {question_key(subject.text) for subject in asked if not subject.formula}
        self._learnt = {key: learnt for key in keys & self._decided.keys() if (learnt := self._learn(key))}
        if not self._learnt:
            raise ContractError(
                "nothing_to_learn",
                f"Nobody has accepted, given or turned down a quote for any of these questions in run {run.run_id}. "
                "They have to be worded as they are there.",
            )

    def taught(self, subjects: Sequence[Subject], sources: dict[str, str]) -> list[Subject]:
        """A cell that was decided on these very documents is asked just as it was, so its result stays."""
        steps = self._run.header.plan.steps
        is_same = sources == self._run.inventory()
        as_it_was = {
            (key, result.scope): steps[result.step_index].subject.examples
            for key, decided in self._decided.items()
            for result, _ in decided
            if is_same
        }

        def examples(subject: Subject) -> tuple[Example, ...]:
            key = question_key(subject.text)
            if key not in self._learnt or (key, subject.scope) in as_it_was:
                return as_it_was.get((key, subject.scope), subject.examples)
            own = (example for example in subject.examples if not example.is_lesson)
            return tuple(dict.fromkeys((*self._learnt[key], *own)))[:MOST_EXAMPLES]

        return [subject._replace(examples=examples(subject)) for subject in subjects]

    def _learn(self, key: str) -> list[Example]:
        """Corrections come first, as they show what the reader missed."""
        decided = sorted(self._decided[key], key=lambda pair: pair[1].state is not ReviewState.CORRECTED)
        marked = [one for result, review in decided for one in self._marked(result, review)][:_MOST_DOCUMENTS]
        if not any(one.quoted or one.turned_down for one in marked):
            return []
        inventory = self._run.inventory()
        originals = {inventory.get(one.document.source, one.document.outline.original_sha256) for one in marked}
        lesson = learn(marked, sorted(originals), self._share_found(decided))
        quotes = dict.fromkeys(cited.quote for _, review in decided for cited in _in_force(review))
        short = [quote for quote in quotes if len(quote) <= settings().max_question_chars]
        return [Example.of_lesson(compact(lesson).decode()), *map(Example.of, short[:_MOST_QUOTES])]

    def _marked(self, result: Result, review: Review) -> Iterator[Marked]:
        """An answer on a person's own word shows neither where it stands, nor that it does not."""
        quoted = _in_force(review)
        if not quoted and review.status is not Status.INSUFFICIENT:
            return
        offered = result.citations[:1] or result.nearest[: result.gap is Gap.UNSURE]
        refused = [cited for cited in offered if not any(_overlap(cited, other) for other in quoted)]
        read = (*quoted, *offered) if quoted else (*offered, *result.nearest[:1])
        for document_id in dict.fromkeys(cited.document for cited in read):
            document = self._document(document_id)
            yield Marked(document, _numbers(document, quoted), _numbers(document, refused))

    def _share_found(self, decided: Sequence[_Decided]) -> float:
        """What an earlier lesson found says nothing of the reader."""
        steps = self._run.header.plan.steps
        found = [
            any(_overlap(cited, other) for cited in result.citations[:1] for other in review.citations)
            for result, review in decided
            if review.citations and not steps[result.step_index].subject.lesson
        ]
        return round(sum(found) / max(1, len(found)), 2)


def _in_force(review: Review) -> list[Citation]:
    return [cited for cited in review.citations if not cited.superseded]


def _overlap(one: Citation, other: Citation) -> bool:
    return one.document == other.document and one.span[0] < other.span[1] and other.span[0] < one.span[1]


def _numbers(document: Document, citations: Sequence[Citation]) -> list[int]:
    """Of the passages that they touch. A lead-in or heading that is cited with its passage is only context."""
    spans = [cited.span for cited in citations if cited.document == document.id]
    touched = [p for p in document.passages if any(start < p.span[1] and p.span[0] < end for start, end in spans)]
    context = {span for passage in touched for span in (*passage.block.lead_in, *passage.block.headings)}
    return [passage.number for passage in touched if passage.span not in context] or [p.number for p in touched]
