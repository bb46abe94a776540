"""The folder of definition files."""

import os
import shlex
import shutil
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from livectx import definition
from livectx.definition import Context
from livectx.definition.keys import moved_keys, pasted_keys, rename_secrets
from livectx.errors import DefinitionError, NotFoundError, UsageError
from livectx.paths import SHIPPED
from livectx.store.connections import ConnectionFiles
from livectx.store.database import Database
from livectx.store.definitions import Broken, Definitions, digest, names_for_keys
from livectx.store.disk import Folder, storage_error, write
from livectx.store.gitignore import missing_rules
from livectx.store.secrets import Secrets

__all__ = ["Broken", "Contexts", "is_sample"]


class Contexts(Definitions[Context]):
    def __init__(
        self,
        folder: Folder,
        db: Database,
        secrets: Secrets,
        connections: ConnectionFiles,
        *,
        samples: bool,
    ) -> None:
        super().__init__(folder.path / "contexts", "context", definition.from_table)
        self._folder = folder
        self._db = db
        self._secrets = secrets
        self._connections = connections
        self._prepare_folder(samples)

    def _prepare_folder(self, samples: bool) -> None:
        """Bring `.gitignore` up to date, and start a new workspace with the samples."""
        home = self._folder.path
        try:
            if self.path.is_dir() and not (missing_rules(home) and os.access(home, os.W_OK)):
                return
        except OSError as error:
            raise storage_error(error, home) from None
        with self._folder.lock("contexts"):
            rules = missing_rules(home)
            if rules:
                with (home / ".gitignore").open("ab") as file:
                    file.write(rules.encode())
            if samples and not self.path.is_dir():
                staged = self.path.with_name(".contexts.tmp")
                staged.mkdir(exist_ok=True)
                for sample in _sample_files():
                    shutil.copyfile(sample, staged / sample.name)
                staged.rename(self.path)
                if not (home / "evals").exists():
                    (home / "evals").mkdir()
                    for suite in (SHIPPED / "data" / "samples" / "evals").glob("*.toml"):
                        shutil.copyfile(suite, home / "evals" / suite.name)

    def load(self, path: Path) -> Context:
        """A definition file from anywhere. Outside the workspace, its id is made from its path."""
        path = path.resolve()
        try:
            found = self._parse(path, path.read_bytes())
        except OSError as error:
            raise NotFoundError(f"Cannot read {path}: {error.strerror}.") from None
        if isinstance(found, Broken):
            raise DefinitionError(str(found))
        if path.parent == self.path.resolve():
            return found
        return replace(found, id=f"file:{digest(os.fsencode(path))}")

    def save(self, context: Context, *, overwrite: bool = False, environment: str = "") -> Context:
        """Write a new context (no `id`) or a changed one.

        Pasted keys move to the secret store, for the server that it calls in `environment`.
        """
        if context.resolution:
            raise UsageError("This context holds its connection's keys. Save it as it is written.")
        with self._folder.lock("contexts"):
            self._check_name_is_free(context)
            context_id = context.id or self._new_id(context.name)
            path = self.file(context_id)
            previous = self._previous_text(context, path, overwrite)
            context = self._with_keys_named(context, path)
            keys = pasted_keys(context)
            text = definition.dumps(context, previous)
            self._remember(context_id, context.name)
            if keys:
                flat = self._connections.resolved(replace(context, pasted={}), environment)
                self._secrets.set_all(keys, flat)
            self.path.mkdir(exist_ok=True)
            write(path, text)
        return replace(definition.loads(text), id=context_id, revision=digest(text.encode()))

    def delete(self, context: Context) -> None:
        with self._folder.lock("contexts"):
            self._remember(context.id, context.name)
            self.file(context.id).unlink(missing_ok=True)

    def file_with_key(self, context: Context) -> Path | None:
        """The file of the context or its connection, if it holds a key as text."""
        saved = self.by_id(context.id) if context.pasted else None
        if saved and saved.pasted:
            return self.file(saved.id)
        connection = self._connections.of(context)
        return self._connections.file(connection.id) if connection and connection.pasted else None

    def key_warning(self, context: Context) -> str | None:
        """What to tell a person at a terminal about `file_with_key`."""
        path = self.file_with_key(context)
        if path is None:
            return None
        command = shlex.join(["livectx", "secret", "move", context.id])
        return f"{path} holds a key, and that folder is meant for git. Move it with `{command}`."

    def move_keys(self, context: Context) -> list[str]:
        """Move the keys in the files of a context and its connection to the secret store.

        Gives their names there.
        """
        moved = []
        on_disk = self.by_id(context.id)
        if on_disk and on_disk.pasted:
            moved = moved_keys(on_disk, self.save(on_disk))
        connection = self._connections.of(context)
        return moved + self._connections.move_keys(connection) if connection else moved

    def _with_keys_named(self, context: Context, path: Path) -> Context:
        keys = pasted_keys(context)
        if not keys:
            return context
        names = names_for_keys(keys, definition.secret_names(context), path, self._secrets.get)
        return rename_secrets(replace(context, pasted=keys), names)

    def _new_id(self, name: str) -> str:
        with self._db.read() as connection:
            used = [row["id"].lower() for row in connection.execute("SELECT id FROM contexts")]
        return self._free_id(name, used)

    def _remember(self, context_id: str, name: str) -> None:
        with self._db.write() as connection:
            connection.execute(
                "INSERT INTO contexts (id, name) VALUES (?, ?) "
                "ON CONFLICT (id) DO UPDATE SET name = excluded.name",
                (context_id, name),
            )


def is_sample(context: Context) -> bool:
    is_shipped = any(path.stem == context.id for path in _sample_files())
    return is_shipped and "//sample.invalid/" in context.url


@cache
def _sample_files() -> list[Path]:
    return list((SHIPPED / "data" / "samples" / "contexts").glob("*.toml"))
