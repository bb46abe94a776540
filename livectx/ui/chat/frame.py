"""What surrounds the transcript: the title, the empty chat's welcome, and the box to write in."""

from functools import partial
from uuid import uuid4

import streamlit as st

from livectx.chat import COMPARISONS, Run, starters, wording
from livectx.definition import Context
from livectx.models import Model
from livectx.ui import session
from livectx.ui.chat import browser, dialogs
from livectx.ui.chat.state import View
from livectx.ui.secret_questions import origin_question
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.ui.widgets import current

_INPUT = "chat_input"


def title(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.subheader(plain(view.chat.title), anchor=False, wrap=False, width="stretch")
        if not view.visitor:
            save = partial(_save_as_demo, view)
            st.button("Save as demo", icon=":material/co_present:", type="tertiary", on_click=save)
        with st.popover("Export", icon=":material/download:", type="tertiary"):
            data = st.checkbox("Include the sources' data", key=f"export_data.{view.chat.id}")
            _download(view, "Web page (HTML)", ".html", "text/html", data)
            _download(view, "Markdown", ".md", "text/markdown", data)
        if st.button("Rename", icon=":material/edit:", type="tertiary"):
            dialogs.rename(view)
        if st.button("Delete", icon=":material/delete:", type="tertiary"):
            dialogs.delete(view)


def welcome(view: View, contexts: list[Context]) -> None:
    st.space("large")
    st.title("Ask with live data", anchor=False, text_alignment="center")
    on = view.ws.chat.contexts(view.chat.setup)
    offered = starters(on, contexts)
    invitation = "Ask anything" if on else "Turn contexts on in the sidebar"
    if offered:
        invitation += ", or start with one of these"
    st.markdown(
        f":gray[{invitation}. Every answer shows the calls that it rests on.]",
        text_alignment="center",
    )
    for row in range(0, len(offered), 2):
        pair = offered[row : row + 2]
        for (context, question), column in zip(pair, st.columns(len(pair)), strict=True):
            with column:
                _starter(view, context, question)
    with show_errors():
        _caution(view, view.ws.models.get())


def composer(view: View, run: Run | None) -> None:
    with st.bottom.container(gap="xsmall"):
        _problems(view)
        _switches(view, run)
    question_box(view)
    with st.bottom:
        _models(view)


def question_box(view: View) -> None:
    """What cannot be sent goes back into it."""
    _ = view.language.gettext

    def send() -> None:
        view.send(current(_INPUT))
        st.session_state.chat_refusal = uuid4().hex if view.problem else ""

    # Only a box that places itself makes the page follow the answer as it grows.
    st.chat_input(_("Ask a question"), key=_INPUT, on_submit=send)
    browser.put_back(st.session_state.get("chat_refusal", ""))


def stop_button(view: View, run: Run) -> None:
    _ = view.language.gettext

    def stop() -> None:
        run.stop()
        run.wait(1)

    st.button(_("Stop"), icon=":material/stop_circle:", type="primary", on_click=stop)


def _save_as_demo(view: View) -> None:
    with view.reporting():
        view.catch_up()
        view.open_demo(view.ws.demos.save_conversation(view.chat))


def _starter(view: View, context: Context, question: str) -> None:
    def start() -> None:
        if context.id not in view.chat.setup.contexts:
            view.chat.setup.switch(context.id, True)
        view.send(question)

    source = f"{plain(context.name)} · {context.mode.title()}"
    label = f"{plain(question)}  \n:small[:gray[{source}]]"
    st.button(label, key=f"starter_{context.id}", width="stretch", wrap=True, on_click=start)


def _caution(view: View, model: Model) -> None:
    sentences = []
    if model.download_note:
        sentences += [model.download_note, "Your first message starts it."]
    if model.caution:
        sentences.append(model.caution)
    if model.caution and not view.visitor:
        sentences.append("For a demo, pick a larger one in Settings.")
    if sentences:
        st.info(plain(" ".join(sentences)), icon=":material/memory:")


def _problems(view: View) -> None:
    if view.problem:
        st.error(plain(str(view.problem)), icon=":material/error:")
    if not view.visitor:
        for context in view.ws.chat.contexts(view.chat.setup):
            origin_question(view.ws, context, key="chat")


def _switches(view: View, run: Run | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        _comparison_menu(view)
        _prompt_menu(view)
        hint = "Serve each context's last good response, and call no API."
        st.toggle("Replay", help=hint, **view.bind_switch("replay"))
        st.space("stretch")
        if run:
            stop_button(view, run)


def _comparison_menu(view: View) -> None:
    chosen = view.chat.setup.compare
    label = f":primary[**{COMPARISONS[chosen]}**]" if chosen else "Side by side"
    kinds = [kind for kind in COMPARISONS if kind != "models" or not view.visitor]
    with st.popover(label, icon=":material/vertical_split:", type="tertiary", key="chat_sides"):
        st.container(key="chat-menu-sides").radio(
            "Answer the next question in two columns",
            kinds,
            format_func=COMPARISONS.__getitem__,
            **view.bind_switch("compare"),
        )


def _prompt_menu(view: View) -> None:
    setup = view.chat.setup
    is_set = setup.system.strip() or setup.prompt.strip()
    label = ":primary[**Prompt added**]" if is_set else "Add a prompt"
    menu = st.popover(label, icon=":material/notes:", type="tertiary", key="chat_added")
    with menu, st.container(key="chat-menu-prompt", width=420):
        st.text_area(
            "System prompt",
            placeholder="You are the help desk of an online shop.",
            **view.bind_switch("system"),
        )
        st.text_area(
            "Sent after the Push data",
            placeholder="Answer in one sentence, and name your source.",
            **view.bind_switch("prompt"),
        )


def _models(view: View) -> None:
    setup = view.chat.setup
    line = st.container(horizontal=True, vertical_alignment="center", key="chat-actions-model")
    with line, show_errors():
        _model(view.ws.models.get())
        if not view.visitor and st.button("Change", type="tertiary", icon=":material/tune:"):
            st.switch_page(session.SETTINGS)
        if setup.compare == "models":
            if setup.second_model:
                _model(view.ws.models.get(setup.second_model))
            if st.button("Choose the second model", type="tertiary", icon=":material/tune:"):
                dialogs.choose_second_model(view)


def _model(model: Model) -> None:
    where = model.destination()
    icon = ":green[:material/lock:]" if where.stays else ":orange[:material/cloud_upload:]"
    facts = [where.sentence, model.label]
    if model.download_note:
        facts.append("The next message downloads it")
    st.markdown(f":small[{icon} :gray[{plain(' · '.join(facts))}]]", width="content")


def _download(view: View, label: str, suffix: str, mime: str, data: bool) -> None:
    write = partial(view.ws.chat.export, view.chat, suffix, view.money, view.zone, data=data)
    name = wording.file_name(view.chat.title, suffix)
    st.download_button(label, write, name, mime, type="tertiary", on_click="ignore")
