"""From a parameter or a field and its schema to a variable."""

from typing import Any

from msgspec.structs import replace

from livectx.definition import Variable, patterns
from livectx.definition.values import as_text, convert
from livectx.errors import ArgumentError
from livectx.exchange.openapi.document import Node, node, prose, text
from livectx.exchange.openapi.inlining import inlined, typed_enum
from livectx.exchange.openapi.schemas import Schema, Schemas

_FORMATS = {
    "date": "As YYYY-MM-DD",
    "date-time": "As an RFC 3339 date and time",
    "uuid": "A UUID",
    "byte": "Base64",
}
_SCALARS = {"string", "integer", "number", "boolean"}


def text_variable(schemas: Schemas, schema: Schema, owner: Node, *, required: bool) -> Variable:
    """For a value that is sent as text. `owner` is the parameter, which may describe it too."""
    is_array = schema.type == "array"
    element = schemas.items(schema) if is_array else schema
    kinds = set(element.types)
    is_mixed = kinds <= _SCALARS and "boolean" in kinds and len(kinds) > 1
    kind = "string" if is_mixed else element.type
    spec = Variable(type="array", items=kind) if is_array else Variable(type=kind)
    spec = replace(spec, enum=typed_enum(element.enum or schema.enum, kind))
    if kind == "string":
        spec = replace(spec, pattern=_pattern(element))
    return _described(spec, schema, element, owner, required=required)


def json_variable(schemas: Schemas, schema: Schema, owner: Node, *, required: bool) -> Variable:
    """For a value that is sent as JSON, where its type and structure count."""
    element = schemas.items(schema) if schema.types == ["array"] else schema
    is_simple = (
        len(element.types) == 1
        and element.type in _SCALARS
        and not (schema.choices or element.choices)
        and "prefixItems" not in schema.keywords
        and (element is schema or not element.nullable)
    )
    if is_simple:
        spec = text_variable(schemas, schema, owner, required=required)
    else:
        written = inlined(schemas, schema)
        spec = Variable(type=written.get("type", "any"), schema=written)
        spec = _described(spec, schema, element, owner, required=required)
    return replace(spec, nullable=schema.nullable)


def _pattern(schema: Schema) -> str:
    """Only an anchored one, since a variable reads any other more strictly than OpenAPI does."""
    pattern = text(schema.keywords.get("pattern"))
    is_usable = pattern.startswith("^") and len(pattern) <= 200 and not schema.enum
    return pattern if is_usable and not patterns.syntax_error(pattern) else ""


def _described(
    spec: Variable, schema: Schema, element: Schema, owner: Node, *, required: bool
) -> Variable:
    default = _valid(spec, schema.keywords.get("default"))
    if required and default is None and len(spec.enum) == 1 and spec.type != "array":
        default = spec.enum[0]
    description = owner.get("description") or schema.keywords.get("description")
    sentences = [
        prose(description, 300).rstrip("."),
        _FORMATS.get(text(element.keywords.get("format")), ""),
        _range(schema),
    ]
    if default is not None and not required:  # the API applies it, so it is said and not sent
        sentences.append(f"Default: {prose(as_text(default), 100)}")
    return replace(
        spec,
        description=". ".join(filter(None, sentences)),
        default=default if required else None,
        example=_example(spec, schema, owner),
    )


def _example(spec: Variable, schema: Schema, owner: Node) -> Any:
    named = [node(example).get("value") for example in node(owner.get("examples")).values()]
    own = [owner.get("example"), owner.get("x-example"), *named[:1]]
    for value in (*own, schema.keywords.get("example")):
        example = _valid(spec, value)
        if example is not None:
            return example
    return None


def _range(schema: Schema) -> str:
    low = _bound(schema, "minimum")
    high = _bound(schema, "maximum")
    if low and high:
        return f"From {low} to {high}"
    if low:
        return f"At least {low}"
    return f"At most {high}" if high else ""


def _bound(schema: Schema, keyword: str) -> str:
    """Empty for a long one, which is only the limit of a machine's integers."""
    bound = text(schema.keywords.get(keyword)).removesuffix(".0")
    return bound if len(bound) < 9 else ""


def _valid(spec: Variable, value: Any) -> Any:
    """`value` in the variable's type. None if it does not fit, or is too large to be of help."""
    if not _is_small(value):
        return None
    try:
        converted = convert("value", spec, value)
    except ArgumentError:
        return None
    return converted if _is_small(converted) else None


def _is_small(value: Any) -> bool:
    """And free of null, which a definition file cannot hold."""
    waiting = [value]
    room = 400
    while waiting and room > 0:
        item = waiting.pop()
        if item is None:
            return False
        room -= len(item) + 1 if isinstance(item, str | list | dict) else 4
        if isinstance(item, list | dict) and room > 0:
            waiting += item.values() if isinstance(item, dict) else item
    return room > 0
