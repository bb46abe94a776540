"""The curl tab of the Import panel."""

from collections.abc import Callable

import streamlit as st

from livectx.definition import Context
from livectx.errors import UsageError
from livectx.exchange.offer import Item
from livectx.ui.exchange.confirm import clear_inputs, input_key, secrets_allowed
from livectx.ui.text import plain
from livectx.workspace import Workspace

_WAITING = "import.curl.waiting"
_EXAMPLE = "curl 'https://api.example.com/search?q=tea' \\\n  -H \"Authorization: Bearer $API_KEY\""


def curl_tab(ws: Workspace, on_draft: Callable[[Context], None]) -> None:
    waiting = st.session_state.get(_WAITING)
    if waiting:
        _look_over(ws, waiting, on_draft)
        return
    with st.form("import-curl", border=False):
        text = st.text_area(
            "curl command",
            height=220,
            placeholder=_EXAMPLE,
            key=f"code-{input_key('curl')}",
            persist_state="session",
        )
        st.caption(
            "From API docs or a browser's Copy as cURL, for any shell. "
            "Nothing is run, and keys become secrets."
        )
        if not st.form_submit_button("Open in the editor", type="primary"):
            return
    offer = ws.exchange.read(text)
    if offer.kind != "curl":
        tab = offer.kind.replace("openapi", "OpenAPI")
        raise UsageError(f"This is not a curl command. Use the {tab} tab for it.")
    if not offer.contexts:
        raise UsageError(offer.items[0].reason)
    clear_inputs("curl")
    is_plain = len(offer.items) == 1 and not offer.items[0].notices
    if is_plain and not ws.exchange.review(offer.contexts).exposures:
        on_draft(ws.exchange.with_free_names(offer.contexts)[0])
    st.session_state[_WAITING] = offer.items
    st.rerun()


def _look_over(ws: Workspace, items: list[Item], on_draft: Callable[[Context], None]) -> None:
    """For several commands, or one that has a notice or uses a stored secret."""
    item = items[0]
    if items[1:]:
        names = {item.name: item for item in items}
        item = names[st.selectbox(f"{len(items):,} commands were found. Choose one", names)]
    context = item.context
    allowed = False
    if context:
        st.code(f"{context.method} {context.url[:1000]}", language=None, wrap_lines=True)
        for notice in item.notices:
            st.info(plain(notice), icon=":material/info:")
        allowed = secrets_allowed(ws.exchange.review([context]), "curl")
    else:
        st.error(plain(item.reason), icon=":material/error:")
    with st.container(horizontal=True):
        proceed = st.button("Continue to the editor", type="primary", disabled=not allowed)
        cancel = st.button("Cancel")
    if proceed or cancel:
        del st.session_state[_WAITING]
        clear_inputs("curl")
        if context and allowed and proceed:
            ws.secrets.allow_context(context)
            on_draft(ws.exchange.with_free_names([context])[0])
        st.rerun()
