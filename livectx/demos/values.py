"""A demo's values: for whichever Push context has the variable, or in one context's own table."""

from typing import Any

from msgspec.structs import replace

from livectx.definition import Context, inputs
from livectx.definition.demo import Demo
from livectx.definition.model import name_key
from livectx.engine import typed_values


def of(demo: Demo, context: Context) -> dict[str, Any]:
    return typed_values(context, demo.values | _own_values(demo, context))


def with_value(demo: Demo, context: Context, name: str, value: object) -> Demo:
    own = _own_values(demo, context) | {name: "" if value is None else value}
    return replace(demo, values=demo.values | {_table_key(demo, context): own})


def used(demo: Demo, pushed: list[Context]) -> dict[str, Any]:
    """The demo's `values`, less those that none of its Push contexts takes."""
    variables = {_table_key(demo, one): {item.name for item in inputs(one)} for one in pushed}
    kept = {}
    for name, value in demo.values.items():
        if name in variables and isinstance(value, dict):
            kept[name] = {key: item for key, item in value.items() if key in variables[name]}
        elif any(name in names for names in variables.values()):
            kept[name] = value
    return kept


def _table_key(demo: Demo, context: Context) -> str:
    """The key in `values` of the context's own table, whether or not it has one yet."""
    tables = [name for name, value in demo.values.items() if isinstance(value, dict)]
    own = [name for name in tables if name_key(name) in (name_key(context.name), context.id)]
    return own[0] if own else context.name


def _own_values(demo: Demo, context: Context) -> dict[str, Any]:
    table = demo.values.get(_table_key(demo, context))
    return table if isinstance(table, dict) else {}
