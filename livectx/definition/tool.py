"""A context as a tool: a name and a JSON schema that every provider accepts."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from livectx.definition import json_schema
from livectx.definition.keys import free_name
from livectx.definition.model import Context, Variable
from livectx.definition.patterns import anchored
from livectx.definition.tool_names import distinct_names, spells
from livectx.definition.values import as_text
from livectx.definition.variables import Input, inputs
from livectx.shrink import jsontext

_PARAMETER = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")


@dataclass(frozen=True)
class ToolSchema:
    """What a model is told of a tool."""

    name: str
    description: str
    schema: dict[str, Any]

    def as_openai(self) -> dict[str, Any]:
        function = {"name": self.name, "description": self.description, "parameters": self.schema}
        return {"type": "function", "function": function}

    def as_anthropic(self) -> dict[str, Any]:
        return {"name": self.name, "description": self.description, "input_schema": self.schema}


@dataclass(frozen=True)
class Tool(ToolSchema):
    context: Context
    aliases: dict[str, str]
    """The variable behind each renamed parameter. Providers take only ASCII names."""

    def arguments(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The model's arguments under the variables' own names."""
        return {self.aliases.get(name, name): value for name, value in given.items()}

    @property
    def fits_a_query(self) -> bool:
        """Whether it is served by GET: it only reads, and a URL's query can hold its arguments."""
        types = [
            schema.get("items", schema).get("type") for schema in self.schema["properties"].values()
        ]
        is_flat = all(kind in ("string", "integer", "number", "boolean") for kind in types)
        return self.context.method == "GET" and is_flat


def tools(contexts: Sequence[Context], among: Sequence[Context] = ()) -> list[Tool]:
    """A tool for each context, under a name that no other of them has, nor any other in `among`."""
    ids = {context.id for context in contexts}
    others = [context for context in among if context.id not in ids]
    made = []
    for context, name in zip(contexts, distinct_names([*contexts, *others]), strict=False):
        schema, aliases = _parameters(inputs(context))
        made.append(Tool(name, _description(context, name), schema, context, aliases))
    return made


def tool(context: Context) -> Tool:
    return tools([context])[0]


def _description(context: Context, tool_name: str) -> str:
    """The notes, after the context's name unless the tool's name says it already."""
    notes = context.notes.strip()
    if not notes:
        return context.name
    if spells(tool_name, context.name):
        return notes
    return f"{context.name}: {notes}"


def _parameters(variables: list[Input]) -> tuple[dict[str, Any], dict[str, str]]:
    names = {item.name for item in variables}
    properties = {}
    aliases = {}
    required = []
    for number, item in enumerate(variables, 1):
        name = item.name
        if not _PARAMETER.fullmatch(name):
            name = free_name(f"value{number}", names.__contains__)
            aliases[name] = item.name
        properties[name] = _property(item, renamed=name in aliases)
        if item.required:
            required.append(name)
    schema: dict[str, Any] = {"type": "object", "properties": properties}
    if required:
        schema["required"] = required
    return schema, aliases


def _property(item: Input, *, renamed: bool) -> dict[str, Any]:
    spec = item.spec
    schema = _value_schema(spec)
    sentences = []
    if renamed:
        sentences.append(item.name)
    if item.description.strip():
        sentences.append(item.description.strip().rstrip("."))
    if spec.example is not None:
        sentences.append(f"For example: {as_text(spec.example)}")
    if spec.default is not None:
        sentences.append(f"Default: {as_text(spec.default)}")
    if sentences:
        schema["description"] = ". ".join(sentences)
    return schema


def _value_schema(spec: Variable) -> dict[str, Any]:
    # Through JSON text, so that the copy holds only plain numbers and strings.
    schema: dict[str, Any] = json.loads(jsontext.dumps(spec.schema)) or _of_type(spec.type)
    element = schema
    if spec.type == "array":
        items = spec.items or ("any" if spec.schema else "string")
        element = schema.setdefault("items", _of_type(items))
        if spec.items == "array":
            element.setdefault("items", {})
    if spec.enum:
        element["enum"] = json.loads(jsontext.dumps(spec.enum))
    if spec.pattern:
        element["pattern"] = anchored(spec.pattern)
    return json_schema.or_null(schema) if spec.nullable else schema


def _of_type(kind: str) -> dict[str, Any]:
    return {} if kind == "any" else {"type": kind}
