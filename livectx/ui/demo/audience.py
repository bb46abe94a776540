"""The page that `livectx --demo` serves. Its every word goes through the demo's language."""

import logging
from functools import partial
from html import escape
from typing import Literal

import streamlit as st
from msgspec.structs import replace

from livectx.chat import OpenAsk, Reply, Run, Setup
from livectx.chat.links import Links
from livectx.definition.values import as_text
from livectx.demos import Demo, plain
from livectx.engine.events import Working
from livectx.errors import ConflictError, LivectxError
from livectx.language import Language
from livectx.store.chat_records import Comparison
from livectx.ui import session, text
from livectx.ui.chat import browser, frame, sidebar
from livectx.ui.chat.state import View
from livectx.ui.chat.transcript import Transcript, shown_turns
from livectx.ui.demo.served import served_demo, served_language

_DATA_SHOWN = 4_000


class _DemoView(View):
    def prepare(self) -> None:
        """Whatever is stored or the browser sends, a visitor chooses only these two switches."""
        chosen = self.chat.setup
        compare: Comparison = "contexts" if chosen.compare else ""
        setup = self.ws.demos.setup(served_demo())
        self.chat.setup = replace(setup, replay=chosen.replay, compare=compare)


class _PlainTranscript(Transcript):
    def html(self, reply: Reply, links: Links) -> str:
        return _writer(self.view.language).reply(reply, links)

    def activity(self, activity: Working) -> str:
        _ = self.view.language.gettext
        return _("Working on the answer") if activity.fraction is None else _("Preparing the AI")

    def ask(self, ask: OpenAsk) -> tuple[str, str]:
        """A visitor is asked only to approve calls."""
        _ = self.view.language.gettext
        assert ask.call
        question = _("This request needs your approval: {source}.")
        sentences = [question.format(source=ask.call.context)]
        if ask.may_leak:
            sentences.append(_("It could carry internal data to another service."))
        if ask.is_repeat:
            sentences.append(_("One was already sent there in this conversation."))
        st.markdown(f":orange[:material/front_hand:] {text.plain(' '.join(sentences))}")
        for name, value in ask.call.variables.items():
            st.markdown(f":gray[{text.plain(name)}:] {text.plain(as_text(value))}")
        with st.expander(_("Details")):
            st.html(f'<div class="lc"><pre>{escape(ask.detail)}</pre></div>')
        return _("Approve"), _("Decline")

    def builder_actions(self, reply: Reply) -> None:
        pass


def page() -> None:
    language = served_language()
    _ = language.gettext
    try:
        _draw(served_demo(), language)
    except Exception as error:
        logging.getLogger(__name__).debug("The demo's page failed", exc_info=True)
        # A foreign message could hold a secret.
        details = str(error) if isinstance(error, LivectxError) else type(error).__name__
        browser.prepare(wide=False)
        _problem(language, _("The demo is not available at the moment."), details)


def _draw(demo: Demo, language: Language) -> None:
    _ = language.gettext
    st.set_page_config(page_title=demo.name)
    ws = session.workspace()
    ws.demos.setup(demo)  # raises if it cannot be given
    owner = ws.demos.owner(demo, session.visitor())
    view = _DemoView.current(ws, owner, language)
    run = ws.chat.running(view.chat.id)
    turns = shown_turns(view)
    browser.prepare(wide=any(len(replies) > 1 for replies in turns))
    with st.sidebar:
        _sidebar(view, demo)
    with st.container():
        if turns:
            st.subheader(text.plain(demo.name), anchor=False)
            _PlainTranscript(view).draw(turns, run)
        else:
            _welcome(view, demo)
        if not run:
            _starters(view, demo, turns)
    with st.bottom.container(gap="xsmall"):
        _above_the_box(view, run)
    frame.question_box(view)
    with st.bottom:
        st.caption(text.plain(plain.destination(ws.models.get().destination(), language)))


def _sidebar(view: View, demo: Demo) -> None:
    _ = view.language.gettext
    sidebar.new_chat(view)
    contexts = view.ws.demos.contexts(demo)
    if contexts:
        st.subheader(_("Sources"), anchor=False)
        lines = [f":gray[:material/database:] {text.plain(one.name)}" for one in contexts]
        st.markdown("  \n".join(lines))
        compared = view.bind("compare", bool(view.chat.setup.compare), _set_comparison)
        st.toggle(_("Compare with the AI alone"), **compared)
        st.toggle(_("Use recorded data"), **view.bind_switch("replay"))
    sidebar.conversations(view)


def _set_comparison(setup: Setup, is_on: bool) -> None:
    setup.compare = "contexts" if is_on else ""


def _welcome(view: View, demo: Demo) -> None:
    _ = view.language.gettext
    st.space("large")
    st.title(text.plain(demo.name), anchor=False, text_alignment="center")
    invitation = _("Ask a question. Each answer shows the sources that it rests on.")
    st.markdown(f":gray[{invitation}]", text_alignment="center")
    model = view.ws.models.get()
    if model.caution:
        caution = _("This demo uses a very small AI model, which can misread data.")
        st.caption(caution, text_alignment="center")


def _starters(view: View, demo: Demo, turns: list[list[Reply]]) -> None:
    """Those still to be asked stay at hand, so that a presenter can go through them."""
    asked = {replies[0].question for replies in view.ws.chat.turns(view.chat.id)} if turns else ()
    alignment: Literal["left", "center"] = "left" if turns else "center"
    with st.container(horizontal=True, horizontal_alignment=alignment):
        for question in demo.questions:
            if question not in asked:
                ask = partial(view.send, question)
                st.button(text.plain(question), key=f"starter_{question}", wrap=True, on_click=ask)


def _above_the_box(view: View, run: Run | None) -> None:
    _ = view.language.gettext
    error = view.problem
    if isinstance(error, ConflictError):
        st.warning(_("Please wait for the current answer, and then try again."))
    elif error:
        _problem(view.language, _("That did not work. Please try again."), str(error))
    if view.chat.setup.replay:
        recorded = _("Answers now use data that was recorded earlier, not live data.")
        st.warning(recorded, icon=":material/history:")
    if run:
        with st.container(horizontal_alignment="right"):
            frame.stop_button(view, run)


def _problem(language: Language, sentence: str, details: str) -> None:
    st.html(f'<div class="lc">{_writer(language).problem(sentence, details)}</div>')


def _writer(language: Language) -> plain.Writer:
    return plain.Writer(language, session.viewer_zone(), _DATA_SHOWN)
