"""Values that look personal, and the offer to redact them."""

import streamlit as st

from livectx.call import Result
from livectx.call.privacy import personal_values, personal_words
from livectx.ui.contexts.fields import Fields


def offer_redaction(fields: Fields, result: Result | None) -> None:
    if not (result and result.response):
        return
    found = personal_values(result.response.text)
    if found:
        wanted = list(dict.fromkeys([*fields.get("redact"), *found]))
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.warning(
                f"This response seems to hold {personal_words(found)}.", icon=":material/badge:"
            )
            st.button("Redact them", on_click=fields.set, args=("redact", wanted))
    held = fields.draft.fetched
    if held and held.response and set(result.response.redacted) - set(held.response.redacted):
        st.caption(
            "This response was stored before it was redacted. "
            "To erase it, purge stored responses in Settings."
        )
