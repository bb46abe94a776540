"""A definition as TOML text."""

import json
import re
import tomllib
from collections.abc import MutableMapping
from typing import Any

import msgspec

from livectx.definition.model import UNWRITTEN, Context
from livectx.definition.tool_names import keep_tool_name
from livectx.definition.validation import as_written, from_table
from livectx.errors import DefinitionError
from livectx.shrink.jsontext import Number


def decode(data: bytes) -> str:
    """The text of a file in UTF-8, or in UTF-16 as Windows tools save it."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise DefinitionError(f"Line {line} is not UTF-8 text. Save the file as UTF-8.") from None


def read_toml(source: str | bytes) -> dict[str, Any]:
    text = _plain_lines(decode(source) if isinstance(source, bytes) else source)
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DefinitionError(
            f"Not valid TOML: {error}. {_advice(text, str(error))}".strip()
        ) from None


def _plain_lines(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _advice(text: str, problem: str) -> str:
    """Never quotes the line, which may hold a key."""
    place = re.search(r"line (\d+), column (\d+)", problem)
    rest = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :] if place else ""
    if rest.startswith("```"):
        return "Remove the ``` lines that came with the copied text."
    if rest and not rest[0].isprintable():
        return "A no-break space or another invisible character stands there. Retype it."
    if "Unescaped" in problem:
        return "Put text that holds a backslash in 'single quotes'."
    if "Invalid value" in problem:
        return 'Text needs straight quotes, as in mode = "pull", and true and false are lower case.'
    if rest[:1].isalpha() and not rest[0].isascii():
        return "Put a key that is not in ASCII letters in quotes."
    return ""


def loads(source: str | bytes) -> Context:
    return from_table(read_toml(source))


def to_table(context: Context) -> dict[str, Any]:
    """The keys of the context's file: those that differ from their defaults."""
    table: dict[str, Any] = msgspec.to_builtins(context, enc_hook=_number)
    for spec in table.get("variables", {}).values():
        if "schema" in spec:  # JSON is shorter than nested TOML tables, and has null
            spec["schema"] = json.dumps(spec["schema"], ensure_ascii=False)
    defaults = {field.name: field.default for field in msgspec.structs.fields(context)}
    table = {
        key: value
        for key, value in table.items()
        if key not in UNWRITTEN and value != defaults[key]
    }
    if context.connection and context.has_own_timeout:  # even the default overrides another
        table.setdefault("timeout_seconds", context.timeout_seconds)
    return table


def _number(value: Number) -> Any:
    """A number too long for a TOML float is written as text, which converts back exactly."""
    return float(value.text) if len(value.text) < 16 else value.text


def dumps(context: Context, previous: str = "") -> str:
    """The file's text. What is unchanged since `previous` stays as written, comments included.

    After a rename, the text gains the `tool_name` that the context had.
    """
    old_table = {}
    if previous:
        before = as_written(read_toml(previous), of=context)
        old_table = to_table(before)
        context = keep_tool_name(before, context)
    table = to_table(context)
    written = rewritten(previous, old_table, table)
    if to_table(as_written(read_toml(written))) != to_table(as_written(table)):
        raise DefinitionError(
            "The change cannot be written into this file's layout. Edit the file by hand."
        )
    return written


def rewritten(previous: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    """The text of a file whose keys were `old`, with only those changed that `new` changes."""
    import tomlkit

    try:
        document = tomlkit.parse(_plain_lines(previous))
        _update(document, old, new)
        written = tomlkit.dumps(document)
        written.encode()
    except (tomlkit.exceptions.TOMLKitError, UnicodeEncodeError) as error:
        raise DefinitionError(
            f"This cannot be written as TOML, which has no null: {error}"
        ) from None
    return written.replace("\n", "\r\n") if "\r\n" in previous else written


def _update(target: MutableMapping[str, Any], old: dict[str, Any], new: dict[str, Any]) -> None:
    for key in old.keys() - new.keys():
        target.pop(key, None)
    for key, value in new.items():
        before = old.get(key)
        if key in old and repr(before) == repr(value):
            continue
        if isinstance(value, dict) and isinstance(target.get(key), MutableMapping):
            _update(target[key], before if isinstance(before, dict) else {}, value)
        elif key == "checks" and isinstance(before, list):
            _update_checks(target[key], before, value)
        else:
            target[key] = _styled(value)


def _update_checks(target: Any, old: list[Any], new: list[Any]) -> None:
    kept = list(old)
    for index in reversed(range(len(old))):
        if len(kept) > len(new) and old[index] not in new:
            del target[index], kept[index]
    del target[len(new) :]
    for written, before, after in zip(target, kept, new, strict=False):
        _update(written, before, after)
    for check in new[len(kept) :]:
        target.append(check)


def _styled(value: Any) -> Any:
    """Code and JSON read best in TOML's literal strings, where nothing is escaped."""
    import tomlkit

    if isinstance(value, dict):
        return {key: _styled(item) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    is_printable = value.replace("\n", "").replace("\t", "").isprintable()
    if is_printable and "\n" in value:
        fits_between_quotes = "'''" not in value and value[0] != "\n" and value[-1] != "'"
        if fits_between_quotes:
            return tomlkit.parse(f"text = '''\n{value}'''\n")["text"]
    elif is_printable and "'" not in value and ('"' in value or "\\" in value):
        return tomlkit.string(value, literal=True)
    # JSON's escapes are valid TOML, which also needs one for DEL.
    escaped = json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    return tomlkit.parse(f"text = {escaped}\n")["text"]
