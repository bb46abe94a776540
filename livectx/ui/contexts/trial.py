"""Test Connection, and its result."""

from typing import Any

import streamlit as st

from livectx.call import Result
from livectx.definition import Context, inputs, secret_names
from livectx.drafts.paging import find_list
from livectx.drafts.reading import suggested_format
from livectx.ui.contexts import state
from livectx.ui.contexts.fields import Fields
from livectx.ui.result import show_processed, show_raw, show_request, show_status
from livectx.ui.secret_questions import origin_question
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.ui.values import message_input, value_inputs
from livectx.ui.widgets import current
from livectx.workspace import Workspace

_HEIGHT = 180


def trial_panel(ws: Workspace, fields: Fields, context: Context | None) -> None:
    """Draw this last: it waits for a test that is under way."""
    draft, wanted = fields.draft, fields.key("test_wanted")
    # The button comes first, so that nothing that appears can move it from under a click.
    # It is true for one run only, and typing can end that run early, so it leaves a note.
    st.button(
        "Test Connection",
        icon=":material/bolt:",
        key=fields.key("test"),
        on_click=st.session_state.update,
        args=({wanted: True},),
    )
    values, message = {}, ""
    with st.container(gap="xsmall"):
        if context:
            _missing_secrets(ws, fields, ws.resolved(context))
            origin_question(ws, context, key="editor")
            if inputs(context):
                st.markdown("**Test values**")
            values = value_inputs(context, fields.key("value"), draft.values, columns=2)
            message = message_input(context, fields.key("value"))
    with st.container(gap="xsmall"), show_errors():
        if st.session_state.pop(wanted, False):
            state.attempt(lambda: draft.start_test(values, message))
            st.rerun()
        if draft.is_testing:
            with st.spinner("Calling the API"):
                draft.wait()
            st.rerun()  # the rest of the page was drawn before the call ended
        draft.wait()  # raises what a finished test raised
        _result(fields, context, values)


def _result(fields: Fields, context: Context | None, values: dict[str, Any]) -> None:
    draft = fields.draft
    if not draft.fetched:
        st.caption(
            "Test to see the response, and what the model would get of it."
            if fields.get("url")
            else "Enter a URL and test it. If you have a curl command or OpenAPI, use Import."
        )
        return
    if not context:
        return
    if draft.out_of_date:
        st.warning("The last test is out of date: the request has changed. Test again.")
        return
    result = draft.result()
    assert result is not None
    if not draft.was_fetched_for(values):
        st.warning("Out of date: this is for other test values.")
    show_status(result)
    if result.truncated:
        st.caption("In a chat, the cut follows the question. Try one in the Playground.")
    _suggest_format(fields, context, result)
    _check_paging(fields, result)
    if result.response:
        show_processed(result, "editor", _HEIGHT)
        show_raw(result, "editor", _HEIGHT)
    show_request(result)


def _suggest_format(fields: Fields, context: Context, result: Result) -> None:
    suited = suggested_format(context, result)
    if suited:
        kind = "JSON or text" if suited == "auto" else suited.upper()
        st.info(f"This response looks like {kind}.")
        st.button(f"Read it as {suited}", on_click=fields.set, args=("read_as", suited))


def _check_paging(fields: Fields, result: Result) -> None:
    if not (fields.get("pages") and result.response):
        return
    if result.ok and result.response.pages == 1 and not result.response.more:
        st.warning("Only one page was fetched. If the API has more, check Next under Paging.")
    items = None if result.ok else find_list(fields.draft.single_page())
    if items and items != fields.get("pages.items"):
        st.button(
            f"Take the list from {plain(items)}", on_click=fields.set, args=("pages.items", items)
        )


def _missing_secrets(ws: Workspace, fields: Fields, context: Context) -> None:
    """An input stays once it is filled, so that a wrong key can be replaced."""
    for name in secret_names(context):
        key = fields.key(f"secret.{name}")
        is_set = name in context.pasted or bool(ws.secrets.get(name))
        if not is_set or key in st.session_state:
            st.text_input(
                f"Value of the secret {plain(name)}",
                type="password",
                placeholder="Stored. Type to replace it." if is_set else "Paste the key",
                help="It is stored in the workspace's secrets.toml, and never shown again.",
                key=key,
                on_change=_store,
                args=(ws, context, name, key),
            )


def _store(ws: Workspace, context: Context, name: str, key: str) -> None:
    value = current(key)
    if value.strip():
        state.attempt(lambda: ws.secrets.set(name, value, context))
    st.session_state[key] = ""
