"""Certificates, currency and stored responses."""

import streamlit as st

from livectx import units
from livectx.store.settings import Settings
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.ui.widgets import following, number_box
from livectx.workspace import Workspace

_STORAGE_LIMITS = {
    "bodies_per_context": "Latest per context",
    "bodies_megabytes": "Megabytes in all",
}


def network_settings(ws: Workspace) -> None:
    st.caption(
        "Certificates are always checked against the system's store. If your company signs its "
        "own, add its CA file. It covers API calls, model calls and the model download. Proxies "
        "come from `HTTPS_PROXY` and `NO_PROXY`."
    )
    with st.form("network"), st.container(horizontal=True, vertical_alignment="bottom"):
        path = st.text_input(
            "CA file",
            placeholder="/etc/ssl/company-ca.pem",
            help="The path of a PEM or DER file, on the machine where livectx runs.",
            **following("settings.ca_file", ws.settings.get().ca_file),
        )
        submitted = st.form_submit_button("Save", type="primary")
    if submitted:
        with show_errors():
            ws.trust(path)
            saved = ws.settings.get().ca_file or "no CA file"
            st.success(f"Saved: {plain(saved)}.")


def currency_settings(ws: Workspace) -> None:
    settings = ws.settings.get()
    st.caption("Costs are kept in US dollars, and shown in this currency at this rate.")
    with st.form("currency"), st.container(horizontal=True, vertical_alignment="bottom"):
        code = st.text_input(
            "Currency", placeholder="USD", **following("settings.currency", settings.currency)
        )
        rate = number_box("One US dollar buys", "settings.rate", settings.currency_rate)
        submitted = st.form_submit_button("Save", type="primary")
    if submitted:
        with show_errors():
            ws.settings.set_currency(code, rate.read())
            saved = ws.settings.get()
            st.success(f"Saved: 1 USD is {saved.currency_rate:,.12g} {saved.currency}.")


def storage_settings(ws: Workspace) -> None:
    settings, defaults = ws.settings.get(), Settings()
    st.caption(
        "Every call's figures are kept for good. "
        "Its request and response are kept for History and Replay."
    )
    with st.form("storage"):
        store = st.toggle(
            "Store requests and responses", **following("settings.store", settings.store_bodies)
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            boxes = {
                name: number_box(
                    label,
                    f"settings.{name}",
                    getattr(settings, name),
                    whole=True,
                    placeholder=str(getattr(defaults, name)),
                )
                for name, label in _STORAGE_LIMITS.items()
            }
            submitted = st.form_submit_button("Save", type="primary")
    if submitted:
        with show_errors():
            limits = {name: box.read() for name, box in boxes.items()}
            ws.settings.update(store_bodies=store, **limits)
            st.success("Saved.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Purge", icon=":material/delete_sweep:"):
            _confirm_purge(ws)
        st.markdown(f"{units.size(ws.calls.stored_bytes())} stored")
    st.caption(f"The workspace is in {plain(str(ws.path))}.")


@st.dialog("Purge stored responses?")
def _confirm_purge(ws: Workspace) -> None:
    st.markdown(
        "This erases the cache, and the requests and responses in the log. "
        "Figures, pinned recordings and conversations stay."
    )
    if st.button("Purge them", type="primary"):
        with show_errors():
            ws.calls.purge()
            st.rerun()
