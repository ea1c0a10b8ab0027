"""What people accepted or quoted in one run, as examples for the same questions in another."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from canon.core.errors import ContractError
from canon.core.settings import settings
from canon.record.plan import MOST_EXAMPLES, Example, Subject
from canon.record.questions import question_key
from canon.record.review import ReviewState
from canon.review.results import results
from canon.store.run import StoredRun

_MOST_LEARNT = 8
"""For one question. Every step of a review matrix carries them, and a chat model is sent them."""


def learnt_from(run: StoredRun, subjects: Sequence[Subject]) -> tuple[Subject, ...]:
    """Corrections come first, as they show what the reader missed, and then the quotes accepted most often."""
    given: defaultdict[str, Counter[Example]] = defaultdict(Counter)
    accepted: defaultdict[str, Counter[Example]] = defaultdict(Counter)
    for result in results(run):
        if (review := result.review) and review.stands:
            found = (given if review.state is ReviewState.CORRECTED else accepted)[question_key(result.question)]
            quotes = (cited.quote for cited in review.citations if not cited.superseded)
            found.update(Example.of(quote) for quote in quotes if len(quote) <= settings().max_question_chars)

    def examples(subject: Subject) -> list[Example]:
        ranked = (*given[question_key(subject.text)].most_common(), *accepted[question_key(subject.text)].most_common())
        return list(dict.fromkeys(example for example, _ in ranked))[:_MOST_LEARNT]

    if not any(map(examples, subjects)):
        raise ContractError(
            "nothing_to_learn",
            f"Nobody has accepted or given a quote for any of these questions in run {run.run_id}. "
            "They have to be worded as they are there.",
        )
    return tuple(
        subject._replace(examples=tuple(dict.fromkeys((*subject.examples, *examples(subject))))[:MOST_EXAMPLES])
        for subject in subjects
    )
