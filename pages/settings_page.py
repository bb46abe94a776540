import streamlit as st

from livectx.ui.chat.model_settings import model_settings
from livectx.ui.session import workspace
from livectx.ui.settings.client_keys import client_key_settings
from livectx.ui.settings.general import currency_settings, network_settings, storage_settings
from livectx.ui.settings.secrets import secret_settings

SECTIONS = {
    "Model": model_settings,
    "Secrets": secret_settings,
    "Serving keys": client_key_settings,
    "Certificates": network_settings,
    "Currency": currency_settings,
    "Stored responses": storage_settings,
}

with st.container(horizontal_alignment="center"), st.container(width=860):
    st.subheader("Settings", anchor=False)
    for tab, draw in zip(st.tabs(list(SECTIONS)), SECTIONS.values(), strict=True):
        with tab:
            draw(workspace())
