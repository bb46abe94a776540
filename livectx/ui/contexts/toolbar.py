"""The title of the open context, and what can be done with it as a whole."""

import streamlit as st

from livectx.definition import Context
from livectx.drafts import Draft
from livectx.ui import session
from livectx.ui.contexts import state
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.workspace import Workspace


def toolbar(ws: Workspace, draft: Draft) -> None:
    context = draft.saved
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        if not context:
            title = plain(draft.get("name")) if draft.is_gone else "New context"
            st.subheader(title, anchor=False)
            return
        st.subheader(plain(context.name), anchor=False)
        st.page_link(
            session.PLAYGROUND,
            label="Open in Playground",
            icon=":material/science:",
            query_params={"context": context.id},
        )
        use = _button("Use it", "code", context)
        duplicate = _button("Duplicate", "content_copy", context)
        delete = _button("Delete", "delete", context)
    if use:
        _use_it(ws, context, draft.changed)
    if delete:
        _confirm_delete(ws, context, draft.changed)
    if duplicate:
        with show_errors():
            copy = ws.duplicate(context)
            origin = " from the saved version, without your unsaved edits" if draft.changed else ""
            state.show(copy.id)
            state.announce(f"Made {plain(copy.name)}{origin}.")
            st.rerun()


def _button(label: str, icon: str, context: Context) -> bool:
    """With its key, a click meant for a context that has gone does not fall to the next one."""
    key = f"toolbar.{icon}.{context.id}"
    return st.button(label, key=key, icon=f":material/{icon}:", type="tertiary")


@st.dialog("Use it", width="medium")
def _use_it(ws: Workspace, context: Context, has_edits: bool) -> None:
    from livectx.ui.exchange.use_it import use_it_panel

    if has_edits:
        st.warning("This is the saved version, without your unsaved edits.")
    with show_errors():
        use_it_panel(ws, context)


@st.dialog("Delete this context?")
def _confirm_delete(ws: Workspace, context: Context, has_edits: bool) -> None:
    edits = ", and your unsaved edits with it" if has_edits else ""
    st.markdown(
        f"The definition of **{plain(context.name)}** will be removed{edits}. "
        "Its calls stay in the log."
    )
    with st.container(horizontal=True, horizontal_alignment="right"):
        if st.button("Keep it"):
            st.rerun()
        confirmed = st.button("Delete it", type="primary")
    if confirmed:
        with show_errors():
            ws.delete(context)
            session.drafts().forget(context.id)
            state.announce(f"Deleted {plain(context.name)}.")
            st.rerun()
