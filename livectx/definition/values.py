"""Checking a value against its variable's type."""

import math
import re
from decimal import Decimal
from typing import Any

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
}
_NUMERAL = re.compile(r"[+-]?([0-9]{1,400}(\.[0-9]{0,400})?|\.[0-9]{1,400})([eE][+-]?[0-9]{1,3})?")


def as_text(value: Any) -> str:
    """A string as it is; anything else as JSON."""
    return value if isinstance(value, str) else jsontext.dumps(value)


def convert(name: str, variable: Variable, value: Any) -> Any:
    """`value` in the variable's type, or an ArgumentError that names the variable."""
    converted = _typed(name, variable.type, value)
    if variable.type == "array" and variable.items:
        converted = [_typed(f"each item of {name}", variable.items, item) for item in converted]
    for item in converted if variable.type == "array" else [converted]:
        _check_allowed(name, variable, item)
    return converted


def _check_allowed(name: str, variable: Variable, value: Any) -> None:
    if variable.enum and value not in variable.enum:
        allowed = ", ".join(map(as_text, variable.enum[:50]))
        raise ArgumentError(f"{name} must be one of: {allowed}. It was {_quoted(value)}.")
    if variable.pattern and not matches(variable.pattern, as_text(value)):
        raise ArgumentError(
            f"{name} must match the pattern {variable.pattern}. It was {_quoted(value)}."
        )


def _typed(name: str, kind: VariableType, value: Any) -> Any:
    try:
        text = as_text(value)
        text.encode()
        return _parsed(kind, value, text)
    except UnicodeEncodeError:
        raise ArgumentError(
            f"{name} is not valid Unicode text: it holds half of a surrogate pair."
        ) from None
    except (TypeError, ValueError, RecursionError):
        raise ArgumentError(f"{name} must be {_WANTED[kind]}. It was {_quoted(value)}.") from None


def _parsed(kind: VariableType, value: Any, text: str) -> Any:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError
    if kind == "string" and not isinstance(value, list | tuple | set | dict):
        return value.isoformat() if hasattr(value, "isoformat") else text
    text = text.strip()
    if kind == "boolean" and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if kind in ("integer", "number") and _NUMERAL.fullmatch(text):
        exact = Decimal(text)
        if exact == exact.to_integral_value():
            return int(exact)
        if kind == "number":
            return (
                float(exact)
                if Decimal(repr(float(exact))) == exact
                else jsontext.Number(str(exact))
            )
    if text.startswith({"array": "[", "object": "{"}.get(kind, ())):
        return jsontext.loads(text)
    if kind == "array" and not isinstance(value, dict):
        return (
            [item.strip() for item in text.split(",") if item.strip()]
            if isinstance(value, str)
            else [value]
        )
    raise ValueError


def _quoted(value: Any) -> str:
    """A long value is not shown in part: the start of a secret would escape masking."""
    text = repr(value)
    return text if len(text) <= 200 else "something else"
