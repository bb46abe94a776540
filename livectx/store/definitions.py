"""A folder of named TOML files. One that is broken hides no other."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from msgspec.structs import replace

from livectx.definition.files import decode, read_toml
from livectx.definition.keys import free_name
from livectx.definition.model import name_key
from livectx.errors import ConflictError, DefinitionError, NotFoundError, StorageError
from livectx.store.disk import Watched, storage_error


class Filed(Protocol):
    """A frozen struct that has a file, such as a context."""

    @property
    def name(self) -> str: ...

    @property
    def id(self) -> str: ...

    @property
    def revision(self) -> str: ...


Named = TypeVar("Named", bound=Filed)

_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


@dataclass(frozen=True)
class Broken:
    """A definition file that cannot be used."""

    path: Path
    error: str
    name: str = ""

    def __str__(self) -> str:
        return f"{self.path.name}: {self.error}"


class Definitions(Generic[Named]):
    def __init__(self, path: Path, noun: str, build: Callable[[dict[str, Any]], Named]) -> None:
        self.path = path
        self._noun = noun
        self._build: Callable[[dict[str, Any]], Named] = build
        self._files: dict[str, Watched[Named | Broken]] = {}
        self._by_name: dict[str, Watched[Named | Broken]] = {}

    def scan(self) -> tuple[list[Named], list[Broken]]:
        """The usable definitions by name, and the files that are not."""
        files = {name: self._files.get(name) or self._watch(name) for name in self._file_names()}
        usable: dict[str, Named] = {}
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

    def all(self) -> list[Named]:
        return self.scan()[0]

    def get(self, name: str) -> Named:
        """The definition of this name, in any case, or else of this id."""
        key = name_key(name)
        file = self._by_name.get(key)
        known = file.get() if file else None
        if known and not isinstance(known, Broken) and name_key(known.name) == key:
            return known
        usable, broken = self.scan()
        matches = [found for found in usable if name_key(found.name) == key]
        matches += [found for found in usable if found.id == name]
        if matches:
            return matches[0]
        for unusable in broken:
            if key == name_key(unusable.name) or slug(name) == unusable.path.stem:
                raise DefinitionError(str(unusable))
        raise NotFoundError(self._not_found(name, usable, broken))

    def by_id(self, wanted: str) -> Named | None:
        """None if it was deleted or its file is broken."""
        return self.by_ids({wanted}).get(wanted)

    def by_ids(self, ids: set[str]) -> dict[str, Named]:
        """Those that are usable. The folder is scanned only if one is not where it was."""
        files = [self._files.get(f"{wanted}.toml") for wanted in ids]
        known = [file.get() for file in files if file]
        found = {one.id: one for one in known if one and not isinstance(one, Broken)}
        if len(found) == len(ids):
            return found
        return {one.id: one for one in self.all() if one.id in ids}

    def free_name(self, name: str) -> str:
        """`name`, or the first of `name 2`, `name 3`, ... that no definition has."""
        taken = {name_key(found.name) for found in self.all()}
        return free_name(name, lambda candidate: name_key(candidate) in taken, " ")

    def file(self, stem: str) -> Path:
        if stem.startswith("file:") or Path(stem).name != stem:
            raise DefinitionError(
                f"This {self._noun} is not one of the workspace's. Import it first."
            )
        for name in self._files:
            if name[: -len(".toml")] == stem:  # the suffix may be in any case
                return self.path / name
        return self.path / f"{stem}.toml"

    def _check_name_is_free(self, edited: Named) -> None:
        for other in self.all():
            if name_key(other.name) == name_key(edited.name) and other.id != edited.id:
                raise ConflictError(f"The name '{other.name}' is taken. Choose another.")

    def _previous_text(self, edited: Named, path: Path, overwrite: bool) -> str:
        """The text that a save starts from. Raises ConflictError if it changed meanwhile."""
        data = path.read_bytes() if path.exists() else None
        if edited.id and not overwrite and (data is None or digest(data) != edited.revision):
            what = "deleted" if data is None else "changed"
            raise ConflictError(f"'{edited.name}' was {what} elsewhere since you opened it.")
        if data is None or isinstance(self._parse(path, data), Broken):
            return ""
        return decode(data)

    def _free_id(self, name: str, used: Iterable[str] = ()) -> str:
        taken = {*used, *(Path(file).stem.lower() for file in self._files)}

        def is_taken(candidate: str) -> bool:
            return candidate in taken or bool(_RESERVED_ON_WINDOWS.fullmatch(candidate))

        return free_name(slug(name) or self._noun, is_taken, "-")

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

    def _watch(self, name: str) -> Watched[Named | Broken]:
        return Watched(self.path / name, partial(self._parse, self.path / name))

    def _parse(self, path: Path, data: bytes) -> Named | Broken:
        table = {}
        try:
            table = read_toml(data)
            built: Any = self._build(table)
            filed: Named = replace(built, id=path.stem, revision=digest(data))
            return filed
        except DefinitionError as error:
            return Broken(path, str(error), str(table.get("name", "")))

    def _not_found(self, name: str, usable: list[Named], broken: list[Broken]) -> str:
        from difflib import get_close_matches

        near = get_close_matches(name, [found.name for found in usable], n=1, cutoff=0.5)
        advice = f"Did you mean '{near[0]}'?" if near else "`livectx list` shows the names."
        if broken:
            files = ", ".join(file.path.name for file in broken[:5])
            advice += f" These files could not be read: {files}."
        return f"No {self._noun} is named '{name}'. {advice}"


def names_for_keys(
    keys: Mapping[str, str], named: Iterable[str], path: Path, held: Callable[[str], str | None]
) -> dict[str, str]:
    """A name for each key pasted into `path` that replaces no secret, and fills none awaited.

    `named` are the secrets that this file names.
    """
    awaited = _secrets_named_outside(path)
    taken = set(named)

    def is_taken(key: str, candidate: str) -> bool:
        value = held(candidate)
        if candidate in taken:
            return True
        return candidate in awaited if value is None else value != key.strip()

    names = {}
    for name, key in keys.items():
        taken.discard(name)
        names[name] = free_name(name, partial(is_taken, key))
        taken.add(names[name])
    return names


def _secrets_named_outside(path: Path) -> set[str]:
    """The secrets that other files name, even those that cannot be used at the moment."""
    names = set()
    for folder in ("contexts", "connections"):
        for other in (path.parent.parent / folder).glob("*.[tT][oO][mM][lL]"):
            with suppress(OSError):
                text = other.read_text("utf-8", "replace").replace("\x00", "")  # UTF-16 has NULs
                names.update(re.findall(r"\$\{(\w+)\}", text if other != path else ""))
    return names


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def slug(name: str) -> str:
    words = re.findall(r"[^\W_]+", re.sub("['’]", "", name_key(name)))
    return "-".join(words)[:48].rstrip("-")
