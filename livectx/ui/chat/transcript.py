"""The questions and their answers, and the answer that is being written."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from livectx.chat import Call, OpenAsk, Reply, Run, markup
from livectx.chat.links import Links, in_sources
from livectx.engine.events import Working
from livectx.errors import ConflictError, LivectxError
from livectx.ui.chat.browser import show_the_end
from livectx.ui.chat.dialogs import what_the_model_saw
from livectx.ui.chat.state import View
from livectx.ui.evals.save_as_case import save_as_case
from livectx.ui.text import plain

_TURNS_SHOWN = 6
_DATA_SHOWN = 2_000
_PIN_HELP = (
    "Keep these responses for good, one for each set of values. "
    "Replay also serves one when it has none for the model's arguments."
)


def shown_turns(view: View) -> list[list[Reply]]:
    """The latest turns only, so that a long conversation is as quick as a short one."""
    count = st.session_state.get(f"turns_{view.chat.id}", _TURNS_SHOWN)
    return view.ws.chat.turns(view.chat.id, count)


@dataclass
class Transcript:
    """As the builder reads it. An audience's overrides the public methods but `draw`."""

    view: View

    def draw(self, turns: list[list[Reply]], run: Run | None) -> None:
        view = self.view
        _ = view.language.gettext
        hidden = turns[0][0].turn - 1
        if hidden:
            count = len(turns) + 4 * _TURNS_SHOWN
            more = partial(st.session_state.update, {f"turns_{view.chat.id}": count})
            label = _("Show earlier questions ({count})").format(count=view.language.number(hidden))
            st.button(label, type="tertiary", icon=":material/history:", on_click=more)
        links = in_sources(turns)
        for replies in turns:
            with st.container(key=f"turn-{replies[0].turn}"):
                st.html(markup.question(replies[0].question))
                if run and replies[0].turn == run.replies[0].turn:
                    st.fragment(self._live, run_every=0.3)(run)
                    continue
                for reply, column in zip(replies, _columns(replies), strict=True):
                    with column, st.container(gap="xsmall"):
                        st.html(self.html(reply, links))
                        self._actions(reply, can_retry=not run and reply is turns[-1][-1])
        if not run and not view.chat.setup.replay:
            self._offer_replay(turns[-1])
        show_the_end("question", f"{view.chat.id} {view.chat.updated}")

    def html(self, reply: Reply, links: Links) -> str:
        return markup.reply(reply, self.view.money, self.view.zone, links, _DATA_SHOWN)

    def activity(self, activity: Working) -> str:
        return activity.text

    def ask(self, ask: OpenAsk) -> tuple[str, str]:
        """Draw the question, and give the labels of yes and no."""
        icon = "lock" if ask.kind == "consent" else "front_hand"
        st.markdown(f":orange[:material/{icon}:] {plain(ask.question)}")
        st.code(ask.detail, language=None, wrap_lines=True)
        return ask.yes, ask.no

    def builder_actions(self, reply: Reply) -> None:
        if _action(reply, "What the model saw", "visibility"):
            what_the_model_saw(self.view, reply)
        if self.view.visitor:
            return
        pinnable = [call for call in reply.calls if _can_be_pinned(call)]
        if pinnable:
            pin = partial(_pin, self.view, pinnable)
            _action(reply, "Pin for Replay", "keep", help=_PIN_HELP, on_click=pin)
        if reply.state == "done" and _action(reply, "Save as case", "fact_check"):
            save_as_case(self.view, reply)

    def _live(self, run: Run) -> None:
        """Only watches: the reply goes on whatever happens to this page."""
        if run.done:
            if isinstance(self.view.problem, ConflictError):
                self.view.forget_problem()
            st.rerun()
        asks = run.asks
        for reply, column in zip(run.replies, _columns(run.replies), strict=True):
            with column, st.container(gap="xsmall"):
                st.html(self.html(reply, Links()))
                activity = run.activities.get(reply.id)
                if reply.state != "running" or not activity:
                    continue
                doing = plain(self.activity(activity))
                if activity.fraction is not None:
                    st.progress(activity.fraction, doing)
                elif not asks:
                    st.caption(f":shimmer[{doing}…]")
        for ask in asks:
            self._ask_with_buttons(ask)
        if asks:
            show_the_end("ask", asks[-1].id)

    def _ask_with_buttons(self, ask: OpenAsk) -> None:
        with st.container(border=True, key=f"ask-{ask.id}"):
            yes, no = self.ask(ask)
            with st.container(horizontal=True):
                allow, refuse = partial(ask.decide, True), partial(ask.decide, False)
                st.button(yes, key=f"yes_{ask.id}", type="primary", on_click=allow)
                st.button(no, key=f"no_{ask.id}", on_click=refuse)

    def _actions(self, reply: Reply, *, can_retry: bool) -> None:
        _ = self.view.language.gettext
        with st.container(horizontal=True, gap="medium", key=f"chat-actions-{reply.id}"):
            self.builder_actions(reply)
            if can_retry:
                retry = partial(self.view.send, reply.question, reply)
                _action(reply, _("Retry"), "refresh", on_click=retry)

    def _offer_replay(self, replies: list[Reply]) -> None:
        _ = self.view.language.gettext
        if any(map(self.view.ws.chat.could_replay, replies)):
            replay = partial(self.view.send, replies[-1].question, replies[-1], replay=True)
            label = _("Answer from recorded data")
            st.button(label, type="primary", icon=":material/history:", on_click=replay)


def _columns(replies: list[Reply]) -> list[st.delta_generator.DeltaGenerator]:
    return list(st.columns(len(replies), border=True)) if len(replies) > 1 else [st.container()]


def _action(reply: Reply, label: str, icon: str, **options: Any) -> bool:
    key = f"{icon}_{reply.id}"
    return st.button(label, key=key, type="tertiary", icon=f":material/{icon}:", **options)


def _can_be_pinned(call: Call) -> bool:
    return not call.code and call.result is not None and call.result.outcome in ("ok", "cached")


def _pin(view: View, calls: list[Call]) -> None:
    for call in calls:
        context = view.ws.by_id(call.context_id)
        if not context or not call.result:
            continue
        subject = f"{context.name} for {call.arguments}" if call.variables else context.name
        try:
            view.ws.calls.pin(context, call.result.id)
        except LivectxError as error:
            st.toast(plain(f"{subject}: {error}"), icon=":material/error:")
        else:
            st.toast(plain(f"Pinned this response of {subject}."), icon=":material/keep:")
