"""Setting and removing secrets. A stored value never comes back to the page."""

import streamlit as st

from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.ui.widgets import following
from livectx.workspace import SecretUse, Workspace

_MOST_SHOWN = 20
_MOST_USERS = 3
_STORED = "secrets.stored"
_REPLACING = "secrets.replacing"
_FORM = "secrets.form"
"""Part of the inputs' keys. A new number empties them."""
_BADGES = {
    None: ":orange-badge[Not set]",
    "environment": ":blue-badge[From the environment]",
    "workspace": ":green-badge[Set]",
}


def secret_settings(ws: Workspace) -> None:
    st.caption(
        "A definition names a secret as `${NAME}`. Its value goes to the servers that it belongs "
        "to: never to the log, an export, this page or a model."
    )
    with show_errors():
        _form(ws)
    with show_errors():
        _listing(ws)


def _form(ws: Workspace) -> None:
    """Not an `st.form`, which forgets what is typed when the page changes."""
    state = st.session_state
    number = state.setdefault(_FORM, 0)
    with st.container(border=True, horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            "Secret name",
            placeholder="WEATHER_KEY",
            autocomplete="off",
            **following(f"secret_name_{number}", ""),
        )
        value = st.text_input(
            "Secret value", type="password", **following(f"secret_value_{number}", "")
        )
        pressed = st.button("Store secret", type="primary")
    name = name.strip().removeprefix("${").removesuffix("}").upper()
    if pressed and value.strip() and ws.secrets.is_stored(name):
        state[_REPLACING] = name
    elif pressed:
        _store(ws, name, value)
    if state.get(_REPLACING) == name:
        _confirm_replacement(ws, name, value)
    stored = state.pop(_STORED, None)
    if stored:
        _announce(ws, stored)


def _confirm_replacement(ws: Workspace, name: str, value: str) -> None:
    st.warning(
        f"`{name}` is stored already. If you replace it, its old value cannot be brought back.",
        icon=":material/key:",
    )
    with st.container(horizontal=True):
        if st.button("Replace it"):
            _store(ws, name, value)
        st.button("Keep the old one", on_click=st.session_state.pop, args=(_REPLACING, None))


def _store(ws: Workspace, name: str, value: str) -> None:
    ws.secrets.set(name, value)
    state = st.session_state
    state.pop(_REPLACING, None)
    state[_FORM] += 1
    state[_STORED] = name
    st.rerun()


def _announce(ws: Workspace, name: str) -> None:
    if ws.secrets.sources().get(name) == "environment":
        st.warning(
            f"Stored, but not in use: `LIVECTX_SECRET_{name}` in the environment overrides it.",
            icon=":material/key:",
        )
    else:
        st.success(f"Stored. Use it as `${{{name}}}`.", icon=":material/key:")


def _listing(ws: Workspace) -> None:
    secrets = sorted(ws.secret_uses(), key=lambda secret: secret.source is not None)
    if len(secrets) > _MOST_SHOWN:
        query = st.text_input(
            "Find a secret",
            type="search",
            live=True,
            placeholder=f"{len(secrets)} secrets",
            **following("secrets.search", ""),
        )
        secrets = [secret for secret in secrets if query.upper() in secret.name]
    for secret in secrets[:_MOST_SHOWN]:
        is_stored = ws.secrets.is_stored(secret.name)
        about = _users(secret)
        if secret.source == "workspace":
            about += f" It belongs to {plain(ws.secrets.belongs_to(secret.name))}."
        elif is_stored:
            about += " The environment overrides the stored value."
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"`{secret.name}` {_BADGES[secret.source]}", width="content")
            st.caption(about)
            if is_stored and st.button("Remove", key=f"remove.{secret.name}", type="tertiary"):
                _confirm_removal(ws, secret)


def _users(secret: SecretUse) -> str:
    if not secret.used_by:
        return "No context uses it."
    users = plain(", ".join(secret.used_by[:_MOST_USERS]))
    if len(secret.used_by) > _MOST_USERS:
        users += f" and {len(secret.used_by) - _MOST_USERS} more"
    return f"Used by {users}."


@st.dialog("Remove this secret?")
def _confirm_removal(ws: Workspace, secret: SecretUse) -> None:
    st.markdown(f"The value of `{secret.name}` cannot be brought back. {_users(secret)}")
    if st.button("Remove it", type="primary"):
        with show_errors():
            ws.secrets.remove(secret.name)
            st.rerun()
