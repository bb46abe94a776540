"""Where the response in hand comes from: the chosen context, a test call, or its history."""

from contextlib import suppress
from datetime import datetime
from typing import Any

import streamlit as st

from livectx import units
from livectx.call import Result
from livectx.definition import Context
from livectx.drafts import Draft
from livectx.errors import NotFoundError
from livectx.ui import session
from livectx.ui.contexts import state
from livectx.ui.secret_questions import origin_question
from livectx.ui.values import message_input, value_inputs
from livectx.ui.widgets import bound
from livectx.workspace import Workspace

_CHOSEN = "playground.chosen"
_FOLLOWED = "playground.followed"
_REOPENED = "playground.reopened"
_TEST_WANTED = "playground.test_wanted"
_LONGEST_CALL_NUMBER = 17


def opened(ws: Workspace, contexts: list[Context]) -> Draft | None:
    """The draft in the address, else the last one worked on. It stays open if it is deleted."""
    link = (st.query_params.get("context", ""), st.query_params.get("call", ""))
    if link != st.session_state.get(_FOLLOWED):
        _follow_link(ws, *link)
        st.session_state[_FOLLOWED] = link
    latest = session.drafts().latest()
    choices = [st.session_state.get(_CHOSEN)]
    if latest and (latest.saved or latest.changed):
        choices.append(latest.id)
    choices += [context.id for context in contexts[:1]]
    for context_id in filter(None, choices):
        draft = _open(context_id)
        if draft:
            st.session_state[_CHOSEN] = draft.id
            draft.hold_latest()
            return draft
    return None


def _open(context_id: str) -> Draft | None:
    with suppress(NotFoundError):
        draft = session.drafts().open(context_id)
        if not draft.is_new:
            return draft
    return None


def _follow_link(ws: Workspace, context_id: str, number: str) -> None:
    call = _logged(ws, number) if number else None
    if call:
        context_id = call.context_id
    if not context_id:
        return
    draft = _open(context_id)
    if not draft:
        _broken_link("The link names a context that is not saved in this workspace.")
        return
    st.session_state[_CHOSEN] = draft.id
    if call and call.mode == "query":
        _broken_link(f"Call {call.id} was a query, and has no response of its own.")
    elif call and call.ok and not call.response:
        _broken_link(f"The response of call {call.id} is no longer stored.")
    elif call:
        _reopen(draft, call)


def _logged(ws: Workspace, number: str) -> Result | None:
    if number.isdecimal() and len(number) <= _LONGEST_CALL_NUMBER:
        with suppress(NotFoundError):
            return ws.calls.get(int(number))
    _broken_link("The link names a call that is not in the log.")
    return None


def _broken_link(message: str) -> None:
    st.warning(message, icon=":material/link_off:")


def _reopen(draft: Draft, call: Result) -> None:
    """The boxes get new keys, and so show this call's values whatever was typed in them."""
    draft.hold(call)
    st.session_state[_REOPENED] = st.session_state.get(_REOPENED, 0) + 1


def _show(context_id: str) -> None:
    """The address changes only on an action, so that Back leads to where the link was."""
    st.session_state[_CHOSEN] = context_id
    if st.query_params.to_dict() != {"context": context_id}:
        st.query_params.from_dict({"context": context_id})


def choose_context(contexts: list[Context], draft: Draft) -> None:
    names = {context.id: context.name for context in contexts}
    names.setdefault(draft.id, draft.get("name"))
    options = bound("playground.context", draft.id, _show)
    st.selectbox("Context", list(names), format_func=lambda key: names[key], **options)


def history(ws: Workspace, draft: Draft) -> None:
    """The context's stored responses, and the pin for Replay."""
    held, context = draft.fetched, draft.saved
    if not (held and context):
        return
    calls = {call.id: call for call in ws.calls.history(context)}
    calls.setdefault(held.id, held)
    environments = {call.environment for call in calls.values()}
    pins = [
        pin for name in sorted(environments) for pin in ws.in_environment(name).calls.pins(context)
    ]

    def reopen(call_id: int) -> None:
        state.attempt(lambda: _reopen(draft, ws.calls.get(call_id)))
        _show(draft.id)

    st.selectbox(
        "Response",
        list(calls),
        format_func=lambda call_id: _describe(calls[call_id], call_id in pins),
        help="Reopen an earlier response and work on that. Nothing is sent.",
        **bound(f"playground.history.{draft.id}.{pins}", held.id, reopen),
    )
    is_pinned = held.id in pins
    st.button(
        "Unpin" if is_pinned else "Pin for Replay",
        icon=":material/keep_off:" if is_pinned else ":material/keep:",
        disabled=not (held.ok and held.response),
        help="Keeps this response for good, for Replay in Chat. Each set of values has one pin.",
        on_click=state.attempt,
        args=(lambda: ws.calls.unpin(held.id) if is_pinned else ws.calls.pin(context, held.id),),
    )


def _describe(call: Result, is_pinned: bool) -> str:
    when = datetime.fromtimestamp(call.at, session.viewer_zone())
    parts = [
        "Pinned" if is_pinned else "",
        call.environment,
        f"{when:%d %b %H:%M:%S}",
        ", ".join(map(str, call.variables.values()))[:40],
        units.size(call.raw_bytes) if call.ok else call.outcome,
        f"call {call.id}",
    ]
    return " · ".join(filter(None, parts))


def test_row(ws: Workspace, draft: Draft, context: Context | None) -> tuple[dict[str, Any], str]:
    """The values and Test Connection. Returns the values and the user's message."""
    values: dict[str, Any] = {}
    message = ""
    with st.container():
        if context:
            origin_question(ws, context, key="playground")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        known = context or draft.saved
        if known:
            key = f"playground.values.{draft.id}"
            boxes = f"{key}.{st.session_state.get(_REOPENED)}"
            values = value_inputs(known, boxes, draft.values, columns=2)
            message = message_input(known, key)
        # A button is true for one run only, and typing can end that run before it gets here.
        st.button(
            "Test Connection",
            type="primary",
            icon=":material/bolt:",
            key="playground.test",
            on_click=st.session_state.update,
            args=({_TEST_WANTED: draft.id},),
        )
    if st.session_state.pop(_TEST_WANTED, None) == draft.id and not draft.is_gone:
        state.attempt(lambda: draft.start_test(values, message))
        if "call" in st.query_params:
            _show(draft.id)
    return values, message
