"""What surrounds the transcript: the title, the empty chat's welcome, and the box to write in."""

from functools import partial

import streamlit as st

from livectx.chat import markup
from livectx.chat.lanes import COMPARISONS
from livectx.chat.run import Run
from livectx.chat.starters import starters
from livectx.definition import Context
from livectx.models import embedded, providers
from livectx.store.settings import ModelChoice
from livectx.ui import session
from livectx.ui.chat import dialogs
from livectx.ui.chat.sidebar import switch
from livectx.ui.chat.state import INPUT, View
from livectx.ui.shell import run_script, show_errors
from livectx.ui.text import plain

_STYLE = """
[class*="st-key-chat-actions"] button { min-height: 1.6rem; opacity: .72; }
[class*="st-key-chat-actions"] button:hover { opacity: 1; }
[class*="st-key-chat-actions"] button p { font-size: .82rem; }
/* A menu chooses its side before its widget has loaded. */
[class*="st-key-chat-menu"] { min-height: 6.5rem; }
.st-key-chat-list button { min-height: 2rem; }
[data-testid="stMainBlockContainer"] { padding-bottom: 1rem; }
[data-testid="stBottomBlockContainer"] { padding-top: .5rem; padding-bottom: .75rem; }
[data-testid="stBottomBlockContainer"] > div { gap: .4rem; }
"""
# The server never hears of a question that is not sent, so the browser keeps it through a change of page.
_KEEP_UNSENT = """
  const box = () => document.querySelector('[data-testid="stChatInputTextArea"]');
  window.keepUnsent ??= () => { if (box()) window.unsent = box().value; };
  window.addEventListener("click", window.keepUnsent, true);
  window.addEventListener("popstate", window.keepUnsent, true);
  const text = window.unsent;
  const restore = (tries) => {
    if (!box()) return tries && setTimeout(restore, 50, tries - 1);
    if (box().seen) return;
    box().seen = true;
    if (!text || box().value) return;
    Object.getOwnPropertyDescriptor(HTMLTextAreaElement.prototype, "value").set.call(box(), text);
    box().dispatchEvent(new Event("input", {bubbles: true}));
  };
  restore(100);
"""
_COLUMN = '[data-testid="stMainBlockContainer"], [data-testid="stBottomBlockContainer"]'


def style(*, wide: bool) -> None:
    """A column that is easy to read on a screen of any width."""
    column = f"{_COLUMN} {{ max-width: {88 if wide else 64}rem; padding-inline: min(3rem, 4vw); }}"
    st.html(f"<style>{markup.STYLE}{_STYLE}{column}</style>")
    run_script("unsent", _KEEP_UNSENT)


