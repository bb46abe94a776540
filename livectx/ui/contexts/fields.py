"""Widgets that read and write a key of the draft."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from livectx.definition.draft import list_text, parse_list
from livectx.definition.values import as_text
from livectx.ui.contexts.state import Editing


class Fields:
    """`path` is a key, with dots for a key within a table: `auth.user`."""

    def __init__(self, editing: Editing) -> None:
        self.editing = editing
        self.draft = editing.draft

    def get(self, path: str) -> Any:
        return self.draft.get(*path.split("."))

    def write(self, path: str, value: Any) -> None:
        """Change the draft from a button, and have the widgets follow."""
        self.draft.set(value, *path.split("."))
        self.refresh()

    def refresh(self) -> None:
        self.editing.version += 1

    def key(self, name: str) -> str:
        """For a widget that is not a field, and so keeps its value when the fields are drawn afresh."""
        return f"{self.editing.key}.{name}"

    def text(self, label: str, path: str, *, code: bool = False, **options: Any) -> None:
        value = self.get(path)
        shown = "" if value is None else as_text(value)
        if "\n" in shown:  # a one-line input would drop the line breaks
            self.area(label, path, code=code, **options)
        else:
            st.text_input(label, shown, autocomplete="off", **self._bound(path, code), **options)

    def area(self, label: str, path: str, *, code: bool = False, **options: Any) -> None:
        st.text_area(
            label, self.get(path) or "", height="content", **self._bound(path, code), **options
        )

    def items(self, label: str, path: str, **options: Any) -> None:
        st.text_input(
            label, list_text(self.get(path) or []), **self._bound(path, parse=parse_list), **options
        )

    def choice(self, label: str, path: str, choices: Sequence[str], **options: Any) -> None:
        index = choices.index(self.get(path) or choices[0])
        st.selectbox(label, choices, index, **self._bound(path), **options)

    def switch(self, label: str, path: str, choices: Sequence[str], **options: Any) -> None:
        st.segmented_control(
            label, choices, default=self.get(path), required=True, **self._bound(path), **options
        )

    def number(
        self, label: str, path: str, *, least: float = 0, default: float = 0, **options: Any
    ) -> None:
        kind = type(options.setdefault("step", 1))
        value = kind(self.get(path) or default)
        st.number_input(label, min(kind(least), value), value=value, **self._bound(path), **options)

    def toggle(self, label: str, path: str, **options: Any) -> None:
        st.toggle(label, bool(self.get(path)), **self._bound(path), **options)

    def _bound(
        self, path: str, code: bool = False, parse: Callable[[Any], Any] | None = None
    ) -> dict[str, Any]:
        key = f"{'code' if code else 'field'}.{self.key(path)}.{self.editing.version}"

        def store() -> None:
            value = st.session_state[key]
            self.draft.set(parse(value) if parse else value, *path.split("."))

        return {"key": key, "on_change": store}
