"""From a caller's arguments to the value of every variable."""

import time
import unicodedata
from collections.abc import Mapping
from typing import Any

from livectx.call.javascript import Engine
from livectx.definition import Context, Input, graphql_advice
from livectx.definition.values import convert
from livectx.definition.variables import all_inputs
from livectx.errors import ArgumentError


async def bind(
    context: Context, arguments: Mapping[str, Any], message: str, engine: Engine
) -> dict[str, Any]:
    """Typed values by name. An optional variable that is unset has no entry."""
    variables = all_inputs(context)
    given = {unicodedata.normalize("NFC", str(name)): value for name, value in arguments.items()}
    known = [item.name for item in variables if not item.hidden]
    unknown = [name for name in given if name not in known]
    if unknown:
        takes = f"The variables are: {', '.join(known)}." if known else "This context takes none."
        raise ArgumentError(f"Unknown variable: {', '.join(map(repr, unknown))}. {takes}")

    values: dict[str, Any] = {}
    for item in variables:
        if item.spec.nullable and item.name in given and given[item.name] is None:
            values[item.name] = None
        else:
            assign(values, item, given.get(item.name))
    _require(context, [item for item in variables if not item.spec.compute], values)
    scope = {"placeholders": values, "message": message, "now": time.time() * 1000}
    for item in _computed(context, variables):
        value = await engine.evaluate(item.spec.compute, f"compute of {item.name}", scope)
        assign(values, item, value)
    _require(context, variables, values)
    return values


def assign(values: dict[str, Any], item: Input, value: Any) -> None:
    if value is not None and not _means_unset(item, value):
        values[item.name] = convert(item.name, item.spec, value)
    elif item.spec.default is not None:
        values[item.name] = item.spec.default


def _means_unset(item: Input, value: Any) -> bool:
    """Some clients send "" for what they leave out. It is a value only where it is a valid one."""
    is_blank = isinstance(value, str) and not value.strip()
    if item.required or not is_blank:
        return False
    try:
        return not isinstance(convert(item.name, item.spec, value), str)
    except ArgumentError:
        return True


def _computed(context: Context, variables: list[Input]) -> list[Input]:
    """In the order of their declarations, so that one may use those above it."""
    by_name = {item.name: item for item in variables}
    return [by_name[name] for name, spec in context.variables.items() if spec.compute]


def _require(context: Context, variables: list[Input], values: dict[str, Any]) -> None:
    missing = [item for item in variables if not item.optional and item.name not in values]
    if not missing:
        return
    for item in missing:
        if item.spec.compute:
            raise ArgumentError(
                f"The compute expression of {item.name} gave no value. "
                "Check the values that it uses."
            )
        if item.hidden:
            raise ArgumentError(
                f"{item.name} has no value for the first page. Give it a default, or add a ? to it."
            )
    names = ", ".join(map(_described, missing))
    advice = graphql_advice(context) or ""
    raise ArgumentError(f"Missing a value for {names}. {advice}".strip())


def _described(item: Input) -> str:
    return f"{item.name} ({item.description})" if item.description else item.name
