"""`Workspace.connections`: changing connections without breaking their contexts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from livectx.definition import Connection, Context, connection_from
from livectx.definition.address import URL
from livectx.definition.sharing import has_variable, joined, shared_keys
from livectx.definition.template import blanked
from livectx.errors import ConflictError, UsageError
from livectx.store import Store
from livectx.store.contexts import is_sample
from livectx.store.definitions import Broken


@dataclass(frozen=True)
class Gathering:
    """Contexts that share a host and a sign-in, and have no connection."""

    origin: str
    contexts: list[Context]

    @property
    def host(self) -> str:
        return self.origin.rpartition("://")[2].rpartition("@")[2]


class Connections:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._files = store.connections

    def all(self) -> list[Connection]:
        return self._files.all()

    def scan(self) -> tuple[list[Connection], list[Broken]]:
        """The connections, and the files that cannot be used."""
        return self._files.scan()

    def get(self, name: str) -> Connection:
        return self._files.get(name)

    def of(self, context: Context) -> Connection | None:
        """None if the context has none, or it is missing or broken."""
        return self._files.of(context)

    def environments(self) -> list[str]:
        """The environments that any connection has."""
        return self._files.environments()

    def users(self, connection: Connection) -> list[Context]:
        users = []
        for context in self._store.contexts.all():
            its_own = self._files.of(context)
            if its_own and its_own.id == connection.id:
                users.append(context)
        return users

    def requests_sent(self, connection: Connection) -> tuple[int, int]:
        """Today and this month, by all of its contexts in the chosen environment."""
        flat = self._store.resolved(Context("", "/", connection=connection.name))
        return self._store.caps.used(flat.resolution.counted_as if flat.resolution else "")

    def add(self, **fields: Any) -> Connection:
        """Save a new connection from the keys of its file."""
        return self.save(connection_from(fields))

    def update(self, connection: str, /, **fields: Any) -> Connection:
        """Change some keys, and leave the others as they are. None removes a key."""
        current = self.get(connection)
        table = {key: value for key, value in (current.table | fields).items() if value is not None}
        return self.save(connection_from(table, of=current))

    def save(self, connection: Connection, *, overwrite: bool = False) -> Connection:
        """After a rename, its contexts name it by the new name."""
        users = self.users(connection)
        saved = self._files.save(connection, overwrite=overwrite)
        for context in users:
            if self._files.of(context) is None:
                self._store.save_context(replace(context, connection=saved.name))
        return saved

    def delete(self, name: str) -> None:
        """Raises ConflictError while a context uses it."""
        connection = self.get(name)
        users = [context.name for context in self.users(connection)]
        if users:
            raise ConflictError(
                f"'{connection.name}' is the connection of {', '.join(users)}. "
                "Delete those contexts, or give them another connection, first."
            )
        self._files.delete(connection)

    def gatherings(self) -> list[Gathering]:
        """The groups of two or more contexts that could share a connection."""
        groups: dict[bytes, list[Context]] = {}
        for context in self._store.contexts.all():
            if can_be_gathered(context):
                groups.setdefault(_server_and_sign_in(context), []).append(context)
        return [Gathering(_origin(group[0].url), group) for group in groups.values() if group[1:]]

    def gather(self, contexts: Sequence[Context], name: str = "") -> Connection:
        """Move what the contexts share to a new connection. Their requests stay the same."""
        if not contexts or not all(map(can_be_gathered, contexts)):
            raise UsageError(
                "Only contexts with no connection, no variable in their host and no key in their "
                "file can be gathered."
            )
        if len(set(map(_server_and_sign_in, contexts))) > 1:
            raise UsageError("These contexts do not share a host and a sign-in.")
        for context in contexts:
            if self._store.contexts.by_id(context.id) != context:
                raise ConflictError(f"'{context.name}' was changed elsewhere. Nothing was moved.")
        origin = _origin(contexts[0].url)
        name = name or self._files.free_name(Gathering(origin, []).host)
        table = shared_keys(contexts, origin)
        connection = self._files.save(connection_from({"name": name, "url": origin, **table}))
        for context in contexts:
            self._store.save_context(joined(context, connection))
        return connection


def can_be_gathered(context: Context) -> bool:
    if context.connection or context.pasted or is_sample(context):
        return False
    return not has_variable(_origin(context.url))


def _origin(url: str) -> str:
    found = URL.match(blanked(url))
    assert found is not None  # every group may be empty
    return url[: found.end("host")]


def _server_and_sign_in(context: Context) -> bytes:
    keys = {name.lower(): text for name, text in context.headers.items() if "${" in text}
    return msgspec.json.encode([_origin(context.url), context.auth, keys], order="sorted")
