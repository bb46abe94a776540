"""The layout of the editor: the form, the test beside it, and the footer."""

import streamlit as st

from livectx.drafts import Draft
from livectx.errors import DefinitionError
from livectx.ui.contexts.fields import Fields
from livectx.ui.contexts.footer import footer
from livectx.ui.contexts.form import request_fields, result_fields, suggestions
from livectx.ui.contexts.options import option_fields
from livectx.ui.contexts.trial import trial_panel
from livectx.ui.contexts.variables import variable_fields
from livectx.workspace import Workspace


def editor(ws: Workspace, draft: Draft) -> None:
    fields = Fields(draft)
    context, problem = None, ""
    try:
        context = draft.context()
    except DefinitionError as error:
        if draft.get("url") or draft.saved:
            problem = str(error)

    # What comes and goes has a container of its own, so that the inputs below it keep the focus.
    panes = st.container(horizontal=True, key="panes")
    with panes.container(key="pane-form", gap="xsmall"):
        request_fields(ws, fields, context)
        result_fields(fields)
        with st.container(gap="xsmall"):
            variable_fields(fields)
            if context:
                suggestions(fields, context)
        option_fields(fields)
    with st.container(key="footer", gap="xsmall"):
        footer(ws, draft, context, problem)
    with panes.container(key="pane-result", border=True, gap="xsmall"):
        trial_panel(ws, fields, context)
