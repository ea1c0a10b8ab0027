"""What a result comes to at a glance."""

from textwrap import shorten

from canon.record.claims import Status
from canon.record.review import Review, ReviewState
from canon.review.doubt import doubt, gap_label, is_possible, silence
from canon.store.cells import Cell
from canon.store.results import Result

_OUTPUT_CHARS = 400
_UNDECIDED = Review()


def cell_of(result: Result) -> Cell:
    shown, review = result.leading, result.review or _UNDECIDED
    output = result.output_text
    return Cell(
        step=result.step_index,
        uses=result.uses,
        id=result.id,
        question=result.question,
        scope=result.scope,
        status=shown.status,
        answer=shorten(output, _OUTPUT_CHARS, placeholder=" …") if output else shown.answer,
        value=shown.value,
        position=result.position,
        confidence=shown.confidence,
        claim_id=shown.claim_id,
        sources=tuple(dict.fromkeys(citation.source for citation in shown.citations)),
        doubtful=shown.doubtful,
        doubt=doubt(shown),
        silence=silence(shown) if shown.gap else None,
        gap_label=gap_label(shown),
        is_possible=is_possible(shown),
        state=review.state if result.review and result.status is not Status.ERASED else None,
        by=review.by,
        to_confirm=review if review.state is ReviewState.STALE or review.suggested else None,
    )
