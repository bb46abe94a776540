"""Getting a live response for one call: sign-in, the requests, and paging."""

import asyncio
import re
from dataclasses import dataclass
from typing import Any

import httpx
from msgspec.structs import replace

from livectx.background import offloaded
from livectx.call import process
from livectx.call.bind import assign
from livectx.call.decode import check_status, decode
from livectx.call.escaping import TemplateValues, percent_once
from livectx.call.fetch import Fetcher, RequestCount, origin, parse_url
from livectx.call.javascript import Engine
from livectx.call.mask import unmask
from livectx.call.oauth import TOKEN, Client, Tokens
from livectx.call.read import NO_DATA, Data, read
from livectx.call.request import render
from livectx.definition import Context, Pages
from livectx.definition.address import split
from livectx.definition.template import Secret
from livectx.definition.values import as_text
from livectx.definition.variables import all_inputs, request_holes
from livectx.errors import CallError
from livectx.shrink import jsontext
from livectx.store.records import Request, Response

_PLAIN_PATH = re.compile(r"data((?:\??\.[\w$]+)*)(?:\s*(?:\?\?|\|\|)\s*\[\])?;?")


def _list_at(expression: str, data: Data) -> str | None:
    """The list that a plain path names, with key order and digits as sent. JavaScript would change both."""
    if not (data.is_json and (path := _PLAIN_PATH.fullmatch(expression.strip()))):
        return None
    value = jsontext.loads(data.text)
    for key in re.findall(r"[\w$]+", path[1]):
        value = value.get(key) if isinstance(value, dict) else None
    return jsontext.dumps(value) if isinstance(value, list) else None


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
    token: str = ""
    address: httpx.URL | None = None
    """Where the latest response came from, after redirects."""

    async def get(self, request: Request) -> Response:
        seconds = self.context.timeout_seconds
        try:
            async with asyncio.timeout(seconds):
                return await (
                    self._pages(request, self.context.pages)
                    if self.context.pages
                    else self._one(request)
                )
        except TimeoutError:
            raise CallError(
                f"Timed out: the API did not finish within {seconds:g} seconds. Try again, or raise timeout_seconds."
            ) from None

    async def _one(self, request: Request) -> Response:
        auth = self.context.auth
        if auth and auth.type == "oauth2":
            client = Client.of(auth, TemplateValues({}, {}, self.secrets))
            for rejected in (False, True):
                self.token = await self.tokens.get(
                    client, self.fetcher, self.token if rejected else ""
                )
                headers = request.headers | {"Authorization": f"Bearer {self.token}"}
                received = await self.fetcher.fetch(replace(request, headers=headers), self.count)
                if received.response.status_code != 401:
                    break
        else:
            received = await self.fetcher.fetch(request, self.count)
        self.address = received.response.request.url
        self.status, self.size = (
            received.response.status_code,
            len(received.body),
        )
        self.response = await offloaded(len(received.body), decode, received, self.fetcher.mask)
        check_status(self.response)
        return self.response

    async def _pages(self, first: Request, pages: Pages) -> Response:
        request, values = first, self.values
        sent, lists, size = [first], [], 0
        for number in range(1, pages.max + 1):
            try:
                response = await self._one(request)
                items, following = await self._page(response, values, pages, is_first=number == 1)
            except CallError as error:
                raise error if number == 1 else type(error)(f"Page {number}: {error}") from None
            size += response.size
            lists += [items[1:-1]] if items != "[]" else []
            if following in (None, "", False):
                break
            if pages.variable:
                values = self._with_cursor(values, pages.variable, following)
                request = render(
                    self.context, TemplateValues(values, self.context.variables, self.secrets)
                )
            else:
                request = replace(first, url=self._link(first, as_text(following)))
            if request in sent:
                break
            sent.append(request)
        text = self.fetcher.mask(f"[{','.join(lists)}]")
        return replace(response, text=text, size=size, pages=number, more=len(sent) > number)

    async def _page(
        self, response: Response, values: dict[str, Any], pages: Pages, is_first: bool
    ) -> tuple[str, Any]:
        """A page's list as JSON, and what leads to the next page."""
        is_empty = not response.text.strip()
        data = (
            NO_DATA
            if is_empty
            else await offloaded(response.size, read, response, self.context.read_as)
        )
        scope = process.scope(response, values)
        await process.check_fail_if(self.context, scope, data, self.engine)
        if is_empty:
            return "[]", None
        items = await offloaded(response.size, _list_at, pages.items, data)
        items = items or await self.engine.expression(pages.items, "items", scope, data)
        if items == "null" or (not items and not is_first):
            items = "[]"
        elif items and not items.startswith("[") and self.context.read_as == "xml":
            items = f"[{items}]"  # XML cannot tell a list of one from a single value
        elif not items.startswith("["):
            raise CallError(
                f"The expression for items gave {'no list' if items else 'undefined'}. Check it against the response. "
                "If the API leaves out an empty list, end the expression with ?? []"
            )
        return items, await self.engine.evaluate(pages.next, "next", scope, data)

    def _echoable(self) -> dict[str, str]:
        """The secrets that this API has been sent, and so may be sent back to it."""
        sent = {
            hole.name: self.secrets[hole.name]
            for hole in request_holes(self.context)
            if isinstance(hole, Secret)
        }
        return sent | ({TOKEN: self.token} if self.token else {})

    def _with_cursor(self, values: dict[str, Any], name: str, cursor: Any) -> dict[str, Any]:
        values = dict(values)
        item = next(item for item in all_inputs(self.context) if item.name == name)
        assign(
            values, item, unmask(cursor, self._echoable()) if isinstance(cursor, str) else cursor
        )
        return values

    def _link(self, first: Request, link: str) -> str:
        link = unmask(link, {name: percent_once(value) for name, value in self._echoable().items()})
        try:
            url = httpx.URL(self.address or first.url).join(link)
        except (httpx.InvalidURL, ValueError):
            raise CallError(
                "The expression for next gave no URL. For a cursor, name its variable in [pages]."
            ) from None
        if origin(url) != origin(parse_url(first.url)):
            raise CallError(
                f"The next page is at {url.scheme}://{url.netloc.decode()}, not at the API's own origin."
            )
        # An API that is careful with keys leaves them out of its links.
        address, filling = split(self.context.url), TemplateValues({}, {}, self.secrets)
        keys = [
            filling.in_url(address.template, piece)
            for piece in (address.query or "").split("&")
            if isinstance(address.template.whole(piece.partition("=")[2]), Secret)
            and piece.partition("=")[0] not in url.params
        ]
        return str(url.copy_with(fragment=None)) + "".join(
            ("&" if url.query or index else "?") + key for index, key in enumerate(keys)
        )
