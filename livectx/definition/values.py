"""Checking a value against its variable's type, allowed values, pattern and schema."""

import math
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

from livectx.definition import json_schema
from livectx.definition.model import Variable, VariableType
from livectx.definition.patterns import matches
from livectx.errors import ArgumentError
from livectx.shrink import jsontext

_WANTED = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a JSON object",
    "any": "a JSON value",
}
_NUMERAL = re.compile(r"[+-]?([0-9]{1,400}(\.[0-9]{0,400})?|\.[0-9]{1,400})([eE][+-]?[0-9]{1,3})?")


def as_text(value: Any) -> str:
    """A string as it is, a number without an exponent, and anything else as JSON."""
    if isinstance(value, str):
        return value
    is_number = isinstance(value, float | jsontext.Number)
    if is_number and _NUMERAL.fullmatch(str(value)):
        return format(Decimal(str(value)), "f")
    return jsontext.dumps(value)


def convert(name: str, variable: Variable, value: Any) -> Any:
    """`value` in the variable's type, or an ArgumentError that names the variable."""
    is_path = variable.type == "array" and variable.separator == "/"
    if is_path and isinstance(value, str) and not value.startswith("["):
        value = [segment for segment in value.split("/") if segment]  # a name may hold a comma
    converted = _typed(name, variable.type, value)
    if variable.type == "any" and isinstance(converted, str):
        converted = _text_or_json(converted, variable.schema)
    if variable.type == "array" and variable.items:
        converted = [_typed(f"each item of {name}", variable.items, item) for item in converted]
    for item in converted if variable.type == "array" else [converted]:
        _check_allowed(name, variable, item)
    problem = json_schema.mismatch(variable.schema, converted)
    if problem:
        raise ArgumentError(f"{name} does not fit its schema. {problem}")
    return converted


def _check_allowed(name: str, variable: Variable, value: Any) -> None:
    if variable.enum and value not in variable.enum:
        allowed = ", ".join(as_text(choice) or '""' for choice in variable.enum[:50])
        raise ArgumentError(f"{name} must be one of: {allowed}. It was {_quoted(value)}.")
    if variable.pattern and not matches(variable.pattern, as_text(value)):
        raise ArgumentError(
            f"{name} must match the pattern {variable.pattern}. It was {_quoted(value)}."
        )


def _text_or_json(text: str, schema: dict[str, Any]) -> Any:
    """A form or a command line gives every value as text, so the text may be JSON for one."""
    is_list_or_object = text.lstrip().startswith(("[", "{"))
    if is_list_or_object or json_schema.mismatch(schema, text):
        with suppress(ValueError, RecursionError):
            parsed = jsontext.loads(text)
            if parsed is not None and not json_schema.mismatch(schema, parsed):
                return parsed
    return text


def _typed(name: str, kind: VariableType, value: Any) -> Any:
    try:
        as_text(value).encode()
        return _parsed(kind, value)
    except UnicodeEncodeError:
        raise ArgumentError(
            f"{name} is not valid Unicode text: it holds half of a surrogate pair."
        ) from None
    except (TypeError, ValueError, RecursionError):
        raise ArgumentError(f"{name} must be {_WANTED[kind]}. It was {_quoted(value)}.") from None


def _parsed(kind: VariableType, value: Any) -> Any:
    """Raises ValueError if the value is not of this kind."""
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError
    if kind == "any":
        return value if isinstance(value, str) else jsontext.loads(jsontext.dumps(value))
    if value is None:
        raise ValueError
    if kind == "string" and not isinstance(value, list | tuple | set | dict):
        return value.isoformat() if hasattr(value, "isoformat") else as_text(value)
    text = as_text(value).strip()
    if kind == "boolean" and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if kind in ("integer", "number") and _NUMERAL.fullmatch(text):
        return _number(Decimal(text), whole=kind == "integer")
    if (kind, text[:1]) in (("array", "["), ("object", "{")):
        return jsontext.loads(text)
    if kind == "array" and isinstance(value, str):
        return [item.strip() for item in text.split(",") if item.strip()]
    if kind == "array" and not isinstance(value, dict):
        return [value]
    raise ValueError


def _number(exact: Decimal, *, whole: bool) -> int | float | jsontext.Number:
    if exact == exact.to_integral_value():
        return int(exact)
    if whole:
        raise ValueError
    nearest = float(exact)
    if Decimal(repr(nearest)) == exact:
        return nearest
    return jsontext.Number(format(exact, "f"))


def _quoted(value: Any) -> str:
    """A long value is not shown in part: the start of a secret would escape masking."""
    text = repr(value)
    return text if len(text) <= 200 else "something else"
