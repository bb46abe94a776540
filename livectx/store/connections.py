"""The folder of connections."""

from msgspec.structs import replace

from livectx.definition import Connection, Context, connection_from
from livectx.definition.connection import connection_text, with_secrets_renamed
from livectx.definition.files import read_toml
from livectx.definition.model import name_key
from livectx.definition.resolve import resolve, unresolved
from livectx.definition.variables import secret_names
from livectx.errors import DefinitionError, NotFoundError, StorageError
from livectx.store.definitions import Definitions, digest, names_for_keys
from livectx.store.disk import Folder, write
from livectx.store.secrets import Secrets


class ConnectionFiles(Definitions[Connection]):
    def __init__(self, folder: Folder, secrets: Secrets) -> None:
        super().__init__(folder.path / "connections", "connection", connection_from)
        self._folder = folder
        self._secrets = secrets

    def resolved(self, context: Context, environment: str) -> Context:
        """The context as it is called. One without a connection, or already flat, is unchanged."""
        if not context.connection or context.resolution:
            return context
        try:
            return resolve(context, self.get(context.connection), environment)
        except NotFoundError as error:
            return unresolved(context, str(error), environment)
        except (DefinitionError, StorageError) as error:
            problem = f"The connection '{context.connection}' cannot be used. {error}"
            return unresolved(context, problem, environment)

    def of(self, context: Context) -> Connection | None:
        """None if the context has none, or it is missing or broken."""
        try:
            return self.get(context.connection) if context.connection else None
        except (NotFoundError, DefinitionError, StorageError):
            return None

    def environments(self) -> list[str]:
        """The names that any connection has."""
        names = [name for connection in self.all() for name in connection.environments]
        by_key = {name_key(name): name for name in reversed(names)}
        return [by_key[key] for key in sorted(by_key)]

    def save(self, connection: Connection, *, overwrite: bool = False) -> Connection:
        """Write a new connection (no `id`) or a changed one. Pasted keys move to the secrets."""
        with self._folder.lock("contexts"):
            self._check_name_is_free(connection)
            path = self.file(connection.id or self._free_id(connection.name))
            previous = self._previous_text(connection, path, overwrite)
            if connection.pasted:
                named = connection.secret_names
                names = names_for_keys(connection.pasted, named, path, self._secrets.get)
                connection = with_secrets_renamed(connection, names)
            text = connection_text(connection, previous)
            self._store_keys(connection)
            self.path.mkdir(exist_ok=True)
            write(path, text)
        saved = connection_from(read_toml(text))
        return replace(saved, id=path.stem, revision=digest(text.encode()))

    def move_keys(self, connection: Connection) -> list[str]:
        """Move the keys in its file to the secret store. Gives their names there."""
        if not connection.pasted:
            return []
        pairs = zip(connection.secret_names, self.save(connection).secret_names, strict=False)
        return [stored for name, stored in pairs if name in connection.pasted]

    def delete(self, connection: Connection) -> None:
        with self._folder.lock("contexts"):
            self.file(connection.id).unlink(missing_ok=True)

    def _store_keys(self, connection: Connection) -> None:
        """A key belongs to the server of the environment that it was pasted into."""
        keys = dict(connection.pasted)
        for shared in connection.shared.values():
            own = {name: keys.pop(name) for name in secret_names(shared) if name in keys}
            if own:
                self._secrets.set_all(own, shared)
