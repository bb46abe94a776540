"""Getting a live response for one call, signed in and within its timeout."""

import asyncio
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from livectx.background import offloaded
from livectx.call.decode import check_not_sign_in, check_status, decode
from livectx.call.escaping import TemplateValues
from livectx.call.fetch import Fetcher, RequestCount, parse_url
from livectx.call.javascript import Engine
from livectx.call.oauth import TOKEN, Client, Tokens, rejects_token
from livectx.call.paging import Fetched, Pager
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
    fetcher: Fetcher
    tokens: Tokens
    engine: Engine
    count: RequestCount
    status: int | None = None
    size: int = 0
    response: Response | None = None
    """With `status` and `size`, the latest that arrived, for a failed call to show."""

    async def get(self, request: Request) -> Response:
        seconds = self.context.timeout_seconds
        try:
            async with asyncio.timeout(seconds):
                return await self._all_pages(request)
        except TimeoutError:
            advice = _MAY_HAVE_ACTED if self.fetcher.posted else "Try again."
            raise CallError(
                f"Timed out: the API did not finish within {seconds:g} seconds "
                f"(timeout_seconds). {advice}"
            ) from None
        except CallError as error:
            is_undecided = isinstance(error, ConnectionFailed) or self.status in (500, 502, 504)
            if self.fetcher.posted and is_undecided:
                raise CallError(f"{error} {_MAY_HAVE_ACTED}") from None
            raise

    async def _all_pages(self, request: Request) -> Response:
        if not self.context.pages:
            return (await self._fetch(request)).response
        pager = Pager(self.context, self.context.pages, self.values, self.secrets, self.engine)
        joined = await pager.collect(request, self._fetch)
        # Reading the pages may have decoded a secret that was disguised.
        mask = self.fetcher.mask
        return replace(joined, text=mask(joined.text), caveats=tuple(map(mask, joined.caveats)))

    async def _fetch(self, request: Request) -> Fetched:
        received, sent_secrets = await self._signed_in(request)
        self.status = received.response.status_code
        self.size = len(received.body)
        self.response = await offloaded(
            self.size, decode, received, self.fetcher.mask, self.context.charset
        )
        check_status(self.response)
        url = received.response.request.url
        check_not_sign_in(self.response, parse_url(request.url), url)
        for hole in request_holes(self.context):
            if isinstance(hole, Secret):
                sent_secrets[hole.name] = self.secrets[hole.name]
        return Fetched(self.response, url, sent_secrets)

    async def _signed_in(self, request: Request) -> tuple[Received, dict[str, str]]:
        """The response, and the secrets that sign-in added. A rejected token is renewed once."""
        auth = self.context.auth
        if not auth or auth.type != "oauth2":
            return await self.fetcher.fetch(request, self.count), {}
        client = Client.of(auth, TemplateValues({}, {}, self.secrets))
        token = ""
        for _ in range(2):
            token = await self.tokens.get(client, self.fetcher, rejected=token)
            headers = request.headers | {"Authorization": f"Bearer {token}"}
            received = await self.fetcher.fetch(replace(request, headers=headers), self.count)
            if not rejects_token(received):
                break
        return received, {TOKEN: token}
