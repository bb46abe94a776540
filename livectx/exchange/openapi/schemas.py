"""A document's JSON schemas, with their references followed and their compositions folded in."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, get_args

from livectx.definition.model import VariableType
from livectx.exchange.offer import Unsupported
from livectx.exchange.openapi.document import Document, Node, flag, listed, node, text
from livectx.shrink import jsontext

_DEEPEST = 40
_KEYWORDS = (
    *("description", "default", "example", "format", "pattern", "readOnly", "contentEncoding"),
    *("minimum", "maximum", "minItems", "maxItems"),
    *("items", "prefixItems", "additionalProperties"),
)
_TYPES: dict[str, VariableType] = {kind: kind for kind in get_args(VariableType) if kind != "any"}
_TYPES |= {"int": "integer", "long": "integer", "float": "number", "double": "number"}
_TYPES |= {"bool": "boolean"}
_TYPE_OF_VALUE: dict[type, VariableType] = {
    bool: "boolean",
    int: "integer",
    float: "number",
    jsontext.Number: "number",
}


@dataclass(eq=False)
class Schema:
    """One level of a schema. Its properties and items are still as the document has them."""

    types: list[VariableType] = field(default_factory=list)
    """Empty if any value will do."""
    enum: list[Any] = field(default_factory=list)
    properties: Node = field(default_factory=dict)
    required: set[str] = field(default_factory=set)
    keywords: Node = field(default_factory=dict)
    nullable: bool = False
    choices: list["Schema"] = field(default_factory=list)
    """The branches of a `oneOf` or `anyOf`. The other fields hold what any of them may have."""

    @property
    def type(self) -> VariableType:
        """Of several, the one that can say the most where a value is sent as text."""
        for kind in ("array", "string", "number"):
            if kind in self.types:
                return kind
        return self.types[0] if self.types else "string"

    @property
    def is_file(self) -> bool:
        return "binary" in (self.keywords.get("format"), self.keywords.get("contentEncoding"))

    @property
    def is_only_null(self) -> bool:
        return self.nullable and not self.types


class Property(NamedTuple):
    name: str
    schema: Schema
    required: bool


class Schemas:
    def __init__(self, document: Document) -> None:
        self._document = document
        # Each entry holds its source too, so that no other object can take that source's id.
        self._folded: dict[object, tuple[Any, Schema]] = {}

    def fold(self, source: Any, depth: int = 0) -> Schema:
        """Each schema is folded once, so neither a cycle nor a web of references can take long."""
        source = node(source)
        if not source or depth >= _DEEPEST:
            return Schema()
        is_reference = len(source) == 1 and isinstance(source.get("$ref"), str)
        key = source["$ref"] if is_reference else id(source)
        if key not in self._folded:
            self._folded[key] = source, Schema()  # what a schema finds if it is part of itself
            try:
                self._folded[key] = source, self._composed(self._document.resolve(source), depth)
            except Unsupported:
                del self._folded[key]
                raise
        return self._folded[key][1]

    def properties(self, schema: Schema) -> list[Property]:
        """Those that a request may hold."""
        found = [
            Property(name, self.fold(source), name in schema.required)
            for name, source in schema.properties.items()
        ]
        return [item for item in found if not flag(item.schema.keywords.get("readOnly"))]

    def items(self, schema: Schema) -> Schema:
        return self.fold(schema.keywords.get("items"))

    def _composed(self, source: Node, depth: int) -> Schema:
        schema = _own(source)
        parts = [self.fold(part, depth + 1) for part in listed(source.get("allOf"))]
        for keyword in ("oneOf", "anyOf"):
            choices = [self.fold(choice, depth + 1) for choice in listed(source.get(keyword))]
            if choices:
                parts.append(_either(choices))
        # Branches stand for the whole only if nothing beside them describes the value further.
        structured = [part for part in (schema, *parts) if part.properties or part.choices]
        if len(structured) == 1 and not schema.types:
            schema.choices = structured[0].choices
        typed = [part for part in parts if part.types]
        if typed and not schema.types:
            schema.nullable = schema.nullable or all(part.nullable for part in typed)
        for part in parts:
            schema.types = schema.types or part.types
            schema.enum = schema.enum or part.enum
            schema.properties = part.properties | schema.properties
            schema.required |= part.required
            schema.keywords = part.keywords | schema.keywords
        schema.types = schema.types or _implied_types(schema)
        schema.nullable = schema.nullable and (bool(schema.types) or _names_null(source))
        return schema


def _own(source: Node) -> Schema:
    """What a schema says outside `allOf`, `oneOf` and `anyOf`."""
    names = _type_names(source)
    values = _values(source)
    schema = Schema(
        types=[_TYPES[name] for name in names if name in _TYPES],
        properties=dict(node(source.get("properties"))),
        required=set(map(text, listed(source.get("required")))),
        keywords={key: source[key] for key in _KEYWORDS if source.get(key) is not None},
        nullable=_names_null(source) or flag(source.get("nullable", source.get("x-nullable"))),
    )
    if not any(isinstance(value, list | dict) for value in values):
        schema.enum = [value for value in values if value is not None]
    if "file" in names or "octet-stream" in text(source.get("contentMediaType")):
        schema.keywords["contentEncoding"] = "binary"
    if isinstance(source.get("items"), list):  # an older way to write a tuple
        schema.keywords["prefixItems"] = schema.keywords.pop("items")
    examples = source.get("examples")
    if isinstance(examples, list) and examples:
        schema.keywords.setdefault("example", examples[0])
    return schema


def _type_names(source: Node) -> list[str]:
    return [text(name).strip().lower() for name in listed(source.get("type"))]


def _values(source: Node) -> list[Any]:
    return [source["const"]] if "const" in source else listed(source.get("enum"))


def _names_null(source: Node) -> bool:
    # Unquoted in YAML, `type: null` has no name left.
    is_null_type = "type" in source and None in (listed(source["type"]) or [source["type"]])
    return is_null_type or "null" in _type_names(source) or None in _values(source)


def _implied_types(schema: Schema) -> list[VariableType]:
    if schema.enum:
        kinds = [_TYPE_OF_VALUE.get(type(value), "string") for value in schema.enum]
        return list(dict.fromkeys(kinds))
    if schema.properties:
        return ["object"]
    if "items" in schema.keywords or "prefixItems" in schema.keywords:
        return ["array"]
    return []


def _either(branches: list[Schema]) -> Schema:
    """What any of the branches may hold, and what all of them need."""
    nullable = any(branch.nullable for branch in branches)
    choices = [branch for branch in branches if not branch.is_only_null]
    if len(choices) < 2:
        only = choices[0] if choices else Schema()
        return replace(only, nullable=nullable)

    # Stripe's way to clear a field is a branch for "". It does not make the field text.
    main = [choice for choice in choices if choice.enum != [""]] or choices
    either = Schema(nullable=nullable)
    either.required = set.intersection(*(choice.required for choice in main))
    if all(choice.types for choice in main):
        either.types = list(dict.fromkeys(kind for choice in main for kind in choice.types))
    if all(choice.enum for choice in choices):
        either.enum = list(dict.fromkeys(value for choice in choices for value in choice.enum))
    else:
        either.choices = choices
    sources: dict[str, list[Any]] = {}
    for choice in choices:
        for name, source in choice.properties.items():
            sources.setdefault(name, []).append(source)
        if "items" in choice.keywords:
            either.keywords.setdefault("items", choice.keywords["items"])
    for name, found in sources.items():
        either.properties[name] = found[0] if len(found) == 1 else {"anyOf": found}
    return either
