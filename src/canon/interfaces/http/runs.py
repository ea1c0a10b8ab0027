"""Stored runs: looking at them, following them, deciding on them and taking them away."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Annotated

from fastapi import Query, Response
from fastapi.sse import EventSourceResponse, format_sse_event
from starlette.concurrency import run_in_threadpool

from canon.app import bundles, resume
from canon.app.review_list import ListedRun, ReviewList
from canon.audit.diff.comparison import Comparison, compare
from canon.core.canonical import encode
from canon.core.errors import CanonError
from canon.core.records import Json, Record
from canon.export.flow.views import trace_json
from canon.interfaces.files import chat_model, memo_bytes, report_bytes
from canon.interfaces.http import guard
from canon.interfaces.http.errors import as_json
from canon.interfaces.http.guard import Calling
from canon.interfaces.http.server import Caller
from canon.interfaces.report import render
from canon.interfaces.spreadsheet import csv_bytes, workbook_bytes
from canon.record.events import EventType
from canon.record.header import RunStatus
from canon.review import versions
from canon.review.results import Run, run_json
from canon.store.run import StoredRun

router = guard.router("runs", "/api/v1/runs")
_DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


class Runs(Record):
    runs: list[ListedRun]


class ApprovalBody(guard.ByPerson):
    note: str = ""
    digest: str | None = None
    """`pending.digest`, as the person saw it. The decision is refused if the run now waits on something else."""


def outcome(run: StoredRun) -> Response:
    """For a request that has just worked on the run."""
    return as_json(Run.of(run), 503 if run.summary.status is RunStatus.INTERRUPTED else 200)


@router.get("")
def list_runs(caller: Calling, limit: Annotated[int, Query(ge=1, le=100_000)] = 100, archived: bool = False) -> Runs:
    """Newest first, each with how far its review has come."""
    reviews = ReviewList(caller.options.store())
    found = map(reviews.listed, reviews.runs(limit, archived=archived))
    return Runs(runs=[run.but(folder=caller.folder(run.folder)) for run in found])


@router.get("/{run_id}")
def get_run(run_id: str, caller: Calling) -> Run:
    """How the run stands, with its results so far."""
    return Run.of(caller.open(run_id))


@router.get("/{run_id}/trace", response_model=dict)
def inspect_run(run_id: str, caller: Calling) -> Response:
    """All that `canon inspect run --json` prints."""
    run = caller.open(run_id)
    return as_json(run_json(run) | trace_json(run))


@router.get("/{run_id}/diff/{other_id}")
def diff_runs(run_id: str, other_id: str, caller: Calling) -> Comparison:
    """What differs and why, judged by the first run's manifest."""
    return compare(caller.open(run_id), caller.open(other_id))


@router.get("/{run_id}/events", response_class=Response, responses={200: {"content": {"text/event-stream": {}}}})
def follow_run(run_id: str, caller: Calling) -> Response:
    """Server-sent events: `progress` as steps end, then `end` or `error`."""
    return EventSourceResponse(_follow(caller.open(run_id).run_id, caller), headers={"Cache-Control": "no-store"})


@router.post("/{run_id}/approve", response_model=Run)
async def approve(run_id: str, caller: Calling, body: ApprovalBody | None = None) -> Response:
    """Let a waiting run go on."""
    return await _decide(run_id, caller, body or ApprovalBody(), approved=True)


@router.post("/{run_id}/reject", response_model=Run)
async def reject(run_id: str, caller: Calling, body: ApprovalBody | None = None) -> Response:
    """Refuse what a run waits on."""
    return await _decide(run_id, caller, body or ApprovalBody(), approved=False)


@router.post("/{run_id}/resume", response_model=Run)
async def resume_run(run_id: str, caller: Calling) -> Response:
    """Go on with an interrupted run."""
    return await caller.do(lambda options: outcome(resume.resume(run_id, options)))


@router.get("/{run_id}/report", response_class=Response, responses={200: {"content": {"text/html": {}}}})
async def report(run_id: str, caller: Calling, as_signed: bool = False, internal: bool = False) -> Response:
    """The run as one web page, as it stands or as it was last signed. An `internal` one has the notes too."""
    page = await caller.do(lambda _: report_bytes(_version(caller.open(run_id), as_signed), is_internal=internal))
    return Response(page, media_type="text/html")


@router.get("/{run_id}/report.docx", response_class=Response, responses={200: {"content": {_DOCX: {}}}})
async def report_memo(run_id: str, caller: Calling, reader: str | None = None, as_signed: bool = False) -> Response:
    """The run as a memo in Word. `reader` names the server's chat model, if that is to word the findings."""
    write = partial(memo_bytes, chat=chat_model(*caller.access.choose(reader)) if reader else None)
    return await caller.do(lambda _: _download(_version(caller.open(run_id), as_signed), write, "docx", _DOCX))


@router.get("/{run_id}/report.xlsx", response_class=Response, responses={200: {"content": {_XLSX: {}}}})
async def report_workbook(run_id: str, caller: Calling) -> Response:
    """The run as a workbook, which `review/import` takes back."""
    return await caller.do(lambda _: _download(caller.open(run_id), workbook_bytes, "xlsx", _XLSX))


@router.get("/{run_id}/report.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
async def report_csv(run_id: str, caller: Calling) -> Response:
    """One row for each result."""
    return await caller.do(lambda _: _download(caller.open(run_id), csv_bytes, "csv", "text/csv"))


@router.get("/{run_id}/export", response_class=Response, responses={200: {"content": {"application/zip": {}}}})
async def export_run(run_id: str, caller: Calling) -> Response:
    """The run as a bundle, which is signed if the server has a key."""
    packed, proof = await caller.do(lambda _: bundles.bundle(caller.open(run_id), render, caller.server.signing_key))
    headers = {"Content-Disposition": f'attachment; filename="{proof.run_id}.zip"'}
    return Response(packed, headers=headers, media_type="application/zip")


def _version(run: StoredRun, as_signed: bool) -> StoredRun:
    return versions.as_signed(run) if as_signed else run


def _download(run: StoredRun, write: Callable[[StoredRun], bytes], suffix: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{run.run_id}.{suffix}"'}
    return Response(write(run), headers=headers, media_type=media_type)


async def _decide(run_id: str, caller: Caller, body: ApprovalBody, *, approved: bool) -> Response:
    by, note, digest = caller.name(body.by), body.note, body.digest
    return await caller.do(
        lambda options: outcome(resume.decide(run_id, options, approved=approved, by=by, note=note, digest=digest))
    )


async def _follow(run_id: str, caller: Caller) -> AsyncIterator[bytes]:
    """It reads the record, so it follows another process's run too. A longer record is read less often."""
    while True:
        started = time.monotonic()
        try:
            now = await run_in_threadpool(lambda: _progress(caller.open(run_id)))
        except CanonError as error:
            yield _event("error", {"code": error.code, "message": error.message})
            return
        yield _event("progress", now)
        if now["status"] is not RunStatus.RUNNING:
            yield _event("end", now)
            return
        await asyncio.sleep(0.25 + 4 * (time.monotonic() - started))


def _progress(run: StoredRun) -> dict[str, Json]:
    done = sum(event.event_type in (EventType.STEP_END, EventType.STEP_FAILED) for event in run.read_events())
    return {"run_id": run.run_id, "status": run.summary.status, "done": done, "total": run.summary.steps}


def _event(name: str, data: Json) -> bytes:
    return format_sse_event(event=name, data_str=encode(data).decode())
