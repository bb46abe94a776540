"""Fetching the pages of a list. The joined result is whole, or says that it may not be."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import httpx2
from msgspec.structs import replace

from livectx.background import offloaded
from livectx.call import process
from livectx.call.bind import assign
from livectx.call.decode import excerpt
from livectx.call.escaping import TemplateValues
from livectx.call.javascript import Engine
from livectx.call.links import Fetched, resolve
from livectx.call.mask import unmask
from livectx.call.page_envelope import check_empty_page, error_beside_records, promises_more, total
from livectx.call.read import NO_DATA, Data, read
from livectx.call.redact import Redactor
from livectx.call.request import render
from livectx.definition import Context, Pages
from livectx.definition.values import as_text
from livectx.definition.variables import all_inputs
from livectx.errors import CallError
from livectx.shrink import jsontext
from livectx.store.records import Request, Response

_PLAIN_PATH = re.compile(r"data((?:\??\.[\w$]+)*)(\s*(?:\?\?|\|\|)\s*\[\])?;?")
_MAYBE_INCOMPLETE = "so the list may be incomplete."


@dataclass
class Pager:
    """The pages of one call."""

    context: Context
    pages: Pages
    values: dict[str, Any]
    secrets: dict[str, str]
    engine: Engine
    redactor: Redactor
    _number: int = 0
    _previous: Data | None = None
    _lists: dict[str, int] = field(default_factory=dict)
    """Each list that has records, as JSON, and the number of its page."""
    _caveats: list[str] = field(default_factory=list)

    async def collect(
        self, first: Request, fetch: Callable[[Request], Awaitable[Fetched]]
    ) -> Fetched:
        """One response whose text is all the pages' lists, joined."""
        request: Request | None = first
        size = 0
        while request and self._number < self.pages.max:
            self._number += 1
            try:
                fetched = await fetch(request)
                request = await self._add(request, fetched)
            except CallError as error:
                if self._number == 1:
                    raise
                raise type(error)(f"Page {self._number}: {error}") from None
            size += fetched.response.size
        records = ",".join(items[1:-1] for items in self._lists)
        joined = replace(
            fetched.response,
            text=f"[{records}]",
            size=size,
            pages=self._number,
            more=request is not None,
            caveats=tuple(dict.fromkeys(self._caveats)),
        )
        return Fetched(joined, fetched.url, fetched.sent_secrets)

    async def _add(self, request: Request, fetched: Fetched) -> Request | None:
        """Take a page's records. Returns the request for the next page, if there is one."""
        response, number = fetched.response, self._number
        data = NO_DATA
        if response.text.strip():
            data = await offloaded(response.size, read, response, self.context.read_as)
        scope = process.scope(response, self.values)
        await process.check_fail_if(self.context, scope, data, self.engine)
        if data is NO_DATA:
            if number > 1 and response.status != httpx2.codes.NO_CONTENT:
                self._caveats.append(f"Page {number} came back blank, {_MAYBE_INCOMPLETE}")
            return None
        self._caveats += response.caveats
        self._caveats += [f"Page {number}: {caveat}" for caveat in data.caveats]
        try:
            items, following = await self._read_page(scope, data)
        except CallError as error:
            raise CallError(f"{error}\nThe page says: {excerpt(response.text)}") from None
        self._previous = data

        if items != "[]":
            earlier = self._lists.setdefault(items, number)
            if earlier != number:
                self._caveats.append(
                    f"Paging stopped where page {number} repeated page {earlier}, "
                    + _MAYBE_INCOMPLETE
                )
                return None
            fault = await offloaded(response.size, error_beside_records, data)
            if fault:
                self._caveats.append(f"Page {number} also reports {fault}, {_MAYBE_INCOMPLETE}")
        if not following:
            found_nothing = number == 1 and following is None  # as a mistyped `next` would
            self._caveats += await offloaded(
                response.size, self._signs_of_more, data, response, found_nothing
            )
            return None
        if self.pages.variable:
            next_request = self._with_cursor(self.redactor.restore(following), fetched)
        else:
            link = self.redactor.restore(as_text(following), in_link=True)
            url = resolve(link, fetched, request, self.context, self.secrets)
            next_request = replace(request, url=url)
        if items != "[]" or next_request != request:
            return next_request
        # A scroll handle stays the same throughout, and an empty page after a full one ends it.
        if number - 1 not in self._lists.values():
            self._caveats.append(
                f"Paging stopped at page {number}, which is empty and leads to itself, "
                + _MAYBE_INCOMPLETE
            )
        return None

    def _signs_of_more(self, last: Data, response: Response, doubts_next: bool) -> list[str]:
        """Caveats, if the last page gives reason to doubt that it is the last."""
        if promises_more(last, response.headers, self.pages.next if doubts_next else None):
            return [
                f"Page {self._number} says that there is more, but not where, {_MAYBE_INCOMPLETE}"
            ]
        promised = total(last) if _PLAIN_PATH.fullmatch(self.pages.items.strip()) else 0
        if not promised:
            return []
        count = sum(len(jsontext.loads(items)) for items in self._lists)
        if count >= promised:
            return []
        return [f"The pages held {count:,} records, and the API gives a total of {promised:,}."]

    async def _read_page(self, scope: dict[str, Any], data: Data) -> tuple[str, Any]:
        """A page's list as JSON, and what leads to the next page."""
        items = await self._items(scope, data)
        is_left_out = items in ("", "null", '""')
        if not items and not self._previous:
            raise CallError(
                "The expression for items gave undefined. Check it against the response. "
                "If the API leaves out an empty list, end the expression with ?? []"
            )
        if is_left_out or items == "[]":
            items = "[]"
            if not data.is_json and self.context.read_as == "auto":
                raise CallError("This is text, not a page of the list.")
            remark = check_empty_page(data, self._previous, is_left_out)
            if remark:
                self._caveats.append(f"Page {self._number} has no records, and says: {remark}")
        elif not items.startswith("["):
            if self.context.read_as != "xml":
                raise CallError("The expression for items gave no list.")
            items = f"[{items}]"  # XML cannot tell a list of one from a single value
        try:
            return items, await self.engine.evaluate(self.pages.next, "next", scope, data)
        except CallError:
            if items == "[]" and self._previous:  # as `data.items.length` does without `items`
                return items, None
            raise

    async def _items(self, scope: dict[str, Any], data: Data) -> str:
        """The value of `items` as JSON; empty for `undefined`."""
        path = _PLAIN_PATH.fullmatch(self.pages.items.strip())
        if path and data.is_json:
            return await offloaded(len(data.text), _value_at, path, data)
        return await self.engine.expression(self.pages.items, "items", scope, data)

    def _with_cursor(self, cursor: Any, fetched: Fetched) -> Request:
        if isinstance(cursor, str):
            cursor = unmask(cursor, fetched.sent_secrets)
        inputs = {item.name: item for item in all_inputs(self.context)}
        self.values = dict(self.values)
        assign(self.values, inputs[self.pages.variable], cursor)
        return render(
            self.context, TemplateValues(self.values, self.context.variables, self.secrets)
        )


def _value_at(path: re.Match[str], data: Data) -> str:
    """What a plain path names, with key order and digits as sent. JavaScript would change both."""
    steps, has_fallback = path.groups()
    value = jsontext.loads(data.text)
    for key in re.findall(r"[\w$]+", steps):
        if not isinstance(value, dict) or key not in value:
            if has_fallback:
                return "[]"
            is_empty_parent = not value and data.text not in ("{}", "[]")  # as in <items/>
            return "null" if is_empty_parent else ""
        value = value[key]
    return "[]" if has_fallback and not value else jsontext.dumps(value)
