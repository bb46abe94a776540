"""What a suite is, and how one is checked when it is read from a table."""

from collections.abc import Callable, Mapping
from datetime import date, time
from difflib import get_close_matches
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from livectx.definition.model import UNWRITTEN, name_key
from livectx.definition.values import as_text
from livectx.errors import DefinitionError
from livectx.evals.matching import Wanted, normal

T = TypeVar("T")

CURRENT = "current"
"""The variant that always runs: the definitions as they are saved."""


class ExpectedCall(Struct, frozen=True, omit_defaults=True):
    context: str
    arguments: dict[str, Any] = {}
    """A list allows any of its members. An argument that is left out is not judged."""


class Case(Struct, frozen=True, omit_defaults=True):
    question: str
    earlier: list[str] = []
    calls: list[ExpectedCall] | None = None
    """None: the calls are not judged."""
    contains: list[Wanted] = []
    excludes: list[Wanted] = []
    facts: list[Wanted] | None = None
    """None: the same as `contains`."""
    judge: str = ""
    model_written: bool = False

    @property
    def needed_facts(self) -> list[Wanted]:
        return self.contains if self.facts is None else self.facts

    @classmethod
    def from_table(cls, table: Any) -> "Case":
        """A checked case, from its keys as a file has them. Raises DefinitionError."""
        readers: dict[str, Callable[[Any], Any]] = {
            "question": _words,
            "earlier": lambda value: [_words(item) for item in _list(value)],
            "calls": lambda value: [_expected_call(item) for item in _list(value)],
            "contains": _wanted,
            "excludes": _wanted,
            "facts": _wanted,
            "judge": _text,
            "model_written": _flag,
        }
        case = cls(**_read(table, readers, required="question"))
        if case.calls is None and not (case.contains or case.excludes or case.facts or case.judge):
            raise DefinitionError(
                "This case checks nothing, so it could never fail. "
                "Give it calls, contains, excludes, facts or judge."
            )
        return case


class Variant(Struct, frozen=True, omit_defaults=True):
    name: str
    system: str | None = None
    """None: the suite's own."""
    contexts: dict[str, dict[str, Any]] = {}
    """By context name, the keys to override. Tables are merged, and None resets a key."""


class Suite(Struct, frozen=True, omit_defaults=True):
    """It never changes: `msgspec.structs.replace` makes an edited copy."""

    name: str
    contexts: list[str]
    system: str = ""
    cases: list[Case] = []
    variants: list[Variant] = []

    # The rest is not written in the file.
    id: str = ""
    """The file's stem, or its path if it is outside the workspace. Empty until it is saved."""
    revision: str = ""
    """A digest of the file as it was read, by which a save notices someone else's edit."""

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> "Suite":
        """A checked suite. A DefinitionError's `path` is such as `("cases", "3", "contains")`."""
        readers: dict[str, Callable[[Any], Any]] = {
            "name": _words,
            "contexts": lambda value: [_words(item) for item in _list(value)],
            "system": _text,
            "cases": lambda value: _each(value, Case.from_table),
            "variants": lambda value: _each(value, _variant),
        }
        fields = _read(table, readers, required="name")
        if "contexts" not in fields:
            raise DefinitionError('Name the contexts to turn on, as in contexts = ["Weather"].')
        suite = cls(**fields)
        taken = {CURRENT}
        for number, variant in enumerate(suite.variants):
            if name_key(variant.name) in taken:
                path = ("variants", str(number), "name")
                raise DefinitionError(f"The variant name '{variant.name}' is taken.", path)
            taken.add(name_key(variant.name))
        return suite

    def has_variant(self, name: str) -> bool:
        return name_key(name) in [CURRENT, *(name_key(variant.name) for variant in self.variants)]

    def to_table(self) -> dict[str, Any]:
        """The keys of its file: those that differ from their defaults."""
        table: dict[str, Any] = msgspec.to_builtins(self)
        return {key: value for key, value in table.items() if key not in UNWRITTEN}

    def checked(self) -> "Suite":
        """The suite as it would be read from its file. Raises DefinitionError."""
        return replace(self.from_table(self.to_table()), id=self.id, revision=self.revision)


def _read(table: Any, readers: Mapping[str, Callable[[Any], Any]], required: str) -> dict[str, Any]:
    """Each key's value, as its reader gives it."""
    fields = {}
    for key, value in _table(table).items():
        if key not in readers:
            near = get_close_matches(key.lower(), readers, n=1)
            advice = f"Did you mean '{near[0]}'?" if near else f"The keys: {', '.join(readers)}."
            raise DefinitionError(f"Unknown key '{key}'. {advice}", (key,))
        fields[key] = _within(key, readers[key], value)
    if required not in fields:
        raise DefinitionError(f"The key '{required}' is missing.")
    return fields


def _within(key: str, reader: Callable[[Any], T], value: Any) -> T:
    """What `reader` makes of the value. The path of its error gains `key`."""
    try:
        return reader(value)
    except DefinitionError as error:
        needs_label = not error.path and not key.isdigit()
        message = f"{key}: {error}" if needs_label else str(error)
        raise DefinitionError(message, (key, *error.path)) from None


def _each(tables: Any, reader: Callable[[Any], T]) -> list[T]:
    if not isinstance(tables, list):
        raise DefinitionError("Write its header in two brackets, as in [[cases]], above each one.")
    return [_within(str(number), reader, table) for number, table in enumerate(tables)]


def _variant(table: Any) -> Variant:
    readers: dict[str, Callable[[Any], Any]] = {
        "name": _words,
        "system": _text,
        "contexts": lambda value: {name: _table(keys) for name, keys in _table(value).items()},
    }
    return Variant(**_read(table, readers, required="name"))


def _expected_call(value: Any) -> ExpectedCall:
    if isinstance(value, str):
        return ExpectedCall(_words(value))
    readers: dict[str, Callable[[Any], Any]] = {
        "context": _words,
        "arguments": lambda table: msgspec.to_builtins(_table(table)),  # dates become text
    }
    return ExpectedCall(**_read(value, readers, required="context"))


def _wanted(value: Any) -> list[Wanted]:
    wanted: list[Wanted] = []
    for item in _list(value):
        if item == []:
            raise DefinitionError("An inner list needs at least one member.")
        wanted.append(list(map(_phrase, item)) if isinstance(item, list) else _phrase(item))
    return wanted


def _phrase(value: Any) -> str:
    if isinstance(value, date | time):
        return value.isoformat()
    text = as_text(value) if isinstance(value, int | float) else _text(value)
    if not normal(text):
        raise DefinitionError("Empty text is in every answer. Remove it.")
    return text


def _words(value: Any) -> str:
    text = _text(value)
    if not text:
        raise DefinitionError("This cannot be empty.")
    return text


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise DefinitionError("This must be text, in quotes.")
    return value.strip()


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise DefinitionError("This must be true or false.")
    return value


def _table(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise DefinitionError("This must be a table.")
    return dict(value)


def _list(value: Any) -> list[Any]:
    """One value stands for a list of one."""
    return value if isinstance(value, list) else [value]
