"""Choosing, making, changing and deleting a suite."""

from collections.abc import Sequence

import streamlit as st
from msgspec.structs import replace

from livectx.errors import UsageError
from livectx.evals import Suite
from livectx.ui import session
from livectx.ui.evals.desk import clear_desks, count
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.ui.widgets import bound, following
from livectx.workspace import Workspace

_SAMPLE = "samples"
_last_open: dict[str, str] = {}
"""A suite's id, by visitor."""


def choose_suite(ws: Workspace, suites: Sequence[Suite]) -> Suite | None:
    """The one in the address, else the last one that was open."""
    own_first = sorted(suites, key=lambda suite: suite.id == _SAMPLE)
    by_id = {suite.id: suite for suite in own_first}
    wanted = [st.query_params.get("suite"), _last_open.get(session.visitor()), *by_id]
    suite = next((by_id[key] for key in wanted if key in by_id), None)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if suite:
            _show(suite.id)
            st.selectbox(
                "Suite",
                list(by_id),
                format_func=lambda key: by_id[key].name,
                width=320,
                **bound("evals.suite", suite.id, _show),
            )
            if st.button("Edit suite", icon=":material/edit:"):
                _edit(ws, suite.id)
        if st.button("New suite", icon=":material/add:", type="secondary" if suite else "primary"):
            _new(ws)
    if suite:
        st.caption(f"Contexts: {plain(', '.join(suite.contexts)) or 'none'}")
    return suite


def open_next(suite_id: str) -> None:
    """Have the page start at this suite."""
    _last_open[session.visitor()] = suite_id


def _show(suite_id: str) -> None:
    open_next(suite_id)
    if st.query_params.get("suite") != suite_id:
        st.query_params["suite"] = suite_id


@st.dialog("New suite")
def _new(ws: Workspace) -> None:
    made = st.session_state.get("evals.made", 0)
    suite = _form(ws, Suite("", []), f"evals.new.{made}")
    if st.button("Create", type="primary"):
        with show_errors():
            _save(ws, suite)
            st.session_state["evals.made"] = made + 1
            st.rerun()


@st.dialog("Edit suite")
def _edit(ws: Workspace, suite_id: str) -> None:
    with show_errors():
        saved = next((suite for suite in ws.evals.scan()[0] if suite.id == suite_id), None)
        if not saved:
            raise UsageError("This suite was deleted, or its file can no longer be read.")
        suite = _form(ws, saved, f"evals.edit.{suite_id}")
        with st.container(horizontal=True):
            is_saving = st.button("Save", type="primary")
            with st.popover("Delete", type="tertiary"):
                st.markdown(f"Its {count(len(saved.cases), 'case')} and its runs will be gone.")
                is_deleting = st.button("Delete for good")
        if is_saving:
            _save(ws, suite)
            st.rerun()
        if is_deleting:
            ws.tuning.table(saved, session.visitor()).discard()
            ws.evals.delete(saved)
            clear_desks(ws, saved)
            st.rerun()


def _form(ws: Workspace, suite: Suite, key: str) -> Suite:
    names = [context.name for context in sorted(ws.contexts(), key=ws.is_sample)]
    name = st.text_input("Name", **following(f"{key}.name", suite.name))
    contexts = st.multiselect(
        "Contexts",
        list(dict.fromkeys(names + suite.contexts)),
        placeholder="Those that are on for every question",
        **following(f"{key}.contexts", suite.contexts),
    )
    system = st.text_area("System prompt (optional)", **following(f"{key}.system", suite.system))
    return replace(suite, name=name or "", contexts=contexts, system=system or "")


def _save(ws: Workspace, suite: Suite) -> None:
    if not suite.name.strip():
        raise UsageError("Give the suite a name.")
    _show(ws.tuning.add_cases(suite, []).id)
