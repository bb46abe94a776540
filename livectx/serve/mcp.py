"""The workspace as an MCP server over stdio: each context is a tool, and a Push context is a resource too."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs, quote, unquote

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity
from mcp.server.stdio import stdio_server
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from livectx import background
from livectx.call import CallOptions, Request, Result, privacy
from livectx.definition import Context
from livectx.definition.tool import Tool, tools
from livectx.errors import CallError, LivectxError, NotFoundError, RefusedError
from livectx.workspace import Workspace

_NAME = "livectx"
_URI = "livectx://contexts/"
_QUESTION = "approval"
_NO_FIELDS = {"type": "object", "properties": {}}
_PRIVACY_SECONDS = 60

_Asking = ServerRequestContext[Any]


def serve(ws: Workspace, named: Sequence[Context], tell: Callable[[str], None]) -> None:
    """Serve `named`, or without them every context that is not private, until the client hangs up.

    `tell` gets lines for the person, and must not write to standard output.
    """
    handlers = _Handlers(ws, _Catalogue(ws, named, tell))
    server: Server[Any] = Server(
        _NAME,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_resources=handlers.list_resources,
        on_list_resource_templates=handlers.list_templates,
        on_read_resource=handlers.read_resource,
    )
    server.middleware.append(
        RequestStateBoundary(RequestStateSecurity.ephemeral(), default_audience=_NAME)
    )

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(run())


class _Catalogue:
    """The contexts that are served, as their files are at this moment."""

    def __init__(
        self, ws: Workspace, named: Sequence[Context], tell: Callable[[str], None]
    ) -> None:
        self._ws, self._ids, self._tell = ws, [context.id for context in named], tell
        self._contexts: list[Context] = []
        self._tools: dict[str, Tool] = {}
        self._private: dict[str, tuple[Context, float, bool]] = {}

    async def all(self) -> list[Tool]:
        found = list(self._refresh().values())
        allowed = await asyncio.gather(*(self._allows(tool.context) for tool in found))
        return [tool for tool, is_allowed in zip(found, allowed, strict=True) if is_allowed]

    async def tool(self, name: str) -> Tool:
        tool = self._tools.get(name)
        if not tool or self._ws.by_id(tool.context.id) is not tool.context:
            tool = self._refresh().get(name)
        if not tool or not await self._allows(tool.context):
            raise NotFoundError(
                f"No tool is named '{name}'. A private context is served only when it is named."
            )
        return tool

    async def resource(self, context_id: str) -> Tool:
        for tool in self._refresh().values():
            if (
                tool.context.id == context_id
                and tool.context.mode == "push"
                and await self._allows(tool.context)
            ):
                return tool
        raise NotFoundError("There is no such resource.")

    def _refresh(self) -> dict[str, Tool]:
        contexts = [
            c
            for c in self._ws.contexts()
            if not c.local_only and (not self._ids or c.id in self._ids)
        ]
        if list(map(id, contexts)) != list(map(id, self._contexts)):
            self._contexts, self._tools = contexts, {tool.name: tool for tool in tools(contexts)}
        return self._tools

    async def _allows(self, context: Context) -> bool:
        """Whether a host is private may take a look-up, so the answer is kept for a while."""
        if self._ids:
            return True
        judged, at, private = self._private.get(context.id, (None, 0.0, False))
        if judged is not context or time.monotonic() - at > _PRIVACY_SECONDS:
            was_private, private = private, await asyncio.to_thread(privacy.is_private, context)
            self._private[context.id] = context, time.monotonic(), private
            if private and not was_private:
                self._tell(
                    f"'{context.name}' is private, so it is served only if you name it: livectx mcp NAME..."
                )
        return not private


class _Handlers:
    def __init__(self, ws: Workspace, catalogue: _Catalogue) -> None:
        self._ws, self._catalogue = ws, catalogue

    async def list_tools(self, _: _Asking, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(_listed, await self._catalogue.all())))

    async def call_tool(
        self, asking: _Asking, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            tool = await self._catalogue.tool(params.name)
            result = await self._call(
                asking, params, tool.context, tool.arguments(params.arguments or {})
            )
        except LivectxError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        if not isinstance(result, Result):
            return result
        return types.CallToolResult(
            content=[types.TextContent(text=result.for_model)], is_error=not result.ok
        )

    async def list_resources(self, _: _Asking, __: object) -> types.ListResourcesResult:
        ready = [tool for tool in await self._pushed() if not tool.schema.get("required")]
        return types.ListResourcesResult(
            resources=[types.Resource(uri=_uri(t), **_labels(t)) for t in ready]
        )

    async def list_templates(self, _: _Asking, __: object) -> types.ListResourceTemplatesResult:
        templates = [
            types.ResourceTemplate(
                uri_template=f"{_uri(tool)}{{?{','.join(names)}}}", **_labels(tool)
            )
            for tool in await self._pushed()
            if (names := tool.schema["properties"])
        ]
        return types.ListResourceTemplatesResult(resource_templates=templates)

    async def read_resource(
        self, asking: _Asking, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult | types.InputRequiredResult:
        path, _, query = params.uri.partition("?")
        try:
            tool = await self._catalogue.resource(unquote(path.removeprefix(_URI)))
            values = {
                name: given if given[1:] else given[0] for name, given in parse_qs(query).items()
            }
            result = await self._call(asking, params, tool.context, tool.arguments(values))
        except LivectxError as error:
            code = (
                types.INVALID_PARAMS if isinstance(error, NotFoundError) else types.INTERNAL_ERROR
            )
            raise MCPError(code, str(error)) from None
        if not isinstance(result, Result):
            return result
        if not result.ok:
            raise MCPError(types.INTERNAL_ERROR, result.for_model)
        contents = types.TextResourceContents(
            uri=params.uri, mime_type="text/plain", text=result.for_model
        )
        return types.ReadResourceResult(contents=[contents])

    async def _pushed(self) -> list[Tool]:
        return [tool for tool in await self._catalogue.all() if tool.context.mode == "push"]

    async def _call(
        self,
        asking: _Asking,
        params: types.InputResponseRequestParams,
        context: Context,
        arguments: Mapping[str, Any],
    ) -> Result | types.InputRequiredResult:
        answer = await self._ask(asking, params, context, arguments) if context.confirm else None
        if isinstance(answer, types.InputRequiredResult):
            return answer

        async def approve(_: Request) -> bool:
            if answer is None:
                raise RefusedError(
                    "This call needs a person's approval, and this MCP client cannot ask for it."
                )
            return answer.action == "accept"

        options = CallOptions("mcp", approve=approve if context.confirm else None)
        return await background.wait(self._ws.pipeline.call(context, arguments, options))

    async def _ask(
        self,
        asking: _Asking,
        params: types.InputResponseRequestParams,
        context: Context,
        arguments: Mapping[str, Any],
    ) -> types.ElicitResult | types.InputRequiredResult | None:
        """The person's answer; None if there can be none; or a question that the client will call again to answer."""
        capabilities = asking.session.client_capabilities
        forms = capabilities.elicitation if capabilities else None
        if forms is None or (forms.form is None and forms.url is not None):
            return None
        answer = (params.input_responses or {}).get(_QUESTION)
        # The state is sealed to this call's name and arguments, so an answer cannot be moved to another call.
        if isinstance(answer, types.ElicitResult) and params.request_state == context.revision:
            return answer
        try:
            request = await background.wait(self._ws.pipeline.shown_request(context, arguments))
        except CallError:
            return None  # the call fails on the same values, and logs that
        message = f"Allow '{context.name}' to send this request?\n\n{request}"
        if asking.protocol_version in MODERN_PROTOCOL_VERSIONS:
            form = types.ElicitRequestFormParams(message=message, requested_schema=_NO_FIELDS)
            questions: types.InputRequests = {_QUESTION: types.ElicitRequest(params=form)}
            return types.InputRequiredResult(
                input_requests=questions, request_state=context.revision
            )
        with suppress(MCPError):
            return await asking.session.elicit_form(message, _NO_FIELDS, asking.request_id)
        return None


def _uri(tool: Tool) -> str:
    return _URI + quote(tool.context.id, safe="")


def _labels(tool: Tool) -> dict[str, Any]:
    return {"name": tool.name, "title": tool.context.name, "description": tool.description}


def _listed(tool: Tool) -> types.Tool:
    only_reads = tool.context.method == "GET" and not tool.context.confirm
    hints = types.ToolAnnotations(read_only_hint=only_reads, open_world_hint=True)
    return types.Tool(input_schema=tool.schema, annotations=hints, **_labels(tool))
