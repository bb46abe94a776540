"""A demo on the builder's Chat page: edit it, rehearse it, serve it and report on it."""

import shlex
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st
from msgspec.structs import replace

from livectx.chat import links, markup, wording
from livectx.definition import Context, inputs
from livectx.demos import Demo, Finding, values
from livectx.language import LANGUAGES
from livectx.ui.chat.sidebar import value_box
from livectx.ui.chat.state import View
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.ui.widgets import bound, number_box

_MARKS = {
    "ok": ":green[:material/check_circle:]",
    "warning": ":orange[:material/warning:]",
    "failed": ":red[:material/error:]",
}


def listing(view: View, opened: Demo | None) -> None:
    """For the sidebar."""
    demos, broken = view.ws.demos.scan()
    if not demos and not broken:
        return
    st.subheader("Demos", anchor=False)
    with st.container(gap=None, key="chat-list-demos"):
        for demo in demos:
            label = f":primary[**{plain(demo.name)}**]" if demo == opened else plain(demo.name)
            show = partial(view.open_demo, demo)
            st.button(label, key=f"demo_{demo.id}", type="tertiary", wrap=False, on_click=show)
    for file in broken:
        st.warning(plain(f"demos/{file}"), icon=":material/warning:")


def panel(view: View, demo: Demo) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.subheader(plain(demo.name), anchor=False, wrap=False, width="stretch")
        if st.button("Try it in a chat", icon=":material/forum:", type="tertiary"):
            with show_errors():
                view.open(view.ws.chat.new(view.ws.demos.setup(demo)))
                st.rerun()
        if st.button("Delete", icon=":material/delete:", type="tertiary"):
            _delete(view, demo)
    if view.problem:
        st.error(plain(str(view.problem)), icon=":material/error:")
    form, steps = st.columns(2, gap="large")
    with form:
        _form(view, demo)
    with steps, show_errors():
        view.ws.demos.setup(demo)  # raises if it cannot be given
        st.markdown("#### 1. Rehearse", anchors=False)
        findings = _rehearsal(view, demo)
        st.markdown("#### 2. Present", anchors=False)
        st.caption(
            "Run this, and open the address that it prints. Later edits need no restart. "
            "In a clone, `./run` stands for `livectx`."
        )
        environment = ["--env", view.ws.env] if view.ws.env else []
        st.code(shlex.join(["livectx", "--demo", demo.name, *environment]), "sh", wrap_lines=True)
        st.markdown("#### 3. Send the report", anchors=False)
        _report(view, demo, findings)


def _form(view: View, demo: Demo) -> None:
    def field(name: str, value: object, read: Callable[[Any], object] | None = None) -> Any:
        def store(new: object) -> None:
            _edit(view, demo, lambda latest: replace(latest, **{name: read(new) if read else new}))

        return bound(f"demo_{name}.{demo.id}", value, store)

    with st.container(horizontal=True):
        st.text_input("Name", **field("name", demo.name))
        st.selectbox(
            "The audience's language",
            list(LANGUAGES),
            format_func=LANGUAGES.__getitem__,
            width=180,
            **field("language", demo.language),
        )
    _contexts(view, demo)
    lines = "\n".join(" ".join(question.splitlines()) for question in demo.questions)
    st.text_area("Starters, one to a line", height=140, **field("questions", lines, str.splitlines))
    st.text_area("System prompt", height=140, **field("system", demo.system))
    st.caption(plain(f"Each change is saved at once, in demos/{demo.id}.toml."))


def _contexts(view: View, demo: Demo) -> None:
    demos = view.ws.demos

    def choose(names: list[str]) -> None:
        _edit(view, demo, lambda latest: demos.with_contexts(latest, names))

    def keep(context: Context, name: str, value: object) -> None:
        _edit(view, demo, lambda latest: values.with_value(latest, context, name, value))

    names = dict.fromkeys([*demo.contexts, *(context.name for context in view.ws.contexts())])
    st.multiselect("Contexts", list(names), **bound(f"demo_on.{demo.id}", demo.contexts, choose))
    for context in demos.pushed(demo):
        given = values.of(demo, context)
        for item in inputs(context):
            key = f"demo_value.{demo.id}.{context.id}.{item.name}"
            label = f"{item.name} ({context.name})"
            value_box(item, label, key, given.get(item.name), partial(keep, context, item.name))
    if demos.with_contexts(demo, demo.contexts) != demo:
        st.button("Remove the unused values", on_click=partial(choose, demo.contexts))


