"""From a JSON schema, however it is composed, to one typed variable."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, cast, get_args

from msgspec.structs import replace

from livectx.definition import Variable
from livectx.definition.model import VariableType
from livectx.definition.values import as_text, convert
from livectx.errors import ArgumentError
from livectx.exchange.offer import Unsupported
from livectx.exchange.openapi.document import Document, Node, flag, listed, node, prose, text
from livectx.shrink import jsontext

_DEEPEST = 40
_LONGEST_ENUM = 300
_LONGEST_OUTLINE = 400
_FACTS = (
    "description",
    "default",
    "example",
    "format",
    "minimum",
    "maximum",
    "readOnly",
    "contentEncoding",
    "items",
)
_ALIASES = {
    "int": "integer",
    "long": "integer",
    "float": "number",
    "double": "number",
    "bool": "boolean",
}
_OF_VALUE = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    jsontext.Number: "number",
}
_FORMATS = {
    "date": "As YYYY-MM-DD",
    "date-time": "As an RFC 3339 date and time",
    "uuid": "A UUID",
    "byte": "Base64",
}


@dataclass
class Shape:
    """A schema with its references followed and its `allOf`, `oneOf` and `anyOf` folded in, one level deep."""

    types: list[str] = field(default_factory=list)
    enum: list[Any] = field(default_factory=list)
    properties: Node = field(default_factory=dict)
    required: set[str] = field(default_factory=set)
    facts: Node = field(default_factory=dict)

    @property
    def type(self) -> VariableType:
        """Of several, the one that can say the most."""
        types = [kind for kind in self.types if kind in get_args(VariableType)]
        types = types or [_OF_VALUE.get(type(value), "string") for value in self.enum]
        types = types or [
            "object" if self.properties else "array" if "items" in self.facts else "string"
        ]
        if self.enum and "array" in types:
            return "array"
        return cast(
            VariableType, next((kind for kind in ("string", "number") if kind in types), types[0])
        )

    @property
    def is_file(self) -> bool:
        return "file" in self.types or "binary" in (
            self.facts.get("format"),
            self.facts.get("contentEncoding"),
        )


class Schemas:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._shapes: dict[object, tuple[Any, Shape]] = {}

    def shape(self, schema: Any, depth: int = 0) -> Shape:
        """Each schema is folded once, so neither a cycle nor a web of references can take long."""
        schema = node(schema)
        key = (
            schema["$ref"]
            if len(schema) == 1 and isinstance(schema.get("$ref"), str)
            else id(schema)
        )
        if key not in self._shapes:
            self._shapes[key] = schema, Shape()  # what a schema meets if it is part of itself
            try:
                folded = (
                    self._fold(self._document.resolve(schema), depth)
                    if depth < _DEEPEST
                    else Shape()
                )
            except Unsupported:
                del self._shapes[key]
                raise
            self._shapes[key] = schema, folded  # the schema is held so that its id stays its own
        return self._shapes[key][1]

    def _fold(self, schema: Node, depth: int) -> Shape:
        types = [
            _ALIASES.get(kind, kind)
            for kind in (text(kind).strip().lower() for kind in listed(schema.get("type")))
        ]
        enum = [schema["const"]] if "const" in schema else listed(schema.get("enum"))
        shape = Shape(
            ["null"] if enum == [None] else types,
            [value for value in enum if value is not None and not isinstance(value, list | dict)],
            dict(node(schema.get("properties"))),
            set(map(text, listed(schema.get("required")))),
            {key: schema[key] for key in _FACTS if schema.get(key) is not None},
        )
        if "octet-stream" in text(schema.get("contentMediaType")):
            shape.facts.setdefault("contentEncoding", "binary")
        if isinstance(examples := schema.get("examples"), list) and examples:
            shape.facts.setdefault("example", examples[0])
        parts = [self.shape(part, depth + 1) for part in listed(schema.get("allOf"))]
        for key in ("oneOf", "anyOf"):
            choices = [self.shape(choice, depth + 1) for choice in listed(schema.get(key))]
            if choices := [
                choice for choice in choices if choice.types != ["null"] and choice.enum != [""]
            ]:
                parts.append(_either(choices))
        for part in parts:
            shape.types = shape.types or part.types
            shape.enum = shape.enum or part.enum
            shape.properties = part.properties | shape.properties
            shape.required |= part.required
            shape.facts = part.facts | shape.facts
        return shape

    def fields(self, shape: Shape) -> list[tuple[str, Shape, bool]]:
        """The name, shape and need of each property that a request may hold."""
        shapes = ((name, self.shape(schema)) for name, schema in shape.properties.items())
        return [
            (name, part, name in shape.required)
            for name, part in shapes
            if not flag(part.facts.get("readOnly"))
        ]

    def variable(self, shape: Shape, described: Node, *, required: bool) -> Variable:
        """`described` is the parameter, whose own description and example come before its schema's."""
        element = self.shape(shape.facts.get("items")) if shape.type == "array" else shape
        spec = Variable(type=shape.type, items=element.type if shape.type == "array" else None)
        choices = element.enum or shape.enum
        enum = [
            _valid(Variable(type=element.type), value) for value in choices[: _LONGEST_ENUM + 1]
        ]
        if len(enum) <= _LONGEST_ENUM and None not in enum:
            spec = replace(spec, enum=list(dict.fromkeys(enum)))
        default = _valid(spec, shape.facts.get("default"))
        if required and default is None and len(spec.enum) == 1 and shape.type != "array":
            default = spec.enum[0]
        examples = [
            node(example).get("value") for example in node(described.get("examples")).values()
        ]
        examples = [
            described.get("example"),
            described.get("x-example"),
            *examples[:1],
            shape.facts.get("example"),
        ]

        words = [
            prose(described.get("description") or shape.facts.get("description"), 300).rstrip(".")
        ]
        words += [_FORMATS.get(text(element.facts.get("format")), ""), _range(shape)]
        if element.properties and element.type == "object":
            words.append(
                f"Each item: {self._outline(element)}"
                if shape.type == "array"
                else self._outline(element)
            )
        if default is not None and not required:  # the API applies it, so it is said and not sent
            words.append(f"Default: {prose(as_text(default), 100)}")
        return replace(
            spec,
            description=". ".join(filter(None, words)),
            default=default if required else None,
            example=next(
                (found for value in examples if (found := _valid(spec, value)) is not None), None
            ),
        )

    def _outline(self, shape: Shape, depth: int = 0) -> str:
        """`{id: integer, tags?: [string]}`, since a variable's own schema ends at `object`."""
        if shape.type == "array" and depth < 3:
            return f"[{self._outline(self._lenient(shape.facts.get('items')), depth + 1)}]"
        if not shape.properties or depth > 1:
            return "|".join(map(as_text, shape.enum)) if 0 < len(shape.enum) <= 6 else shape.type
        names = sorted(islice(shape.properties, 100), key=lambda name: name not in shape.required)
        members: list[str] = []
        for name in names:
            if sum(map(len, members)) > _LONGEST_OUTLINE // (1 + 3 * depth):
                members.append("…")
                break
            if not flag((part := self._lenient(shape.properties[name])).facts.get("readOnly")):
                members.append(
                    f"{name}{'' if name in shape.required else '?'}: {self._outline(part, depth + 1)}"
                )
        return prose("{" + ", ".join(members) + "}", _LONGEST_OUTLINE * 2)

    def _lenient(self, schema: Any) -> Shape:
        try:
            return self.shape(schema)
        except Unsupported:
            return Shape(["object"])


