"""Choosing documents: listing folders, adding files, and what Canon makes of them."""

from typing import Annotated

from fastapi import Header, Request, Response
from starlette.concurrency import run_in_threadpool

from canon.app import folders
from canon.app.datasets import read_data
from canon.app.options import Options
from canon.core.errors import ContractError
from canon.core.records import Json
from canon.interfaces.http import guard
from canon.interfaces.http.guard import Calling
from canon.interfaces.report.wording import natural, plain, why_skipped
from canon.record.header import SkippedFile

router = guard.router("workspace", "/workspace")
uploads = guard.router("workspace", "/workspace", max_body_size=2**63)
"""The limit on an upload is a setting, and is checked as the file arrives."""

_NAMED = 500


@router.get("/folder")
def list_folder(path: str, caller: Calling) -> dict[str, Json]:
    found = folders.listing(caller.access, path)
    return {"folders": sorted(found.folders, key=natural), "files": len(found.files)}


@router.get("/documents")
def read_documents(path: str, caller: Calling) -> Response:
    """Asked again and again, until the reading is done."""

    def read(options: Options) -> dict[str, Json]:
        dataset = read_data(caller.access.locate(path), (), (), options).dataset
        skipped = (SkippedFile.model_validate(file.to_json()) for file in dataset.skipped)
        return {
            "count": len(dataset.sources),
            "documents": sorted(dataset.sources, key=natural)[:_NAMED],
            "has_folders": any("/" in source for source in dataset.sources),
            "skipped": [(file.source, why_skipped(file)) for file in skipped],
            "warnings": list(map(plain, dataset.warnings)),
        }

    return caller.server.readings.poll(("documents", path), read, caller.options)


@router.delete("/file", status_code=204)
def delete_file(path: str, caller: Calling) -> None:
    """For those who may add and replace files."""
    if not caller.may_upload:
        raise ContractError("forbidden_upload", "Files cannot be deleted here. Leave it out of the review instead.")
    folders.delete_document(caller.access, path)
    caller.server.readings.forget(caller.options)


@uploads.put("/file", status_code=204)
async def upload(
    path: str, request: Request, caller: Calling, content_length: Annotated[int, Header()] = 0, overwrite: bool = False
) -> None:
    if not caller.may_upload:
        raise ContractError("forbidden_upload", "Files cannot be added here. Ask whoever looks after Canon for you.")
    with folders.new_document(caller.access, path, content_length, overwrite=overwrite) as file:
        async for piece in request.stream():
            folders.check_upload_size(file.tell() + len(piece))
            await run_in_threadpool(file.write, piece)
    caller.server.readings.forget(caller.options)
