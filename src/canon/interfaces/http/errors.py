"""An error as a response. Every one has `error`; the routes kept from bijux-canon add the keys that it gave."""

import math
from collections.abc import Mapping

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from canon.app.recording import StartedRunError
from canon.core.errors import AuthorityError, CanonError, ContractError, UnavailableError
from canon.core.records import Json
from canon.interfaces.json_stream import json_chunks
from canon.interfaces.report.wording import plain

_CODES = {
    400: "bad_body",
    401: "unauthorized token_expired",
    403: "forbidden forbidden_upload wrong_tenant outside_data_root not_offered",
    404: "unknown_run unknown_folder unknown_page unknown_item unknown_claim unknown_result",
    406: "headers_required determinism_level_invalid headers_disagree",
    409: "already_decided not_waiting stale_approval run_alive run_unfinished plan_changed dataset_changed "
    "request_disagrees name_taken run_altered nothing_to_observe decision_conflict erased",
    413: "too_large",
    415: "wrong_media_type",
    429: "rate_limited queue_full",
    503: "no_store not_a_store store_failed bad_setting bad_tokens",
}
_STATUSES = {code: status for status, codes in _CODES.items() for code in codes.split()}
_BY_KIND = ((ContractError, 422), (AuthorityError, 422), (UnavailableError, 503), (CanonError, 500))
_OF_HTTP = {400: "bad_body", 404: "no_route", 405: "wrong_method", 413: "too_large"}
_REWORDED = {
    "unknown_run": "This tenant has no such run. Without a token, name the tenant by X-Tenant-Id.",
    "bad_approval": "A decision needs the name of the person who makes it, as `by`.",
}
_CONTRACTS = {"bad_body": "request_parse", "bad_request": "request_validation"}
_OF_THE_AGENT = {400: "INVALID_REQUEST", 422: "VALIDATION_ERROR", 500: "INTERNAL_ERROR"}


class ErrorDetail(BaseModel):
    code: str
    message: str


class Refusal(BaseModel):
    error: ErrorDetail
    run_id: str | None = None


def as_json(document: Json, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(b"".join(json_chunks(document)), status, headers, "application/json")


def refuse(request: Request, raised: Exception) -> Response:
    error, status, headers = _understood(raised)
    message = error.message.encode(errors="backslashreplace").decode()
    if request.app.state.server.cache_info().currsize:
        message = request.app.state.server().without_paths(message)
    is_for_a_person = "x-canon-workspace" in request.headers
    message = plain(message, error.code) if is_for_a_person else _REWORDED.get(error.code, message)
    body: dict[str, Json] = {"error": {"code": error.code, "message": message}}
    if isinstance(error, StartedRunError) and error.run:
        body["run_id"] = error.run.run_id
    path = request.scope["path"]
    if path.startswith("/api/v1/flows/"):
        kind = "authority" if status in (401, 403, 406) else "environmental" if status >= 429 else "structural"
        body |= {
            "failure_class": kind,
            "reason_code": "contradiction_detected",
            "violated_contract": _CONTRACTS.get(error.code, error.code),
            "evidence_ids": [],
            "determinism_impact": "structural" if kind == "authority" else kind,
        }
    elif path in ("/run", "/v1/run"):
        code, status = _OF_THE_AGENT.get(status, error.code.upper()), 400 if status == 422 else status
        body |= {"code": code, "message": message, "http_status": status}
    elif path.startswith("/v1/"):
        body["detail"], status = message, 422 if status == 400 else status
    return as_json(body, status, headers)


def _understood(raised: Exception) -> tuple[CanonError, int, Mapping[str, str]]:
    if isinstance(raised, HTTPException):
        code = _OF_HTTP.get(raised.status_code, "bad_request")
        return ContractError(code, f"{raised.detail}."), raised.status_code, raised.headers or {}
    if isinstance(raised, ClientDisconnect):
        return ContractError("bad_body", "The connection was closed before the body was whole."), 400, {}
    error = _invalid(raised) if isinstance(raised, RequestValidationError) else raised
    if not isinstance(error, CanonError):
        return CanonError("internal_error", "The server failed. Its log says why."), 500, {}
    headers = {"WWW-Authenticate": "Bearer"} if _STATUSES.get(error.code) == 401 else {}
    if isinstance(error, UnavailableError) and error.retry_after:
        headers["Retry-After"] = str(math.ceil(error.retry_after))
    return error, _STATUSES.get(error.code) or next(s for kind, s in _BY_KIND if isinstance(error, kind)), headers


def _invalid(error: RequestValidationError) -> ContractError:
    problems = error.errors()
    message = "; ".join(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in problems[:5])
    kinds = {problem["type"] for problem in problems if problem["loc"][0] == "header"}
    code = "determinism_level_invalid" if kinds == {"enum"} else "headers_required" if kinds else "bad_request"
    return ContractError(code, f"{message}.")
