"""The folder of definition files."""

import hashlib
import os
import re
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from livectx import definition
from livectx.definition import Context
from livectx.definition.files import decode, read_toml
from livectx.definition.keys import free_name, rename_secrets
from livectx.definition.model import name_key
from livectx.errors import ConflictError, DefinitionError, NotFoundError, StorageError
from livectx.paths import SHIPPED
from livectx.store.database import Database
from livectx.store.disk import Folder, Watched, storage_error, write
from livectx.store.secrets import Secrets

_GITIGNORE = "# Only the definitions belong in version control: the rest holds secrets and data.\n/*\n!/contexts/\n"
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


@dataclass(frozen=True)
class Broken:
    """A definition file that cannot be used."""

    path: Path
    error: str
    name: str = ""

    def __str__(self) -> str:
        return f"{self.path.name}: {self.error}"


class Contexts:
    def __init__(self, folder: Folder, db: Database, secrets: Secrets) -> None:
        self._folder, self._db, self._secrets = folder, db, secrets
        self.path = folder.path / "contexts"
        self._files: dict[str, Watched[Context | Broken]] = {}
        self._by_name: dict[str, Watched[Context | Broken]] = {}
        if not (self.path.is_dir() and (folder.path / ".gitignore").exists()):
            self._create()

    def _create(self) -> None:
        if self.path.is_dir() and not os.access(self._folder.path, os.W_OK):
            return
        with self._folder.lock("contexts"):
            if not (ignore := self._folder.path / ".gitignore").exists():
                write(ignore, _GITIGNORE)
            if not self.path.is_dir():
                staged = self.path.with_name(".contexts.tmp")
                staged.mkdir(exist_ok=True)
                for sample in (SHIPPED / "data" / "samples" / "contexts").glob("*.toml"):
                    shutil.copyfile(sample, staged / sample.name)
                staged.rename(self.path)

    def scan(self) -> tuple[list[Context], list[Broken]]:
        """The usable contexts by name, and the files that are not."""
        try:
            names = [entry.name for entry in os.scandir(self.path)]
        except FileNotFoundError:
            names = []
        except OSError as error:
            raise storage_error(error, self.path) from None
        names = sorted(
            (name for name in names if name.lower().endswith(".toml") and name[0] not in ".~#"),
            key=len,
        )
        files = {name: self._files.get(name) or self._watch(self.path / name) for name in names}
        good: dict[str, Context] = {}
        by_name, broken = {}, []
        for name, file in files.items():
            try:
                found = file.get()
            except StorageError as error:
                found = Broken(self.path / name, str(error))
            if isinstance(found, Broken):
                broken.append(found)
            elif found and (key := name_key(found.name)) in good:
                twin = f"{good[key].id}.toml has the name '{found.name}' too. Change the name in one of them."
                broken.append(Broken(self.path / name, twin))
            elif found:
                good[key], by_name[key] = found, file
        self._files, self._by_name = files, by_name
        return [good[key] for key in sorted(good)], broken

    def all(self) -> list[Context]:
        return self.scan()[0]

    def get(self, name: str) -> Context:
        """The context of this name, in any case, or else of this id."""
        key = name_key(name)
        known = self._by_name.get(key)
        if known and isinstance(found := known.get(), Context) and name_key(found.name) == key:
            return found
        contexts, broken = self.scan()
        for context in [c for c in contexts if name_key(c.name) == key] + [
            c for c in contexts if c.id == name
        ]:
            return context
        for file in broken:
            if key == name_key(file.name) or _slug(name) == file.path.stem:
                raise DefinitionError(str(file))
        raise NotFoundError(_not_found(name, contexts, broken))

    def by_id(self, context_id: str) -> Context | None:
        """None if it was deleted or its file is broken."""
        return self.by_ids({context_id}).get(context_id)

    def by_ids(self, ids: set[str]) -> dict[str, Context]:
        """Those that are usable. Other files are looked at only if one of these is not where it was."""
        files = self._files
        known = [files[name].get() for context_id in ids if (name := f"{context_id}.toml") in files]
        found = {context.id: context for context in known if isinstance(context, Context)}
        return found if len(found) == len(ids) else {c.id: c for c in self.all() if c.id in ids}

    def load(self, path: Path) -> Context:
        """A definition file from anywhere. One outside the workspace has an id made from its path."""
        path = path.resolve()
        try:
            found = _parse(path, path.read_bytes())
        except OSError as error:
            raise NotFoundError(f"Cannot read {path}: {error.strerror}.") from None
        if isinstance(found, Broken):
            raise DefinitionError(str(found))
        return (
            found
            if path.parent == self.path.resolve()
            else replace(found, id=f"file:{_digest(os.fsencode(path))}")
        )

    def save(self, context: Context, *, overwrite: bool = False) -> Context:
        """Write a new context (no `id`) or a changed one, and move its pasted keys to the secret store."""
        with self._folder.lock("contexts"):
            for other in self.all():
                if name_key(other.name) == name_key(context.name) and other.id != context.id:
                    raise ConflictError(f"The name '{other.name}' is taken. Choose another.")
            context_id = context.id or self._new_id(context.name)
            path = self._path(context_id)
            data = path.read_bytes() if path.exists() else None
            if context.id and not overwrite and (data is None or _digest(data) != context.revision):
                what = "deleted" if data is None else "changed"
                raise ConflictError(f"'{context.name}' was {what} elsewhere since you opened it.")
            readable = data is not None and isinstance(_parse(path, data), Context)
            context, keys = self._name_keys(context)
            text = definition.dumps(context, decode(data) if data and readable else "")
            self._remember(context_id, context.name)
            if keys:
                self._secrets.set_all(keys)
            self.path.mkdir(exist_ok=True)
            write(path, text)
        return replace(definition.loads(text), id=context_id, revision=_digest(text.encode()))

    def delete(self, context: Context) -> None:
        with self._folder.lock("contexts"):
            self._remember(context.id, context.name)
            self._path(context.id).unlink(missing_ok=True)

    def free_name(self, name: str) -> str:
        """`name`, or the first of `name 2`, `name 3`, ... that no context has."""
        taken = {name_key(context.name) for context in self.all()}
        return free_name(name, lambda candidate: name_key(candidate) in taken, " ")

    def _name_keys(self, context: Context) -> tuple[Context, dict[str, str]]:
        """Give each pasted key a name under which it replaces no other secret."""
        used = definition.secret_names(context)
        names: dict[str, str] = {}
        for name, value in context.pasted.items():

            def is_taken(candidate: str, name: str = name, value: str = value) -> bool:
                elsewhere = candidate in names.values() or (candidate != name and candidate in used)
                return elsewhere or self._secrets.get(candidate) not in (None, value.strip())

            if name in used:
                names[name] = free_name(name, is_taken)
        return rename_secrets(context, names), {
            new: context.pasted[old] for old, new in names.items()
        }

    def _new_id(self, name: str) -> str:
        with self._db.read() as connection:
            taken = {row["id"].lower() for row in connection.execute("SELECT id FROM contexts")}
        taken |= {file[: -len(".toml")].lower() for file in self._files}
        return free_name(
            _slug(name), lambda id_: id_ in taken or bool(_RESERVED_ON_WINDOWS.fullmatch(id_)), "-"
        )

    def _remember(self, context_id: str, name: str) -> None:
        with self._db.write() as connection:
            query = "INSERT INTO contexts (id, name) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET name = excluded.name"
            connection.execute(query, (context_id, name))

    def _path(self, context_id: str) -> Path:
        if context_id.startswith("file:") or Path(context_id).name != context_id:
            raise DefinitionError("This context is not one of the workspace's. Import it first.")
        return self.path / next(
            (name for name in self._files if name[:-5] == context_id), f"{context_id}.toml"
        )

    @staticmethod
    def _watch(path: Path) -> Watched[Context | Broken]:
        return Watched(path, partial(_parse, path))


def _parse(path: Path, data: bytes) -> Context | Broken:
    table = {}
    try:
        table = read_toml(data)
        return replace(definition.from_table(table), id=path.stem, revision=_digest(data))
    except DefinitionError as error:
        return Broken(path, str(error), str(table.get("name", "")))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _slug(name: str) -> str:
    return (
        "-".join(re.findall(r"[^\W_]+", re.sub("['’]", "", name_key(name))))[:48].rstrip("-")
        or "context"
    )


def _not_found(name: str, contexts: list[Context], broken: list[Broken]) -> str:
    from difflib import get_close_matches

    near = get_close_matches(name, [context.name for context in contexts], n=1, cutoff=0.5)
    advice = f"Did you mean '{near[0]}'?" if near else "`livectx list` shows the names."
    unread = (
        f" These files could not be read: {', '.join(file.path.name for file in broken[:5])}."
        if broken
        else ""
    )
    return f"No context is named '{name}'. {advice}{unread}"
