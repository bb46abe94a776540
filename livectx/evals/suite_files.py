"""The workspace's folder of suites."""

import re
from pathlib import Path

from msgspec.structs import replace

from livectx.definition.files import decode
from livectx.errors import DefinitionError, NotFoundError
from livectx.evals import suite_text
from livectx.evals.suite import Suite
from livectx.store.definitions import Broken, Definitions, digest
from livectx.store.disk import Folder, write


class SuiteFiles(Definitions[Suite]):
    def __init__(self, home: Path) -> None:
        super().__init__(home / "evals", "suite", Suite.from_table)
        self._folder = Folder(home)

    def load(self, path: Path) -> Suite:
        """A suite file from anywhere."""
        path = path.resolve()
        try:
            found = self._parse(path, path.read_bytes())
        except OSError as error:
            raise NotFoundError(f"Cannot read {path}: {error.strerror}.") from None
        if isinstance(found, Broken):
            raise DefinitionError(str(found))
        return found if path.parent == self.path.resolve() else replace(found, id=str(path))

    def save(self, suite: Suite, *, overwrite: bool = False) -> Suite:
        suite = suite.checked()
        with self._folder.lock("contexts"):
            self._check_name_is_free(suite)
            path = self.file(suite.id or self._free_id(suite.name))
            text = suite_text.dumps(suite, self._previous_text(suite, path, overwrite))
            self.path.mkdir(exist_ok=True)
            write(path, text)
        return replace(suite, id=path.stem, revision=digest(text.encode()))

    def delete(self, suite: Suite) -> None:
        with self._folder.lock("contexts"):
            self.file(suite.id).unlink(missing_ok=True)

    def placed(self, error: DefinitionError, suite: Suite) -> DefinitionError:
        """The error with its file and line, if the suite is as its file has it."""
        path = Path(suite.id) if Path(suite.id).is_absolute() else self.file(suite.id)
        data = path.read_bytes() if path.is_file() else b""
        on_disk = self._parse(path, data)
        if isinstance(on_disk, Broken) or on_disk.to_table() != suite.to_table():
            return error
        return DefinitionError(f"{path.name}: {suite_text.with_line(error, decode(data))}")

    def _parse(self, path: Path, data: bytes) -> Suite | Broken:
        """An error names its line."""
        text = ""
        try:
            text = decode(data)
            return replace(suite_text.loads(text), id=path.stem, revision=digest(data))
        except DefinitionError as error:
            name = re.search(r"""^name\s*=\s*(["'])(.*?)\1""", text, re.MULTILINE)
            return Broken(path, str(error), name[2] if name else "")

    def _not_found(self, name: str, usable: list[Suite], broken: list[Broken]) -> str:
        names = ", ".join(suite.name for suite in usable)
        advice = f"The suites are: {names}." if names else f"There is none in {self.path}."
        return " ".join([f"No suite is named '{name}'.", advice, *map(str, broken)])
