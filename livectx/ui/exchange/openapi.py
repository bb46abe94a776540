"""The OpenAPI tab of the Import panel."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st

from livectx.definition import Context
from livectx.errors import UsageError
from livectx.exchange.offer import Item, Offer
from livectx.ui.exchange.confirm import clear_inputs, input_key, save_button
from livectx.ui.text import plain
from livectx.workspace import Workspace

_OPEN = "import.openapi.open"
_PAGE = 8
_SKIPPED_SHOWN = 60


@dataclass
class _Opened:
    data: bytes
    address: str
    offer: Offer
    base_url: str = ""
    ticked: set[str] = field(default_factory=set)
    """Kept here, so that a tick outlives searches and pages."""


def openapi_tab(ws: Workspace, on_imported: Callable[[list[Context]], None]) -> None:
    opened: _Opened | None = st.session_state.get(_OPEN)
    if not opened:
        _choose_document(ws)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        title = plain(opened.offer.title or "Untitled API")
        st.markdown(f"**{title}** &nbsp; :gray[{_counted(opened.offer.items)}]")
        st.space("stretch")
        st.button("Another document", type="tertiary", icon=":material/close:", on_click=_close)
    _choose_address(ws, opened)
    if opened.offer.needs_base_url and not opened.offer.contexts:
        return
    _operations(opened)
    ticked = [item for item in opened.offer.items if item.context and item.id in opened.ticked]
    for notice in list(dict.fromkeys(notice for item in ticked for notice in item.notices))[:5]:
        st.caption(plain(notice))
    contexts = [item.context for item in ticked if item.context]
    saved = save_button(ws, opened.offer, contexts, "openapi")
    if saved:
        _close()
        on_imported(saved)


def _counted(items: list[Item]) -> str:
    return f"{len(items):,} operation{'' if len(items) == 1 else 's'}"


def _close() -> None:
    del st.session_state[_OPEN]
    clear_inputs("openapi")


def _choose_document(ws: Workspace) -> None:
    key = input_key("openapi")
    upload = st.file_uploader(
        "An OpenAPI document, version 2.0 to 3.2, as JSON or YAML", key=f"{key}-file"
    )
    with (
        st.form("import-openapi", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        url = st.text_input(
            "Or its URL", placeholder="https://api.example.com/openapi.json", key=f"{key}-url"
        )
        fetch = st.form_submit_button("Fetch")
    if not (fetch or upload):
        return
    with st.spinner("Reading the document…"):
        if upload and not fetch:
            data = upload.getvalue()
            address = ""
        else:
            data, address = ws.exchange.download(url)
        offer = ws.exchange.read(data, address=address)
    if offer.kind != "openapi":
        raise UsageError(f"This is not an OpenAPI document. Use the {offer.kind} tab for it.")
    st.session_state[_OPEN] = _Opened(data, address, offer)
    st.rerun()


def _choose_address(ws: Workspace, opened: _Opened) -> None:
    servers = opened.offer.servers
    about = f"Leave it empty to use the document's own: {plain(', '.join(servers[:6]))}"
    base_url = st.text_input(
        "Base URL",
        placeholder=servers[0] if servers else "https://api.example.com",
        help=about if servers else None,
        key=f"{input_key('openapi')}-base",
        persist_state="session",
    ).strip()
    if base_url != opened.base_url:
        opened.offer = ws.exchange.read(opened.data, address=opened.address, base_url=base_url)
        opened.base_url = base_url
    if opened.offer.needs_base_url:
        st.info(
            "The document does not say where its API is. Enter the base URL.",
            icon=":material/link:",
        )


def _operations(opened: _Opened) -> None:
    key = input_key("openapi")
    with st.container(horizontal=True, vertical_alignment="center"):
        words = "Search operations"
        query = st.text_input(
            words,
            type="search",
            live=True,
            placeholder=words,
            label_visibility="collapsed",
            key=f"{key}-search",
        )
        found = opened.offer.search(query)
        usable = [item for item in found if item.context]
        skipped = [item for item in found if not item.context]
        ids = [item.id for item in usable]
        st.button(
            f"Tick all {len(ids):,}", disabled=not ids, on_click=opened.ticked.update, args=(ids,)
        )
        st.button("Untick all", disabled=not opened.ticked, on_click=opened.ticked.clear)
    with st.container(border=True, gap="xsmall"):
        rows = st.container(gap="xsmall")
        pages = math.ceil(len(usable) / _PAGE)
        page = st.pagination(pages, key=f"{key}-page-{query}-{pages}") if pages > 1 else 1
        with rows:
            for item in usable[(page - 1) * _PAGE : page * _PAGE]:
                _row(opened, item, f"{key}-tick-{item.id}")
            if not usable:
                st.caption("No operation that can be imported matches these words.")
    if skipped:
        with st.expander(f"Skipped: {_counted(skipped)}"):
            lines = [
                f"- **{plain(item.route)}**: {plain(item.reason)}"
                for item in skipped[:_SKIPPED_SHOWN]
            ]
            st.markdown("\n".join(lines))
            if skipped[_SKIPPED_SHOWN:]:
                st.caption(f"And {len(skipped) - _SKIPPED_SHOWN:,} more. Search to find one.")


def _row(opened: _Opened, item: Item, key: str) -> None:
    def keep() -> None:
        if st.session_state[key]:
            opened.ticked.add(item.id)
        else:
            opened.ticked.discard(item.id)

    st.session_state[key] = item.id in opened.ticked
    notes = None
    if item.context and item.route not in item.context.notes:
        notes = plain(item.context.notes)
    st.checkbox(
        f"{plain(item.name)} &nbsp; :gray[{plain(item.route)}]", key=key, on_change=keep, help=notes
    )
