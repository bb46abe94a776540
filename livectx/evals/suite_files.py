"""The workspace's folder of suites."""

import hashlib
import re
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from livectx.definition.files import decode
from livectx.definition.keys import free_name
from livectx.definition.model import name_key
from livectx.errors import ConflictError, DefinitionError, NotFoundError, StorageError
from livectx.evals import suite_text
from livectx.evals.suite import Suite
from livectx.store.contexts import Broken
from livectx.store.disk import Folder, Watched, write


class SuiteFiles:
    def __init__(self, home: Path) -> None:
        self._folder = Folder(home)
        self._path = home / "evals"
        self._files: dict[Path, Watched[Suite | Broken]] = {}

    def scan(self) -> tuple[list[Suite], list[Broken]]:
        """The usable suites by name, and the files that are not."""
        usable: dict[str, Suite] = {}
        broken = []
        for path in self._paths():
            found = self._read(path)
            if isinstance(found, Broken):
                broken.append(found)
            elif found and name_key(found.name) in usable:
                problem = f"Another suite has the name '{found.name}' too. Change one of them."
                broken.append(Broken(path, problem))
            elif found:
                usable[name_key(found.name)] = found
        return [usable[key] for key in sorted(usable)], broken

    def get(self, name: str) -> Suite:
        """The suite of this name, in any case, or else of this file stem."""
        suites, broken = self.scan()
        matches = [suite for suite in suites if name_key(suite.name) == name_key(name)]
        matches += [suite for suite in suites if suite.id == name]
        if matches:
            return matches[0]
        for file in broken:
            if name_key(name) == name_key(file.name) or _stem(name) == file.path.stem:
                raise DefinitionError(str(file))
        names = ", ".join(suite.name for suite in suites)
        advice = f"The suites are: {names}." if names else f"There is none in {self._path}."
        raise NotFoundError(" ".join([f"No suite is named '{name}'.", advice, *map(str, broken)]))

    def load(self, path: Path) -> Suite:
        """A suite file from anywhere."""
        path = path.resolve()
        try:
            found = _parse(path, path.read_bytes())
        except OSError as error:
            raise NotFoundError(f"Cannot read {path}: {error.strerror}.") from None
        if isinstance(found, Broken):
            raise DefinitionError(str(found))
        return found if path.parent == self._path.resolve() else replace(found, id=str(path))

    def save(self, suite: Suite, *, overwrite: bool = False) -> Suite:
        suite = suite.checked()
        with self._folder.lock("contexts"):
            for other in self.scan()[0]:
                if name_key(other.name) == name_key(suite.name) and other.id != suite.id:
                    raise ConflictError(f"The name '{other.name}' is taken. Choose another.")
            path = self.path_of(suite)
            data = path.read_bytes() if path.exists() else b""
            if suite.id and not overwrite and _digest(data) != suite.revision:
                what = "changed" if data else "deleted"
                raise ConflictError(f"'{suite.name}' was {what} elsewhere since you opened it.")
            is_readable = isinstance(_parse(path, data), Suite)
            text = suite_text.dumps(suite, decode(data) if is_readable else "")
            self._path.mkdir(exist_ok=True)
            write(path, text)
        return self.load(path)

    def delete(self, suite: Suite) -> None:
        with self._folder.lock("contexts"):
            self.path_of(suite).unlink(missing_ok=True)

    def path_of(self, suite: Suite) -> Path:
        """Its file, or a free one if it was never saved."""
        if Path(suite.id).is_absolute():
            return Path(suite.id)
        paths = {path.stem: path for path in self._paths()}
        taken = {stem.lower() for stem in paths}
        stem = suite.id or free_name(_stem(suite.name), taken.__contains__, "-")
        return paths.get(stem, self._path / f"{stem}.toml")

    def placed(self, error: DefinitionError, suite: Suite) -> DefinitionError:
        """The error with its file and line, if the suite is as its file has it."""
        path = self.path_of(suite)
        data = path.read_bytes() if path.is_file() else b""
        on_disk = _parse(path, data)
        if isinstance(on_disk, Broken) or on_disk.to_table() != suite.to_table():
            return error
        return DefinitionError(f"{path.name}: {suite_text.with_line(error, decode(data))}")

    def _paths(self) -> list[Path]:
        """Shortest first, so that an original comes before its copy."""
        paths = [path for path in self._path.glob("[!.~#]*") if path.suffix.lower() == ".toml"]
        return sorted(paths, key=lambda path: (len(path.name), path.name))

    def _read(self, path: Path) -> Suite | Broken | None:
        file = self._files.setdefault(path, Watched(path, partial(_parse, path)))
        try:
            return file.get()
        except StorageError as error:
            return Broken(path, str(error))


def _parse(path: Path, data: bytes) -> Suite | Broken:
    text = ""
    try:
        text = decode(data)
        return replace(suite_text.loads(text), id=path.stem, revision=_digest(data))
    except DefinitionError as error:
        name = re.search(r"""^name\s*=\s*(["'])(.*?)\1""", text, re.MULTILINE)
        return Broken(path, str(error), name[2] if name else "")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _stem(name: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", name_key(name)))[:48] or "suite"
