"""What a page asks about a context's secrets before the context is called."""

import streamlit as st

from livectx.definition import Context
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.workspace import Workspace


def origin_question(ws: Workspace, context: Context, key: str) -> None:
    """Ask before a stored secret goes to a new origin. Until it is allowed, calls are refused."""
    with show_errors():
        for new in ws.secrets.new_origins(ws.resolved(context)):
            st.warning(
                f"**{plain(context.name)}**: {plain(str(new))} "
                "Allow it only if you trust that server with the secret.",
                icon=":material/key:",
            )
            # The key changes with the origins, so a click allows only what was on the page.
            button_key = f"{key}.allow.{context.id}.{new.secret}.{hash(tuple(new.would_go_to))}"
            if st.button(f"Allow {plain(new.secret)} to go there", key=button_key):
                ws.secrets.allow(new.secret, *new.would_go_to)
                st.rerun()


def key_in_file(ws: Workspace, context: Context, key: str) -> None:
    """Say so if the context's file holds a key as text, and offer to move it."""
    with show_errors():
        path = ws.store.contexts.file_with_key(context)
        if path is None:
            return
        shown = plain(f"{path.parent.name}/{path.name}")
        st.warning(
            f"{shown} holds a key, and that folder is meant for git. "
            "If the file was ever committed, have a new key issued.",
            icon=":material/key:",
        )
        if st.button("Move the key to the secret store", key=f"{key}.move.{context.id}"):
            ws.store.contexts.move_keys(context)
            st.rerun()
