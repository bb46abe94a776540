"""Inputs for a context's variables."""

from typing import Any

import streamlit as st

from livectx.definition import Context, Input, inputs
from livectx.definition.values import as_text
from livectx.ui.text import plain

_FORMS = {
    "array": "a, b or a JSON list",
    "object": "a JSON object",
    "integer": "a whole number",
    "number": "a number",
}


def value_inputs(
    context: Context, key: str, first: dict[str, Any] | None = None, *, columns: int = 3
) -> dict[str, Any]:
    """One input per variable, kept across pages, that starts with its value in `first` or its example.

    Returns the arguments for a call. An empty input is left out.
    """
    variables = inputs(context)
    cells = st.columns(columns) if variables else []
    values = {}
    for number, item in enumerate(variables):
        with cells[number % columns]:
            values[item.name] = _input(
                item, f"{key}.{item.name}", (first or {}).get(item.name, item.sample)
            )
    return {name: value for name, value in values.items() if value not in (None, "")}


def message_input(context: Context, key: str) -> str:
    """Stands in for the user's chat message, if a computed variable uses it."""
    if not any("message" in spec.compute for spec in context.variables.values()):
        return ""
    return st.text_input("The user's message", key=f"{key}:message", persist_state="session")


def _input(item: Input, key: str, first: Any) -> str | None:
    label = plain(item.name) + ("" if item.required else " (optional)")
    sample = "" if first is None else as_text(first)
    description = plain(item.description) or None
    choices = (
        ["true", "false"] if item.spec.type == "boolean" else list(map(as_text, item.spec.enum))
    )
    if choices and item.spec.type != "array":
        index = choices.index(sample) if sample in choices else None
        return st.selectbox(
            label, choices, index, key=f"{key}:choice", help=description, persist_state="session"
        )
    placeholder = item.description or _FORMS.get(item.spec.type)
    return st.text_input(
        label, sample, key=key, help=description, placeholder=placeholder, persist_state="session"
    )
