"""The questions and their answers, and the answer that is being written."""

from functools import partial

import streamlit as st

from livectx.chat import markup
from livectx.chat.run import Ask, Run
from livectx.errors import LivectxError
from livectx.store.chat_records import Call, Reply
from livectx.ui.chat.dialogs import what_the_model_saw
from livectx.ui.chat.state import View
from livectx.ui.text import plain

_TURNS_SHOWN = 6
_DATA_SHOWN = 2_000


def shown_turns(view: View) -> list[list[Reply]]:
    """The latest turns only, so that a long conversation is as quick as a short one."""
    return view.ws.chat.turns(
        view.chat.id, st.session_state.get(f"turns_{view.chat.id}", _TURNS_SHOWN)
    )


def transcript(view: View, turns: list[list[Reply]], run: Run | None) -> None:
    if hidden := turns[0][0].turn - 1:
        more = partial(
            st.session_state.update, {f"turns_{view.chat.id}": len(turns) + 4 * _TURNS_SHOWN}
        )
        st.button(
            f"Show earlier questions ({hidden:,})",
            type="tertiary",
            icon=":material/history:",
            on_click=more,
        )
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
            if reply.state == "running" and activity and activity.fraction is not None:
                st.progress(activity.fraction, plain(activity.text))
            elif reply.state == "running" and activity and activity.text and not asks:
                st.caption(f":shimmer[{plain(activity.text)}…]")
    for ask in asks:
        _ask(ask)


def _ask(ask: Ask) -> None:
    with st.container(border=True, key=f"ask-{ask.id}"):
        st.markdown(
            f":orange[:material/{'lock' if ask.kind == 'consent' else 'front_hand'}:] {plain(ask.question)}"
        )
        st.code(ask.detail, language=None, wrap_lines=True)
        with st.container(horizontal=True):
            st.button(
                ask.yes, key=f"yes_{ask.id}", type="primary", on_click=ask.decide, args=(True,)
            )
            st.button(ask.no, key=f"no_{ask.id}", on_click=ask.decide, args=(False,))


def _actions(view: View, reply: Reply, *, can_retry: bool) -> None:
    with st.container(horizontal=True, gap="medium", key=f"chat-actions-{reply.id}"):
        if st.button(
            "What the model saw",
            key=f"saw_{reply.id}",
            type="tertiary",
            icon=":material/visibility:",
        ):
            what_the_model_saw(view, reply)
        good = [
            call
            for call in reply.calls
            if call.result and call.result.ok and not call.result.replayed
        ]
        if good and not view.owner:
            st.button(
                "Pin for Replay",
                key=f"pin_{reply.id}",
                type="tertiary",
                icon=":material/keep:",
                help="Keep these responses for good. Replay serves them when it has none for the model's arguments.",
                on_click=_pin,
                args=(view, good),
            )
        if can_retry:
            retry = partial(view.send, reply.question, again=True)
            st.button(
                "Retry",
                key=f"retry_{reply.id}",
                type="tertiary",
                icon=":material/refresh:",
                on_click=retry,
            )
    if (
        can_retry
        and not view.chat.setup.replay
        and any(_is_recorded_failure(view, call) for call in reply.calls)
    ):
        st.caption(
            "An earlier response is stored. To answer from it, turn on Replay and press Retry."
        )


def _is_recorded_failure(view: View, call: Call) -> bool:
    if not (call.result and call.result.outcome == "failed"):
        return False
    context = view.ws.by_id(call.context_id)
    return bool(context and any(earlier.ok for earlier in view.ws.history(context)))


def _pin(view: View, calls: list[Call]) -> None:
    for call in {call.context_id: call for call in calls}.values():
        if call.result and (context := view.ws.by_id(call.context_id)):
            try:
                view.ws.pin(context, call.result.id)
                st.toast(plain(f"Pinned this response of {context.name}."), icon=":material/keep:")
            except LivectxError as error:
                st.toast(plain(f"{context.name}: {error}"), icon=":material/error:")
