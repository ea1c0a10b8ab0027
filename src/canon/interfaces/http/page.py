"""The page at `/`. It holds no data: its script fetches each part, with the visitor's token."""

from itertools import islice

from fastapi import Request
from fastapi.responses import HTMLResponse

from canon.audit.diff.comparison import compare
from canon.interfaces.http import guard
from canon.interfaces.http.guard import Calling
from canon.interfaces.report import templates
from canon.review.results import Run, results

parts = guard.router("page", "/page")

_RUNS, _RESULTS = 30, 200


def front_page(request: Request) -> HTMLResponse:
    server = request.app.state.server()
    page = _render("front.html", needs_token=bool(server.tokens), readers=server.access.readers)
    return HTMLResponse(page, headers={"Content-Security-Policy": "frame-ancestors 'none'"})


@parts.get("/runs")
def list_part(caller: Calling) -> HTMLResponse:
    return HTMLResponse(_render("runs.html", runs=caller.options.store().runs(_RUNS)))


@parts.get("/runs/{run_id}")
def run_part(run_id: str, caller: Calling) -> HTMLResponse:
    stored = caller.open(run_id)
    shown, summary = list(islice(results(stored), _RESULTS)), stored.summary
    original = caller.options.store().original_of(stored) if summary.status.is_final else None
    verdict = compare(original, stored).verdict if original else None
    run, owner = Run.outline(stored), caller.token and caller.token.owner
    return HTMLResponse(
        _render("run.html", run=run, summary=summary, verdict=verdict, results=shown, most=_RESULTS, owner=owner)
    )


def _render(name: str, **context: object) -> str:
    return templates(__package__).get_template(name).render(source_numbers={}, **context)
