"""A context as a tool: a name and a JSON schema that every provider accepts."""

import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from livectx.definition.keys import free_name
from livectx.definition.model import Context, name_key
from livectx.definition.values import as_text
from livectx.definition.variables import Input, inputs
from livectx.shrink import jsontext

_PARAMETER = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")


@dataclass(frozen=True)
class Tool:
    context: Context
    name: str
    description: str
    schema: dict[str, Any]
    aliases: dict[str, str]
    """The variable behind each parameter that had to be renamed, since providers take only ASCII names."""

    def arguments(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The model's arguments under the variables' own names."""
        return {self.aliases.get(name, name): value for name, value in given.items()}

    def as_openai(self) -> dict[str, Any]:
        function = {"name": self.name, "description": self.description, "parameters": self.schema}
        return {"type": "function", "function": function}

    def as_anthropic(self) -> dict[str, Any]:
        return {"name": self.name, "description": self.description, "input_schema": self.schema}


def tools(contexts: Sequence[Context]) -> list[Tool]:
    """A tool for each context. A name gains a digest if it lost letters, or would be the same as another."""
    slugs = [_slug(context.name) for context in contexts]
    counts = Counter(slugs)
    made = []
    for context, slug in zip(contexts, slugs, strict=True):
        whole = (
            slug[:1].isalpha()
            and len(slug) <= 64
            and not any(c.isalnum() for c in _foreign(context.name))
        )
        name = slug
        if not whole or counts[slug] > 1:
            digest = hashlib.sha256(name_key(context.name).encode()).hexdigest()[:8]
            name = (
                f"{slug if slug[:1].isalpha() else f'context_{slug}'}"[:55].rstrip("_")
                + f"_{digest}"
            )
        notes = context.notes.strip()
        description = (notes if whole else f"{context.name}: {notes}") if notes else context.name
        made.append(Tool(context, name, description, *_schema(inputs(context))))
    return made


def tool(context: Context) -> Tool:
    return tools([context])[0]


def _foreign(name: str) -> str:
    return re.sub(r"[\x00-\x7f]", "", unicodedata.normalize("NFKD", name))


def _slug(name: str) -> str:
    letters = re.sub("['’\u0300-\u036f]", "", unicodedata.normalize("NFKD", name).lower())
    return "_".join(re.findall(r"[a-z0-9]+", letters))


def _schema(variables: list[Input]) -> tuple[dict[str, Any], dict[str, str]]:
    names = {item.name for item in variables}
    properties, aliases, required = {}, {}, []
    for number, item in enumerate(variables, 1):
        name = item.name
        if not _PARAMETER.fullmatch(name):
            name = free_name(f"value{number}", names.__contains__)
            aliases[name] = item.name
        properties[name] = _property(item, renamed=name in aliases)
        if item.required:
            required.append(name)
    schema: dict[str, Any] = {"type": "object", "properties": properties}
    return schema | ({"required": required} if required else {}), aliases


def _property(item: Input, *, renamed: bool) -> dict[str, Any]:
    spec = item.spec
    schema: dict[str, Any] = {"type": spec.type}
    element = schema
    if spec.type == "array":
        element = schema["items"] = {"type": spec.items or "string"}
        if spec.items == "array":
            element["items"] = {}
    if spec.enum:
        element["enum"] = json.loads(jsontext.dumps(spec.enum))
    words = [item.name] if renamed else []
    words += [item.description.strip().rstrip(".")] if item.description.strip() else []
    words += [f"For example: {as_text(spec.example)}"] if spec.example is not None else []
    words += [f"Default: {as_text(spec.default)}"] if spec.default is not None else []
    return schema | ({"description": ". ".join(words)} if words else {})
