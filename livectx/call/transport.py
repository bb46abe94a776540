"""Pooled connections, and one request and response over them."""

import socket
import ssl
import zlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import httpx2
import socksio

from livectx import network, samples
from livectx.definition.body_kind import charset_of
from livectx.errors import CallError, UsageError

MAX_BYTES = 32_000_000
MAX_GROWTH = 4 * MAX_BYTES
"""The most that reading a response as CSV or XML may make of it."""

_GZIP = b"\x1f\x8b"
_DEFAULT_HEADERS = {"Accept": "*/*", "Accept-Encoding": "gzip, deflate", "User-Agent": "livectx"}
# With a limit on connections, calls that wait on one slow API would hold up every other.
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=40, keepalive_expiry=4)
_SAMPLES = httpx2.MockTransport(samples.respond)
_PROXY_SETTINGS = "HTTPS_PROXY, HTTP_PROXY and ALL_PROXY"


class ConnectionFailed(CallError):
    """The connection failed in a way that may pass."""


@dataclass(frozen=True)
class Received:
    """A response's bytes. They are not masked yet, so they are never stored or shown."""

    response: httpx2.Response
    body: bytes


@dataclass
class Attempt:
    """One try at a request. However it ends, `sent` says whether the API may have seen it."""

    request: httpx2.Request
    sent: bool = False

    async def trace(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith("send_request_headers.started"):
            self.sent = details["request"].method != b"CONNECT"  # which only a proxy sees


@dataclass
class Room:
    """The bytes that a call may still read. Its requests draw on it together."""

    left: int = MAX_BYTES


def build(method: str, url: httpx2.URL, headers: dict[str, str], body: str) -> httpx2.Request:
    merged = httpx2.Headers(_DEFAULT_HEADERS, encoding="utf-8")
    merged.update([(name.encode(), value.encode()) for name, value in headers.items()])
    # An empty body in UTF-16 would still be a byte-order mark.
    content = body.encode(charset_of(merged.get("content-type", ""))) if body else b""
    return httpx2.Request(method, url, headers=merged.raw, content=content)


class Pools:
    """httpx2's transports without its client, which would keep cookies and log URLs."""

    def __init__(self) -> None:
        self._pools: dict[tuple[str | None, str | None], httpx2.AsyncHTTPTransport] = {}

    async def exchange(self, attempt: Attempt, ca_file: str, room: Room) -> Received:
        """Send a request and read its response, within `room`."""
        request = attempt.request
        request.extensions["trace"] = attempt.trace
        proxy = None if request.url.host == samples.HOST else network.proxy_for(str(request.url))
        transport = self._transport(request.url, proxy, ca_file)
        try:
            response = await transport.handle_async_request(request)
            response.request = request
            attempt.sent = True
            try:
                return Received(response, await _read(response, room))
            finally:
                await response.aclose()
        except httpx2.LocalProtocolError:
            attempt.sent = False
            raise CallError(
                "The request is not valid HTTP. Check its headers for unusual characters."
            ) from None
        except (httpx2.RequestError, ssl.SSLError, socksio.ProtocolError) as error:
            raise _explained(error, request.url, bool(proxy)) from None

    def _transport(
        self, url: httpx2.URL, proxy: str | None, ca_file: str
    ) -> httpx2.AsyncBaseTransport:
        if url.host == samples.HOST:
            return _SAMPLES
        trust = ca_file if url.scheme == "https" or proxy else None
        if (proxy, trust) not in self._pools:
            self._pools[proxy, trust] = _new_pool(proxy, trust)
        return self._pools[proxy, trust]

    async def close(self) -> None:
        pools, self._pools = self._pools, {}
        for pool in pools.values():
            await pool.aclose()


def _new_pool(proxy: str | None, ca_file: str | None) -> httpx2.AsyncHTTPTransport:
    """With None for `ca_file`, a pool for plain HTTP, which need not load any certificates."""
    try:
        if ca_file is None:
            verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        else:
            verify = network.ssl_context(ca_file)
        through = None
        if proxy:
            through = httpx2.Proxy(proxy, ssl_context=verify if proxy.startswith("https") else None)
        return httpx2.AsyncHTTPTransport(verify=verify, limits=_LIMITS, proxy=through)
    except UsageError as error:
        raise CallError(str(error)) from None
    except (ValueError, httpx2.InvalidURL):
        raise CallError(f"The proxy is not a usable URL. Check {_PROXY_SETTINGS}.") from None


async def _read(response: httpx2.Response, room: Room) -> bytes:
    encoding = response.headers.get("content-encoding", "").strip().lower()
    # One gzip layer grows a chunk at most a thousandfold. Other codecs have no such bound.
    if encoding in ("br", "zstd", "compress") or "," in encoding:
        raise CallError(
            "The response is compressed in a way that was not asked for; "
            "only gzip and deflate are read."
        )
    too_large = f"The response is over the limit of {MAX_BYTES // 10**6} MB. Ask the API for less."
    declared = response.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > room.left:
        raise CallError(too_large)
    is_packed = encoding in ("gzip", "x-gzip", "deflate")
    stream = _unpacked(response.aiter_raw()) if is_packed else response.aiter_bytes()
    chunks = []
    async for chunk in stream:
        chunks.append(chunk)
        room.left -= len(chunk)
        if room.left < 0:
            raise CallError(too_large)
    return b"".join(chunks)


async def _unpacked(packed: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """httpx2 would take a cut-off stream as whole, and read only the first gzip member."""
    member, rest = None, b""
    async for chunk in packed:
        rest += chunk
        while rest:
            if member is None or member.eof:
                if len(rest) < len(_GZIP):
                    break
                if member and not rest.startswith(_GZIP):
                    return
                member = zlib.decompressobj(_window_bits(rest))
            try:
                yield member.decompress(rest)
            except zlib.error:
                raise httpx2.DecodingError("damaged") from None
            rest = member.unused_data
    truncated = bool(rest) if member is None else not member.eof
    if truncated:
        raise httpx2.DecodingError("cut short")


def _window_bits(start: bytes) -> int:
    """zlib's setting for this stream: with a gzip or zlib header, or bare deflate."""
    has_zlib_header = start[0] & 15 == 8 and int.from_bytes(start[:2]) % 31 == 0
    if start.startswith(_GZIP) or has_zlib_header:
        return 32 + zlib.MAX_WBITS
    return -zlib.MAX_WBITS


def _explained(error: Exception, url: httpx2.URL, proxied: bool) -> CallError:
    """Never quotes the foreign message, which may hold the URL or a header."""
    host = url.netloc.decode() + (" (through the proxy)" if proxied else "")
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return CallError(
                f"The certificate of {host} is not trusted ({cause.verify_message}). "
                "If your company signs its own certificates, add its CA file in Settings."
            )
        if isinstance(cause, ssl.SSLError) and cause.errno == ssl.SSL_ERROR_SSL:
            return CallError(
                f"No secure connection could be made to {host}. "
                "If it speaks plain HTTP, use http://."
            )
        if isinstance(cause, socket.gaierror):
            return CallError(
                f"Unknown host: {host} was not found. Check its spelling, and your network or VPN."
            )
        if isinstance(cause, ConnectionRefusedError):
            return ConnectionFailed(
                f"{host} refused the connection. Check the port, and that the server is running."
            )
    if isinstance(error, httpx2.ProxyError | socksio.ProtocolError):
        return CallError(
            f"The proxy would not connect to {url.host}. "
            f"Check {_PROXY_SETTINGS}, or add the host to NO_PROXY."
        )
    if isinstance(error, httpx2.DecodingError):
        return CallError(
            f"{host} sent a response that claims to be compressed, but is damaged or cut short."
        )
    if isinstance(error, httpx2.ConnectError):
        return ConnectionFailed(
            f"Could not connect to {host}. Check the address, and your network or VPN."
        )
    return ConnectionFailed(f"{host} closed the connection before its response was complete.")


def _causes(error: BaseException | None) -> list[BaseException]:
    if error is None:
        return []
    grouped = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    causes = [error]
    for inner in (*grouped, error.__cause__ or error.__context__):
        causes += _causes(inner)
    return causes
