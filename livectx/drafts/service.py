"""The drafts of a workspace."""

import threading
from contextlib import suppress
from copy import copy
from uuid import uuid4

import msgspec

from livectx.call import Pipeline
from livectx.definition import Context
from livectx.drafts.connection import ConnectionDraft
from livectx.drafts.draft import Draft
from livectx.drafts.edits import Edits, unedited
from livectx.drafts.form import Form
from livectx.errors import NotFoundError
from livectx.store import Store
from livectx.store.drafts import DraftFiles

_RESPONSES_HELD = 5


class Drafts:
    """One person's drafts: at most one for each context, and any number of new ones."""

    def __init__(self, store: Store, pipeline: Pipeline, owner: str = "") -> None:
        self._store, self._pipeline = store, pipeline
        self._files = DraftFiles(store.home, owner)
        self._connection_files = DraftFiles(store.home, f"connections of {owner}")
        self._connections: dict[str, ConnectionDraft] = {}
        self._owners = {owner: self}
        self._lock = threading.RLock()
        self._drafts: list[Draft] = []  # the latest to be opened is last
        for data in self._files.read_all():
            with suppress(msgspec.DecodeError):  # a damaged draft must not hide the others
                self._add(msgspec.json.decode(data, type=Edits))

    def using(self, store: Store, pipeline: Pipeline) -> "Drafts":
        """The same drafts. Those that it opens are tested in the environment of `store`."""
        view = copy(self)
        view._store, view._pipeline = store, pipeline
        return view

    def of(self, owner: str) -> "Drafts":
        """The drafts of another person, who neither sees nor saves anyone else's."""
        with self._lock:
            if owner not in self._owners:
                self._owners[owner] = Drafts(self._store, self._pipeline, owner)
            return self._owners[owner].using(self._store, self._pipeline)

    def open(self, draft_id: str) -> Draft:
        """The draft of a context's id or of a new draft's, with what was saved elsewhere since.

        One that was opened before outlives its context. Otherwise this raises NotFoundError.
        """
        with self._lock:
            draft = self._find(draft_id)
            if not draft:
                saved = self._store.contexts.by_id(draft_id)
                if not saved:
                    raise NotFoundError("That context is not in this workspace.")
                draft = self._add(unedited(saved))
            self._drafts.remove(draft)
            self._drafts.append(draft)
            for older in self._drafts[:-_RESPONSES_HELD]:
                older.release()
        draft.use(self._store, self._pipeline)
        draft.refresh()
        return draft

    def new(self, context: Context | None = None) -> Draft:
        """A draft of a context that is not saved yet: empty, or as it was imported."""
        with self._lock:
            draft = self._add(Edits(f"draft:{uuid4().hex[:12]}", Form()))
        if context:
            draft.become(context)
        return draft

    def connection(self, connection_id: str) -> ConnectionDraft:
        """The draft of a connection's id, or with "" that of a new one."""
        saved = self._store.connections.by_id(connection_id) if connection_id else None
        with self._lock:
            if connection_id not in self._connections:
                draft = ConnectionDraft(self._connection_files, saved, connection_id)
                self._connections[connection_id] = draft
            draft = self._connections[connection_id]
        draft.refresh(saved)
        return draft

    def unsaved(self) -> list[Draft]:
        """Those with changes, by id."""
        with self._lock:
            changed = [draft for draft in self._drafts if draft.changed]
        return sorted(changed, key=lambda draft: draft.id)

    def latest(self) -> Draft | None:
        """The one that was opened last, to go on with after a reload."""
        with self._lock:
            return self._drafts[-1] if self._drafts else None

    def forget(self, draft_id: str) -> None:
        """Drop a draft for good."""
        with self._lock:
            self._drafts[:] = [draft for draft in self._drafts if draft.id != draft_id]
            self._files.remove(draft_id)

    def _find(self, draft_id: str) -> Draft | None:
        return next((draft for draft in self._drafts if draft.id == draft_id), None)

    def _add(self, edits: Edits) -> Draft:
        draft = Draft(self._store, self._pipeline, self._files, edits)
        self._drafts.append(draft)
        return draft
