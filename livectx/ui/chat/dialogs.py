"""What opens over the chat."""

import streamlit as st

from livectx import units
from livectx.chat import Reply, markup
from livectx.models import ModelChoice
from livectx.ui.chat.model_settings import model_form
from livectx.ui.chat.state import View
from livectx.ui.shell import show_errors
from livectx.ui.text import plain, text_block


@st.dialog("What the model saw", width="large")
def what_the_model_saw(view: View, reply: Reply) -> None:
    requests = view.ws.chat.seen(reply)
    if not requests:
        st.info("Nothing was sent to the model for this answer.")
        return
    number = len(requests)
    if number > 1:
        number = st.segmented_control(
            "The model was asked again after each round of calls",
            range(1, number + 1),
            default=number,
            required=True,
            format_func=lambda number: f"Request {number}",
            key=f"request_{reply.id}",
        )
    seen = requests[number - 1]
    by_source, exact = st.tabs(["By source", "Exact request"])
    with by_source:
        total = sum(part.tokens for part in seen.parts)
        theirs = sum(part.tokens for part in seen.parts if part.context_id)
        st.caption(
            f"{units.tokens(total)}, {theirs:,} of them from contexts. Counted in o200k_base; "
            "the model's own count also includes its chat template."
        )
        st.html(markup.request(seen.parts))
    with exact:
        text_block(seen.body, key="request", indent=True, height=520)


@st.dialog("The second model", width="medium")
def choose_second_model(view: View) -> None:
    def keep(choice: ModelChoice, key: str) -> None:
        view.ws.models.keep_key(choice, key)
        view.chat.setup.second_model = choice
        view.ws.chat.save(view.chat)

    shown = view.chat.setup.second_model or view.ws.models.current
    model_form(view.ws, shown, "second_model", "Use this model", keep)


@st.dialog("Rename the conversation")
def rename(view: View) -> None:
    with st.form("chat_rename", border=False), show_errors():
        title = st.text_input("Title", view.chat.title)
        if st.form_submit_button("Save", type="primary"):
            view.ws.chat.rename(view.chat, title)
            st.rerun()


@st.dialog("Delete the conversation?")
def delete(view: View) -> None:
    st.markdown(
        f"**{plain(view.chat.title)}** and its answers will be gone for good. "
        "Its calls stay in the log."
    )
    with st.container(horizontal=True), show_errors():
        if st.button("Delete for good", type="primary"):
            view.ws.chat.delete(view.chat.id)
            view.start_over()
            st.rerun()
        if st.button("Keep it"):
            st.rerun()
