"""What a demo is: the keys of a file in `demos/`."""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec
from msgspec import field
from msgspec.structs import replace

from livectx.definition.model import UNWRITTEN, Table
from livectx.definition.tables import build, key_error


class Demo(Table, frozen=True):
    name: str
    contexts: list[str] = field(default_factory=list)
    """By name."""
    questions: list[str] = field(default_factory=list)
    """The starters."""
    system: str = ""
    language: Literal["en", "ko"] = "en"
    values: dict[str, Any] = field(default_factory=dict)
    """Of Push variables. A table under a context's name is for that context alone."""

    # The rest is not written in the file.
    id: str = ""
    """The file's stem. Empty until it is saved."""
    revision: str = ""
    """A digest of the file as it was read, by which a save notices someone else's edit."""

    @property
    def table(self) -> dict[str, Any]:
        """The keys of its file."""
        keys: dict[str, Any] = msgspec.to_builtins(self)
        return {key: value for key, value in keys.items() if key not in UNWRITTEN}


def demo_from(table: Mapping[str, Any]) -> Demo:
    """A checked demo. Raises DefinitionError."""
    demo = build(Demo, table)
    name = " ".join(demo.name.split())
    if not name:
        raise key_error(("name",), "A demo needs a name.")
    questions = dict.fromkeys(question.strip() for question in demo.questions)
    questions.pop("", None)
    values = msgspec.to_builtins(demo.values)  # a TOML date becomes its text
    return replace(demo, name=name, questions=list(questions), values=values)
