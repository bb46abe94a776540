"""Inputs for a context's variables."""

from typing import Any

import streamlit as st

from livectx.definition import Context, Input, inputs
from livectx.definition.values import as_text
from livectx.ui.text import plain
from livectx.ui.widgets import following

_FORMS = {
    "array": "a, b or a JSON list",
    "object": "a JSON object",
    "integer": "a whole number",
    "number": "a number",
}


def value_inputs(
    context: Context, key: str, held: dict[str, Any] | None = None, *, columns: int = 3
) -> dict[str, Any]:
    """One input per variable, which follows its value in `held`, or else its example.

    Returns the arguments for a call. An empty input is left out.
    """
    variables = inputs(context)
    cells = st.columns(columns) if variables else []
    values = {}
    for number, item in enumerate(variables):
        value = (held or {}).get(item.name, item.sample)
        with cells[number % columns]:
            values[item.name] = _input(item, f"{key}.{item.name}", value)
    return {name: value for name, value in values.items() if value not in (None, "")}


def message_input(context: Context, key: str) -> str:
    """Stands in for the user's chat message, if a computed variable uses it."""
    if not any("message" in spec.compute for spec in context.variables.values()):
        return ""
    return str(st.text_input("The user's message", **following(f"{key}:message", "")))


def _input(item: Input, key: str, value: Any) -> Any:
    label = plain(item.name) + ("" if item.required else " (optional)")
    text = "" if value is None else as_text(value)
    description = plain(item.description) or None
    choices = [as_text(choice) for choice in item.spec.enum]
    if item.spec.type == "boolean":
        choices = ["true", "false"]
    if choices and item.spec.type != "array":
        options = following(f"{key}:choice", text if text in choices else None)
        return st.selectbox(label, choices, None, help=description, **options)
    placeholder = item.description or _FORMS.get(item.spec.type)
    return st.text_input(label, help=description, placeholder=placeholder, **following(key, text))
