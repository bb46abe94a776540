"""The title of the open context, and what can be done with it as a whole."""

import streamlit as st

from livectx.definition import Context
from livectx.ui import session
from livectx.ui.contexts import state
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.workspace import Workspace


def toolbar(ws: Workspace, context: Context) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.subheader(plain(context.name), anchor=False)
        link = {"context": context.id}
        st.page_link(
            session.PLAYGROUND,
            label="Open in Playground",
            icon=":material/science:",
            query_params=link,
        )
        # With keys, a click meant for a context that has gone does not fall to the one that takes its place.
        use = st.button("Use it", key=f"use.{context.id}", icon=":material/code:", type="tertiary")
        duplicate = st.button(
            "Duplicate",
            key=f"duplicate.{context.id}",
            icon=":material/content_copy:",
            type="tertiary",
        )
        delete = st.button(
            "Delete", key=f"delete.{context.id}", icon=":material/delete:", type="tertiary"
        )
    if use:
        _use_it(ws, context)
    if delete:
        _confirm_delete(ws, context)
    if duplicate:
        with show_errors():
            copy = ws.duplicate(context)
            state.show(copy.id)
            state.announce(f"Made {plain(copy.name)}.")
            st.rerun()


@st.dialog("Use it", width="medium")
def _use_it(ws: Workspace, context: Context) -> None:
    from livectx.ui.exchange.use_it import use_it_panel

    with show_errors():
        use_it_panel(ws, context)


@st.dialog("Delete this context?")
def _confirm_delete(ws: Workspace, context: Context) -> None:
    st.markdown(
        f"The definition of **{plain(context.name)}** will be removed. Its calls stay in the log."
    )
    with st.container(horizontal=True, horizontal_alignment="right"):
        if st.button("Keep it"):
            st.rerun()
        confirmed = st.button("Delete it", type="primary")
    if confirmed:
        with show_errors():
            ws.delete(context)
            state.forget(context.id)
            state.announce(f"Deleted {plain(context.name)}.")
            st.rerun()
