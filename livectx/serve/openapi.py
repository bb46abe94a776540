"""The HTTP routes as an OpenAPI document, for clients that make tools of one."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from livectx.call import QUERY_TOOL
from livectx.definition.tool import Tool
from livectx.serve.catalogue import MESSAGE, MESSAGE_SCHEMA

_TEXT = {"text/plain": {"schema": {"type": "string"}}}
_RESPONSES = {
    "200": {"description": "The result.", "content": _TEXT},
    "default": {"description": "Why there is no result.", "content": _TEXT},
}


def document(tools: Sequence[Tool], base_url: str) -> dict[str, Any]:
    """A context that needs approval is left out: nobody can be asked over these routes."""
    paths = {f"/contexts/{tool.name}": _path(tool) for tool in tools if not tool.context.confirm}
    query = _operation(QUERY_TOOL.name, "Query a result", QUERY_TOOL.description)
    paths[f"/{QUERY_TOOL.name}"] = {"post": query | _json_body(QUERY_TOOL.schema)}
    return {
        "openapi": "3.1.0",
        "info": {"title": "livectx", "version": version("livectx")},
        "servers": [{"url": base_url}],
        "security": [{"key": []}],
        "components": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
        "paths": paths,
    }


def _path(tool: Tool) -> dict[str, Any]:
    operation = _operation(tool.name, tool.context.name, tool.description)
    properties = {**tool.schema["properties"]}
    properties.setdefault(MESSAGE, MESSAGE_SCHEMA)
    if not tool.fits_a_query:
        return {"post": operation | _json_body(tool.schema | {"properties": properties})}
    parameters = [
        {
            "name": name,
            "in": "query",
            "required": name in tool.schema.get("required", ()),
            "description": schema.get("description", ""),
            "schema": schema,
        }
        for name, schema in properties.items()
    ]
    return {"get": operation | {"parameters": parameters}}


def _operation(name: str, summary: str, description: str) -> dict[str, Any]:
    return {
        "operationId": name,
        "summary": summary,
        "description": description,
        "responses": _RESPONSES,
    }


def _json_body(schema: dict[str, Any]) -> dict[str, Any]:
    content = {"application/json": {"schema": schema}}
    return {"requestBody": {"required": bool(schema.get("required")), "content": content}}
