"""Filling in the questionnaire that a run answers. The body of each request is the file as it came."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import Request, Response

from canon.core.errors import ContractError
from canon.interfaces.http import guard
from canon.interfaces.http.guard import Calling
from canon.interfaces.http.review import FILE_BODY
from canon.interfaces.http.server import Caller
from canon.interfaces.questionnaire.filling import Filled, FilledIn, filled

router = guard.router("review", "/api/v1/runs/{run_id}/questionnaire")

_BYTES = "application/octet-stream"


@router.post(
    "", openapi_extra={"requestBody": FILE_BODY}, response_class=Response, responses={200: {"content": {_BYTES: {}}}}
)
async def fill_in(run_id: str, request: Request, caller: Calling, column: str | None = None) -> Response:
    """A copy of the Excel or Word file with the answers, for the customer."""
    return Response((await _filled(run_id, request, caller, column)).content, media_type=_BYTES)


@router.post("/doubts", openapi_extra={"requestBody": FILE_BODY})
async def doubts(run_id: str, request: Request, caller: Calling, column: str | None = None) -> FilledIn:
    """What the sender has to check in that copy."""
    return (await _filled(run_id, request, caller, column)).told


async def _filled(run_id: str, request: Request, caller: Caller, column: str | None) -> Filled:
    content = await request.body()
    with as_file(content, "questionnaire.docx" if b"word/document" in content else "questionnaire.xlsx") as path:
        return await caller.do(lambda _: filled(caller.open(run_id), path, column))


@contextmanager
def as_file(content: bytes, name: str) -> Iterator[Path]:
    """An upload, for code that reads a path. A refusal calls it by its name."""
    with TemporaryDirectory() as folder:
        suffix = "".join(filter(str.isalnum, name.rpartition(".")[2][:10]))
        (path := Path(folder, f"upload.{suffix}")).write_bytes(content)
        try:
            yield path
        except ContractError as error:
            message = error.message.replace(str(path), name).replace(path.name, name)
            raise ContractError(error.code, message) from error.__cause__
