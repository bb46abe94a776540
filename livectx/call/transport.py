"""Pooled connections, and one request and response over them."""

import socket
import ssl
import zlib
from collections.abc import AsyncIterator
from dataclasses import dataclass

import httpx

from livectx import network, samples
from livectx.definition.body_kind import charset_of
from livectx.errors import CallError, UsageError

MAX_BYTES = 32_000_000
MAX_GROWTH = 4 * MAX_BYTES
"""The most that reading a response as CSV or XML may make of it."""

_GZIP = b"\x1f\x8b"
_DEFAULT_HEADERS = {"Accept": "*/*", "Accept-Encoding": "gzip, deflate", "User-Agent": "livectx"}
_LIMITS = httpx.Limits(max_connections=200, max_keepalive_connections=40, keepalive_expiry=4)
_SAMPLES = httpx.MockTransport(samples.respond)


class ConnectionFailed(CallError):
    """The connection failed in a way that may pass."""


class NotSent(CallError):
    """No connection was made, so the API never saw the request."""


class _NoConnection(ConnectionFailed, NotSent):
    pass


@dataclass(frozen=True)
class Received:
    """A response's bytes. They are not masked yet, so they are never stored or shown."""

    response: httpx.Response
    body: bytes


def build(method: str, url: httpx.URL, headers: dict[str, str], body: str) -> httpx.Request:
    own = {name.lower() for name in headers}
    merged = {
        name: value for name, value in _DEFAULT_HEADERS.items() if name.lower() not in own
    } | headers
    encoded = [(name.encode(), value.encode()) for name, value in merged.items()]
    if not body:  # which in UTF-16 would still be a byte-order mark
        return httpx.Request(method, url, headers=encoded, content=b"")
    kind = next((value for name, value in headers.items() if name.lower() == "content-type"), "")
    return httpx.Request(method, url, headers=encoded, content=body.encode(charset_of(kind)))


class Connections:
    """Uses httpx's transports without its client, which would follow redirects, keep cookies and log URLs."""

    def __init__(self) -> None:
        self._pools: dict[tuple[str | None, str | None], httpx.AsyncHTTPTransport] = {}

    async def exchange(self, request: httpx.Request, ca_file: str, room: int) -> Received:
        """Send a request and read at most `room` bytes of its response."""
        proxy = None if request.url.host == samples.HOST else network.proxy_for(str(request.url))
        try:
            response = await self._transport(request.url, proxy, ca_file).handle_async_request(
                request
            )
            response.request = request
            try:
                return Received(response, await _read(response, room))
            finally:
                await response.aclose()
        except (httpx.RequestError, ssl.SSLError) as error:
            raise _explained(error, request.url, bool(proxy)) from None

    def _transport(
        self, url: httpx.URL, proxy: str | None, ca_file: str
    ) -> httpx.AsyncBaseTransport:
        if url.host == samples.HOST:
            return _SAMPLES
        trust = ca_file if url.scheme == "https" or proxy else None
        if (proxy, trust) not in self._pools:
            try:
                # Plain HTTP is spared the time that loading certificates takes.
                verify = (
                    ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
                    if trust is None
                    else network.ssl_context(trust)
                )
                through = proxy and httpx.Proxy(
                    proxy, ssl_context=verify if proxy.startswith("https") else None
                )
                pool = httpx.AsyncHTTPTransport(
                    verify=verify, limits=_LIMITS, proxy=through or None
                )
            except UsageError as error:
                raise NotSent(str(error)) from None
            except (ValueError, httpx.InvalidURL):
                raise NotSent(
                    "The proxy setting is not a usable URL. Check HTTPS_PROXY and HTTP_PROXY."
                ) from None
            self._pools[proxy, trust] = pool
        return self._pools[proxy, trust]

    async def close(self) -> None:
        pools, self._pools = self._pools, {}
        for pool in pools.values():
            await pool.aclose()


