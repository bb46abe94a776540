"""`origins.toml`: the origins to which each stored secret belongs."""

import shlex
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from livectx.definition import Context
from livectx.definition.keys import secret_origins
from livectx.errors import DefinitionError, RefusedError, StorageError
from livectx.store.disk import Folder, Watched, toml_file

_FILE = "origins.toml"
_MOST_NAMED = 8


@dataclass(frozen=True)
class NewOrigin:
    """A stored secret that a context would send to where it does not belong."""

    secret: str
    belongs_to: Sequence[str]
    would_go_to: Sequence[str]

    def __str__(self) -> str:
        return (
            f"The secret {self.secret} belongs to {listed(self.belongs_to)}, "
            f"and this context would send it to {listed(self.would_go_to)}."
        )

    @property
    def command(self) -> str:
        """The command that allows it."""
        return shlex.join(["livectx", "secret", "allow", self.secret, *self.would_go_to])


class OriginRefusedError(RefusedError):
    """Nobody has allowed these secrets to go where the context would send them."""

    def __init__(self, new_origins: Sequence[NewOrigin]) -> None:
        self.new_origins = new_origins
        facts = " ".join(map(str, new_origins))
        commands = " and ".join(f"`{new.command}`" for new in new_origins)
        super().__init__(f"{facts} Nothing was sent. If you trust that server, run {commands}.")


def listed(origins: Sequence[str]) -> str:
    """The origins, for a sentence."""
    named = ", ".join(origins[:_MOST_NAMED]) or "no server"
    if len(origins) > _MOST_NAMED:
        return f"{named} and {len(origins) - _MOST_NAMED:,} more"
    return named


def origins_in_use(contexts: Iterable[Context]) -> dict[str, list[str]]:
    """Everywhere that these contexts would send each secret that they name."""
    found: dict[str, list[str]] = {}
    for name, origins in _uses(contexts):
        extend(found, name, origins)
    return found


def agreed_origins(contexts: Iterable[Context]) -> dict[str, list[str]]:
    """`origins_in_use`, for the secrets that all of these contexts would send to the same place."""
    found: dict[str, list[str]] = {}
    disputed = set()
    for name, origins in _uses(contexts):
        if set(found.setdefault(name, origins)) != set(origins):
            disputed.add(name)
    return {name: origins for name, origins in found.items() if name not in disputed}


def _uses(contexts: Iterable[Context]) -> Iterator[tuple[str, list[str]]]:
    for context in contexts:
        try:
            by_secret = secret_origins(context)
        except DefinitionError:
            continue  # its calls fail with the same error
        for name, origins in by_secret.items():
            if name not in context.pasted:
                yield name, origins


def extend(table: MutableMapping[str, Any], name: str, origins: Iterable[str]) -> None:
    table[name] = list(dict.fromkeys([*table.get(name, []), *origins]))


class OriginsFile:
    """A secret that is not in the file belongs to no origin yet."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.path = folder.path / _FILE
        self._file = Watched(self.path, self._parse)

    def read(self) -> Mapping[str, list[str]]:
        return self._file.get() or {}

    @contextmanager
    def editing(self) -> Iterator[MutableMapping[str, Any]]:
        with self._folder.editing(_FILE, 0o600) as table:
            self.read()  # a damaged file is left as it is
            yield table

    def _parse(self, data: bytes) -> dict[str, list[str]]:
        table = toml_file(self.path, data)
        for name, origins in table.items():
            if not isinstance(origins, list) or not all(isinstance(o, str) for o in origins):
                raise StorageError(
                    f'{self.path}: {name} must be a list, such as ["https://api.example.com"].'
                )
        return table
