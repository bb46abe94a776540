"""From a TOML table to one of the definition's structs, with errors in plain words."""

from collections.abc import Mapping
from typing import Any, TypeVar, get_args, get_type_hints

import msgspec

from livectx.definition.model import UNWRITTEN, Context, Pages, Table
from livectx.errors import DefinitionError

KeyPath = tuple[str, ...]
AnyTable = TypeVar("AnyTable", bound=Table)

# The keys whose value is a word from a list, which may be written in any case.
_LETTER_CASE = {
    "mode": str.lower,
    "method": str.upper,
    "read_as": str.lower,
    "type": str.lower,
    "items": str.lower,
    "escape": str.lower,
}
_PLAIN_WORDS = {
    "`str`": "text",
    "`int`": "a whole number",
    "`float`": "a number",
    "`bool`": "true or false",
    "`object`": "a table",
    "`object | null`": "a table",
    "`array`": "a list",
    "Object missing": "Missing",
}


def key_error(path: KeyPath, problem: str) -> DefinitionError:
    """An error that names a key as the file does, and then says `problem`."""
    return DefinitionError(f"{path[-1]}{_place(path[:-1])}: {problem}", path, problem)


def as_table(value: Any, path: KeyPath) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise key_error(path, "This must be a table.")
    return value


def build(kind: type[AnyTable], value: Any, path: KeyPath = ()) -> AnyTable:
    """The struct for the table at `path`."""
    fields = dict(as_table(value, path))
    known = [key for key in kind.__struct_fields__ if key not in UNWRITTEN]
    for key, item in fields.items():
        if key not in known:
            raise DefinitionError(f"Unknown key '{key}'{_place(path)}. {_advice(key, known)}")
        if key in _LETTER_CASE and kind is not Pages and isinstance(item, str):
            fields[key] = _LETTER_CASE[key](item.strip())
    try:
        return msgspec.convert(fields, kind, strict=False)
    except msgspec.ValidationError as error:
        raise _in_plain_words(error, kind, path) from None


def _in_plain_words(
    error: msgspec.ValidationError, kind: type[Table], path: KeyPath
) -> DefinitionError:
    problem, _, location = str(error).partition(" - at `$.")
    key = location.rstrip("`").partition("[")[0]
    if problem.startswith("Invalid enum"):
        hint = get_type_hints(kind)[key]
        choices = get_args(get_args(hint)[0]) or get_args(hint)
        problem = f"This must be one of: {', '.join(choices)}"
    for code, words in _PLAIN_WORDS.items():
        problem = problem.replace(code, words)
    if key:
        return key_error((*path, key), f"{problem}.")
    return DefinitionError(f"{problem}{_place(path)}.", path, f"{problem}.")


def _place(table: KeyPath) -> str:
    if not table:
        return ""
    if table == ("checks",):
        return " in [[checks]]"
    return f" in [{'.'.join(table)}]"


def _advice(key: str, known: list[str]) -> str:
    from difflib import get_close_matches

    if key in Context.__struct_fields__ and key not in UNWRITTEN:
        return "Move it above the first [table] of the file."
    near = get_close_matches(key.lower(), known, n=1, cutoff=0.5)
    if near:
        return f"Did you mean '{near[0]}'?"
    return f"The keys are: {', '.join(known)}."
