"""A suite as TOML text. A file is a head, and then a block for each case and each variant."""

import re
from collections.abc import MutableMapping
from difflib import SequenceMatcher
from typing import Any

from livectx.definition.files import read_toml
from livectx.errors import DefinitionError
from livectx.evals.suite import Suite

_KINDS = ("cases", "variants")
_HEADER = re.compile(r"\s*\[\[\s*(cases|variants)\s*\]\]")
_BY_HAND = "The change cannot be written into this file's layout. Edit the file by hand."


def loads(text: str) -> Suite:
    """Raises DefinitionError, which names the line."""
    table = read_toml(text)
    try:
        return Suite.from_table(table)
    except DefinitionError as error:
        raise with_line(error, text) from None


def with_line(error: DefinitionError, text: str) -> DefinitionError:
    """The error, after the number of the line that its path leads to."""
    lines = text.split("\n")
    start, end = 0, len(lines)
    keys = error.path
    if len(keys) > 1 and keys[1].isdigit():
        headers = [(number, _kind(line)) for number, line in enumerate(lines) if _kind(line)]
        own = [number for number, kind in headers if kind == keys[0]]
        if int(keys[1]) < len(own):
            start = own[int(keys[1])]
            end = min((number for number, _ in headers if number > start), default=end)
            keys = keys[2:]
    for key in keys:
        as_key = re.compile(rf"""(^|[\[{{,.])\s*["']?{re.escape(key)}["']?\s*[=.\]]""")
        start = next((n for n in range(start, end) if as_key.search(lines[n])), start)
    return DefinitionError(f"At line {start + 1}: {error}", error.path, str(error))


def dumps(suite: Suite, previous: str = "") -> str:
    """The file's text. What is unchanged since `previous` stays as written, comments included."""
    old = loads(previous).to_table() if previous else {}
    new = suite.to_table()
    head, blocks = _split(previous.replace("\r\n", "\n"))
    pieces = [_edited(head, _head_keys(old), _head_keys(new))]
    for kind in _KINDS:
        if len(blocks[kind]) != len(old.get(kind, [])):
            raise DefinitionError(_BY_HAND)
        pieces += _aligned(kind, blocks[kind], old.get(kind, []), new.get(kind, []))
    text = "\n\n".join(piece.strip("\n") for piece in pieces) + "\n"
    if loads(text).to_table() != new:
        raise DefinitionError(_BY_HAND)
    return text.replace("\n", "\r\n") if "\r\n" in previous else text


def _kind(line: str) -> str:
    header = _HEADER.match(line)
    return header[1] if header else ""


def _head_keys(table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in _KINDS}


def _split(text: str) -> tuple[str, dict[str, list[str]]]:
    """The head, and the blocks of each kind. The comments just above a header are its block's."""
    head: list[str] = []
    blocks: dict[str, list[list[str]]] = {kind: [] for kind in _KINDS}
    lines = head
    for line in text.split("\n"):
        if _kind(line):
            comments: list[str] = []
            while lines and lines[-1].lstrip().startswith("#"):
                comments.insert(0, lines.pop())
            lines = comments
            blocks[_kind(line)].append(lines)
        lines.append(line)
    return "\n".join(head), {kind: list(map("\n".join, blocks[kind])) for kind in _KINDS}


def _aligned(kind: str, blocks: list[str], old: list[Any], new: list[Any]) -> list[str]:
    """A block for each new table: the one with its question or name, or else in its place."""
    title = "question" if kind == "cases" else "name"
    old_titles = [table[title] for table in old]
    new_titles = [table[title] for table in new]
    unused: dict[str, list[int]] = {}
    for number, text in enumerate(old_titles):
        unused.setdefault(text, []).append(number)
    sources = [unused[text].pop(0) if unused.get(text) else None for text in new_titles]
    kept = set(sources)
    for _, start, end, new_start, new_end in SequenceMatcher(
        None, old_titles, new_titles
    ).get_opcodes():
        for number, place in zip(range(start, end), range(new_start, new_end), strict=False):
            if sources[place] is None and number not in kept:
                sources[place] = number
    return [
        _edited(f"[[{kind}]]\n", {}, table, kind)
        if source is None
        else _edited(blocks[source], old[source], table, kind)
        for source, table in zip(sources, new, strict=True)
    ]


def _edited(text: str, old: dict[str, Any], new: dict[str, Any], kind: str = "") -> str:
    import tomlkit

    if old == new:
        return text
    document: Any = tomlkit.parse(text.rstrip("\n") + "\n")
    try:
        _update(document[kind][0] if kind else document, old, new)
    except tomlkit.exceptions.TOMLKitError as error:
        raise DefinitionError(f"This cannot be written as TOML: {error}") from None
    return tomlkit.dumps(document)


def _update(target: MutableMapping[str, Any], old: dict[str, Any], new: dict[str, Any]) -> None:
    for key in old.keys() - new.keys():
        target.pop(key, None)
    for key, value in new.items():
        if key in old and old[key] == value:
            continue
        if isinstance(value, dict) and isinstance(target.get(key), MutableMapping):
            _update(target[key], old.get(key, {}), value)
        else:
            is_table = key == "contexts" and isinstance(value, dict)
            target[key] = value if is_table else _inline(value)


def _inline(value: Any) -> Any:
    """Tables stay on their key's line, where they need no header."""
    import tomlkit

    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(member) for key, member in value.items()})
        return table
    return value
