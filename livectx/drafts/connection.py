"""One person's unsaved work on one connection."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import Struct

from livectx.definition import Connection, connection_from, to_table
from livectx.definition.connection import DEFAULT
from livectx.definition.model import name_key
from livectx.definition.validation import is_name
from livectx.drafts.form import Form
from livectx.drafts.labels import full_label
from livectx.errors import DefinitionError, UsageError
from livectx.store.drafts import DraftFiles


class _Edits(Struct):
    id: str
    """Empty for a new connection."""
    forms: dict[str, Form]
    """By environment. That of `DEFAULT` holds the name too."""
    base: dict[str, dict[str, Any]] = {}
    """The forms' fields before any edit."""
    table: dict[str, Any] = {}
    """The connection as it was then, and its file's digest and keys."""
    revision: str = ""
    pasted: dict[str, str] = {}


class ConnectionDraft:
    """Its edits are on disk as soon as they are made."""

    def __init__(self, files: DraftFiles, saved: Connection | None, draft_id: str) -> None:
        self._files = files
        self.id = draft_id
        self.saved = saved
        self._edits = _unedited(saved)
        for data in files.read_all():
            with suppress(msgspec.DecodeError):
                kept = msgspec.json.decode(data, type=_Edits)
                if kept.id == draft_id:
                    self._edits = kept
        self._edits.id = draft_id

    @property
    def environments(self) -> list[str]:
        return [name for name in self._edits.forms if name != DEFAULT]

    @property
    def changed(self) -> bool:
        return {name: form.fields for name, form in self._edits.forms.items()} != self._edits.base

    @property
    def is_stale(self) -> bool:
        """Whether the file has been changed or deleted since the edits began."""
        return self._edits.revision != (self.saved.revision if self.saved else "")

    def refresh(self, saved: Connection | None) -> None:
        self.saved = saved
        if not self.changed and self.is_stale:
            self.discard()

    def discard(self) -> None:
        self._edits = _unedited(self.saved)
        self._edits.id = self.id
        self._keep()

    def part(self, environment: str) -> "Part":
        return Part(self, environment)

    def form(self, environment: str) -> Form:
        return self._edits.forms.get(environment) or Form()

    def set_form(self, environment: str, form: Form) -> None:
        self._edits.forms[environment] = form
        self._keep()

    def add_environment(self, name: str) -> str:
        """Gives its name, as it is written."""
        name = " ".join(name.split())
        if not is_name(name) or name_key(name) in map(name_key, self.environments):
            raise UsageError("Give the environment a name of its own, such as staging.")
        form = Form(is_override=True)
        sign_in = self.form(DEFAULT).get("auth")
        if sign_in:  # choosing the same type starts from these
            form.set_aside[f"auth.{sign_in['type']}"] = sign_in
        self.set_form(name, form)
        return name

    def remove_environment(self, name: str) -> None:
        self._edits.forms.pop(name, None)
        self._keep()

    def connection(self) -> Connection:
        """The connection with the edits. Raises DefinitionError, in the form's own labels."""
        edits = self._edits
        table = self._keys(DEFAULT, edits.table)
        written = edits.table.get("environments", {})
        table["environments"] = {
            name: self._keys(name, written.get(name, {})) for name in self.environments
        }
        file_id = self.id if edits.revision else ""
        identity = Connection("", {}, {}, file_id, edits.revision, edits.pasted)
        try:
            return connection_from(table, of=identity)
        except DefinitionError as error:
            raise _labelled(error) from None

    def _keys(self, environment: str, written: dict[str, Any]) -> dict[str, Any]:
        """A key that was not edited stays as the file has it."""
        form, base = self.form(environment), self._edits.base.get(environment, {})
        edited = form.table()
        keys = {key: value for key, value in written.items() if key in form.fields}
        for key, value in form.fields.items():
            if key not in keys or value != base.get(key):
                keys[key] = edited[key]
        return keys

    def _keep(self) -> None:
        if self.changed:
            self._files.write(self.id, msgspec.json.encode(self._edits).decode())
        else:
            self._files.remove(self.id)


@dataclass(frozen=True)
class Part:
    """The keys of a connection itself, or of one of its environments."""

    draft: ConnectionDraft
    environment: str

    @property
    def id(self) -> str:
        return f"connection.{self.draft.id}.{self.environment}"

    @property
    def form(self) -> Form:
        return self.draft.form(self.environment)

    def get(self, path: str) -> Any:
        return self.form.get(path)

    @contextmanager
    def editing(self) -> Iterator[Form]:
        form = deepcopy(self.form)
        yield form
        self.draft.set_form(self.environment, form)


def _unedited(saved: Connection | None) -> _Edits:
    if not saved:
        return _Edits("", {DEFAULT: Form()}, {DEFAULT: {}})
    forms = {}
    for environment, shared in saved.shared.items():
        keys = dict(saved.table["environments"][environment] if environment else saved.table)
        keys.pop("environments", None)
        if keys.get("auth"):  # an environment may give only the keys that differ
            keys["auth"] = to_table(shared)["auth"]
        forms[environment] = Form.of_table(keys)
        forms[environment].is_override = environment != DEFAULT
    base = {name: deepcopy(form.fields) for name, form in forms.items()}
    return _Edits(saved.id, forms, base, saved.table, saved.revision, saved.pasted)


def _labelled(error: DefinitionError) -> DefinitionError:
    path, place = error.path, ""
    if path[:1] == ("environments",) and path[2:]:
        path, place = path[2:], f" of {path[1]}"
    if not path:
        return error
    label = "Base URL" if path == ("url",) else full_label(".".join(path))
    return DefinitionError(f"{label}{place}: {error.problem}")
