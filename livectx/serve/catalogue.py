"""What is served, and to whom. MCP over stdio and every HTTP route go through this."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from livectx.call import CallOptions, Request, Result, privacy
from livectx.call.query import read_arguments
from livectx.definition import Context
from livectx.definition.tool import Tool, tools
from livectx.errors import ArgumentError, NotFoundError
from livectx.serve.failures import public_failure
from livectx.store.client_keys import ClientKey
from livectx.workspace import Workspace

MESSAGE = "_message"
"""The argument that holds the user's question."""
MESSAGE_SCHEMA = {
    "type": "string",
    "description": "The user's question. A result too large to send whole is fitted to it.",
}

_PRIVACY_SECONDS = 60


@dataclass(frozen=True)
class Client:
    """Who is calling: the holder of a key or, with none, the program that started livectx."""

    key: ClientKey | None = None

    @property
    def options(self) -> CallOptions:
        if not self.key:
            return CallOptions("mcp", scope="mcp")
        return CallOptions(
            "serve",
            scope=f"key:{self.key.created}:{self.key.name}",  # a name may be used again
            client=self.key.name,
            client_cap=self.key.max_calls_per_day,
        )

    def may_call(self, context: Context) -> bool:
        return not self.key or not self.key.context_ids or context.id in self.key.context_ids

    def text_of(self, result: Result, context: Context) -> str:
        """What its model is told of a call."""
        if result.ok or not self.key:
            return result.for_model
        return public_failure(result, context)


class _Verdict(NamedTuple):
    context: Context
    at: float
    is_private: bool


class Catalogue:
    """The named contexts or, with none, all that are not private, as their files are now.

    Its coroutines run on `livectx.background`'s loop. `tell` gets lines for the person.
    """

    def __init__(
        self, ws: Workspace, named: Sequence[Context], tell: Callable[[str], None]
    ) -> None:
        self._ws = ws
        self._named_ids = {context.id for context in named}
        self.tell = tell
        self._contexts: list[Context] = []
        self._tools: dict[str, Tool] = {}
        self._verdicts: dict[str, _Verdict] = {}

    async def tools(self, client: Client) -> list[Tool]:
        found = list(self._refresh().values())
        allowed = await asyncio.gather(*(self._allows(tool, client) for tool in found))
        return [tool for tool, is_allowed in zip(found, allowed, strict=True) if is_allowed]

    async def tool(self, name: str, client: Client) -> Tool:
        tool = self._tools.get(name)
        if not tool or self._ws.by_id(tool.context.id) is not tool.context:
            tool = self._refresh().get(name)
        if tool:
            tool = replace(tool, context=self._ws.resolved(tool.context))
        if not tool or not await self._allows(tool, client):
            names = ", ".join(tool.name for tool in await self.tools(client)) or "none"
            raise NotFoundError(f"No tool is named '{name[:80]}'. The tools are: {names}.")
        return tool

    async def call(
        self,
        tool: Tool,
        given: Mapping[str, Any],
        client: Client,
        approve: Callable[[Request], Awaitable[bool]] | None = None,
    ) -> Result:
        arguments, message = _arguments(tool, given)
        options = replace(client.options, message=message, approve=approve)
        return await self._ws.pipeline.call(tool.context, arguments, options)

    async def shown_request(self, tool: Tool, given: Mapping[str, Any]) -> Request:
        return await self._ws.pipeline.shown_request(tool.context, *_arguments(tool, given))

    async def query(self, given: Mapping[str, Any], client: Client) -> Result:
        """`query_result`, on this client's results of contexts that it may still call."""
        code, handle = read_arguments({key: given[key] for key in given.keys() - {MESSAGE}})
        source = self._ws.pipeline.held(client.options.scope, handle)
        if all(tool.context.id != source.context_id for tool in await self.tools(client)):
            raise NotFoundError("The context of that result is no longer served.")
        return await self._ws.pipeline.query(code, source, client.options)

    def words_for(self, error: Exception, client: Client) -> str:
        """What a client is told of an error that is no call's result."""
        if not client.key or isinstance(error, ArgumentError | NotFoundError):
            return str(error)
        self.tell(str(error))  # it may name this machine's files
        return "The server cannot use its workspace. Try again later."

    def _refresh(self) -> dict[str, Tool]:
        contexts = self._ws.contexts()
        if list(map(id, contexts)) != list(map(id, self._contexts)):
            self._contexts = contexts
            self._tools = {tool.name: tool for tool in tools(contexts)}
        return self._tools

    async def _allows(self, tool: Tool, client: Client) -> bool:
        context = self._ws.resolved(tool.context)
        if context.local_only or not client.may_call(context):
            return False
        if self._named_ids:
            return context.id in self._named_ids
        return not await self._is_private(context)

    async def _is_private(self, context: Context) -> bool:
        """This may take a DNS look-up, so the answer is kept for a while."""
        last = self._verdicts.get(context.id)
        if last and last.context == context and time.monotonic() - last.at < _PRIVACY_SECONDS:
            return last.is_private
        is_private = await asyncio.to_thread(privacy.is_private, context)
        self._verdicts[context.id] = _Verdict(context, time.monotonic(), is_private)
        if is_private and not (last and last.is_private):
            self.tell(f"'{context.name}' is private, so it is served only if the command names it.")
        return is_private


def query_arguments(query: str) -> dict[str, Any]:
    """The arguments in a URL's query. A repeated name gives a list."""
    try:
        pairs = parse_qsl(query, keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise ArgumentError("The query must be percent-encoded as UTF-8.") from None
    lists: dict[str, list[str]] = {}
    for name, value in pairs:
        lists.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in lists.items()}


def _arguments(tool: Tool, given: Mapping[str, Any]) -> tuple[dict[str, Any], str]:
    """The context's arguments, and the user's question."""
    arguments = tool.arguments(given)
    message = "" if MESSAGE in tool.schema["properties"] else arguments.pop(MESSAGE, None) or ""
    if not isinstance(message, str):
        raise ArgumentError(f"{MESSAGE} must be text: the user's question.")
    return arguments, message
