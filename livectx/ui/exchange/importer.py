"""The Import panel: curl, OpenAPI, livectx files and the gallery."""

from collections.abc import Callable

import streamlit as st

from livectx.definition import Context
from livectx.exchange.gallery import Entry
from livectx.ui.exchange.confirm import clear_inputs, input_key, save_button
from livectx.ui.exchange.curl import curl_tab
from livectx.ui.exchange.openapi import openapi_tab
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.workspace import Workspace


def import_panel(
    ws: Workspace, on_draft: Callable[[Context], None], on_imported: Callable[[list[Context]], None]
) -> None:
    """`on_draft` gets a context that is not saved yet, and `on_imported` those that were saved."""
    curl, openapi, files, gallery = st.tabs(["curl", "OpenAPI", "livectx file", "Gallery"])
    with curl, show_errors():
        curl_tab(ws, on_draft)
    with openapi, show_errors():
        openapi_tab(ws, on_imported)
    with files, show_errors():
        _files_tab(ws, on_imported)
    with gallery, show_errors():
        _gallery_tab(ws, on_draft)


def _files_tab(ws: Workspace, on_imported: Callable[[list[Context]], None]) -> None:
    uploads = st.file_uploader(
        "Files that livectx exported", "toml", accept_multiple_files=True, key=input_key("files")
    )
    if not uploads:
        return
    files = [(upload.name, upload.getvalue()) for upload in uploads]
    offer = ws.exchange.read_files(files)
    contexts = offer.contexts
    with st.container(border=True, gap="xsmall"):
        for context in contexts[:20]:
            request = f"{context.method} {plain(context.url[:120])}"
            st.markdown(f"**{plain(context.name)}** &nbsp; :gray[{request}]")
        for connection in offer.connections[:20]:
            addresses = ", ".join(shared.url[:120] for shared in connection.shared.values())
            st.markdown(f"**{plain(connection.name)}** &nbsp; :gray[{plain(addresses)}]")
        if contexts[20:]:
            st.caption(f"And {len(contexts) - 20:,} more.")
    saved = save_button(ws, offer, contexts, "files")
    if saved:
        clear_inputs("files")
        on_imported(saved)


def _gallery_tab(ws: Workspace, on_draft: Callable[[Context], None]) -> None:
    st.caption(
        "Public APIs that need no key. "
        "One opens as a draft, and nothing is called until you test it."
    )
    entries = ws.exchange.gallery()
    for start in range(0, len(entries), 2):
        for column, entry in zip(st.columns(2), entries[start : start + 2], strict=False):
            with column.container(border=True, height="stretch", gap="xsmall"):
                opened = _card(entry)
            if opened:
                on_draft(ws.exchange.with_free_names([entry.context])[0])


def _card(entry: Entry) -> bool:
    """True when it is opened."""
    context = entry.context
    st.markdown(f"**{plain(context.name)}** &nbsp; :gray-badge[{context.mode.title()}]")
    st.caption(plain(entry.about))
    with st.container(horizontal=True, vertical_alignment="bottom", height="stretch"):
        opened = st.button("Open as a draft", key=f"gallery-{entry.id}")
        st.link_button("Docs and terms", entry.docs, type="tertiary", key=f"docs-{entry.id}")
    return opened
