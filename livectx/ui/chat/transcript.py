"""The questions and their answers, and the answer that is being written."""

from functools import partial
from typing import Any

import streamlit as st

from livectx.chat import Call, OpenAsk, Reply, Run, markup
from livectx.errors import LivectxError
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


def transcript(view: View, turns: list[list[Reply]], run: Run | None) -> None:
    hidden = turns[0][0].turn - 1
    if hidden:
        count = len(turns) + 4 * _TURNS_SHOWN
        more = partial(st.session_state.update, {f"turns_{view.chat.id}": count})
        label = f"Show earlier questions ({hidden:,})"
        st.button(label, type="tertiary", icon=":material/history:", on_click=more)
    for replies in turns:
        with st.container(key=f"turn-{replies[0].turn}"):
            st.html(markup.question(replies[0].question))
            if run and replies[0].turn == run.replies[0].turn:
                _live(view, run)
                continue
            for reply, column in zip(replies, _columns(replies), strict=True):
                with column, st.container(gap="xsmall"):
                    st.html(markup.reply(reply, view.money, view.zone, _DATA_SHOWN))
                    _actions(view, reply, can_retry=not run and reply is turns[-1][-1])
    show_the_end("question", f"{view.chat.id} {view.chat.updated}")


def _columns(replies: list[Reply]) -> list[st.delta_generator.DeltaGenerator]:
    return list(st.columns(len(replies), border=True)) if len(replies) > 1 else [st.container()]


@st.fragment(run_every=0.3)
def _live(view: View, run: Run) -> None:
    """Only watches: the reply goes on whatever happens to this page."""
    if run.done:
        st.rerun()
    asks = run.asks
    for reply, column in zip(run.replies, _columns(run.replies), strict=True):
        with column, st.container(gap="xsmall"):
            st.html(markup.reply(reply, view.money, view.zone, _DATA_SHOWN))
            activity = run.activities.get(reply.id)
            if reply.state != "running" or not activity:
                continue
            if activity.fraction is not None:
                st.progress(activity.fraction, plain(activity.text))
            elif not asks:
                st.caption(f":shimmer[{plain(activity.text)}…]")
    for ask in asks:
        _ask(ask)
    if asks:
        show_the_end("ask", asks[-1].id)


def _ask(ask: OpenAsk) -> None:
    icon = "lock" if ask.kind == "consent" else "front_hand"
    with st.container(border=True, key=f"ask-{ask.id}"):
        st.markdown(f":orange[:material/{icon}:] {plain(ask.question)}")
        st.code(ask.detail, language=None, wrap_lines=True)
        with st.container(horizontal=True):
            allow, refuse = partial(ask.decide, True), partial(ask.decide, False)
            st.button(ask.yes, key=f"yes_{ask.id}", type="primary", on_click=allow)
            st.button(ask.no, key=f"no_{ask.id}", on_click=refuse)


def _actions(view: View, reply: Reply, *, can_retry: bool) -> None:
    def action(label: str, icon: str, **options: Any) -> bool:
        key = f"{icon}_{reply.id}"
        return st.button(label, key=key, type="tertiary", icon=f":material/{icon}:", **options)

    with st.container(horizontal=True, gap="medium", key=f"chat-actions-{reply.id}"):
        if action("What the model saw", "visibility"):
            what_the_model_saw(view, reply)
        pinnable = [call for call in reply.calls if _can_be_pinned(call)]
        if pinnable and not view.visitor:
            pin = partial(_pin, view, pinnable)
            action("Pin for Replay", "keep", help=_PIN_HELP, on_click=pin)
        if reply.state == "done" and not view.visitor and action("Save as case", "fact_check"):
            save_as_case(view, reply)
        if can_retry:
            action("Retry", "refresh", on_click=partial(view.send, reply.question, reply))
    could_replay = can_retry and not view.chat.setup.replay
    if could_replay and any(_is_recorded_failure(view, call) for call in reply.calls):
        st.caption(
            "An earlier response is stored. To answer from it, turn on Replay and press Retry."
        )


def _can_be_pinned(call: Call) -> bool:
    return not call.code and call.result is not None and call.result.outcome in ("ok", "cached")


def _is_recorded_failure(view: View, call: Call) -> bool:
    if call.code or not call.result or call.result.outcome != "failed":
        return False
    context = view.ws.by_id(call.context_id)
    return bool(context and any(earlier.ok for earlier in view.ws.calls.history(context)))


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