def _edit(view: View, demo: Demo, change: Callable[[Demo], Demo]) -> None:
    """Change the file as it is now, so that what was edited elsewhere stays."""
    with view.reporting():
        view.ws.demos.save(change(view.ws.demos.by_id(demo.id) or demo))


def _rehearsal(view: View, demo: Demo) -> list[Finding]:
    st.caption("Asks each starter as a visitor would, and pins the responses for Replay.")
    place = st.empty()
    if place.button("Rehearse", icon=":material/play_arrow:", type="primary"):
        with place.container():
            bar = st.empty()
            st.button("Stop", icon=":material/stop_circle:")  # any click ends this run

        def progress(answered: int) -> None:
            total = len(demo.questions)
            bar.progress(answered / total, f"Asking starter {answered + 1} of {total}")

        with show_errors():
            view.ws.demos.rehearse(demo, progress)
            st.rerun()
    findings = view.ws.demos.rehearsal(demo)
    if findings:
        _verdict(view, findings)
    with st.container(gap="xsmall"):
        for finding in findings:
            _finding(finding)
    return findings


def _verdict(view: View, findings: list[Finding]) -> None:
    levels = {finding.level for finding in findings}
    asked = [finding.reply.asked for finding in findings if finding.reply]
    when = f"Rehearsed {wording.moment(max(asked), view.zone)}." if asked else ""
    if "failed" in levels:
        st.error(f"Not ready. {when}")
    elif "warning" in levels:
        st.warning(f"Nothing failed, but see below. {when}")
    else:
        st.success(f"Nothing failed. Check that each answer is right. {when}")


def _finding(finding: Finding) -> None:
    label = f"{_MARKS[finding.level]} {plain(finding.subject)}"
    with st.expander(label, expanded=bool(finding.problems)):
        for problem in finding.problems:
            st.caption(plain(problem))
        if finding.reply:
            answer = markup.answer(finding.reply.answer, links.in_sources([[finding.reply]]))
            st.html(f'<div class="lc">{answer}</div>')


def _report(view: View, demo: Demo, findings: list[Finding]) -> None:
    held = {chat.id: chat for chat in view.ws.demos.conversations(demo)}
    is_rehearsed = any(finding.reply for finding in findings)
    choices = ["", *held] if is_rehearsed else list(held)
    if not choices:
        st.caption("It needs answers. Rehearse or present the demo first.")
        return

    def describe(chat_id: str) -> str:
        chat = held.get(chat_id)
        return f"{wording.moment(chat.updated, view.zone)}: {chat.title}" if chat else "Rehearsal"

    with st.container(horizontal=True):
        chosen = st.selectbox("Answers from", choices, format_func=describe, key=f"from.{demo.id}")
        volume = number_box("Questions a day", "demo_volume", 1000, least=1, width=140)
    data = st.checkbox("Include the sources' data")
    write = partial(
        view.ws.demos.report,
        demo,
        held.get(chosen),
        messages_per_day=volume.read() or 1000,
        data=data,
        zone=view.zone,
    )
    name = wording.file_name(demo.name, ".html")
    icon = ":material/download:"
    st.download_button(
        "Download the report", write, name, "text/html", icon=icon, on_click="ignore"
    )
    st.caption(f"Amounts are in {plain(view.money.currency)}, the currency in Settings.")


@st.dialog("Delete the demo?")
def _delete(view: View, demo: Demo) -> None:
    st.markdown(f"**{plain(demo.name)}** and its audience's conversations will be gone for good.")
    with st.container(horizontal=True), show_errors():
        if st.button("Delete for good", type="primary"):
            view.ws.demos.delete(demo)
            view.open(view.chat)
            st.rerun()
        if st.button("Keep it"):
            st.rerun()
