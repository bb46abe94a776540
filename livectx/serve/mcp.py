"""The catalogue as an MCP server: each context is a tool, and a Push context is a resource too."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity
from mcp.server.stdio import stdio_server
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from livectx.call import QUERY_TOOL, Request, Result
from livectx.definition.tool import Tool
from livectx.errors import CallError, LivectxError, RefusedError
from livectx.serve.catalogue import Catalogue, Client, query_arguments
from livectx.serve.guard import CLIENT
from livectx.shrink import jsontext

_NAME = "livectx"
_URI = "livectx://contexts/"
_QUESTION = "approval"
_NO_FIELDS = {"type": "object", "properties": {}}
_CANNOT_ASK = (
    "Each call needs a person's approval, and this MCP client cannot ask for it. To use it here, "
    "its owner must turn `confirm` off in livectx, and rely on the client's own approval of tools."
)
_QUERY = types.Tool(
    name=QUERY_TOOL.name,
    description=QUERY_TOOL.description,
    input_schema=QUERY_TOOL.schema,
    annotations=types.ToolAnnotations(read_only_hint=True, open_world_hint=False),
)

_Asking = ServerRequestContext[Any]


def mcp_server(catalogue: Catalogue) -> Server[Any]:
    handlers = _Handlers(catalogue)
    server: Server[Any] = Server(
        _NAME,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_resources=handlers.list_resources,
        on_list_resource_templates=handlers.list_templates,
        on_read_resource=handlers.read_resource,
        # No tool mirrors an argument in a header. Without this, each call would list all tools.
        get_tool_input_schema=lambda _: None,
    )
    boundary = RequestStateBoundary(RequestStateSecurity.ephemeral(), default_audience=_NAME)
    server.middleware.append(boundary)
    return server


async def serve_stdio(catalogue: Catalogue) -> None:
    """Serve until the client hangs up. The catalogue's `tell` must not use standard output."""
    server = mcp_server(catalogue)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


