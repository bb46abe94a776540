"""Keeping some fields of a JSON value, exactly as they were sent."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from livectx.shrink.paths import Each, Path, keys_beside_entries, parse_path
from livectx.shrink.picks_rows import Cut, keep_first_rows

_FEED_ITEMS = ("item", "entry")
_MESSAGE_KEY = re.compile("err|fault|message|msg|status|code|reason|detail", re.IGNORECASE)


@dataclass(frozen=True)
class Picked:
    data: Any
    cuts: list[Cut]
    """The lists and maps that `most_items` shortened."""
    has_values: bool
    """A picked field holds a value."""
    has_empty: bool
    """A picked field is null, or the list or map that would hold it is empty."""


def pick(data: Any, picks: Iterable[str], most_items: int = 0, *, xml: bool = False) -> Picked:
    """The fields of `data` that `picks` name, in their places and in the order of `data`.

    No picks keep every field, and `most_items` of 0 every row. `data` is not changed. Parse it
    with `jsontext.loads` to keep every digit. Raises ValueError for a pick that is not a path.
    """
    paths = [parse_path(text) for text in picks] or [()]
    if isinstance(data, dict):
        paths = [path for path in paths if path[:1] != (Each.ITEM,)]
    picker = _Picker(xml)
    kept = picker.keep(data, _tree(paths), is_root=True)
    cuts: list[Cut] = []
    if most_items:
        kept, cuts = keep_first_rows(kept, most_items, picker.entry_keys)
    return Picked(kept, cuts, picker.has_values, picker.has_empty)


@dataclass
class _Node:
    """What is picked of one value. A list takes no step: each item is picked like a lone one."""

    members: dict[str, "_Node"] = field(default_factory=dict)
    entry: "_Node | None" = None
    is_whole: bool = False
    is_list: bool = False


def _tree(paths: list[Path]) -> _Node:
    """A key that is picked by name also gets what `*` picks of every entry."""
    node = _Node()
    rests: dict[str | Each, list[Path]] = {}
    for path in paths:
        while path[:1] == (Each.ITEM,):
            node.is_list = True
            path = path[1:]
        if path:
            rests.setdefault(path[0], []).append(path[1:])
        else:
            node.is_whole = True
    of_entries = rests.pop(Each.ENTRY, [])
    if of_entries:
        node.entry = _tree(of_entries)
    node.members = {str(key): _tree(rest + of_entries) for key, rest in rests.items()}
    return node


class _Picker:
    def __init__(self, xml: bool) -> None:
        self._xml = xml
        self.has_values = False
        self.has_empty = False
        self.entry_keys: dict[int, list[str]] = {}
        """The keys that `*` matched, by the id of the object that was kept."""

    def keep(self, value: Any, node: _Node, *, is_root: bool = False) -> Any:
        if value is None or value == []:
            self.has_empty = True
        elif node.is_whole:
            self.has_values = True
        elif isinstance(value, list):
            return [self.keep(item, node) for item in value]
        elif isinstance(value, dict):
            self.has_empty = self.has_empty or self._is_empty(value, node, is_root)
            return self._keep_members(value, node)
        elif value == "":
            self.has_empty = True
        elif "#text" in node.members:  # an XML element without attributes is its text
            self.has_values = True
        return value

    def _keep_members(self, value: dict[str, Any], node: _Node) -> dict[str, Any]:
        members = node.members
        if not node.entry:
            return {key: self.keep(value[key], members[key]) for key in value if key in members}
        beside = keys_beside_entries(value) or []
        kept, entry_keys = {}, []
        for key, item in value.items():
            has_fields = item is None or isinstance(item, dict | list)
            if key in members:
                kept[key] = self.keep(item, members[key])
            elif key not in beside and (has_fields or node.entry.is_whole):
                kept[key] = self.keep(item, node.entry)
                entry_keys.append(key)
        self.entry_keys[id(kept)] = entry_keys
        return kept

    def _is_empty(self, value: dict[str, Any], node: _Node, is_root: bool) -> bool:
        """Whether the object is a collection of nothing. XML writes an empty list as no element."""
        if not self._xml:
            return not value and node.entry is not None
        if is_root:
            return False
        lists = [key for key, inner in node.members.items() if inner.is_list or key in _FEED_ITEMS]
        if all(key in value for key in lists):
            return False
        return not any(map(_MESSAGE_KEY.search, value))
