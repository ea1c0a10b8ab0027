"""The page at `/`, its files, and who is using it. The page holds no data: its scripts fetch that with the token."""

from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, Response
from starlette.exceptions import HTTPException

from canon.core.records import Json
from canon.core.settings import settings
from canon.interfaces.http import guard
from canon.interfaces.http.guard import Calling
from canon.interfaces.report import labels
from canon.record.plan import AnswerType

public = APIRouter()
router = guard.router("workspace", "/workspace")

_FILES = {file.name: file for file in (files(__package__) / "static").iterdir()}
_FILES["theme.css"] = files("canon.interfaces.report") / "templates" / "theme.css"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
"""Spelled out, because Windows takes them from its registry, where a script may be plain text."""
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


@public.get("/")
def front_page() -> Response:
    return static_file("index.html")


@public.get("/static/{name}")
def static_file(name: str) -> Response:
    if name not in _FILES:
        raise HTTPException(404)
    return Response(_FILES[name].read_bytes(), headers=_HEADERS, media_type=_TYPES[PurePath(name).suffix])


@router.get("/session")
def session(caller: Calling) -> dict[str, Json]:
    access = caller.access
    return {
        "owner": caller.token and caller.token.owner,
        "tenant": caller.options.tenant(),
        "root": access.root.name,
        "readers": [(name, labels.reader(name, access.destination)) for name in access.readers],
        "chat_readers": access.chat_readers,
        "upload_limit": settings().max_upload_bytes if caller.may_upload else 0,
        "signs_bundles": caller.server.signing_key is not None,
        "answer_types": list(AnswerType),
        "labels": {
            "results": labels.STATUSES,
            "runs": labels.RUNS,
            "reviews": labels.REVIEWS,
            "changes": labels.CHANGES,
        },
    }