async def _read(response: httpx.Response, room: int) -> bytes:
    encodings = set(response.headers.get_list("content-encoding", split_commas=True)) & {
        "br",
        "zstd",
        "compress",
    }
    # One gzip layer grows a chunk at most a thousandfold. Other codecs, and layers on layers, have no such bound.
    if encodings or "," in response.headers.get("content-encoding", ""):
        raise CallError(
            "The response is compressed in a way that was not asked for; only gzip and deflate are read."
        )
    declared = response.headers.get("content-length", "")
    too_large = declared.isdecimal() and int(declared) > room
    chunks, size = [], 0
    if not too_large:
        is_packed = response.headers.get("content-encoding", "").strip().lower() in (
            "gzip",
            "x-gzip",
            "deflate",
        )
        async for chunk in _unpacked(response.aiter_raw()) if is_packed else response.aiter_bytes():
            chunks.append(chunk)
            if too_large := (size := size + len(chunk)) > room:
                break
    if too_large:
        raise CallError(
            f"The response is over the limit of {MAX_BYTES // 10**6} MB. Ask the API for less."
        )
    return b"".join(chunks)


async def _unpacked(packed: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """httpx would pass a stream that is cut short as whole, and stop after the first of several gzip members."""
    member, rest = None, b""
    async for chunk in packed:
        rest += chunk
        while len(rest) >= 2 or (rest and member and not member.eof):
            if member and member.eof and not rest.startswith(_GZIP):
                return
            if not member or member.eof:
                has_header = rest.startswith(_GZIP) or (
                    rest[0] & 15 == 8 and int.from_bytes(rest[:2]) % 31 == 0
                )
                member = zlib.decompressobj(32 + zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
            try:
                yield member.decompress(rest)
            except zlib.error:
                raise httpx.DecodingError("damaged") from None
            rest = member.unused_data
    if not member.eof if member else rest:
        raise httpx.DecodingError("cut short")


def _explained(error: Exception, url: httpx.URL, proxied: bool) -> CallError:
    """Never quotes the foreign message, which may hold the URL or a header."""
    host = url.netloc.decode() + (" (through the proxy)" if proxied else "")
    causes = _causes(error)
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return NotSent(
                f"The certificate of {host} is not trusted ({cause.verify_message}). "
                "If your company signs its own certificates, add its CA file in Settings."
            )
        if isinstance(cause, socket.gaierror):
            return NotSent(
                f"Unknown host: {host} was not found. Check its spelling, and your network or VPN."
            )
        if isinstance(cause, ConnectionRefusedError):
            return _NoConnection(
                f"{host} refused the connection. Check the port, and that the server is running."
            )
    if any(
        isinstance(cause, ssl.SSLError) and cause.errno == ssl.SSL_ERROR_SSL for cause in causes
    ):
        return NotSent(
            f"No secure connection could be made to {host}. If it speaks plain HTTP, use http://."
        )
    if isinstance(error, httpx.ProxyError):
        return NotSent(
            f"The proxy would not connect to {url.host}. Check HTTPS_PROXY, or add the host to NO_PROXY."
        )
    if isinstance(error, httpx.DecodingError):
        return CallError(
            f"{host} sent a response that claims to be compressed, but is damaged or cut short."
        )
    if isinstance(error, httpx.LocalProtocolError):
        return NotSent("The request is not valid HTTP. Check its headers for unusual characters.")
    if isinstance(error, httpx.ConnectError):
        return _NoConnection(
            f"Could not connect to {host}. Check the address, and your network or VPN."
        )
    return ConnectionFailed(
        f"{host} closed the connection before its response was complete. Try again."
    )


def _causes(error: BaseException | None) -> list[BaseException]:
    if error is None:
        return []
    grouped = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    return [
        error,
        *(
            cause
            for inner in (*grouped, error.__cause__ or error.__context__)
            for cause in _causes(inner)
        ),
    ]
