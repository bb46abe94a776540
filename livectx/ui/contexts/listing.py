"""The searchable list of contexts."""

import math
from typing import Literal

import streamlit as st

from livectx.definition import Context
from livectx.definition.model import name_key
from livectx.store.contexts import Broken
from livectx.ui.contexts import state
from livectx.ui.text import plain

PER_PAGE = 12


def context_list(contexts: list[Context], broken: list[Broken], current: str) -> None:
    with st.container(horizontal=True):
        st.button(
            "New", icon=":material/add:", width="stretch", on_click=state.show, args=(state.NEW,)
        )
        st.button(
            "Import",
            icon=":material/download:",
            width="stretch",
            on_click=state.show,
            args=(state.IMPORT,),
        )
    query = st.text_input(
        "Search",
        type="search",
        live=True,
        placeholder=f"Search {len(contexts):,} contexts",
        label_visibility="collapsed",
        key="contexts.search",
        persist_state="session",
    )
    words = name_key(query).split()
    found = [c for c in contexts if not words or _matches(c, words)]
    rows = st.container(gap="xxsmall")
    page = 1
    if len(found) > PER_PAGE:
        at = next((number for number, context in enumerate(found) if context.id == current), 0)
        pages = math.ceil(len(found) / PER_PAGE)
        page = st.pagination(
            pages, default=at // PER_PAGE + 1, max_visible_pages=5, key=f"contexts.page.{query}"
        )
    with rows:
        if current == state.NEW or state.unsaved(state.NEW):
            _row(state.NEW, "*New context*", current)
        for what, held in state.drafts().items():
            if what != state.NEW and all(context.id != what for context in contexts):
                _row(what, f"{plain(held.draft.get('name'))} *(draft)*", current)
        for context in found[(page - 1) * PER_PAGE : page * PER_PAGE]:
            mark = " *(unsaved)*" if state.unsaved(context.id) else ""
            _row(
                context.id,
                f"{plain(context.name)} &nbsp;:small[{context.mode.title()}]{mark}",
                current,
            )
        if contexts and not found:
            st.caption("No context has that in its name, URL or notes.")
    for file in broken[:10]:
        st.warning(plain(file.error), title=plain(file.path.name))
    if len(broken) > 10:
        st.caption(
            f"{len(broken) - 10:,} more files cannot be used. `livectx list` names them all."
        )


def _matches(context: Context, words: list[str]) -> bool:
    text = name_key(f"{context.name} {context.mode} {context.url} {context.notes}")
    return all(word in text for word in words)


def _row(what: str, label: str, current: str) -> None:
    kind: Literal["primary", "secondary"] = "primary" if what == current else "secondary"
    st.button(
        label, key=f"row.{what}", type=kind, width="stretch", on_click=state.show, args=(what,)
    )
