"""What a request passes before its route sees it: who sends it, how often, and whether its body is fit to read."""

from collections.abc import Callable, Coroutine
from ipaddress import ip_address
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import APIKeyHeader, HTTPBearer
from pydantic import ConfigDict
from starlette.concurrency import run_in_threadpool

from canon.core.canonical import encode
from canon.core.config_files import parse_json
from canon.core.errors import ContractError
from canon.core.records import Record
from canon.interfaces.http.errors import Refusal
from canon.interfaces.http.server import Caller, Server
from canon.interfaces.http.tokens import Token, digest


class Body(Record):
    """FastAPI needs a request's model built by the time that its route is."""

    model_config = ConfigDict(defer_build=False)


class ByPerson(Body):
    by: str = ""
    """Counts only on a server without tokens. Otherwise the token's owner is recorded."""


def router(tag: str, prefix: str = "", max_body_size: int | None = None) -> APIRouter:
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=_Guarded,
        max_body_size=max_body_size,
        responses={"default": {"model": Refusal, "description": "What is wrong, under a stable code."}},
        dependencies=[
            Depends(HTTPBearer(auto_error=False)),
            Depends(APIKeyHeader(name="x-api-token", auto_error=False)),
        ],
    )


def is_loopback(host: str | None) -> bool:
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


class _Guarded(APIRoute):
    """FastAPI reads a body before it runs any dependency, so a stranger has to be turned away here."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            server: Server = request.app.state.server()
            if not server.tokens:
                _check_is_local(request)
            request.state.token = _token(request, server) if server.tokens else None
            server.rate.count(request.state.token)
            if self.body_field and (body := await request.body()):  # Any other route takes a file, or no body.
                await run_in_threadpool(_check_body, body, request.headers.get("content-type", ""))
            response = await handle(request)
            response.headers.setdefault("Cache-Control", "no-store")
            return response

        return guarded


def _token(request: Request, server: Server) -> Token:
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    secret = bearer.strip() if scheme.lower() == "bearer" else request.headers.get("x-api-token", "")
    if (token := server.tokens.get(digest(secret))) is None:
        raise ContractError("unauthorized", "Send a token that this server knows, as `Authorization: Bearer TOKEN`.")
    if token.has_expired:
        raise ContractError("token_expired", f"This token was good until {token.expires}. Ask for a new one.")
    return token


def _check_is_local(request: Request) -> None:
    """The Host and the Origin count too, or any web page could use a browser on this machine to get in."""
    address, port = request.scope.get("server") or ("", None)
    is_network = port is not None and any(sign in address for sign in ".:")
    is_foreign = is_network and not (is_loopback(address) and is_loopback(request.url.hostname))
    if is_foreign or _is_from_another_site(request):
        raise ContractError("forbidden", "Without tokens, this server answers only its own machine. Set up tokens.")


def _is_from_another_site(request: Request) -> bool:
    """A picture or a frame that another site embeds has no Origin. A link that a person follows from there is fine."""
    site, destination = (request.headers.get(f"sec-fetch-{name}") for name in ("site", "dest"))
    is_embedded = site in ("cross-site", "same-site") and destination != "document"
    return is_embedded or request.headers.get("origin") not in (None, f"{request.url.scheme}://{request.url.netloc}")


def _check_body(body: bytes, content_type: str) -> None:
    if not content_type.partition(";")[0].strip().lower().endswith(("/json", "+json")):
        raise ContractError("wrong_media_type", "Send the body as JSON, with `Content-Type: application/json`.")
    encode(parse_json(body, "body", "The body"))


async def _caller(
    request: Request,
    x_tenant_id: Annotated[str | None, Header(description="By default the token's tenant, else `local`.")] = None,
    tenant_id: Annotated[str | None, Query(description="The same as the header X-Tenant-Id.")] = None,
) -> Caller:
    token: Token | None = request.state.token
    tenants = set(filter(None, (token.tenant_id if token else None, x_tenant_id, tenant_id)))
    if len(tenants) > 1:
        raise ContractError("wrong_tenant", "A request has one tenant, and a token is good only for its own.")
    return Caller(request.app.state.server(), token, next(iter(tenants), None))


Calling = Annotated[Caller, Depends(_caller)]
