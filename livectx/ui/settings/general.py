"""Certificates, currency and stored responses."""

import streamlit as st

from livectx import units
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.workspace import Workspace


def network_settings(ws: Workspace) -> None:
    st.caption(
        "Certificates are always checked against the system's store. If your company signs its own, add its CA file. "
        "It covers API calls, model calls and the model download. Proxies come from `HTTPS_PROXY` and `NO_PROXY`."
    )
    with st.form("network"), st.container(horizontal=True, vertical_alignment="bottom"):
        about = "The path of a PEM or DER file, on the machine where livectx runs."
        path = st.text_input(
            "CA file", ws.settings.get().ca_file, placeholder="/etc/ssl/company-ca.pem", help=about
        )
        submitted = st.form_submit_button("Save", type="primary")
    if submitted:
        with show_errors():
            ws.trust(path)
            st.success("Saved.")


def currency_settings(ws: Workspace) -> None:
    settings = ws.settings.get()
    st.caption("Costs are kept in US dollars, and shown in this currency at this rate.")
    with st.form("currency"), st.container(horizontal=True, vertical_alignment="bottom"):
        currency = st.text_input("Currency", settings.currency, max_chars=3, placeholder="KRW")
        rate = st.number_input(
            "One US dollar buys", 1e-6, value=float(settings.currency_rate), step=1.0, format="%g"
        )
        submitted = st.form_submit_button("Save", type="primary")
    if submitted:
        with show_errors():
            ws.settings.update(currency=currency.strip().upper() or "USD", currency_rate=rate)
            st.success("Saved.")


def storage_settings(ws: Workspace) -> None:
    settings = ws.settings.get()
    st.caption(
        "Every call's figures are kept for good. Its request and response are kept for History and Replay."
    )
    with st.form("storage"):
        store = st.toggle("Store requests and responses", settings.store_bodies)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            each = st.number_input("Latest per context", 0, value=settings.bodies_per_context)
            megabytes = st.number_input("Megabytes in all", 0, value=settings.bodies_megabytes)
            submitted = st.form_submit_button("Save", type="primary")
    if submitted:
        with show_errors():
            ws.settings.update(
                store_bodies=store, bodies_per_context=each, bodies_megabytes=megabytes
            )
            st.success("Saved.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Purge", icon=":material/delete_sweep:"):
            _confirm_purge(ws)
        st.markdown(f"{units.size(ws.stored_bytes())} stored")
    st.caption(f"The workspace is in {plain(str(ws.path))}.")


@st.dialog("Purge stored responses?")
def _confirm_purge(ws: Workspace) -> None:
    st.markdown(
        "This erases the cache, and the requests and responses in the log. "
        "Figures, pinned recordings and conversations stay."
    )
    if st.button("Purge them", type="primary"):
        with show_errors():
            ws.purge()
            st.rerun()
