"""The tabs that work on the response in hand. Only the open one is drawn."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from livectx.call import Result
from livectx.definition import Context
from livectx.ui.contexts.fields import Fields
from livectx.ui.playground.checks import checks_panel
from livectx.ui.playground.fields import field_picker, suggest_reading, token_chart, weights_in_hand
from livectx.ui.playground.function import function_editor, query_panel
from livectx.ui.playground.outcome import instructions
from livectx.ui.result import show_raw, show_request
from livectx.workspace import Workspace


def work_tabs(
    ws: Workspace,
    fields: Fields,
    context: Context | None,
    values: dict[str, Any],
    result: Result | None,
) -> None:
    draft = fields.draft
    with st.container():
        if context:
            suggest_reading(fields, context)
    overhead = "Tool schema" if draft.get("mode") == "pull" else "Prompt"
    panels: dict[str, Callable[[], None]] = {
        "Raw response": lambda: _raw(result or draft.fetched),
        "Where the tokens go": lambda: token_chart(weights_in_hand(draft, context)),
        "Pick fields": lambda: field_picker(fields, context, weights_in_hand(draft, context)),
        "Function": lambda: function_editor(fields, result),
        "Query": lambda: query_panel(ws, fields, result),
        "CI checks": lambda: checks_panel(ws, draft, values, result),
        overhead: lambda: instructions(context) if context else None,
    }
    tabs = st.tabs(list(panels), key="playground.tab", on_change="rerun")
    for tab, draw in zip(tabs, panels.values(), strict=True):
        if tab.open:
            with tab:
                draw()


def _raw(result: Result | None) -> None:
    if result:
        show_request(result)
        show_raw(result, "response")
    else:
        st.info("Press Test Connection. Everything after that works on its response, with no call.")