def title(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.subheader(plain(view.chat.title), anchor=False, wrap=False, width="stretch")
        with st.popover("Export", icon=":material/download:", type="tertiary"):
            _download(view, "Web page (HTML)", ".html", "text/html")
            _download(view, "Markdown", ".md", "text/markdown")
        if st.button("Rename", icon=":material/edit:", type="tertiary"):
            dialogs.rename(view)
        if st.button("Delete", icon=":material/delete:", type="tertiary"):
            dialogs.delete(view)


def welcome(view: View, contexts: list[Context]) -> None:
    st.space("large")
    st.title("Ask with live data", anchor=False, text_alignment="center")
    on = view.ws.chat.contexts(view.chat.setup)
    lead = (
        "Ask anything, or start with one of these."
        if on
        else "Turn contexts on, or start with one of these."
    )
    st.markdown(
        f":gray[{lead} Every answer shows the calls that it rests on.]", text_alignment="center"
    )
    offered = starters(on, contexts)
    for row in range(0, len(offered), 2):
        pair = offered[row : row + 2]
        for (context, question), column in zip(pair, st.columns(len(pair)), strict=True):
            with column:
                ask = partial(_start, view, context, question)
                label = f"{plain(question)}  \n:small[:gray[{plain(context.name)} · {context.mode.title()}]]"
                st.button(
                    label, key=f"starter_{context.id}", width="stretch", wrap=True, on_click=ask
                )
    if view.ws.chat.model.provider == "embedded":
        download = (
            ""
            if embedded.installed()
            else f"{embedded.DOWNLOAD_NOTE} Your first message starts it. "
        )
        better = (
            ""
            if view.owner
            else " For a demo, pick a larger one in Settings: Ollama, or a hosted provider."
        )
        st.info(f"{download}{embedded.TINY_NOTE}{better}", icon=":material/memory:")


def composer(view: View, run: Run | None) -> None:
    with st.bottom.container(gap="xsmall"):
        _switches(view, run)
    # Only a box that places itself makes the page follow the answer as it grows.
    st.chat_input("Ask a question", key=INPUT, on_submit=lambda: view.send(st.session_state[INPUT]))
    with st.bottom:
        _models(view)


def _switches(view: View, run: Run | None) -> None:
    setup = view.chat.setup
    if error := st.session_state.pop("chat_error", None):
        st.error(plain(error), icon=":material/error:")
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        kinds = [kind for kind in COMPARISONS if kind != "models" or not view.owner]
        label = COMPARISONS[setup.compare] if setup.compare else "Side by side"
        with st.popover(
            _lit(label, setup.compare),
            icon=":material/vertical_split:",
            type="tertiary",
            key="chat_sides",
        ):
            st.container(key="chat-menu-sides").radio(
                "Answer the next question in two columns",
                kinds,
                format_func=COMPARISONS.__getitem__,
                **view.bind_switch("compare"),
            )
        label = "Prompt added" if setup.prompt.strip() else "Add a prompt"
        with st.popover(
            _lit(label, setup.prompt.strip()),
            icon=":material/notes:",
            type="tertiary",
            key="chat_added",
        ):
            hint = "Answer in one sentence, and name your source."
            st.container(key="chat-menu-prompt").text_area(
                "Sent after the Push data",
                placeholder=hint,
                width=380,
                **view.bind_switch("prompt"),
            )
        hint = "Serve each context's last good response, and call no API."
        st.toggle("Replay", help=hint, **view.bind_switch("replay"))
        st.space("stretch")
        if run:
            st.button(
                "Stop", icon=":material/stop_circle:", type="primary", on_click=_stop, args=(run,)
            )
        elif st.button("Check all", icon=":material/fact_check:", type="tertiary"):
            dialogs.check_all(view)


def _models(view: View) -> None:
    setup = view.chat.setup
    with (
        st.container(horizontal=True, vertical_alignment="center", key="chat-actions-model"),
        show_errors(),
    ):
        _model(view, view.ws.chat.model)
        if not view.owner and st.button("Change", type="tertiary", icon=":material/tune:"):
            st.switch_page(session.SETTINGS)
        if setup.compare == "models":
            if setup.rival:
                _model(view, setup.rival)
            if st.button("Choose the second model", type="tertiary", icon=":material/tune:"):
                dialogs.choose_rival(view)


def _model(view: View, choice: ModelChoice) -> None:
    where = view.ws.chat.destination(choice)
    icon = ":orange[:material/cloud_upload:]" if where.hosted else ":green[:material/lock:]"
    pending = choice.provider == "embedded" and not embedded.installed()
    download = (
        f" · The next message downloads it ({embedded.DOWNLOAD_BYTES / 1e6:.0f} MB)"
        if pending
        else ""
    )
    text = plain(f"{where.sentence} · {providers.label(choice)}{download}")
    st.markdown(f":small[{icon} :gray[{text}]]", width="content")


def _lit(label: str, on: object) -> str:
    return f":primary[**{label}**]" if on else label


def _start(view: View, context: Context, question: str) -> None:
    if context.id not in view.chat.setup.contexts:
        switch(view.chat.setup, context.id, True)
    view.send(question)


def _stop(run: Run) -> None:
    run.stop()
    run.wait(1)


def _download(view: View, label: str, suffix: str, mime: str) -> None:
    write = partial(view.ws.chat.export, view.chat, suffix, view.money, view.zone)
    name = view.ws.chat.file_name(view.chat, suffix)
    st.download_button(label, write, name, mime, type="tertiary", on_click="ignore")
