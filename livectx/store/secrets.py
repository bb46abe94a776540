"""Secrets, from `LIVECTX_SECRET_*` in the environment or from `secrets.toml`.

A stored secret belongs to the origins that it was entered for, or else first sent to. One from
the environment is the operator's own choice, and goes wherever a definition sends it.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, Literal

from livectx.definition import Context, secret_names
from livectx.definition.keys import covers, parse_origin, secret_origins
from livectx.definition.template import SECRET_NAME
from livectx.errors import CallError, DefinitionError, StorageError, UsageError
from livectx.store.disk import Folder, Watched, toml_file
from livectx.store.origins import (
    NewOrigin,
    OriginRefusedError,
    OriginsFile,
    agreed_origins,
    extend,
    listed,
    origins_in_use,
)

PREFIX = "LIVECTX_SECRET_"
_FILE = "secrets.toml"
_MODELS = "models"  # lower case, so no template can name it

SecretSource = Literal["environment", "workspace"]


class Secrets:
    def __init__(self, folder: Folder, contexts: Callable[[], Iterable[Context]]) -> None:
        """`contexts` gives the saved contexts, each as it would be called."""
        self._folder = folder
        self._contexts = contexts
        path = folder.path / _FILE
        self._file = Watched(path, lambda data: toml_file(path, data))
        self._origins = OriginsFile(folder)

    # Values

    def get(self, name: str) -> str | None:
        """The value, wherever it may go. A call takes its secrets from `release`."""
        return _from_environment(name) or self._stored(name)

    def values(self) -> dict[str, str]:
        return {name: self.get(name) or "" for name in self.sources()}

    def sources(self) -> dict[str, SecretSource]:
        """Where each secret comes from, by name. Never a value."""
        names = {name.removeprefix(PREFIX) for name in os.environ if name.startswith(PREFIX)}
        return {
            name: "environment" if _from_environment(name) else "workspace"
            for name in sorted(names.union(self._table()))
            if SECRET_NAME.fullmatch(name) and self.get(name)
        }

    def is_stored(self, name: str) -> bool:
        """Whether the workspace holds a value, though the environment may override it."""
        return self._stored(name) is not None

    def set(self, name: str, value: str, context: Context | None = None) -> None:
        """Store a secret, for the origins of `context`.

        Without a context, a new secret is for the saved contexts that name it, if they agree on
        where it goes. A new value for an old secret keeps that secret's origins.
        """
        self.set_all({name: value}, context)

    def set_all(self, values: Mapping[str, str], context: Context | None = None) -> None:
        for name, value in values.items():
            if not SECRET_NAME.fullmatch(name):
                raise UsageError(
                    "A secret's name has only upper-case letters, digits and underscores, "
                    "as in API_KEY."
                )
            _check(value)
        entered_for = secret_origins(context) if context else agreed_origins(self._contexts())
        self.bind_earlier_secrets()
        # The origins are written first, so that no value is ever without them.
        with self._folder.editing(_FILE, 0o600) as table, self._origins.editing() as bound:
            for name, value in values.items():
                origins = entered_for.get(name, [])
                old_value = self._stored(name)
                if old_value is None:
                    bound.pop(name, None)
                elif not context and name in bound:
                    origins = []
                elif old_value != value.strip() and self._beyond(name, origins):
                    del bound[name]  # another key, for another server
                if origins:
                    extend(bound, name, origins)
                table[name] = value.strip()

    def remove(self, name: str) -> None:
        self.bind_earlier_secrets()
        with self._folder.editing(_FILE, 0o600) as table:
            if not SECRET_NAME.fullmatch(name) or name not in table:
                raise _not_stored(name)
            del table[name]
        with self._origins.editing() as bound:
            bound.pop(name, None)

    # Where they may go

    def release(self, context: Context) -> dict[str, str]:
        """The secrets of a context whose request is about to be sent.

        Raises OriginRefusedError if one belongs elsewhere, and CallError if one is not set.
        A stored secret that has no origin yet gets those of this context.
        """
        values = {
            name: context.pasted.get(name) or self.get(name) for name in secret_names(context)
        }
        missing = [name for name, value in values.items() if not value]
        if missing:
            raise CallError(
                f"The secret {' and '.join(missing)} is not set. Add it in Settings, with "
                f"`livectx secret set {missing[0]}`, or as {PREFIX}{missing[0]} in the environment."
            )
        try:
            wanted = self._wanted(context)
        except DefinitionError as error:
            raise CallError(str(error)) from None
        self._refuse_new_origins(wanted)
        if any(name not in self._origins.read() for name in wanted):
            with self._origins.editing() as bound:
                self._refuse_new_origins(wanted)  # another process may have come first
                for name, origins in wanted.items():
                    bound.setdefault(name, origins)
        return {name: value for name, value in values.items() if value}

    def new_origins(self, context: Context) -> list[NewOrigin]:
        """What a person must allow before this context can be called."""
        return self._new_origins(self._wanted(context))

    def allow(self, name: str, *origins: str) -> None:
        """Let a stored secret go to these origins too."""
        if not self.is_stored(name):
            raise _not_stored(name)
        parsed = [parse_origin(origin) for origin in origins]
        with self._origins.editing() as bound:
            extend(bound, name, parsed)

    def allow_context(self, context: Context) -> None:
        """Let the stored secrets that a context names go wherever it sends them."""
        wanted = self._wanted(context)
        if wanted:
            with self._origins.editing() as bound:
                for name, origins in wanted.items():
                    extend(bound, name, origins)

    def origins(self, name: str) -> list[str]:
        """Where a stored secret belongs. Empty until it is entered for a context, or sent."""
        return list(self._origins.read().get(name, []))

    def belongs_to(self, name: str) -> str:
        """`origins`, for a sentence."""
        origins = self._origins.read().get(name)
        return "the first server that it is sent to" if origins is None else listed(origins)

    def bind_earlier_secrets(self) -> None:
        """Give secrets from before `origins.toml` to the origins that use them now."""
        if self._origins.path.exists():
            return
        with suppress(StorageError):  # reported by whatever needs a secret
            stored = [name for name in self._table() if self.is_stored(name)]
            if not stored:
                return
            in_use = origins_in_use(self._contexts())
            with self._origins.editing() as bound:
                for name in stored:
                    if name in in_use:
                        bound.setdefault(name, in_use[name])

    def _wanted(self, context: Context) -> dict[str, list[str]]:
        """Where the context would send each stored secret."""
        names = [
            name
            for name in secret_names(context)
            if name not in context.pasted and not _from_environment(name) and self.is_stored(name)
        ]
        origins = secret_origins(context) if names else {}
        return {name: origins[name] for name in names}

    def _beyond(self, name: str, origins: list[str]) -> list[str]:
        """Those of `origins` that the secret is kept from."""
        bound = self._origins.read().get(name)
        if bound is None:
            return []
        exact = frozenset(bound)
        patterns = [allowed for allowed in bound if "*" in allowed]
        return [
            origin
            for origin in origins
            if origin not in exact and not any(covers(pattern, origin) for pattern in patterns)
        ]

    def _new_origins(self, wanted: Mapping[str, list[str]]) -> list[NewOrigin]:
        found = []
        for name, origins in wanted.items():
            beyond = self._beyond(name, origins)
            if beyond:
                found.append(NewOrigin(name, self.origins(name), beyond))
        return found

    def _refuse_new_origins(self, wanted: Mapping[str, list[str]]) -> None:
        new_origins = self._new_origins(wanted)
        if new_origins:
            raise OriginRefusedError(new_origins)

    # Models' keys

    def model_key(self, provider: str) -> str | None:
        """A model provider's key. These are kept apart, where no template can read them."""
        keys = self._table().get(_MODELS)
        return _text(keys.get(provider)) if isinstance(keys, dict) else None

    def set_model_key(self, provider: str, key: str | None) -> None:
        """Store a provider's key; None removes it."""
        with self._folder.editing(_FILE, 0o600) as table:
            if key:
                _check(key)
                table.setdefault(_MODELS, {})[provider] = key.strip()
            else:
                table.get(_MODELS, {}).pop(provider, None)

    def _stored(self, name: str) -> str | None:
        return _text(self._table().get(name))

    def _table(self) -> dict[str, Any]:
        return self._file.get() or {}


def _from_environment(name: str) -> str | None:
    return _text(os.environ.get(PREFIX + name))


def _not_stored(name: str) -> UsageError:
    if _from_environment(name):
        return UsageError(
            f"{name} comes from {PREFIX}{name} in the environment, and is not stored."
        )
    return UsageError(f"The workspace has no secret named {name}.")


def _text(value: object) -> str | None:
    """Spaces and line ends around a key come from copying it, and are no part of it."""
    if not isinstance(value, str | int):
        return None
    return str(value).strip() or None


def _check(value: str) -> None:
    if not value.strip():
        raise UsageError("A secret cannot be empty.")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise UsageError("A secret must be valid Unicode text.") from None
