"""Getting a live response for one call: signed in, redacted, whole, and within its timeout."""

import asyncio
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from livectx.background import offloaded
from livectx.call.decode import check_not_sign_in, check_status, decode
from livectx.call.fetch import RequestCount, parse_url
from livectx.call.follow import Follower
from livectx.call.javascript import Engine
from livectx.call.links import Fetched
from livectx.call.paging import Pager
from livectx.call.redact import Redactor
from livectx.call.signin import SignIn
from livectx.call.transport import ConnectionFailed, Received
from livectx.definition import Context
from livectx.definition.template import Secret
from livectx.definition.variables import request_holes
from livectx.errors import CallError
from livectx.store.records import Request, Response

_MAY_HAVE_ACTED = "The POST was sent and may have been carried out: check before sending it again."


@dataclass
class Source:
    context: Context
    values: dict[str, Any]
    secrets: dict[str, str]
    sign_in: SignIn
    engine: Engine
    count: RequestCount
    redactor: Redactor
    status: int | None = None
    size: int = 0
    response: Response | None = None
    """With `status` and `size`, the latest page that arrived, for a failed call to show."""

    async def get(self, request: Request) -> Response:
        seconds, fetcher = self.context.timeout_seconds, self.sign_in.fetcher
        try:
            async with asyncio.timeout(seconds):
                response = await self._whole(request)
        except TimeoutError:
            advice = _MAY_HAVE_ACTED if fetcher.posted else "Try again."
            raise CallError(
                f"Timed out: the API did not finish within {seconds:g} seconds "
                f"(timeout_seconds). {advice}"
            ) from None
        except CallError as error:
            is_undecided = isinstance(error, ConnectionFailed) or self.status in (500, 502, 504)
            if fetcher.posted and is_undecided:
                raise CallError(f"{error} {_MAY_HAVE_ACTED}") from None
            raise
        return await offloaded(response.size, self.redactor.with_misses, response)

    async def _whole(self, request: Request) -> Response:
        context = self.context
        shared = (self.values, self.secrets, self.engine, self.redactor)
        if context.pages:
            pager = Pager(context, context.pages, *shared)
            fetched = await pager.collect(request, self._page)
        else:
            fetched = await self._page(request)
        response = fetched.response
        if context.follow:
            follower = Follower(context, context.follow, *shared, self._detail)
            response = await follower.add_details(request, fetched)
        if not (context.pages or context.follow):
            return response
        # Reading the parts may have decoded what was disguised.
        mask = self.sign_in.fetcher.mask
        caveats = tuple(map(mask, response.caveats))
        response = replace(response, text=mask(response.text), caveats=caveats)
        return await offloaded(response.size, self.redactor.response, response)

    async def _page(self, request: Request) -> Fetched:
        received, tokens = await self.sign_in.fetch(request, self.count)
        self.status = received.response.status_code
        self.size = len(received.body)
        self.response = await offloaded(self.size, self._decoded, received)
        return self._checked(request, received, self.response, tokens)

    async def _detail(self, request: Request) -> Fetched:
        received, tokens = await self.sign_in.fetch(request, self.count)
        response = await offloaded(len(received.body), self._decoded, received, "detail")
        return self._checked(request, received, response, tokens)

    def _decoded(self, received: Received, within: str = "") -> Response:
        response = decode(received, self.sign_in.fetcher.mask, self.context.charset)
        return self.redactor.response(response, within)

    def _checked(
        self, request: Request, received: Received, response: Response, tokens: dict[str, str]
    ) -> Fetched:
        check_status(response)
        url = received.response.request.url
        check_not_sign_in(response, parse_url(request.url), url)
        holes = [hole for hole in request_holes(self.context) if isinstance(hole, Secret)]
        return Fetched(
            response, url, tokens | {hole.name: self.secrets[hole.name] for hole in holes}
        )
