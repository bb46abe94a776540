"""The requests of one call: retries, redirects, cookies, and the size limit that they share."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from email.utils import mktime_tz, parsedate_tz
from functools import lru_cache
from typing import Protocol

import httpx2

from livectx import network
from livectx.call.mask import Mask
from livectx.call.transport import (
    Attempt,
    ConnectionFailed,
    Pools,
    Received,
    Room,
    build,
)
from livectx.errors import CallError, RefusedError
from livectx.store.records import Request

REDIRECTS = 5

_RETRIED = (429, 502, 503, 504)
_PAUSES = ((0.15, 1), (0.3, 3))
"""Seconds before each retry: after a fault, and after a 429 with no Retry-After."""

Sign = Callable[[httpx2.Request], Awaitable[None]]
"""Adds a signature's headers to a request."""


class RequestCount(Protocol):
    """Counts a call's requests toward its price and caps."""

    async def reserve(self) -> None:
        """Count a request that is about to be sent. Raises RefusedError if a cap has no room."""

    def release(self) -> None:
        """Take back the latest reservation: its request was not sent."""


@lru_cache(maxsize=256)
def parse_url(text: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text)
        if url.scheme in ("http", "https") and url.host and 0 < (url.port or 80) < 65536:
            return url
    except (httpx2.InvalidURL, ValueError):
        pass
    raise CallError(
        "The URL is not valid. It needs https:// or http://, a host name, and any port as a number."
    )


def origin(url: httpx2.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def stays_with(url: httpx2.URL, target: httpx2.URL) -> bool:
    """Whether `target` is on the origin of `url`, or is the same host's move to https."""
    is_upgrade = (url.scheme, url.port) == ("http", None) and target.port is None
    return origin(target) == origin(url) or (is_upgrade and target.host == url.host)


class Fetcher:
    def __init__(self, pools: Pools, ca_file: str, mask: Mask, seconds: float) -> None:
        self.mask = mask
        self.seconds = seconds
        self.posted = False
        """Whether a counted POST was sent, and so may have changed something."""
        self._pools = pools
        self._ca_file = ca_file
        self._deadline = time.monotonic() + seconds
        self._room = Room()
        self._cookies: httpx2.Cookies | None = None

    def apart(self) -> "Fetcher":
        """One for a sign-in, with limits and cookies of its own."""
        return Fetcher(self._pools, self._ca_file, self.mask, self.seconds)

    async def fetch_once(self, request: Request) -> Received:
        """The first response, though it be a redirect."""
        url = parse_url(request.url)
        return await self._send(build(request.method, url, request.headers, request.body))

    async def fetch(
        self, request: Request, count: RequestCount | None = None, sign: Sign | None = None
    ) -> Received:
        """The response after retries and redirects. `count` and `sign` see each API request."""
        pauses = _PAUSES if request.method == "GET" else ()
        received = None
        for pause, rate_limit_pause in (*pauses, (math.inf, math.inf)):
            try:
                received = await self._follow(request, count, sign)
            except ConnectionFailed:
                if not self._has_time_for(pause):
                    raise
            except RefusedError:
                if received is None:
                    raise
                break  # the cap has no room for a retry, so the API's own answer stands
            else:
                status = received.response.status_code
                if status not in _RETRIED or math.isinf(pause):
                    break
                usual = rate_limit_pause if status == 429 else pause
                pause = _retry_after(received.response, usual)
                if not self._has_time_for(pause):
                    break
            await asyncio.sleep(pause)
        assert received
        return received

    def _has_time_for(self, pause: float) -> bool:
        return time.monotonic() + pause < self._deadline

    async def _follow(
        self, request: Request, count: RequestCount | None, sign: Sign | None
    ) -> Received:
        method, headers, body = request.method, request.headers, request.body
        url = endpoint = parse_url(request.url)
        for _ in range(REDIRECTS + 1):
            outgoing = build(method, url, headers, body)
            if stays_with(endpoint, url):
                received = await self._send(outgoing, count, sign, with_cookies=True)
            else:
                received = await self._send(outgoing)
                sign = None  # another server must not choose what is signed
            response = received.response
            if not response.has_redirect_location:
                return received
            target = await self._target(url, response.headers["location"])
            if method == "POST":
                _check_post_redirect(response.status_code, url, target)
            if not stays_with(url, target):
                headers, body = {}, ""
            if response.status_code in (301, 302, 303):
                method, body = "GET", ""
                headers = {
                    name: value for name, value in headers.items() if name.lower() != "content-type"
                }
            url = target
        raise CallError(
            f"The API redirected more than {REDIRECTS} times. "
            "Check the URL; it may lead to a sign-in page."
        )

    async def _send(
        self,
        request: httpx2.Request,
        count: RequestCount | None = None,
        sign: Sign | None = None,
        with_cookies: bool = False,
    ) -> Received:
        if with_cookies and self._cookies:
            self._cookies.set_cookie_header(request)
        attempt = Attempt(request)
        if count:
            await count.reserve()
        try:
            if sign:
                await sign(request)
            received = await self._pools.exchange(attempt, self._ca_file, self._room)
        finally:
            if count and not attempt.sent:
                count.release()
            elif count and request.method == "POST":
                self.posted = True
        response = received.response
        if with_cookies and response.has_redirect_location and "set-cookie" in response.headers:
            self._cookies = self._cookies or httpx2.Cookies()
            self._cookies.extract_cookies(response)
        return received

    async def _target(self, url: httpx2.URL, location: str) -> httpx2.URL:
        try:
            target = parse_url(str(url.join(location)))
        except (httpx2.InvalidURL, ValueError, CallError):
            raise CallError(
                "The API redirected to something that is not an http or https address."
            ) from None
        if stays_with(url, target):
            return target
        if self.mask(str(target)) != str(target):
            raise CallError(
                f"The API redirected to {target.netloc.decode()} with a secret in the address, "
                "which was not followed. If you trust that server, put it in the URL."
            )
        if await asyncio.to_thread(_leads_inside, url, target):
            raise CallError(
                f"The API redirected from a public address to a private one ({target.host}): "
                "refused."
            )
        return target


def _leads_inside(url: httpx2.URL, target: httpx2.URL) -> bool:
    return bool(network.is_private(target.host)) and not network.is_private(url.host)


def _check_post_redirect(status: int, url: httpx2.URL, target: httpx2.URL) -> None:
    """Fail where the endpoint has moved and the body would be lost on the way there.

    The new address would answer as if nothing had been asked. Other redirects lead to the result.
    """
    if status in (307, 308):
        loses_body = not stays_with(url, target)
    elif status == 302:
        is_respelt = origin(target) != origin(url) or target.path != url.path
        loses_body = is_respelt and target.path.rstrip("/") == url.path.rstrip("/")
    else:
        loses_body = status == 301
    if loses_body:
        address = target.copy_with(userinfo=b"", query=None, fragment=None)
        raise CallError(
            f"The API has moved to {address} (HTTP {status}), and the body of a POST does not "
            "follow this redirect. If you trust that address, put it in the URL."
        )


def _retry_after(response: httpx2.Response, otherwise: float) -> float:
    asked = response.headers.get("retry-after", "").strip()
    date = parsedate_tz(asked)
    if not date:
        return float(asked) if asked.replace(".", "", 1).isdecimal() else otherwise
    try:
        return max(mktime_tz(date) - time.time(), 0)
    except (ValueError, OverflowError):
        return math.inf
