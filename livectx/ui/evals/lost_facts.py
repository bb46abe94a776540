"""In the Playground: the cases whose facts the draft would lose."""

from contextlib import suppress

import streamlit as st

from livectx.definition import Context
from livectx.drafts.responses import request_keys
from livectx.errors import LivectxError, UsageError
from livectx.evals import Suite
from livectx.evals.matching import quoted
from livectx.evals.needs import Need
from livectx.ui.evals.desk import count
from livectx.ui.text import plain
from livectx.workspace import Workspace

_MOST_LISTED = 5
_NEEDS = "playground.needs"


def lost_facts(ws: Workspace, context: Context | None) -> None:
    """`context` is the draft. Nothing shows unless a suite has cases with facts in it."""
    saved = ws.by_id(context.id) if context else None
    with st.container():
        if not (context and saved and _sends_the_same(ws, context, saved)):
            return
        losses = ws.tuning.losses(context, _needs(ws, saved))
        checked = count(len(losses.checked), "case")
        more = ""
        if losses.unchecked:
            more = f" Run the suite to check its other {count(len(losses.unchecked), 'case')}."
        if losses.lost:
            lines = [f"**{len(losses.lost):,} of {checked} would lose facts.**{more}"]
            for question, facts in list(losses.lost.items())[:_MOST_LISTED]:
                lines.append(plain(f"{question[:100]} needs {', '.join(map(quoted, facts))}"))
            st.warning("  \n".join(lines), icon=":material/fact_check:")
        elif losses.checked:
            st.caption(f":green[:material/check:] This keeps the facts of {checked}.{more}")


def _sends_the_same(ws: Workspace, draft: Context, saved: Context) -> bool:
    """The recordings answer the saved request only."""
    with suppress(LivectxError):  # the result says what is wrong with the connection
        return request_keys(ws.resolved(draft)) == request_keys(ws.resolved(saved))
    return False


def _needs(ws: Workspace, saved: Context) -> list[Need]:
    """Worked out again only after a call, or a change to a suite or the saved context."""
    suites = [suite for suite in ws.evals.scan()[0] if _uses(ws, suite, saved)]
    latest_call = [call.id for call in ws.log(saved, limit=1)] if suites else []
    source = (ws.env, saved.id, saved.revision, [suite.revision for suite in suites], latest_call)
    known_source, needs = st.session_state.get(_NEEDS, (None, []))
    if source != known_source:
        needs = []
        for suite in suites:
            with suppress(LivectxError):  # the Evals page says what is wrong with it
                needs += ws.tuning.needs(suite, saved)
        st.session_state[_NEEDS] = (source, needs)
    return list(needs)


def _uses(ws: Workspace, suite: Suite, saved: Context) -> bool:
    with suppress(UsageError):
        return saved.id in [context.id for context in ws.tuning.contexts(suite)]
    return False
