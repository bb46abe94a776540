import streamlit as st

from livectx.definition import Context
from livectx.ui.connections.editor import connection_editor
from livectx.ui.connections.listing import connection_list
from livectx.ui.contexts import state
from livectx.ui.contexts.editor import editor
from livectx.ui.contexts.listing import context_list
from livectx.ui.contexts.toolbar import toolbar
from livectx.ui.secret_questions import key_in_file
from livectx.ui.session import drafts, workspace

ws = workspace()
contexts, broken = ws.scan()
draft = state.opened(contexts)


def open_draft(context: Context) -> None:
    state.show_new(context)
    st.rerun()


def open_imported(imported: list[Context]) -> None:
    state.show(imported[0].id if imported else "")
    state.announce(f"Imported {len(imported)} context{'' if len(imported) == 1 else 's'}.")
    st.rerun()


with st.container(horizontal=True, wrap=False, gap="medium", key="contexts-page"):
    with st.container(width=220):
        about = "A live context is one HTTP endpoint whose response goes to a model."
        st.subheader("Contexts", anchor=False, help=about)
        context_list(contexts, broken, draft)
        connection_list(ws, "" if draft else state.open_id())

    with st.container(gap="xsmall"):
        if draft:
            with st.container():
                toolbar(ws, draft)
                if draft.saved:
                    key_in_file(ws, draft.saved, key="editor")
            editor(ws, draft)
        elif state.open_id().startswith(state.CONNECTION):
            connection_id = state.open_id().removeprefix(state.CONNECTION)
            connection_editor(ws, drafts().connection(connection_id))
        else:
            from livectx.ui.exchange.importer import import_panel

            st.subheader("Import", anchor=False)
            import_panel(ws, open_draft, open_imported)
