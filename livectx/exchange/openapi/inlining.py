"""A self-contained JSON Schema for a variable, small enough to send to a model with each message.

Whatever is left out makes it accept more values, never fewer.
"""

from dataclasses import dataclass
from typing import Any

from livectx.definition import Variable
from livectx.definition.json_schema import or_null
from livectx.definition.model import VariableType
from livectx.definition.values import convert
from livectx.errors import ArgumentError
from livectx.exchange.offer import Unsupported
from livectx.exchange.openapi.document import Node, listed, prose
from livectx.exchange.openapi.schemas import Schema, Schemas
from livectx.shrink import jsontext

_LONGEST_ENUM = 300
_LONGEST_SCHEMA = 4000  # characters, or about 1,000 tokens
_MOST_PARTS = 400
_DEEPEST = 6
_BOUNDS = ("minimum", "maximum", "minItems", "maxItems")


def inlined(schemas: Schemas, schema: Schema) -> Node:
    """As many levels as fit. Descriptions go before a level does."""
    best = _of_types(schema.types)
    for depth in range(_DEEPEST + 1):
        attempts = (_Writer(schemas, described).whole(schema, depth) for described in (True, False))
        deeper = next((attempt for attempt in attempts if attempt is not None), None)
        if deeper is None or (depth and deeper == best):
            break
        best = deeper
    return best


def typed_enum(values: list[Any], kind: VariableType) -> list[Any]:
    """The allowed values in their type. Empty if they are too many, or not all of that type."""
    if len(values) > _LONGEST_ENUM:
        return []
    try:
        converted = [convert("value", Variable(type=kind), value) for value in values]
    except ArgumentError:
        return []
    return list(dict.fromkeys(converted))


class _TooLarge(Exception):
    pass


@dataclass
class _Writer:
    schemas: Schemas
    described: bool
    parts: int = 0

    def whole(self, schema: Schema, depth: int) -> Node | None:
        """None if it does not fit. The top level's description and null are the variable's."""
        try:
            written = self._value(schema, depth, ())
        except _TooLarge:
            return None
        return written if len(jsontext.dumps(written)) <= _LONGEST_SCHEMA else None

    def _part(self, schema: Schema, depth: int, parents: tuple[Schema, ...]) -> Node:
        written = self._value(schema, depth, parents)
        if schema.nullable:
            written = or_null(written)
        description = prose(schema.keywords.get("description"), 150)
        if description and self.described:
            written["description"] = description
        return written

    def _value(self, schema: Schema, depth: int, parents: tuple[Schema, ...]) -> Node:
        self.parts += 1
        if self.parts > _MOST_PARTS:
            raise _TooLarge
        written = _of_types(schema.types)
        if schema in parents:
            return written
        parents = (*parents, schema)
        if schema.choices:
            return _any_of([self._value(choice, depth, parents) for choice in schema.choices])
        enum = typed_enum(schema.enum, schema.type if len(schema.types) == 1 else "any")
        if enum and all(isinstance(value, str | int | float) for value in enum):
            written["enum"] = enum
        for key in _BOUNDS:
            bound = schema.keywords.get(key)
            is_count = key.endswith("Items")
            if type(bound) is int and (bound >= 0 or not is_count) and abs(bound) < 10**9:
                written[key] = bound
        try:
            if "array" in schema.types:
                written |= self._array(schema, depth, parents)
            if "object" in schema.types and depth > 0:
                written |= self._object(schema, depth - 1, parents)
        except Unsupported:
            pass  # a part in another file stays undescribed
        return written

    def _array(self, schema: Schema, depth: int, parents: tuple[Schema, ...]) -> Node:
        items = self._part(self.schemas.items(schema), depth, parents)
        first = [
            self._part(self.schemas.fold(source), depth, parents)
            for source in listed(schema.keywords.get("prefixItems"))
        ]
        # Providers want `items` for every array, and only some read `prefixItems`.
        if not first:
            return {"items": items}
        return {"prefixItems": first, "items": items or _any_of(first)}

    def _object(self, schema: Schema, depth: int, parents: tuple[Schema, ...]) -> Node:
        properties = self.schemas.properties(schema)
        others = self.schemas.fold(schema.keywords.get("additionalProperties"))
        written = {
            "properties": {
                item.name: self._part(item.schema, depth, parents) for item in properties
            },
            "required": [item.name for item in properties if item.required],
            "additionalProperties": self._part(others, depth, parents),
        }
        return {key: value for key, value in written.items() if value}


def _of_types(types: list[VariableType]) -> Node:
    choices: list[Node] = [
        {"type": kind, "items": {}} if kind == "array" else {"type": kind} for kind in types
    ]
    return _any_of(choices) if choices else {}


def _any_of(choices: list[Node]) -> Node:
    distinct = []
    for choice in choices:
        for branch in choice["anyOf"] if list(choice) == ["anyOf"] else [choice]:
            if branch not in distinct:
                distinct.append(branch)
    if {} in distinct:
        return {}
    return dict(distinct[0]) if len(distinct) == 1 else {"anyOf": distinct}