class _Handlers:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._warned: set[str] = set()

    async def list_tools(self, asking: _Asking, _: object) -> types.ListToolsResult:
        tools = await self._catalogue.tools(_client(asking))
        listed = [self._listed(tool, _can_ask(asking)) for tool in tools]
        return types.ListToolsResult(tools=[*listed, _QUERY] if listed else [])

    async def call_tool(
        self, asking: _Asking, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        client, arguments = _client(asking), params.arguments or {}
        try:
            if params.name == QUERY_TOOL.name:
                answer = await self._catalogue.query(arguments, client)
                return _tool_result(answer.for_model, ok=answer.ok)
            tool = await self._catalogue.tool(params.name, client)
            result = await self._call(asking, params, tool, arguments)
        except LivectxError as error:
            return _tool_result(self._catalogue.words_for(error, client), ok=False)
        if not isinstance(result, Result):
            return result
        return _tool_result(client.text_of(result, tool.context), ok=result.ok)

    async def list_resources(self, asking: _Asking, _: object) -> types.ListResourcesResult:
        resources = [
            types.Resource(uri=_uri(tool), **_labels(tool))
            for tool in await self._push_tools(asking)
            if not tool.schema.get("required")
        ]
        return types.ListResourcesResult(resources=resources)

    async def list_templates(self, asking: _Asking, _: object) -> types.ListResourceTemplatesResult:
        templates = [
            types.ResourceTemplate(
                uri_template=f"{_uri(tool)}{{?{','.join(tool.schema['properties'])}}}",
                **_labels(tool),
            )
            for tool in await self._push_tools(asking)
            if tool.schema["properties"]
        ]
        return types.ListResourceTemplatesResult(resource_templates=templates)

    async def read_resource(
        self, asking: _Asking, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult | types.InputRequiredResult:
        client = _client(asking)
        path, _, query = params.uri.partition("?")
        by_id = {tool.context.id: tool for tool in await self._push_tools(asking)}
        tool = by_id.get(unquote(path.removeprefix(_URI)))
        if not tool:
            raise MCPError(types.INVALID_PARAMS, "There is no such resource.")
        try:
            result = await self._call(asking, params, tool, query_arguments(query))
        except LivectxError as error:
            raise MCPError(types.INTERNAL_ERROR, self._catalogue.words_for(error, client)) from None
        if not isinstance(result, Result):
            return result
        text = client.text_of(result, tool.context)
        if not result.ok:
            raise MCPError(types.INTERNAL_ERROR, text)
        contents = types.TextResourceContents(uri=params.uri, mime_type="text/plain", text=text)
        return types.ReadResourceResult(contents=[contents])

    def _listed(self, tool: Tool, can_ask: bool) -> types.Tool:
        context, labels = tool.context, _labels(tool)
        if context.confirm and not can_ask:
            labels["description"] += f"\n\nThis tool cannot be used now. {_CANNOT_ASK}"
            if context.id not in self._warned:
                self._warned.add(context.id)
                self._catalogue.tell(f"'{context.name}' will be refused. {_CANNOT_ASK}")
        only_reads = context.method == "GET" and not context.confirm
        hints = types.ToolAnnotations(read_only_hint=only_reads, open_world_hint=True)
        return types.Tool(input_schema=tool.schema, annotations=hints, **labels)

    async def _push_tools(self, asking: _Asking) -> list[Tool]:
        tools = await self._catalogue.tools(_client(asking))
        return [tool for tool in tools if tool.context.mode == "push"]

    async def _call(
        self,
        asking: _Asking,
        params: types.InputResponseRequestParams,
        tool: Tool,
        arguments: Mapping[str, Any],
    ) -> Result | types.InputRequiredResult:
        if not tool.context.confirm:
            return await self._catalogue.call(tool, arguments, _client(asking))
        answer = await self._ask(asking, params, tool, arguments) if _can_ask(asking) else None
        if isinstance(answer, types.InputRequiredResult):
            return answer

        async def approve(_: Request) -> bool:
            if answer is None:
                raise RefusedError(_CANNOT_ASK)
            return answer.action == "accept"

        return await self._catalogue.call(tool, arguments, _client(asking), approve)

    async def _ask(
        self,
        asking: _Asking,
        params: types.InputResponseRequestParams,
        tool: Tool,
        arguments: Mapping[str, Any],
    ) -> types.ElicitResult | types.InputRequiredResult | None:
        """The person's answer, None if there is none, or a question for the client to put."""
        context = tool.context
        answer = (params.input_responses or {}).get(_QUESTION)
        # The state is sealed to this call's name and arguments, so an answer serves no other call.
        if isinstance(answer, types.ElicitResult) and params.request_state == context.revision:
            return answer
        try:
            request = await self._catalogue.shown_request(tool, arguments)
        except CallError:
            return None  # the call fails on the same values, and logs that
        # A remote client must not learn the API's address.
        shown = jsontext.dumps(dict(arguments)) if _client(asking).key else request
        message = f"Allow '{context.name}' to send this request?\n\n{shown}"
        if asking.protocol_version in MODERN_PROTOCOL_VERSIONS:
            form = types.ElicitRequestFormParams(message=message, requested_schema=_NO_FIELDS)
            questions: types.InputRequests = {_QUESTION: types.ElicitRequest(params=form)}
            return types.InputRequiredResult(
                input_requests=questions, request_state=context.revision
            )
        with suppress(MCPError):
            return await asking.session.elicit_form(message, _NO_FIELDS, asking.request_id)
        return None


def _client(asking: _Asking) -> Client:
    """Over HTTP, the guard has put it in the request."""
    client: Client = asking.request.scope[CLIENT] if asking.request else Client()
    return client


def _can_ask(asking: _Asking) -> bool:
    capabilities = asking.session.client_capabilities
    forms = capabilities.elicitation if capabilities else None
    return forms is not None and (forms.form is not None or forms.url is None)


def _tool_result(text: str, *, ok: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=not ok)


def _uri(tool: Tool) -> str:
    return _URI + quote(tool.context.id, safe="")


def _labels(tool: Tool) -> dict[str, Any]:
    return {"name": tool.name, "title": tool.context.name, "description": tool.description}
