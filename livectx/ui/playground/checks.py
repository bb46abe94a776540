"""Saving and running a context's checks."""

from typing import Any

import msgspec
import streamlit as st

from livectx import units
from livectx.call import Result
from livectx.checks import CheckResult
from livectx.definition import Check
from livectx.definition.values import as_text
from livectx.ui.playground.bench import Bench
from livectx.ui.shell import show_errors
from livectx.ui.text import plain


def checks_panel(bench: Bench, values: dict[str, Any], result: Result | None) -> None:
    context = bench.saved
    st.caption(
        "A check calls the saved context and fails if the call does, if a text is missing or if the result has grown "
        "too large. `livectx check` runs them in CI."
    )
    ran = f"playground.checked.{context.id}"
    with st.container():
        if context.checks and st.button("Run checks", icon=":material/checklist:"):
            with st.spinner("Running the checks"):
                st.session_state[ran] = (context.revision, bench.ws.check(context))
        if context.checks and bench.unsaved:
            st.caption("Your unsaved changes are not part of the checks.")
        revision, outcomes = st.session_state.get(ran, (None, []))
        for number, check in enumerate(context.checks):
            _row(bench, number, check, outcomes[number] if revision == context.revision else None)
    _new_check(bench, values, result)


def _row(bench: Bench, number: int, check: Check, outcome: CheckResult | None) -> None:
    wants = [f"contains “{check.contains}”"] * bool(check.contains)
    wants += [f"at most {units.tokens(check.max_tokens)}"] * bool(check.max_tokens)
    text = plain(f"{_values(check.variables)}: {', '.join(wants) or 'succeeds'}")
    if outcome:
        text = f":green-badge[Passed] {text}" if outcome.ok else f":red-badge[Failed] {text}"
        text += f"  \n{plain(outcome.problem)}" if outcome.problem else ""
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(text, width="stretch")
        with st.popover(
            "Remove", type="tertiary", key=f"playground.check.{bench.saved.revision}.{number}"
        ):
            if st.button(
                "Remove this check", key=f"playground.remove.{bench.saved.revision}.{number}"
            ):
                _store(
                    bench, [other for at, other in enumerate(bench.saved.checks) if at != number]
                )


def _new_check(bench: Bench, values: dict[str, Any], result: Result | None) -> None:
    key = f"playground.new_check.{bench.saved.id}"
    with st.container(border=True):
        st.markdown(f"**New check** &nbsp; :gray[{plain(_values(values))}]")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            contains = st.text_input(
                "The result contains", key=f"{key}.contains", persist_state="session"
            )
            most = st.number_input(
                "At most (tokens)",
                min_value=1,
                value=None,
                step=100,
                placeholder=f"Now {result.tokens:,}" if result and result.ok else "No limit",
                key=f"{key}.most",
                persist_state="session",
                width=170,
            )
            check = Check(values, contains, most or 0)
            save = st.button("Save check")
        if save and check not in bench.saved.checks:
            _store(bench, [*bench.saved.checks, check])


def _store(bench: Bench, checks: list[Check]) -> None:
    with show_errors():
        bench.ws.update(bench.saved, checks=msgspec.to_builtins(checks))
        st.rerun()


def _values(values: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {as_text(value)}" for name, value in values.items()) or "No values"
