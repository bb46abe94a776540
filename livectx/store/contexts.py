"""The folder of definition files."""

import hashlib
import os
import re
import shlex
import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from msgspec.structs import replace

from livectx import definition
from livectx.definition import Context
from livectx.definition.files import decode, read_toml
from livectx.definition.keys import free_name, moved_keys, pasted_keys, rename_secrets
from livectx.definition.model import name_key
from livectx.errors import ConflictError, DefinitionError, NotFoundError, StorageError
from livectx.paths import SHIPPED
from livectx.store.database import Database
from livectx.store.disk import Folder, Watched, storage_error, write
from livectx.store.gitignore import missing_rules
from livectx.store.secrets import Secrets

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
    def __init__(self, folder: Folder, db: Database, secrets: Secrets, *, samples: bool) -> None:
        self._folder = folder
        self._db = db
        self._secrets = secrets
        self.path = folder.path / "contexts"
        self._files: dict[str, Watched[Context | Broken]] = {}
        self._by_name: dict[str, Watched[Context | Broken]] = {}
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

    def scan(self) -> tuple[list[Context], list[Broken]]:
        """The usable contexts by name, and the files that are not."""
        files = {
            name: self._files.get(name) or self._watch(self.path / name)
            for name in self._file_names()
        }
        usable: dict[str, Context] = {}
        by_name = {}
        broken = []
        for name, file in files.items():
            try:
                found = file.get()
            except StorageError as error:
                found = Broken(self.path / name, str(error))
            if found is None:
                continue
            if isinstance(found, Broken):
                broken.append(found)
                continue
            key = name_key(found.name)
            if key in usable:
                problem = (
                    f"{usable[key].id}.toml has the name '{found.name}' too. "
                    "Change the name in one of them."
                )
                broken.append(Broken(self.path / name, problem))
            else:
                usable[key] = found
                by_name[key] = file
        self._files = files
        self._by_name = by_name
        return [usable[key] for key in sorted(usable)], broken

    def all(self) -> list[Context]:
        return self.scan()[0]

    def get(self, name: str) -> Context:
        """The context of this name, in any case, or else of this id."""
        key = name_key(name)
        file = self._by_name.get(key)
        known = file.get() if file else None
        if isinstance(known, Context) and name_key(known.name) == key:
            return known
        contexts, broken = self.scan()
        matches = [context for context in contexts if name_key(context.name) == key]
        matches += [context for context in contexts if context.id == name]
        if matches:
            return matches[0]
        for unusable in broken:
            if key == name_key(unusable.name) or _slug(name) == unusable.path.stem:
                raise DefinitionError(str(unusable))
        raise NotFoundError(_not_found(name, contexts, broken))

    def by_id(self, context_id: str) -> Context | None:
        """None if it was deleted or its file is broken."""
        return self.by_ids({context_id}).get(context_id)

    def by_ids(self, ids: set[str]) -> dict[str, Context]:
        """Those that are usable. The folder is scanned only if one is not where it was."""
        files = [self._files.get(f"{context_id}.toml") for context_id in ids]
        known = [file.get() for file in files if file]
        found = {context.id: context for context in known if isinstance(context, Context)}
        if len(found) == len(ids):
            return found
        return {context.id: context for context in self.all() if context.id in ids}

    def load(self, path: Path) -> Context:
        """A definition file from anywhere. Outside the workspace, its id is made from its path."""
        path = path.resolve()
        try:
            found = _parse(path, path.read_bytes())
        except OSError as error:
            raise NotFoundError(f"Cannot read {path}: {error.strerror}.") from None
        if isinstance(found, Broken):
            raise DefinitionError(str(found))
        if path.parent == self.path.resolve():
            return found
        return replace(found, id=f"file:{_digest(os.fsencode(path))}")

    def save(self, context: Context, *, overwrite: bool = False) -> Context:
        """Write a new context (no `id`) or a changed one. Pasted keys move to the secret store."""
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
            context = self._with_keys_named(context, path)
            keys = pasted_keys(context)
            text = definition.dumps(context, decode(data) if data and readable else "")
            self._remember(context_id, context.name)
            if keys:
                self._secrets.set_all(keys, context)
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

    def file_with_key(self, context: Context) -> Path | None:
        """The context's file, if it is in the folder meant for git and holds a key as text."""
        saved = self.by_id(context.id) if context.pasted else None
        return self._path(saved.id) if saved and saved.pasted else None

    def key_warning(self, context: Context) -> str | None:
        """What to tell a person at a terminal about `file_with_key`."""
        path = self.file_with_key(context)
        if path is None:
            return None
        command = shlex.join(["livectx", "secret", "move", context.id])
        return f"{path} holds a key, and that folder is meant for git. Move it with `{command}`."

    def move_keys(self, context: Context) -> list[str]:
        """Move the keys in a context's file to the secret store. Gives their names there."""
        on_disk = self.by_id(context.id)
        if not on_disk or not on_disk.pasted:
            return []
        return moved_keys(on_disk, self.save(on_disk))

    def _file_names(self) -> list[str]:
        """Shortest first, so that an original comes before its copy."""
        try:
            names = [entry.name for entry in os.scandir(self.path)]
        except FileNotFoundError:
            return []
        except OSError as error:
            raise storage_error(error, self.path) from None
        names = [name for name in names if name.lower().endswith(".toml") and name[0] not in ".~#"]
        return sorted(names, key=len)

    def _with_keys_named(self, context: Context, path: Path) -> Context:
        """Name each pasted key so that it replaces no secret, and fills none that is awaited."""
        keys = pasted_keys(context)
        if not keys:
            return context
        awaited = self._secrets_named_outside(path)
        taken = set(definition.secret_names(context))

        def is_taken(key: str, candidate: str) -> bool:
            held = self._secrets.get(candidate)
            if candidate in taken:
                return True
            return candidate in awaited if held is None else held != key.strip()

        names = {}
        for name, key in keys.items():
            taken.discard(name)
            names[name] = free_name(name, partial(is_taken, key))
            taken.add(names[name])
        return rename_secrets(replace(context, pasted=keys), names)

    def _secrets_named_outside(self, path: Path) -> set[str]:
        """The secrets that other files name, even those that cannot be used at the moment."""
        contexts, broken = self.scan()
        names = set()
        for context in contexts:
            if context.id != path.stem:
                names |= set(definition.secret_names(context)) - set(context.pasted)
        for file in broken:
            with suppress(OSError):
                names.update(re.findall(r"\$\{(\w+)\}", file.path.read_text("utf-8", "replace")))
        return names

    def _new_id(self, name: str) -> str:
        with self._db.read() as connection:
            taken = {row["id"].lower() for row in connection.execute("SELECT id FROM contexts")}
        taken |= {Path(file).stem.lower() for file in self._files}

        def is_taken(candidate: str) -> bool:
            return candidate in taken or bool(_RESERVED_ON_WINDOWS.fullmatch(candidate))

        return free_name(_slug(name), is_taken, "-")

    def _remember(self, context_id: str, name: str) -> None:
        with self._db.write() as connection:
            connection.execute(
                "INSERT INTO contexts (id, name) VALUES (?, ?) "
                "ON CONFLICT (id) DO UPDATE SET name = excluded.name",
                (context_id, name),
            )

    def _path(self, context_id: str) -> Path:
        if context_id.startswith("file:") or Path(context_id).name != context_id:
            raise DefinitionError("This context is not one of the workspace's. Import it first.")
        for name in self._files:
            if name[: -len(".toml")] == context_id:  # the suffix may be in any case
                return self.path / name
        return self.path / f"{context_id}.toml"

    @staticmethod
    def _watch(path: Path) -> Watched[Context | Broken]:
        return Watched(path, partial(_parse, path))


def is_sample(context: Context) -> bool:
    is_shipped = any(path.stem == context.id for path in _sample_files())
    return is_shipped and "//sample.invalid/" in context.url


@cache
def _sample_files() -> list[Path]:
    return list((SHIPPED / "data" / "samples" / "contexts").glob("*.toml"))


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
    words = re.findall(r"[^\W_]+", re.sub("['’]", "", name_key(name)))
    return "-".join(words)[:48].rstrip("-") or "context"


def _not_found(name: str, contexts: list[Context], broken: list[Broken]) -> str:
    from difflib import get_close_matches

    near = get_close_matches(name, [context.name for context in contexts], n=1, cutoff=0.5)
    advice = f"Did you mean '{near[0]}'?" if near else "`livectx list` shows the names."
    if broken:
        files = ", ".join(file.path.name for file in broken[:5])
        advice += f" These files could not be read: {files}."
    return f"No context is named '{name}'. {advice}"
