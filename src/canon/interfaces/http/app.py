"""The one application: its routes, its start and its stop."""

import gc
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import cache
from socket import socket
from types import FrameType

import uvicorn
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from canon.core.errors import CanonError
from canon.core.settings import settings
from canon.core.version import VERSION
from canon.interfaces.http import agent, ask, flows, questionnaires, reason, review, runs
from canon.interfaces.http.errors import as_json, refuse
from canon.interfaces.http.server import Server, named_store
from canon.interfaces.http.workspace import documents, page, questions, run_actions, run_list, run_page, sources, starts

_status = APIRouter(tags=["status"])


def create_app(server: Server | None = None) -> FastAPI:
    """With no server given, the environment describes it, and has to name its store."""
    app = FastAPI(
        title="Canon",
        version="1",
        lifespan=_lifespan,
        max_body_size=settings().max_config_bytes,
        generate_unique_id_function=lambda route: route.name,
        # FastAPI's own pages load scripts from elsewhere, and its telemetry would carry the text of requests.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.server = cache(lambda: _opened(server or _from_the_environment()))
    for router in (
        _status,
        ask.router,
        runs.router,
        review.router,
        questionnaires.router,
        flows.router,
        reason.router,
        agent.router,
    ):
        app.include_router(router)
    parts = (page, documents, questions, run_list, run_page, run_actions, sources)
    for router in (page.public, documents.uploads, *(part.router for part in parts)):
        app.include_router(router, include_in_schema=False)
    for kind in (ClientDisconnect, CanonError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, refuse)
    return app


def listen(server: Server, listener: socket, ready: Callable[[], None]) -> None:
    """Serve until a signal. Runs pause first, so that whoever waits on one is told how it stands."""

    class Pausing(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            server.queue.stop()
            super().handle_exit(sig, frame)

    app = create_app(server)
    app.state.server()  # Opens the store, and takes up unfinished runs.
    with suppress(CanonError):  # Starts DuckDB, so that the first request need not.
        server.options.store().datasets()
    gc.freeze()  # What is loaded by now lives as long as the server, and need not be searched for cycles.
    ready()
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=30, proxy_headers=False)
    with suppress(KeyboardInterrupt):
        Pausing(config).run([listener])


def _from_the_environment() -> Server:
    if named_store(given := settings()) is None:
        raise CanonError("no_store", "The server has no store. Set CANON_DB_PATH or AGENTIC_FLOWS_DB_PATH.")
    return Server(given)


def _opened(server: Server) -> Server:
    server.options.store().create()
    server.queue.recover(server.options)
    starts.recover(server)
    return server


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    try:
        app.state.server()
    except CanonError as error:
        logging.getLogger("canon").error("The server is not ready. %s", error)
    yield
    if app.state.server.cache_info().currsize:
        app.state.server().readings.close()
        app.state.server().queue.close()
        app.state.server().options.store().catch_up()


@_status.get("/api/v1/health")
@_status.get("/v1/health", name="agent_health")
@_status.get("/health", name="plain_health")
async def health() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok", "version": VERSION}


@_status.get("/api/v1/ready", response_model=dict, responses={503: {"model": dict}})
@_status.get("/ready", name="plain_ready", response_model=dict, responses={503: {"model": dict}})
def ready(request: Request) -> Response:
    """The store opens."""
    try:
        request.app.state.server().options.store().runs(1)
    except CanonError as error:
        return as_json({"ready": False, "error": {"code": error.code, "message": "The store cannot be used."}}, 503)
    return as_json({"ready": True})
