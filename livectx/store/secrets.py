"""Secrets, from `LIVECTX_SECRET_*` in the environment or from `secrets.toml`."""

import os
from collections.abc import Mapping
from typing import Any, Literal

from livectx.definition.template import SECRET_NAME
from livectx.errors import UsageError
from livectx.store.disk import Folder, Watched, toml_file

PREFIX = "LIVECTX_SECRET_"
_FILE = "secrets.toml"
_MODELS = "models"  # lower case, so no template can name it


class Secrets:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        path = folder.path / _FILE
        self._file = Watched(path, lambda data: toml_file(path, data))

    def get(self, name: str) -> str | None:
        return _text(os.environ.get(PREFIX + name)) or _text(self._table().get(name))

    def sources(self) -> dict[str, Literal["environment", "workspace"]]:
        """Where each secret comes from, by name. Never a value."""
        found: dict[str, Literal["environment", "workspace"]] = {}
        found |= {name: "workspace" for name, value in self._table().items() if _text(value)}
        found |= {
            name[len(PREFIX) :]: "environment" for name in os.environ if name.startswith(PREFIX)
        }
        return {
            name: found[name]
            for name in sorted(found)
            if SECRET_NAME.fullmatch(name) and self.get(name)
        }

    def set(self, name: str, value: str) -> None:
        self.set_all({name: value})

    def set_all(self, values: Mapping[str, str]) -> None:
        for name, value in values.items():
            if not SECRET_NAME.fullmatch(name):
                raise UsageError(
                    "A secret's name has only upper-case letters, digits and underscores, as in API_KEY."
                )
            _check(value)
        with self._folder.editing(_FILE, 0o600) as table:
            table.update({name: value.strip() for name, value in values.items()})

    def remove(self, name: str) -> None:
        with self._folder.editing(_FILE, 0o600) as table:
            if not SECRET_NAME.fullmatch(name) or table.pop(name, None) is None:
                if self.sources().get(name) == "environment":
                    raise UsageError(
                        f"{name} comes from the environment. Unset {PREFIX}{name} there."
                    )
                raise UsageError(f"The workspace has no secret named {name}.")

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

    def _table(self) -> dict[str, Any]:
        return self._file.get() or {}


def _text(value: object) -> str | None:
    """Spaces and line ends around a key come from copying it, and are no part of it."""
    return str(value).strip() or None if isinstance(value, str | int) else None


def _check(value: str) -> None:
    if not value.strip():
        raise UsageError("A secret cannot be empty.")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise UsageError("A secret must be valid Unicode text.") from None
