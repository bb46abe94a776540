"""Setting and removing secrets. A value never comes back to the page."""

import streamlit as st

from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.workspace import SecretUse, Workspace

_MOST_SHOWN = 20


def secret_settings(ws: Workspace) -> None:
    st.caption(
        "A definition names a secret as `${NAME}`. Its value goes to that API alone: never to the log, an export, "
        "this page or a model."
    )
    state = st.session_state
    number = state.get(
        "secrets_stored", 0
    )  # a stored value leaves the page; a refused one stays to be mended
    with st.form("secret"), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            "Secret name",
            placeholder="WEATHER_KEY",
            autocomplete="off",
            key=f"secret_name_{number}",
        )
        value = st.text_input("Secret value", type="password", key=f"secret_value_{number}")
        submitted = st.form_submit_button("Store secret", type="primary")
    if submitted:
        with show_errors():
            name = name.strip().removeprefix("${").removesuffix("}").upper()
            ws.secrets.set(name, value)
            state.update(secrets_stored=number + 1, secret_stored=name)
            st.rerun()
    if stored := state.pop("secret_stored", None):
        st.success(f"Stored. Use it as `${{{stored}}}`.", icon=":material/key:")
    secrets = sorted(ws.secret_uses(), key=lambda secret: secret.source is not None)
    if len(secrets) > _MOST_SHOWN:
        query = st.text_input(
            "Find a secret", type="search", live=True, placeholder=f"{len(secrets)} secrets"
        )
        secrets = [secret for secret in secrets if query.upper() in secret.name][:_MOST_SHOWN]
    for secret in secrets:
        with st.container(horizontal=True, vertical_alignment="center"):
            badge = {
                None: ":orange-badge[Not set]",
                "environment": ":blue-badge[From the environment]",
            }
            st.markdown(
                f"`{secret.name}` {badge.get(secret.source, ':green-badge[Set]')}", width="content"
            )
            st.caption(_users(secret))
            if secret.source == "workspace" and st.button(
                "Remove", key=f"remove.{secret.name}", type="tertiary"
            ):
                _confirm_removal(ws, secret)


def _users(secret: SecretUse) -> str:
    others = f" and {len(secret.used_by) - 3} more" if len(secret.used_by) > 3 else ""
    return (
        f"Used by {plain(', '.join(secret.used_by[:3]))}{others}."
        if secret.used_by
        else "No context uses it."
    )


@st.dialog("Remove this secret?")
def _confirm_removal(ws: Workspace, secret: SecretUse) -> None:
    st.markdown(f"The value of `{secret.name}` cannot be brought back. {_users(secret)}")
    if st.button("Remove it", type="primary"):
        with show_errors():
            ws.secrets.remove(secret.name)
            st.rerun()
