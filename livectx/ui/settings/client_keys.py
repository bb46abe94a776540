"""Making and withdrawing the keys that clients call `livectx serve` with."""

import streamlit as st

from livectx.store.client_keys import ClientKey
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.ui.widgets import following, number_box
from livectx.workspace import Workspace

_MADE = "client_keys.made"
_FORM = "client_keys.form"
"""Part of the inputs' keys. A new number empties them."""


def client_key_settings(ws: Workspace) -> None:
    st.caption(
        "`livectx serve` lets other programs call your contexts by URL. Give each program a key "
        "of its own: Costs can then be read by key."
    )
    with show_errors():
        _form(ws)
    with show_errors():
        keys = ws.keys.all()
        _new_key(keys)
        for key in keys:
            _row(ws, key)


def _form(ws: Workspace) -> None:
    state = st.session_state
    number = state.setdefault(_FORM, 0)
    names = [context.name for context in ws.contexts() if not ws.resolved(context).local_only]
    with st.container(border=True, horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            "Key name",
            placeholder="Open WebUI",
            autocomplete="off",
            **following(f"client_keys.name.{number}", ""),
        )
        contexts = st.multiselect(
            "Contexts",
            names,
            placeholder="All that are served",
            **following(f"client_keys.contexts.{number}", []),
        )
        cap = number_box(
            "Calls a day",
            f"client_keys.cap.{number}",
            None,
            whole=True,
            placeholder="No cap",
            width=120,
        )
        pressed = st.button("Make key", type="primary")
    if pressed:
        state[_MADE] = (name.strip(), ws.keys.add(name, contexts, cap.read() or 0))
        state[_FORM] += 1
        st.rerun()


def _new_key(keys: list[ClientKey]) -> None:
    """Shown until it is dismissed, since a stray click would otherwise lose it for good."""
    name, secret = st.session_state.get(_MADE, ("", ""))
    if any(key.name == name for key in keys):
        st.success(f"Copy the key for {plain(name)} now. It is not stored, so it is shown once.")
        st.code(secret, None)
        st.button("I have copied it", on_click=st.session_state.pop, args=(_MADE, None))


def _row(ws: Workspace, key: ClientKey) -> None:
    reach = ", ".join(ws.keys.context_names(key)) or "All that are served"
    cap = f" of {key.max_calls_per_day:,}" if key.max_calls_per_day else ""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**{plain(key.name)}**  \n"
            f":gray[{plain(reach)} · Calls today: {ws.keys.calls_today(key):,}{cap}]",
            width="stretch",
        )
        with st.popover("Withdraw", key=f"client_keys.withdraw.{key.created}"):
            st.write("Its next request is refused. This cannot be undone.")
            if st.button("Withdraw this key", key=f"client_keys.confirm.{key.created}"):
                ws.keys.remove(key.name)
                st.rerun()
