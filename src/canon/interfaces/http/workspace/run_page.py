"""Following one run, and looking at one of its results."""

from pathlib import Path
from textwrap import shorten

from fastapi import Response

from canon.app.options import Options
from canon.app.sources import folder_changes
from canon.core.errors import ContractError
from canon.core.records import Json
from canon.interfaces.http import guard
from canon.interfaces.http.errors import as_json
from canon.interfaces.http.guard import Calling
from canon.interfaces.http.workspace import held, starts
from canon.interfaces.http.workspace.cell_view import cell_view
from canon.interfaces.http.workspace.run_view import layout, run_view, start_view
from canon.interfaces.report.quotes import cut_at_mark, marked_change
from canon.interfaces.report.wording import cause, natural
from canon.record.claims import Citation, Place, Status
from canon.record.header import ReplayKind
from canon.record.scopes import in_scope
from canon.review.cells import cell_of
from canon.review.doubt import aside
from canon.review.results import decisions_on
from canon.store.results import quoted

router = guard.router("workspace", "/workspace/runs/{run_id}")

_OTHER_PASSAGES, _OTHER_SOURCES = 5, 200
_STEP_CHARS = 160


@router.get("")
def follow(run_id: str, caller: Calling, after: str = "") -> Response:
    """`after` is the `revision` of the last answer. Only the cells that have changed since are sent."""
    if start := starts.find(run_id, caller.options):
        return as_json({"run": start_view(start, caller.server), "cells": []})
    held.record_if_ended(caller.options.store().locate(run_id), caller.options)
    with caller.follow(run_id) as followed:
        held.show(followed, caller.options)
        update = {"run": run_view(followed, caller), "cells": list(map(cell_view, followed.cells_after(after)))}
        shape = None if followed.knows(after) else layout(followed.run.unverified_header.plan)
        return as_json(update | {"revision": followed.revision, "layout": shape})


@router.get("/results/{step}")
def show_result(run_id: str, step: int, caller: Calling) -> Response:
    with caller.follow(run_id) as followed:
        if (record := followed.record(step)) is None:
            raise ContractError("unknown_result", "There is no such result yet.")
        result, run = followed.result(record), followed.run
    history = decisions_on(run, run.header.plan.steps[step]) if result.review and result.review.decision else []
    shown, is_erased = result.leading, result.status is Status.ERASED
    evidence = () if is_erased else record.evidence
    unused = tuple(place for place in evidence if not any(_overlap(place, cited) for cited in shown.citations))
    others = [*(result.nearest or quoted(unused[:_OTHER_PASSAGES], run.blobs))]
    in_reach = in_scope(result.scope, tuple(sorted(run.inventory()))) if result.question and not is_erased else ()
    sources = {*in_reach[:_OTHER_SOURCES], *(cited.source for cited in (*shown.citations, *others))}
    return as_json(
        {
            "id": f"{result.agent}:{result.id}",  # Each agent of a flow may have a q1.
            "scope": result.scope,
            "uses": result.uses,
            "question": result.question or result.agent,
            "cell": cell_view(cell_of(result)),
            "found": cell_view(cell_of(result.but(review=None))),
            "review": result.review,
            "earlier": [made for made in history if made.decision != (result.review and result.review.decision)],
            "changes": list(map(marked_change, result.review.changes if result.review else ())),
            "cause": caller.server.without_paths(cause(shown.error)),
            "text": shown.answer if result.uses == "pipeline" else result.output_text,
            "citations": list(map(_passage, shown.citations)),
            "steps": [
                step.to_json() | {"text": shorten(str(step), _STEP_CHARS, placeholder="…")} for step in shown.steps
            ],
            "aside": aside(shown),
            "passages": list(map(_passage, others)),
            "sources": sorted(sources, key=natural),
        }
    )


@router.get("/changes")
def changes(run_id: str, caller: Calling) -> Response:
    """How the folder differs from what the run read. One that is not open to the caller is not looked at."""

    def read(options: Options) -> dict[str, Json]:
        run = options.store().open_to_view(run_id)
        if not caller.access.holds(Path(run.header.dataset.location)):
            return {"files": {}}
        files, is_another = folder_changes(run, options)
        later = options.store().runs(1, replay_of=run.run_id, replay_form=ReplayKind.AGAINST)
        return {"files": files, "newer": later[0].run_id if later else None, "is_another": is_another}

    return caller.server.readings.poll(("changes", run_id), read, caller.options)


def _overlap(place: Place, other: Place) -> bool:
    return place.source == other.source and place.span[0] < other.span[1] and other.span[0] < place.span[1]


def _passage(cited: Citation) -> dict[str, Json]:
    named = {key: getattr(cited, key) for key in ("source", "span", "mark", "quote", "where", "superseded")}
    return named | {"parts": cut_at_mark(cited)}
