"""Inputs that read and write a key of the draft."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

import streamlit as st

from livectx.definition.values import as_text
from livectx.drafts import Draft, Form, label
from livectx.drafts.form import default
from livectx.drafts.numbers import number_text
from livectx.drafts.text import list_text, parse_list
from livectx.ui.contexts import state
from livectx.ui.widgets import bound


class Editable(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def form(self) -> Form: ...

    def editing(self) -> AbstractContextManager[Form]: ...


class FormFields:
    """`path` is a key, with dots for a key within a table: `auth.user`."""

    def __init__(self, edited: Editable) -> None:
        self._edited = edited

    @property
    def form(self) -> Form:
        return self._edited.form

    def get(self, path: str) -> Any:
        return self.form.get(path)

    def key(self, name: str) -> str:
        return f"editor.{self._edited.id}.{name}"

    def set(self, path: str, value: Any) -> None:
        self.change(Form.set, path, value)

    def change(self, edit: Callable[..., None], *arguments: Any) -> None:
        """For a callback: call `edit(form, *arguments)` as one step to undo."""

        def apply() -> None:
            with self._edited.editing() as form:
                edit(form, *arguments)

        state.attempt(apply)

    def text(self, path: str, title: str = "", *, code: bool = False, **options: Any) -> None:
        value = self.get(path)
        shown = "" if value is None else as_text(value)
        if "\n" in shown:  # a one-line input would drop the line breaks
            self.area(path, code=code, **options)
        else:
            options |= self._bound(path, shown, code=code)
            st.text_input(title or label(path), autocomplete="off", **options)

    def area(self, path: str, *, code: bool = False, **options: Any) -> None:
        options |= self._bound(path, self.get(path), code=code)
        options.setdefault("height", "content")
        st.text_area(label(path), **options)

    def items(self, path: str, **options: Any) -> None:
        options |= self._bound(path, list_text(self.get(path)), parse=parse_list)
        st.text_input(label(path), autocomplete="off", **options)

    def number(self, path: str, **options: Any) -> None:
        """Empty, it is the key's default."""
        value = self.get(path)
        if isinstance(value, str):
            shown, options["icon"] = value, ":material/error:"
        else:
            is_written = value != default(path) or path in self.form.fields
            shown = number_text(value) if is_written else ""
        options.setdefault("placeholder", number_text(default(path)))
        st.text_input(label(path), autocomplete="off", **self._bound(path, shown), **options)

    def choice(self, path: str, choices: Iterable[str], title: str = "", **options: Any) -> None:
        """A dict of choices gives each its words. The choice "" leaves the key out."""
        if isinstance(choices, dict):
            options["format_func"] = choices.get
        options |= self._bound(path, self.get(path) or "")
        st.selectbox(title or label(path), choices, **options)

    def switch(self, path: str, choices: Sequence[str], **options: Any) -> None:
        options |= self._bound(path, self.get(path))
        st.segmented_control(label(path), choices, required=True, **options)

    def radio(self, path: str, choices: dict[str, str], title: str) -> None:
        options = self._bound(path, self.get(path))
        st.radio(title, choices, format_func=choices.get, horizontal=True, **options)

    def toggle(self, path: str, **options: Any) -> None:
        st.toggle(label(path), **self._bound(path, self.get(path)), **options)

    def _bound(
        self,
        path: str,
        shown: Any,
        *,
        code: bool = False,
        parse: Callable[[Any], Any] = lambda value: value,
    ) -> dict[str, Any]:
        key = f"code.{self.key(path)}" if code else self.key(path)
        return bound(key, shown, lambda value: self.set(path, parse(value)))


class Fields(FormFields):
    """Those of a context's draft."""

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self.draft = draft
