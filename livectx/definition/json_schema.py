"""Checking a value against its variable's `schema`."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from livectx.definition.patterns import matches
from livectx.shrink import jsontext

_LONGEST_MESSAGE = 300
# A reference could lead to another host, and names would be matched with no limit on time.
_UNSUPPORTED = ("$ref", "$dynamicRef", "$schema", "patternProperties")


def unsupported_keyword(schema: Any) -> str | None:
    """The first keyword in the schema, at any depth, that a variable's schema cannot have."""
    waiting = [schema]
    while waiting:
        part = waiting.pop()
        if isinstance(part, list):
            waiting += part
        elif isinstance(part, dict):
            for key, value in part.items():
                if key in _UNSUPPORTED:
                    return str(key)
                names_fields = key == "properties" and isinstance(value, dict)
                waiting += value.values() if names_fields else [value]
    return None


def or_null(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema, allowing null too."""
    if not schema:
        return {}
    if isinstance(schema.get("type"), str) and "enum" not in schema:
        return schema | {"type": [schema["type"], "null"]}
    choices = schema["anyOf"] if list(schema) == ["anyOf"] else [schema]
    return {"anyOf": [*choices, {"type": "null"}]}


def mismatch(schema: dict[str, Any], value: Any) -> str | None:
    """Where and why the value does not fit, or None if it does."""
    if not schema:
        return None
    from jsonschema.exceptions import SchemaError, best_match

    validator = _validator()
    try:
        validator.check_schema(schema)
        error = best_match(validator(schema).iter_errors(json.loads(jsontext.dumps(value))))
    except SchemaError as invalid:
        return f"The schema itself is not valid: {invalid.message}."
    except (ValueError, RecursionError):
        return "It is too large to check."
    if error is None:
        return None
    # A long value is not shown in part: the start of a secret would escape masking.
    is_short = len(error.message) <= _LONGEST_MESSAGE
    reason = error.message if is_short else f"The value fails the schema's {error.validator}"
    place = ".".join(map(str, error.absolute_path))
    return f"At {place}: {reason}." if place else f"{reason}."


@cache
def _validator() -> Any:
    from jsonschema import Draft202012Validator, ValidationError, validators

    def pattern(_: Any, expression: str, value: Any, __: Any) -> Iterator[Any]:
        if isinstance(value, str) and not matches(expression, value):
            yield ValidationError(f"{value!r} does not match {expression}")

    return validators.extend(Draft202012Validator, {"pattern": pattern})
