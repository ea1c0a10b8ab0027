"""Reasoning runs with their directories, and the saved questions that a run can name."""

import re
from pathlib import Path
from typing import Annotated

import fastapi
from fastapi import Query, Response

from canon.app.options import Options
from canon.app.reason import ReasonChoices, run_problem
from canon.app.saved_questions import Item, Items
from canon.core.config_files import validate
from canon.core.errors import ContractError
from canon.core.private_files import make_folder
from canon.core.records import Json, Record
from canon.export.reason.directory import META, TRACE, RunDirectory, RunMeta
from canon.export.reason.replay import ReasonReplay, replay_run
from canon.export.reason.verify import verify_run
from canon.ingest.skipped import Skipped
from canon.interfaces.http import guard
from canon.interfaces.http.guard import Calling
from canon.interfaces.http.server import Caller
from canon.reason.verification import VerificationMode, VerificationReport
from canon.record.claims import Citation, Status
from canon.record.doubt import Gap
from canon.record.reasoning.problem import ProblemSpec

router = guard.router("reason", "/v1", max_body_size=8192)

ItemId = Annotated[int, fastapi.Path(ge=0, lt=2**53)]


class Posed(guard.Body):
    spec: dict[str, Json]
    """A problem spec, whose `constraints.corpus_path` lies under the data root."""
    item_id: int | None = None
    """The saved question that stands as the spec's description."""
    reader: str | None = None
    preset: str = "default"
    seed: int = 0


class Reasoned(Record):
    run_id: str
    stored_run_id: str | None
    """Names it under `/api/v1/runs`."""
    run_dir: Path
    trace_id: str
    fingerprint: str
    verified: bool
    status: Status
    answer: str | None
    doubtful: bool
    gap: Gap | None
    citations: tuple[Citation, ...]
    skipped: tuple[Skipped, ...]


class ItemFields(guard.Body):
    name: str | None = None
    description: str | None = None
    """The question or statement."""


class ItemPage(Record):
    items: list[Item]
    total: int


@router.post("/runs")
async def reason_run(body: Posed, caller: Calling) -> Reasoned:
    """Reason about one problem, and keep its run directory."""

    def work(options: Options) -> Reasoned:
        saved = {} if body.item_id is None else {"description": _items(caller).get(body.item_id).description}
        spec = validate(ProblemSpec, body.spec | saved, "spec", "spec")
        corpus = caller.access.locate(spec.rules.corpus_path) if spec.rules.corpus_path else None
        name, base_url = caller.access.choose(body.reader)
        make_folder(caller.home)
        choices = ReasonChoices(name, base_url, preset=body.preset, seed=body.seed, artifacts_dir=caller.home)
        done = run_problem(spec, corpus, choices, options)
        return Reasoned(
            run_id=done.meta.run_id,
            stored_run_id=done.stored_run_id,
            run_dir=done.run_dir,
            trace_id=done.meta.trace_id,
            fingerprint=done.fingerprint,
            verified=not done.report.failures,
            status=done.conclusion.status,
            answer=done.conclusion.answer,
            doubtful=done.result.doubtful,
            gap=done.result.gap,
            citations=done.conclusion.citations,
            skipped=done.dataset.skipped if done.dataset else (),
        )

    return await caller.do(work)


@router.get("/runs/{run_id}")
def reason_metadata(run_id: str, caller: Calling) -> RunMeta:
    return _directory(run_id, caller).load(RunMeta, META)


@router.get("/runs/{run_id}/manifest")
def reason_manifest(run_id: str, caller: Calling) -> dict[str, str]:
    return _directory(run_id, caller).manifest()


@router.get("/runs/{run_id}/trace", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def reason_trace(run_id: str, caller: Calling) -> Response:
    return Response(_directory(run_id, caller).read(TRACE), media_type="text/plain")


@router.post("/runs/{run_id}/verify")
async def reason_verify(
    run_id: str, caller: Calling, mode: VerificationMode = VerificationMode.STRICT
) -> VerificationReport:
    return await caller.do(lambda _: verify_run(_directory(run_id, caller).root / TRACE, mode=mode))


@router.post("/runs/{run_id}/replay")
async def reason_replay(run_id: str, caller: Calling) -> ReasonReplay:
    return await caller.do(lambda _: replay_run(_directory(run_id, caller).root / TRACE))


@router.get("/items")
def list_items(
    caller: Calling, limit: Annotated[int, Query(ge=1, le=100)] = 10, offset: Annotated[int, Query(ge=0, lt=2**53)] = 0
) -> ItemPage:
    items, total = _items(caller).page(limit, offset)
    return ItemPage(items=items, total=total)


@router.post("/items", status_code=201)
def add_item(body: ItemFields, caller: Calling) -> Item:
    return _items(caller).add(body.name, body.description)


@router.get("/items/{item_id}")
def get_item(item_id: ItemId, caller: Calling) -> Item:
    return _items(caller).get(item_id)


@router.put("/items/{item_id}")
def change_item(item_id: ItemId, body: ItemFields, caller: Calling) -> Item:
    """A field that is left out stays as it is."""
    return _items(caller).change(item_id, body.name, body.description)


@router.delete("/items/{item_id}", status_code=204)
def remove_item(item_id: ItemId, caller: Calling) -> None:
    _items(caller).remove(item_id)


def _items(caller: Caller) -> Items:
    return Items(caller.home / "items.sqlite")


def _directory(run_id: str, caller: Caller) -> RunDirectory:
    if re.fullmatch("run_v1_[0-9a-f]{64}", run_id) and (root := caller.home / "runs" / run_id).is_dir():
        return RunDirectory(root)
    raise ContractError("unknown_run", f"This tenant has no reasoning run {run_id!r}.")
