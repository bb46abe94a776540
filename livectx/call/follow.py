"""`[follow]`: fetching the detail of a response's first items, so that a model makes one call."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from livectx.background import offloaded
from livectx.call import process
from livectx.call.decode import excerpt
from livectx.call.escaping import TemplateValues
from livectx.call.javascript import Engine
from livectx.call.links import Fetched, resolve
from livectx.call.page_envelope import reports_error
from livectx.call.read import detail_format, read
from livectx.call.redact import Redactor
from livectx.call.request import render_url
from livectx.definition import Context, quotes
from livectx.definition.model import Follow
from livectx.definition.template import Slot, parse
from livectx.definition.values import as_text
from livectx.errors import CallError
from livectx.shrink import jsontext
from livectx.store.records import Request, Response

# JavaScript only says where the items stand. Python edits the data, which keeps order and digits.
_PLAN = """(() => {{
  const found = ( {items}
  );
  if (found === undefined) return undefined;
  const all = [].concat(found ?? []);
  const chosen = all.slice(0, {max});
  const wanted = new Set([found, ...chosen]);
  const paths = new Map();
  const walk = (value, path) => {{
    if (value === null || typeof value !== "object") return;
    if (wanted.has(value)) paths.set(value, [...path]);
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {{
      path.push(key);
      walk(value[key], path);
      path.pop();
    }}
  }};
  walk(data, []);
  const pathOf = (item, index) =>
    paths.get(item) ?? (paths.has(found) && [...paths.get(found), index]);
  const argumentsOf = (item) => ( {arguments}
  );
  const steps = chosen.map((item, index) => [pathOf(item, index), argumentsOf(item)]);
  return {{total: all.length, steps}};
}})()"""
_ANY_ORIGIN = "http://origin"


@dataclass
class Follower:
    """The follow-up requests of one call."""

    context: Context
    follow: Follow
    values: dict[str, Any]
    secrets: dict[str, str]
    engine: Engine
    redactor: Redactor
    fetch: Callable[[Request], Awaitable[Fetched]]

    async def add_details(self, request: Request, fetched: Fetched) -> Response:
        """The response as JSON, with a `detail` in each of its first items."""
        response = fetched.response
        if not response.text.strip():
            return response
        data = await offloaded(response.size, read, response, self.context.read_as)
        scope = process.scope(response, self.values)
        if not response.pages:  # else each page has been checked
            await process.check_fail_if(self.context, scope, data, self.engine)
        code = _PLAN.format(
            items=self.follow.items.rstrip().rstrip(";"),
            arguments=self.follow.arguments.rstrip().rstrip(";") or "item",
            max=self.follow.max,
        )
        try:
            plan = await self.engine.evaluate(code, "[follow]", scope, data)
            if plan is None or any(path is False for path, _ in plan["steps"]):
                raise CallError("`items` of [follow] must give a list, or records, of `data`.")
            if not plan["steps"] and reports_error(data):
                raise CallError("The API reported an error in place of the items.")
        except CallError as error:
            raise CallError(f"{error}\nThe response says: {excerpt(response.text)}") from None

        steps = plan["steps"]
        details = await asyncio.gather(*(self._detail(request, fetched, a) for _, a in steps))
        root = [await offloaded(response.size, jsontext.loads, data.text)]
        for (path, _), detail in zip(steps, details, strict=True):
            _attach(root, [0, *path], detail.value)
        caveats = [*response.caveats, *data.caveats]
        caveats += [caveat for detail in details for caveat in detail.caveats]
        if plan["total"] > len(steps):
            caveats.append(f"Only the first {len(steps)} of {plan['total']:,} items have `detail`.")
        failures = [detail for detail in details if detail.failed]
        if failures:
            caveats.append(f"The detail of {len(failures)} of {len(steps)} items is missing.")
        return replace(
            response,
            text=await offloaded(response.size, jsontext.dumps, root[0]),
            size=response.size + sum(detail.size for detail in details),
            is_read=True,
            has_gaps=bool(failures),
            caveats=tuple(dict.fromkeys(caveats)),
        )

    async def _detail(self, request: Request, fetched: Fetched, arguments: Any) -> "_Detail":
        headers = {name: v for name, v in request.headers.items() if name.lower() != "content-type"}
        try:
            url = resolve(self._link(arguments), fetched, request, self.context, self.secrets)
            response = (await self.fetch(Request("GET", url, headers, ""))).response
            read_as = detail_format(response, self.context.read_as)
            data = await offloaded(response.size, read, response, read_as)
        except CallError as error:
            return _Detail({"error": str(error)}, failed=True)
        value = jsontext.loads(data.text) if data.is_json else data.text
        return _Detail(value, response.size, (*response.caveats, *data.caveats))

    def _link(self, arguments: Any) -> str:
        if not isinstance(arguments, dict):
            raise CallError("`arguments` of [follow] must give an object, such as ({id: item.id}).")
        values = self.values | self.redactor.restore(arguments)
        url = self.follow.url.strip()
        template = parse(url)
        required = [h.name for h in template.holes if isinstance(h, Slot) and not h.optional]
        missing = [name for name in required if values.get(name) in (None, "")]
        if arguments.keys().isdisjoint(hole.name for hole in template.holes):
            missing = missing or required  # the call's own values would give each item one detail
        if missing:
            raise CallError(f"This item gave no value for {missing[0]}.")
        whole = template.whole(template.skeleton)
        if isinstance(whole, Slot):  # the item holds its own link
            return as_text(self.redactor.restore(arguments.get(whole.name, ""), in_link=True))
        address = quotes.in_url(_ANY_ORIGIN + url if url.startswith("/") else url)
        filling = TemplateValues(values, self.context.variables, self.secrets)
        return render_url(address, filling).removeprefix(_ANY_ORIGIN)


@dataclass(frozen=True)
class _Detail:
    value: Any
    size: int = 0
    caveats: tuple[str, ...] = ()
    failed: bool = False


def _attach(holder: Any, path: list[Any], detail: Any) -> None:
    """An item that is no object becomes one. A `detail` of its own is kept, as `_detail`."""
    for step in path[:-1]:
        holder = holder[step]
    item = holder[path[-1]]
    if not isinstance(item, dict):
        item = holder[path[-1]] = {"item": item}
    if "detail" in item:
        item["_detail"] = item["detail"]
    item["detail"] = detail
