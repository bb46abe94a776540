"""The editor of a connection and its environments."""

from functools import partial

import streamlit as st

from livectx.definition import Context
from livectx.definition.connection import DEFAULT
from livectx.drafts import ConnectionDraft
from livectx.errors import DefinitionError
from livectx.ui.contexts import state
from livectx.ui.contexts.fields import FormFields
from livectx.ui.contexts.options import redact_fields
from livectx.ui.contexts.sign_in import sign_in_fields
from livectx.ui.secret_questions import key_in_file
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.ui.widgets import bound, current
from livectx.workspace import Workspace

_MOST_NAMED = 12
_NEW_NAME = "connection.new_environment"


def connection_editor(ws: Workspace, draft: ConnectionDraft) -> None:
    users = ws.connections.users(draft.saved) if draft.saved else []
    with st.container(gap="xsmall"):
        _title(ws, draft, users)
    with st.container(key="pane-form", gap="xsmall", width=820):
        FormFields(draft.part(DEFAULT)).text("name", placeholder="Tracker")
        environment = _choose_environment(draft)
        with st.container(border=True, gap="xsmall"):
            _keys(ws, draft, environment)
    with st.container(key="footer", gap="xsmall"):
        _footer(ws, draft)


def _title(ws: Workspace, draft: ConnectionDraft, users: list[Context]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(plain(draft.saved.name) if draft.saved else "New connection", anchor=False)
        if draft.saved and st.button("Delete", icon=":material/delete:", type="tertiary"):
            _confirm_delete(ws, draft, draft.saved.name)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        about = "Test it in a context:" if users else "What the contexts of one API share."
        st.caption(about, width="content")
        for context in users[:_MOST_NAMED]:
            opens = partial(state.show, context.id)
            st.button(plain(context.name), key=f"user.{context.id}", size="small", on_click=opens)
        if users[_MOST_NAMED:]:
            st.caption(f"and {len(users) - _MOST_NAMED:,} more", width="content")
        if draft.saved:
            adds = partial(state.show_new, Context("", "/", connection=draft.saved.name))
            st.button("Add a context", icon=":material/add:", size="small", on_click=adds)
    if users:
        key_in_file(ws, users[0], key="connection")


def _choose_environment(draft: ConnectionDraft) -> str:
    """Which keys to edit. This does not change the environment in use."""
    key = f"connection.{draft.id}.editing"
    chosen = str(st.session_state.get(key, DEFAULT))
    if chosen not in draft.environments:
        chosen = DEFAULT

    def show(name: str) -> None:
        st.session_state[key] = name

    def add() -> None:
        show(draft.add_environment(current(_NEW_NAME)))
        st.session_state[_NEW_NAME] = ""

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.segmented_control(
            "Settings for",
            [DEFAULT, *draft.environments],
            format_func=lambda name: plain(name) or "default",
            required=True,
            **bound(f"{key}.{draft.environments}", chosen, show),
        )
        st.text_input(
            "Add an environment",
            key=_NEW_NAME,
            placeholder="Such as staging",
            autocomplete="off",
            width=200,
            help="Type its name and press Enter. You then choose it in the header.",
            on_change=lambda: state.attempt(add) if current(_NEW_NAME).strip() else None,
        )
    return chosen


def _keys(ws: Workspace, draft: ConnectionDraft, environment: str) -> None:
    fields = FormFields(draft.part(environment))

    def unset(words: str) -> str:
        """What an empty box means."""
        return "As the default" if environment else words

    about = "Its contexts' paths, such as `/search`, follow this."
    example = unset("https://api.example.com/v1")
    fields.text("url", "Base URL", code=True, help=about, placeholder=example)
    about = "One `Name: value` per line. A pasted key moves to the secret store when you save."
    example = "Those that differ from the default" if environment else "X-API-Key: ${API_KEY}"
    fields.area("headers", code=True, placeholder=example, help=about)
    sign_in_fields(fields, without=unset("None, or a header"))
    with st.container(horizontal=True):
        about = "For all its contexts together, counted for each environment. Days are UTC."
        for path in ("max_calls_per_day", "max_calls_per_month"):
            fields.number(path, help=about, placeholder=unset("No cap"))
        fields.number("timeout_seconds", placeholder=unset("20"))
        fields.text("charset", placeholder=unset("As the API says"))
    if draft.saved and environment in draft.saved.shared:
        today, month = ws.in_environment(environment).connections.requests_sent(draft.saved)
        st.caption(f"Requests so far: {today:,} today, {month:,} this month.")
    if not environment:
        redact_fields(fields)
        fields.toggle("local_only", help="Its data never goes to a hosted model or over MCP.")
        return
    for path in ("redact", "local_only"):
        if path in fields.form.fields:
            st.warning(
                f"The file gives this environment its own `{path}`, in place of the default."
            )
    removes = partial(draft.remove_environment, environment)
    st.button(f"Remove {plain(environment)}", type="tertiary", on_click=removes)


def _footer(ws: Workspace, draft: ConnectionDraft) -> None:
    def save() -> None:
        saved = ws.connections.save(draft.connection(), overwrite=is_stale)
        draft.discard()
        state.show(state.CONNECTION + saved.id)
        state.announce(f"Saved {plain(saved.name)}.")

    is_stale = draft.is_stale
    error = state.refusal()
    if not error and draft.changed:
        try:
            draft.connection()
        except DefinitionError as problem:
            error = str(problem) if draft.form(DEFAULT).get("url") else ""
    with st.container():
        if error:
            st.error(plain(error), icon=":material/error:")
        if is_stale:
            st.warning("This connection was changed or deleted elsewhere since your edits began.")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Save mine anyway" if is_stale else "Save",
            key=f"connection.{draft.id}.save.{is_stale}",
            type="primary",
            icon=":material/check:",
            on_click=partial(state.attempt, save),
        )
        if draft.changed:
            st.button("Discard changes", type="tertiary", on_click=draft.discard)
        news = state.announcement()
        if news:
            st.markdown(f":green[:material/check:] {news}")


@st.dialog("Delete this connection?")
def _confirm_delete(ws: Workspace, draft: ConnectionDraft, name: str) -> None:
    st.markdown(f"The file of **{plain(name)}** will be removed. Its secrets stay.")
    if st.button("Delete it", type="primary"):
        with show_errors():
            ws.connections.delete(name)
            draft.discard()
            state.show("")
            state.announce(f"Deleted {plain(name)}.")
            st.rerun()
