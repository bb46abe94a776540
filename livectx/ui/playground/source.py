"""Where the response in hand comes from: the chosen context, a test call, or the context's history."""

from datetime import datetime

import streamlit as st

from livectx import units
from livectx.call import Result
from livectx.definition import Context
from livectx.errors import NotFoundError
from livectx.ui.playground.bench import Bench, bench_for
from livectx.ui.session import showing, viewer_zone
from livectx.ui.shell import show_errors
from livectx.workspace import Workspace

_CHOSEN = "playground.context"
_LINKED = "playground.linked"


def follow_link(ws: Workspace, contexts: dict[str, Context]) -> None:
    """Open what the address names: `context=ID`, `call=NUMBER` or both."""
    wanted, number = st.query_params.get("context"), st.query_params.pop("call", None)
    if number:
        try:
            call = ws.logged(int(number) if number.isdecimal() and len(number) < 18 else 0)
        except NotFoundError:
            st.warning("The link names a call that is not in the log.", icon=":material/link_off:")
        else:
            wanted = call.context_id
            if wanted in contexts:
                bench_for(ws, contexts[wanted]).hold(call if call.response or not call.ok else None)
                if call.ok and not call.response:
                    st.warning(
                        f"The response of call {call.id} is no longer stored.",
                        icon=":material/link_off:",
                    )
    if wanted and (number or wanted != st.session_state.get(_LINKED)):
        if wanted in contexts:
            st.session_state[_CHOSEN] = wanted
        else:
            st.warning(
                "The link names a context that is not saved in this workspace.",
                icon=":material/link_off:",
            )


def choose_context(contexts: dict[str, Context]) -> Context:
    if st.session_state.get(_CHOSEN) not in contexts:
        st.session_state[_CHOSEN] = next(iter(contexts))
    chosen = st.selectbox(
        "Context",
        list(contexts),
        format_func=lambda id: contexts[id].name,
        key=_CHOSEN,
        persist_state="session",
    )
    st.session_state[_LINKED] = chosen
    if st.query_params.get("context") != chosen:
        st.query_params["context"] = chosen
    return contexts[chosen]


def open_latest(bench: Bench) -> None:
    """With nothing in hand, take the newest stored response."""
    if not bench.fetched:
        calls = bench.ws.history(bench.saved)
        bench.hold(bench.ws.logged(calls[0].id) if calls else None)


def history(bench: Bench) -> None:
    """The context's stored responses, and the pin for Replay."""
    if not bench.fetched:
        return
    ws, context = bench.ws, bench.saved
    calls = {call.id: call for call in ws.history(context)}
    held = bench.fetched
    pinned = ws.pins(context)
    calls.setdefault(held.id, held)
    key = f"playground.history.{context.id}.{pinned}"
    st.selectbox(
        "Response",
        list(calls),
        format_func=lambda id: _describe(calls[id], id in pinned),
        **showing(key, held.id),
        on_change=lambda: bench.hold(ws.logged(st.session_state[key])),
        help="Reopen an earlier response and work on that. Nothing is sent.",
    )
    if st.button(
        "Unpin" if held.id in pinned else "Pin for Replay",
        icon=":material/keep_off:" if held.id in pinned else ":material/keep:",
        disabled=not (held.ok and held.response and held.context_id == context.id),
        help="In Chat, Replay serves the pinned response when it has none for the exact values. It is kept for good.",
    ):
        with show_errors():
            if held.id in pinned:
                ws.unpin(held.id)
            else:
                ws.pin(context, held.id)
            st.rerun()


def _describe(call: Result, pinned: bool) -> str:
    when = datetime.fromtimestamp(call.at, viewer_zone())
    values = ", ".join(map(str, call.variables.values()))[:40]
    size = units.size(call.raw_bytes) if call.ok else call.outcome
    return " · ".join(
        filter(None, ["Pinned" * pinned, f"{when:%d %b %H:%M:%S}", values, size, f"call {call.id}"])
    )
