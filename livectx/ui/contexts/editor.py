"""Editing, testing and saving one context."""

import streamlit as st

from livectx.definition import Context, inputs, secret_names
from livectx.definition.keys import moved_keys
from livectx.errors import DefinitionError, LivectxError
from livectx.ui.contexts import state
from livectx.ui.contexts.fields import Fields
from livectx.ui.contexts.form import model_fields, request_fields, suggestions
from livectx.ui.contexts.options import option_fields
from livectx.ui.contexts.variables import variable_fields
from livectx.ui.result import show_result
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.ui.values import message_input, value_inputs
from livectx.workspace import Workspace


def editor(ws: Workspace, editing: state.Editing, on_disk: Context | None) -> None:
    base = editing.draft.base
    if base and on_disk and base.revision != on_disk.revision and editing.draft.rebase(on_disk):
        editing.version += 1
    fields = Fields(editing)
    context, problem = None, ""
    try:
        context = editing.draft.context(named=False)
    except DefinitionError as error:
        problem = str(error)

    with st.container(gap="xsmall"):
        request_fields(fields)
        with st.container():
            if context:
                suggestions(fields, context)
        variable_fields(fields)
        option_fields(fields)
        with st.container(border=True):
            _test(ws, fields, context, problem)
        model_fields(fields)

    with st.container(key="footer"):
        with st.container():
            if editing.refusal:
                st.error(plain(editing.refusal), icon=":material/error:")
                editing.refusal = ""
            _conflict(ws, editing, on_disk)
            _moved_keys(ws, editing)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                "Save", type="primary", icon=":material/check:", on_click=_save, args=(ws, editing)
            )
            if editing.draft.changed:
                st.button(
                    "Discard changes",
                    type="tertiary",
                    on_click=state.restart,
                    args=(editing, on_disk),
                )
            if message := state.announcement():
                st.markdown(f":green[:material/check:] {message}")
            if context and set(context.pasted) & set(secret_names(context)):
                st.caption(
                    "This holds a key. Saving moves it to the secret store, and leaves only its name here."
                )


def _test(ws: Workspace, fields: Fields, context: Context | None, problem: str) -> None:
    editing = fields.editing
    with st.container(gap="xsmall"):
        if context:
            _missing_secrets(ws, fields, context)
            if inputs(context):
                st.markdown("**Test values**")
            arguments = value_inputs(context, fields.key("test"))
            message = message_input(context, fields.key("test"))
        pressed = st.button("Test Connection", icon=":material/bolt:", key=fields.key("test"))
    if not context:
        if pressed or fields.get("url"):
            st.error(plain(problem), icon=":material/error:")
        return
    if pressed:
        with show_errors(), st.spinner("Calling the API"):
            editing.result, editing.tested = ws.test(context, arguments, message=message), context
    if editing.result:
        if suited := ws.suggested_format(context, editing.result):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.info(
                    f"This response looks like {'JSON or text' if suited == 'auto' else suited.upper()}."
                )
                st.button(f"Read it as {suited}", on_click=_read_as, args=(ws, fields, suited))
        show_result(editing.result, "editor", height=240)


def _save(ws: Workspace, editing: state.Editing, overwrite: bool = False) -> None:
    """A callback, so that it has happened even if the user leaves the page at once."""
    try:
        if (base := editing.draft.base) and base.id and (on_disk := ws.by_id(base.id)):
            editing.draft.rebase(on_disk, prefer_mine=overwrite)
        draft = editing.draft.context()
        saved = ws.save(draft, overwrite=overwrite)
        if (
            editing.result
            and editing.result.ok
            and editing.tested
            and editing.tested.fingerprint == draft.fingerprint
        ):
            ws.expect_size(saved, editing.result.tokens)
    except LivectxError as error:
        editing.refusal = str(error)
        editing.version += 1
        return
    state.saved(editing, saved)
    editing.moved = moved_keys(draft, saved)
    state.announce(f"Saved {plain(saved.name)}.")


def _read_as(ws: Workspace, fields: Fields, suited: str) -> None:
    fields.write("read_as", suited)
    with show_errors():
        if fields.editing.result:
            fields.editing.result = ws.reprocess(
                fields.draft.context(named=False), fields.editing.result
            )


def _missing_secrets(ws: Workspace, fields: Fields, context: Context) -> None:
    """An input stays once it is filled: the button below must not move away under a click."""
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
                args=(ws, name, key),
            )


def _store(ws: Workspace, name: str, key: str) -> None:
    value, st.session_state[key] = st.session_state[key], ""
    if value.strip():
        with show_errors():
            ws.secrets.set(name, value)


def _conflict(ws: Workspace, editing: state.Editing, on_disk: Context | None) -> None:
    base = editing.draft.base
    if not base or not base.id or (on_disk and on_disk.revision == base.revision):
        return
    what = "changed" if on_disk else "deleted, or its file was broken,"
    st.warning(
        f"This context was {what} elsewhere while you edited it. Discard your changes, or save over it."
    )
    st.button("Save mine anyway", on_click=_save, args=(ws, editing, True))


def _moved_keys(ws: Workspace, editing: state.Editing) -> None:
    for name in editing.moved:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.success(f"A key moved to the secret store as `${{{name}}}`.", icon=":material/key:")
            undo = st.button(
                "Undo: it is not a key", key=f"undo.{name}", disabled=editing.draft.changed
            )
        if undo and editing.draft.base:
            with show_errors():
                others = [other for other in editing.moved if other != name]
                state.saved(editing, ws.not_a_secret(editing.draft.base, name))
                editing.moved = others
                st.rerun()
