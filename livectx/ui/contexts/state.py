"""What the Contexts page has open, and what it has to say after an action."""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st

from livectx.definition import Context
from livectx.drafts import Draft
from livectx.errors import LivectxError, NotFoundError
from livectx.ui import session

IMPORT = "(import)"
CONNECTION = "connection:"
"""With an id after it, or nothing for a new one."""
_OPEN = "contexts.open"
_NEWS = "contexts.news"
_REFUSAL = "contexts.refusal"


def opened(contexts: list[Context]) -> Draft | None:
    """The draft in the address, else the last one worked on. None for Import or a connection."""
    drafts = session.drafts()
    latest = drafts.latest()
    choices = [
        st.query_params.get("context"),
        st.session_state.get(_OPEN),
        latest.id if latest else None,
        contexts[0].id if contexts else None,
    ]
    for draft_id in filter(None, choices):
        st.session_state[_OPEN] = draft_id
        if draft_id == IMPORT or draft_id.startswith(CONNECTION):
            return None
        with suppress(NotFoundError):
            draft = drafts.open(draft_id)
            if draft.changed or draft.can_undo or not draft.is_gone:
                return draft
    return drafts.new()


def open_id() -> str:
    """What `opened` found."""
    return str(st.session_state.get(_OPEN, ""))


def show(what: str) -> None:
    """Open a draft's id, a CONNECTION or IMPORT. The address holds it, for a reload and Back."""
    st.query_params["context"] = what
    st.session_state[_OPEN] = what


def show_new(context: Context | None = None) -> None:
    show(session.drafts().new(context).id)


def attempt(action: Callable[[], object]) -> None:
    """For a callback: do this, or have the page say why not."""
    try:
        action()
    except LivectxError as error:
        st.session_state[_REFUSAL] = str(error)


def refusal() -> str:
    return str(st.session_state.pop(_REFUSAL, ""))


def announce(message: str) -> None:
    """Say this once, after the page has been drawn again."""
    st.session_state[_NEWS] = message


def announcement() -> str:
    return str(st.session_state.pop(_NEWS, ""))
