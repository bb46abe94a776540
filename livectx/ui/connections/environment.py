"""The environment in use, in the header of every page."""

import streamlit as st

from livectx.definition.connection import DEFAULT
from livectx.definition.model import name_key
from livectx.ui import session
from livectx.ui.text import plain
from livectx.ui.widgets import bound


def environment_header() -> None:
    """Nothing is shown until a connection has environments. An audience cannot choose."""
    ws = session.workspace()
    others = [name for name in ws.connections.environments() if name_key(name) != name_key(ws.env)]
    names = sorted([*others, ws.env] if ws.env else others, key=name_key)
    if not (ws.env if session.chat_only() else names):
        return
    with st.container(key="header-chosen" if ws.env else "header", width="content"):
        if session.chat_only():
            st.badge(plain(ws.env), icon=":material/dns:", color="orange")
            return
        st.selectbox(
            "Environment",
            [DEFAULT, *names],
            format_func=lambda name: f"Environment: {name or 'default'}",
            label_visibility="collapsed",
            width=220,
            **bound("environment.chooser", ws.env, session.choose_environment),
        )
