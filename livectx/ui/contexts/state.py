"""Which context is open, and every draft of this visitor. A draft outlives changes of context and of page."""

from dataclasses import dataclass, field
from uuid import uuid4

import streamlit as st

from livectx.call import Result
from livectx.definition import Context
from livectx.definition.draft import Draft

NEW = "(new)"
IMPORT = "(import)"


@dataclass
class Editing:
    draft: Draft
    key: str = field(default_factory=lambda: uuid4().hex)
    version: int = 0
    """Part of each widget's key. Raising it makes the widgets show the draft afresh."""
    result: Result | None = None
    tested: Context | None = None
    """The draft that gave `result`."""
    refusal: str = ""
    """Why the last save failed."""
    moved: list[str] = field(default_factory=list)
    """Secrets that the last save made of pasted keys."""


def _all() -> dict[str, Editing]:
    editings: dict[str, Editing] = st.session_state.setdefault("contexts.editing", {})
    return editings


def opened() -> str | None:
    """A context's id, NEW, IMPORT, or an imported draft's key."""
    if linked := st.query_params.pop("context", None):
        show(linked)
    return st.session_state.get("contexts.open")


def show(what: str | None) -> None:
    st.session_state["contexts.open"] = what


def editing(context: Context | None) -> Editing:
    """The editor's state for a context, or for a new one. It follows the file until the user has changed something."""
    held = _all().setdefault(context.id if context else NEW, Editing(Draft(context)))
    if (
        context
        and held.draft.base
        and held.draft.base.revision != context.revision
        and not held.draft.changed
    ):
        restart(held, context)
    return held


def unsaved(context_id: str) -> Editing | None:
    held = _all().get(context_id)
    return held if held and held.draft.changed else None


def restart(held: Editing, context: Context | None) -> None:
    held.draft, held.moved = Draft(context), []
    held.version += 1


def start_draft(context: Context) -> None:
    """Open an imported draft, beside any other that is not saved yet."""
    held = Editing(Draft(context))
    _all()[NEW + held.key] = held
    show(NEW + held.key)


def drafts() -> dict[str, Editing]:
    return {what: held for what, held in _all().items() if held.draft.changed}


def last_test(context_id: str) -> Result | None:
    held = _all().get(context_id)
    return held.result if held else None


def saved(held: Editing, context: Context) -> None:
    for what in [what for what, other in _all().items() if other is held]:
        del _all()[what]
    _all()[context.id] = held
    restart(held, context)
    show(context.id)


def forget(context_id: str) -> None:
    _all().pop(context_id, None)
    show(None)


def announce(message: str) -> None:
    """Say this once, after the page has been drawn again."""
    st.session_state["contexts.announcement"] = message


def announcement() -> str | None:
    message: str | None = st.session_state.pop("contexts.announcement", None)
    return message
