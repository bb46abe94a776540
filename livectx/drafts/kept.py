"""Edits that are on disk as soon as they are made, can be undone, and follow the saved file."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import msgspec

from livectx.definition import Context
from livectx.drafts.edits import Edits
from livectx.drafts.form import Form
from livectx.drafts.labels import full_label
from livectx.store import Store
from livectx.store.drafts import DraftFiles

_UNDO_STEPS = 100


class KeptEdits:
    def __init__(self, store: Store, files: DraftFiles, edits: Edits) -> None:
        self._store = store
        self._files = files
        self._edits = edits
        self._undo: deque[Edits] = deque(maxlen=_UNDO_STEPS)
        self._lock = threading.RLock()
        self.saved: Context | None = None
        """The definition on disk. None if the draft is new, or its context is gone."""

    @property
    def id(self) -> str:
        """The context's id, or `draft:<token>` until the first save."""
        return self._edits.id

    @property
    def is_new(self) -> bool:
        return not self._edits.revision

    @property
    def is_gone(self) -> bool:
        """Whether the context was deleted elsewhere, or its file can no longer be read."""
        return not self.is_new and self.saved is None

    @property
    def changed(self) -> bool:
        return self._edits.changed

    @property
    def changes(self) -> list[str]:
        """The labels of the fields that differ from what is saved."""
        fields, base = self.form.fields, self._edits.base
        return [full_label(key) for key in base | fields if fields.get(key) != base.get(key)]

    @property
    def conflicts(self) -> list[str]:
        """The labels of the fields that were also changed elsewhere."""
        return [full_label(path) for path in self._edits.conflicts]

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def form(self) -> Form:
        """To read. Change it within `editing`."""
        return self._edits.form

    def get(self, path: str) -> Any:
        """A key such as `process` or `auth.user`, or its default."""
        return self.form.get(path)

    def set(self, path: str, value: Any) -> None:
        """None resets a key. A number may be given as the text that was typed."""
        with self.editing() as form:
            form.set(path, value)

    @contextmanager
    def editing(self) -> Iterator[Form]:
        """Make several changes as one step to undo. If the block raises, none is made."""
        with self._lock:
            form = deepcopy(self.form)
            yield form
            self._step(self._edits.with_form(form))

    def become(self, context: Context) -> None:
        """Take every key from `context`, with the keys that were pasted into it."""
        with self._lock:
            self._step(self._edits.with_context(context))

    def context(self) -> Context:
        """The definition with the edits. It need not have a name. Raises DefinitionError."""
        return self._edits.context()

    def discard(self) -> None:
        """Go back to what is saved. `undo` brings the edits back."""
        with self._lock:
            self._step(self._edits.discarded())

    def take_theirs(self) -> None:
        """Give up the edits that conflict, and keep the others."""
        with self.editing() as form:
            for path in self._edits.conflicts:
                form.put(path, deepcopy(Form(self._edits.base).get(path)))
            form.find_slots()

    def undo(self) -> None:
        with self._lock:
            if self._undo:
                self._keep(self._undo.pop())
                self.refresh()

    def refresh(self) -> None:
        """Take in what was saved elsewhere."""
        with self._lock:
            self.saved = None if self.is_new else self._store.contexts.by_id(self.id)
            if self.saved and self.saved.revision != self._edits.revision:
                self._keep(self._edits.onto(self.saved))

    def _step(self, edits: Edits) -> None:
        before = self._edits
        if edits.form.fields != before.form.fields:
            self._keep(edits)
            self._undo.append(before)

    def _keep(self, edits: Edits) -> None:
        self._edits = edits
        if edits.changed:
            self._files.write(self.id, msgspec.json.encode(edits).decode())
        else:
            self._files.remove(self.id)
