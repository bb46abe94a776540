"""The requests of one call: retries, redirects, cookies, and the size limit that they share."""

import asyncio
import math
import time
from email.utils import mktime_tz, parsedate_tz
from functools import lru_cache
from typing import Protocol

import httpx

from livectx import network
from livectx.call.mask import Mask
from livectx.call.transport import (
    MAX_BYTES,
    ConnectionFailed,
    Connections,
    NotSent,
    Received,
    build,
)
from livectx.errors import CallError, RefusedError
from livectx.store.records import Request

RETRIES = 2
REDIRECTS = 5

_PASSING = (429, 502, 503, 504)
_FIRST_PAUSE = 0.15


@lru_cache(maxsize=256)
def parse_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
        if url.scheme in ("http", "https") and url.host and 0 < (url.port or 80) < 65536:
            return url
    except (httpx.InvalidURL, ValueError):
        pass
    raise CallError(
        "The URL is not valid. It needs https:// or http://, a host name, and any port as a number."
    )


def origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


class RequestCount(Protocol):
    """Counts a call's requests toward its price and caps."""

    async def reserve(self) -> None:
        """Count a request that is about to be sent. Raises RefusedError if a cap has no room."""

    def release(self) -> None:
        """Take back the latest reservation: its request was not sent."""


class Fetcher:
    def __init__(self, connections: Connections, ca_file: str, mask: Mask, seconds: float) -> None:
        self._connections, self._ca_file = connections, ca_file
        self.mask = mask
        self._deadline = time.monotonic() + seconds
        self._room = MAX_BYTES
        self._cookies: httpx.Cookies | None = None

    async def fetch(self, request: Request, count: RequestCount | None = None) -> Received:
        """The response after retries and redirects. `count` sees each request to the endpoint."""
        attempt, received = 0, None
        while True:
            pause = _FIRST_PAUSE * 2**attempt
            is_last = request.method != "GET" or attempt == RETRIES
            try:
                received = await self._follow(request, count)
            except ConnectionFailed:
                if is_last or time.monotonic() + pause >= self._deadline:
                    raise
            except RefusedError:
                if received:  # the cap has no room for a retry, so the API's own answer stands
                    return received
                raise
            else:
                if is_last or received.response.status_code not in _PASSING:
                    return received
                pause = _retry_after(received.response, pause)
                if time.monotonic() + pause >= self._deadline:
                    return received
            attempt += 1
            await asyncio.sleep(pause)

    async def _follow(self, request: Request, count: RequestCount | None) -> Received:
        method, url, headers, body = (
            request.method,
            parse_url(request.url),
            request.headers,
            request.body,
        )
        endpoint = origin(url)
        for _ in range(REDIRECTS + 1):
            is_endpoint = origin(url) == endpoint
            if count and is_endpoint:
                await count.reserve()
            try:
                received = await self._send(build(method, url, headers, body), cookies=is_endpoint)
            except NotSent:
                if count and is_endpoint:
                    count.release()
                raise
            response = received.response
            if not response.has_redirect_location:
                return received
            target = await self._target(url, response.headers["location"])
            if origin(target) != origin(url):
                headers, body = {}, ""
            if response.status_code in (301, 302, 303):
                method, body = "GET", ""
                headers = {
                    name: value for name, value in headers.items() if name.lower() != "content-type"
                }
            url = target
        raise CallError(
            f"The API redirected more than {REDIRECTS} times. Check the URL; it may lead to a sign-in page."
        )

    async def _send(self, request: httpx.Request, *, cookies: bool) -> Received:
        if cookies and self._cookies:
            self._cookies.set_cookie_header(request)
        received = await self._connections.exchange(request, self._ca_file, self._room)
        self._room -= len(received.body)
        if (
            cookies
            and received.response.has_redirect_location
            and "set-cookie" in received.response.headers
        ):
            self._cookies = self._cookies or httpx.Cookies()
            self._cookies.extract_cookies(received.response)
        return received

    async def _target(self, url: httpx.URL, location: str) -> httpx.URL:
        try:
            target = parse_url(str(url.join(location)))
        except (httpx.InvalidURL, ValueError, CallError):
            raise CallError(
                "The API redirected to something that is not an http or https address."
            ) from None
        if origin(target) == origin(url):
            return target
        upgraded = (url.scheme, url.port) == ("http", None) and origin(target) == (
            "https",
            url.host,
            None,
        )
        if not upgraded and self.mask(str(target)) != str(target):
            raise CallError(
                f"The API redirected to {target.netloc.decode()} with a secret in the address, which was not followed. "
                "If you trust that server, put it in the URL."
            )
        if await asyncio.to_thread(
            lambda: network.is_private(target.host) and not network.is_private(url.host)
        ):
            raise CallError(
                f"The API redirected from a public address to a private one ({target.host}): refused."
            )
        return target


def _retry_after(response: httpx.Response, otherwise: float) -> float:
    asked = response.headers.get("retry-after", "").strip()
    if date := parsedate_tz(asked):
        try:
            return max(mktime_tz(date) - time.time(), 0)
        except (ValueError, OverflowError):
            return math.inf
    return float(asked) if asked.replace(".", "", 1).isdecimal() else otherwise
