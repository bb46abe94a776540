"""The catalogue over HTTP: MCP, a plain route for each context, and their OpenAPI document."""

import asyncio
import socket
from collections.abc import Sequence
from typing import Any

import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from livectx.call import QUERY_TOOL
from livectx.errors import ArgumentError, LivectxError, NotFoundError, UsageError
from livectx.serve import openapi
from livectx.serve.catalogue import Catalogue, Client, query_arguments
from livectx.serve.failures import http_status
from livectx.serve.guard import CLIENT, HEALTH, KeyGuard, SiteGuard
from livectx.serve.mcp import mcp_server
from livectx.shrink import jsontext
from livectx.store.client_keys import ClientKeys

MAX_REQUEST_BYTES = 1_000_000

_SHUTDOWN_SECONDS = 5
# An API's text stays text in a browser, and no proxy keeps one client's data for another.
_HEADERS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise UsageError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def http_server(
    catalogue: Catalogue, keys: ClientKeys, host: str, origins: Sequence[str]
) -> uvicorn.Server:
    """Run its `serve` on `livectx.background`'s loop, where the calls run."""
    routes = _Routes(catalogue)
    sessions = StreamableHTTPSessionManager(
        mcp_server(catalogue),
        json_response=True,
        stateless=True,
        max_request_body_size=MAX_REQUEST_BYTES,
    )
    app = Starlette(
        routes=[
            Route("/contexts/{name}", routes.call, methods=["GET", "POST"]),
            Route("/mcp", StreamableHTTPASGIApp(sessions)),
            Route(f"/{QUERY_TOOL.name}", routes.query, methods=["POST"]),
            Route("/openapi.json", routes.describe),
            Route(HEALTH, routes.health),
        ],
        middleware=[
            Middleware(_answering_when_stopped),
            Middleware(SiteGuard, host, origins),
            Middleware(
                CORSMiddleware,
                allow_origins=origins,
                allow_methods=["GET", "POST"],
                allow_headers=["*"],
            ),
            Middleware(KeyGuard, keys),
        ],
        exception_handlers={LivectxError: routes.failed},
        lifespan=lambda _: sessions.run(),
    )
    config = uvicorn.Config(
        app,
        ws="none",
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)


def _answering_when_stopped(app: ASGIApp) -> ASGIApp:
    """A call that outlasts the shutdown is cancelled. Its client is told so."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await app(scope, receive, send)
        except asyncio.CancelledError:
            if scope["type"] != "http":
                raise
            await _text("The server was stopped during this call.", 503)(scope, receive, send)

    return answer


class _Routes:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    async def call(self, request: Request) -> Response:
        client: Client = request.scope[CLIENT]
        tool = await self._catalogue.tool(request.path_params["name"], client)
        if tool.context.confirm:
            raise NotFoundError(
                f"'{tool.name}' needs a person's approval for each call, so it is served only "
                "at /mcp, to a client that can ask."
            )
        methods = "POST" if tool.context.method == "POST" else "GET, POST"
        if request.method not in methods.split(", "):
            raise HTTPException(405, f"Call '{tool.name}' with {methods}.", {"Allow": methods})
        result = await self._catalogue.call(tool, await _arguments(request), client)
        status = 200 if result.ok else http_status(result.exception)
        return _text(client.text_of(result, tool.context), status)

    async def query(self, request: Request) -> Response:
        result = await self._catalogue.query(await _arguments(request), request.scope[CLIENT])
        if result.ok:
            return _text(result.for_model, 200)
        return _text(result.for_model, 429 if result.outcome == "refused" else 400)

    async def describe(self, request: Request) -> Response:
        tools = await self._catalogue.tools(request.scope[CLIENT])
        document = openapi.document(tools, str(request.base_url).rstrip("/"))
        return JSONResponse(document, headers=_HEADERS)

    async def health(self, _: Request) -> Response:
        return _text("ok", 200)

    async def failed(self, request: Request, error: Exception) -> Response:
        status = 503
        if isinstance(error, ArgumentError | NotFoundError):
            status = 400 if isinstance(error, ArgumentError) else 404
        return _text(self._catalogue.words_for(error, request.scope[CLIENT]), status)


async def _arguments(request: Request) -> dict[str, Any]:
    """Those in the query and those in its JSON body. Some clients send one with a GET."""
    arguments = query_arguments(request.scope["query_string"].decode(errors="replace"))
    body = await _body(request)
    if not body.strip():
        return arguments
    try:
        given = jsontext.loads(body.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise ArgumentError('The body must be a JSON object, such as {"city": "Seoul"}.')
    return arguments | given


async def _body(request: Request) -> bytearray:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_REQUEST_BYTES:
                raise HTTPException(413, "The request is over the limit of 1 MB.")
    except ClientDisconnect:
        raise HTTPException(400) from None
    return body


def _text(text: str, status: int) -> Response:
    return PlainTextResponse(text.encode(errors="replace"), status, _HEADERS)
