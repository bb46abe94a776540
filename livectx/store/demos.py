"""The folder of demos."""

from pathlib import Path

from msgspec.structs import replace

from livectx.definition.demo import Demo, demo_from
from livectx.definition.files import read_toml, rewritten
from livectx.errors import DefinitionError
from livectx.store.definitions import Broken, Definitions, digest
from livectx.store.disk import Folder, write


class DemoFiles(Definitions[Demo]):
    def __init__(self, home: Path) -> None:
        super().__init__(home / "demos", "demo", demo_from)
        self._folder = Folder(home)

    def save(self, demo: Demo) -> Demo:
        """Write a new demo (no `id`) or a changed one, keeping its file's comments."""
        demo = replace(demo_from(demo.table), id=demo.id, revision=demo.revision)
        with self._folder.lock("contexts"):
            self._check_name_is_free(demo)
            path = self.file(demo.id or self._free_id(demo.name))
            previous = self._previous_text(demo, path, overwrite=False)
            old = demo_from(read_toml(previous)).table if previous else {}
            text = rewritten(previous, old, demo.table)
            if demo_from(read_toml(text)).table != demo.table:
                raise DefinitionError(f"The change does not fit {path.name}. Edit it by hand.")
            self.path.mkdir(exist_ok=True)
            write(path, text)
        return replace(demo, id=path.stem, revision=digest(text.encode()))

    def delete(self, demo: Demo) -> None:
        with self._folder.lock("contexts"):
            self.file(demo.id).unlink(missing_ok=True)

    def _not_found(self, name: str, usable: list[Demo], broken: list[Broken]) -> str:
        names = ", ".join(demo.name for demo in usable)
        advice = f"The demos are: {names}." if names else "Save one from a conversation."
        return " ".join([f"No demo is named '{name}'.", advice, *map(str, broken)])
