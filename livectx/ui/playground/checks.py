"""Saving and running a context's checks."""

from typing import Any

import msgspec
import streamlit as st

from livectx import units
from livectx.call import Result
from livectx.checks import CheckResult
from livectx.definition import Check, Context
from livectx.definition.values import as_text
from livectx.drafts import Draft
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.ui.widgets import following, number_box
from livectx.workspace import Workspace


def checks_panel(
    ws: Workspace, draft: Draft, values: dict[str, Any], result: Result | None
) -> None:
    context = draft.saved
    st.caption(
        "A check calls the saved context. It fails if the call does, if a text is missing or if "
        "the result has grown too large. `livectx check` runs them in CI."
    )
    if not context:
        return
    last_run = f"playground.checked.{context.id}"
    with st.container():
        if context.checks and st.button("Run checks", icon=":material/checklist:"):
            with st.spinner("Running the checks"), show_errors():
                st.session_state[last_run] = (context.revision, ws.check(context))
        if context.checks and draft.changed:
            st.caption("Your unsaved changes are not part of the checks.")
        revision, outcomes = st.session_state.get(last_run, (None, []))
        for number in range(len(context.checks)):
            _row(ws, context, number, outcomes[number] if revision == context.revision else None)
    _new_check(ws, context, values, result)


def _row(ws: Workspace, context: Context, number: int, outcome: CheckResult | None) -> None:
    text = plain(_describe(context.checks[number]))
    if outcome and outcome.ok:
        text = f":green-badge[Passed] {text}"
    elif outcome:
        text = f":red-badge[Failed] {text}  \n{plain(outcome.problem or '')}"
    key = f"playground.check.{context.revision}.{number}"
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(text, width="stretch")
        with st.popover("Remove", type="tertiary", key=key):
            if st.button("Remove this check", key=f"{key}.remove"):
                with show_errors():
                    _store(ws, context, context.checks[:number] + context.checks[number + 1 :])


def _new_check(
    ws: Workspace, context: Context, values: dict[str, Any], result: Result | None
) -> None:
    key = f"playground.new_check.{context.id}"
    with st.container(border=True):
        st.markdown(f"**New check** &nbsp; :gray[{plain(_values(values))}]")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            contains = st.text_input("The result contains", **following(f"{key}.contains", ""))
            most = number_box(
                "At most (tokens)",
                f"{key}.most",
                None,
                whole=True,
                least=1,
                placeholder=f"Now {result.tokens}" if result and result.ok else "No limit",
                width=170,
            )
            is_saving = st.button("Save check")
        if is_saving:
            with show_errors():
                check = Check(values, contains or "", most.read() or 0)
                if check not in context.checks:
                    _store(ws, context, [*context.checks, check])


def _store(ws: Workspace, context: Context, checks: list[Check]) -> None:
    ws.update(context, checks=msgspec.to_builtins(checks))
    st.rerun()


def _describe(check: Check) -> str:
    wants = []
    if check.contains:
        wants.append(f"contains “{check.contains}”")
    if check.max_tokens:
        wants.append(f"at most {units.tokens(check.max_tokens)}")
    return f"{_values(check.variables)}: {', '.join(wants) or 'succeeds'}"


def _values(values: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {as_text(value)}" for name, value in values.items()) or "No values"
