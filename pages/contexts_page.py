import streamlit as st

from livectx.definition import Context
from livectx.ui.contexts import state
from livectx.ui.contexts.editor import editor
from livectx.ui.contexts.listing import context_list
from livectx.ui.contexts.toolbar import toolbar
from livectx.ui.session import workspace

ws = workspace()
contexts, broken = ws.scan()
by_id = {context.id: context for context in contexts}

current = state.opened() or ""
if current not in (*by_id, state.NEW, state.IMPORT) and not state.unsaved(current):
    current = contexts[0].id if contexts else state.NEW
    state.show(current)


def open_draft(draft: Context) -> None:
    state.start_draft(draft)
    st.rerun()


def open_imported(imported: list[Context]) -> None:
    state.show(imported[0].id if imported else None)
    state.announce(f"Imported {len(imported)} context{'' if len(imported) == 1 else 's'}.")
    st.rerun()


listing, main = st.columns([1, 3.3], gap="medium")
with listing:
    st.subheader(
        "Contexts",
        anchor=False,
        help="A live context is one HTTP endpoint whose response goes to a model.",
    )
    context_list(contexts, broken, current)

with main:
    if current == state.IMPORT:
        from livectx.ui.exchange.importer import import_panel

        st.subheader("Import", anchor=False)
        import_panel(ws, open_draft, open_imported)
    else:
        context = by_id.get(current)
        with st.container():
            if context:
                toolbar(ws, context)
            elif current == state.NEW:
                st.subheader("New context", anchor=False)
                st.caption(
                    "Enter a URL and press Test Connection. If you have a curl command or OpenAPI, use Import."
                )
            elif current.startswith(state.NEW):
                st.subheader("New context", anchor=False)
                st.caption(
                    "Imported, and not saved yet. Test it, and say in its Notes when the model should use it."
                )
        editor(ws, state.unsaved(current) or state.editing(context), context)