def _either(choices: list[Shape]) -> Shape:
    """What any of the choices may hold, and what all of them need."""
    if len(choices) == 1:
        return choices[0]
    either = Shape(required=set.intersection(*(choice.required for choice in choices)))
    either.types = list(dict.fromkeys(kind for choice in choices for kind in choice.types))
    if all(choice.enum for choice in choices):
        either.enum = list(dict.fromkeys(value for choice in choices for value in choice.enum))
    schemas: dict[str, list[Any]] = {}
    for choice in choices:
        for name, schema in choice.properties.items():
            schemas.setdefault(name, []).append(schema)
    either.properties = {
        name: found[0] if len(found) == 1 else {"anyOf": found} for name, found in schemas.items()
    }
    either.facts = next(
        ({"items": choice.facts["items"]} for choice in choices if "items" in choice.facts), {}
    )
    return either


def _range(shape: Shape) -> str:
    bounds = (text(shape.facts.get(key)).removesuffix(".0") for key in ("minimum", "maximum"))
    low, high = (bound if len(bound) < 9 else "" for bound in bounds)
    return (
        f"From {low} to {high}"
        if low and high
        else f"At least {low}"
        if low
        else high and f"At most {high}"
    )


def _valid(spec: Variable, value: Any) -> Any:
    """`value` in the variable's type; None if it is not of that type, or is too large to be of help."""
    if _is_small(value):
        with suppress(ArgumentError):
            converted = convert("value", spec, value)
            return converted if _is_small(converted) else None
    return None


def _is_small(value: Any) -> bool:
    """And free of null, which a definition file cannot hold."""
    waiting, room = [value], 400
    while waiting and room > 0:
        item = waiting.pop()
        if item is None:
            return False
        room -= len(item) + 1 if isinstance(item, str | list | dict) else 4
        if isinstance(item, list | dict) and room > 0:
            waiting += item.values() if isinstance(item, dict) else item
    return room > 0
