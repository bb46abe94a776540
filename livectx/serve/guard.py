"""Who may reach the HTTP routes: the checks of Host, Origin and key."""

import ipaddress
import socket
from collections.abc import Sequence
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from livectx.errors import UsageError
from livectx.network import is_loopback_only
from livectx.serve.catalogue import Client
from livectx.store.client_keys import ClientKeys

CLIENT = "livectx.client"
"""Where a request's scope holds its `Client`."""
HEALTH = "/health"

_FROM_DOCKER = "host.docker.internal"


def checked_origin(text: str) -> str:
    """An origin as a browser writes it."""
    origin = text.strip().lower().rstrip("/")
    scheme, _, address = origin.partition("://")
    if not scheme or not _host_name(address) or set(address) & set("/*@?#"):
        raise UsageError(f"'{text}' is not an origin. Write one as https://chat.example.com.")
    return origin.removesuffix({"http": ":80", "https": ":443"}.get(scheme, ""))


class SiteGuard:
    """Refuses what another web site could make a browser send: a foreign Host or Origin."""

    def __init__(self, app: ASGIApp, host: str, origins: Sequence[str]) -> None:
        self._app = app
        self._origins = origins
        self._is_exposed = not is_loopback_only(host)
        self._names = {_host_name(origin.partition("://")[2]) for origin in origins}
        self._names |= {host.lower(), _FROM_DOCKER}
        if self._is_exposed:
            self._names.add(socket.gethostname().lower())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or self._is_welcome(Headers(scope=scope)):
            await self._app(scope, receive, send)
            return
        refusal = "This Host or Origin is not allowed. The server needs --allow-origin for it."
        await PlainTextResponse(refusal, 403)(scope, receive, send)

    def _is_welcome(self, headers: Headers) -> bool:
        origin = headers.get("origin")
        if origin is not None and origin not in self._origins:
            return False
        name = _host_name(headers.get("host", ""))
        if name in self._names or is_loopback_only(name):
            return True
        return self._is_exposed and _is_ip_address(name)  # only a name can be rebound


class KeyGuard:
    """Lets a request through only with a key that exists at this moment."""

    def __init__(self, app: ASGIApp, keys: ClientKeys) -> None:
        self._app = app
        self._keys = keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan" and scope["path"] != HEALTH:
            scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
            key = self._keys.find(given.strip()) if scheme.lower() == "bearer" else None
            if not key:
                await _unauthorized()(scope, receive, send)
                return
            scope[CLIENT] = Client(key)
        await self._app(scope, receive, send)


def _unauthorized() -> Response:
    text = "The key is missing, wrong or withdrawn. Send it as `Authorization: Bearer KEY`."
    return PlainTextResponse(text, 401, {"WWW-Authenticate": "Bearer"})


def _host_name(address: str) -> str:
    try:
        return urlsplit(f"//{address}").hostname or ""
    except ValueError:
        return ""


def _is_ip_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
