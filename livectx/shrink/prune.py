"""Cutting a JSON value down to about a number of characters, losing the least useful parts first.

Small members stay whole, and large ones share the room that is left. Lists and maps keep their first
records, whole. Parallel lists keep the same number of items.
"""

import re
from collections import Counter
from typing import Any

from livectx.shrink.paths import Each, Path, is_map, label

_SUMMARY_KEY = re.compile(r"total|count|next|cursor|more|page|status|error", re.IGNORECASE)
_LEAST_SHARE = 40
_LEAST_COLUMN = 8
_LONGEST_NAME = 60


class Pruner:
    """One cut. `value` is what is left, and `losses` says what went, in words."""

    def __init__(self, value: Any, room: int) -> None:
        self._most = room + 1
        self._sizes: dict[int, int] = {}
        self.losses: list[str] = []
        self.value = self._cut(value, room, ())

    def _size(self, value: Any) -> int:
        """About the length of the value as JSON. Counting stops once it is known not to fit."""
        if isinstance(value, str):
            return len(value) + 2
        if not isinstance(value, dict | list):
            return value.bit_length() // 3 + 1 if type(value) is int else len(repr(value))
        if id(value) not in self._sizes:
            size = 2
            for item in value:
                size += (
                    len(item) + 4 + self._size(value[item])
                    if isinstance(value, dict)
                    else self._size(item) + 1
                )
                if size > self._most:
                    break
            self._sizes[id(value)] = size
        return self._sizes[id(value)]

    def _lose(self, kept: int, total: int, unit: str, path: Path) -> None:
        if kept < total:
            name = label(path)
            name = name if len(name) <= _LONGEST_NAME else "…" + name[-_LONGEST_NAME:]
            self.losses.append(f"{kept:,} of {total:,} {unit}" + (f" in '{name}'" if name else ""))

    def _cut(self, value: Any, room: int, path: Path) -> Any:
        if self._size(value) <= room:
            return value
        if isinstance(value, str) and len(value) > max(room, 1):
            self._lose(max(room, 0), len(value), "characters", path)
            return value[: max(room, 0)] + "…"
        if isinstance(value, list):
            return self._cut_lists([value], room, path, "items")[0]
        if isinstance(value, dict):
            return self._cut_object(value, room - 2, path)
        return value

    def _cut_lists(
        self, lists: list[list[Any]], room: int, path: Path, unit: str
    ) -> list[list[Any]]:
        """Keep the same leading items of each list; part of one more only if whole ones leave half the room empty."""
        count, left, total = 0, room, len(lists[0])
        for row in zip(*lists, strict=True):
            size = sum(self._size(item) + 1 for item in row)
            if size > left:
                break
            count, left = count + 1, left - size
        kept = [items[:count] for items in lists]
        partial = count < total and left * 2 > room and left > _LEAST_SHARE * len(lists)
        self._lose(count + partial, total, unit, path)
        if partial:
            shares = _shares([self._size(items[count]) for items in lists], left - 2 * len(lists))
            for short, items, share in zip(kept, lists, shares, strict=True):
                short.append(self._cut(items[count], share, (*path, Each.ITEM)))
        return kept

    def _cut_object(self, value: dict[str, Any], room: int, path: Path) -> dict[str, Any]:
        if len(value) * 5 > room or is_map(value):
            return self._cut_entries(value, room, path)
        groups = _groups(value)
        sizes = [sum(self._size(value[key]) for key in keys) for keys in groups]
        left = room - sum(len(key) + 4 for key in value)
        shares = _shares(sizes, left)
        large = [(size, share) for size, share in zip(sizes, shares, strict=True) if size > share]
        if left < 0 or (len(large) > 1 and (large[0][1] < _LEAST_SHARE or len(large) > 24)):
            return self._cut_entries(value, room, path)
        kept = dict(value)
        for keys, size, share in zip(groups, sizes, shares, strict=True):
            if len(keys) == 1:
                kept[keys[0]] = self._cut(value[keys[0]], share, (*path, keys[0]))
            elif size > share:
                columns = self._cut_lists(
                    [value[key] for key in keys], share, path, "items of each list"
                )
                kept.update(zip(keys, columns, strict=True))
        return kept

    def _cut_entries(self, value: dict[str, Any], room: int, path: Path) -> dict[str, Any]:
        """Keep the few small members that stand beside the entries, such as a total, then the first entries."""
        usual = Counter(map(type, value.values())).most_common(1)[0][0] if value else None
        beside = [
            key
            for key, item in value.items()
            if type(item) is not usual or _SUMMARY_KEY.search(key)
        ]
        kept, left = {}, room
        for key in beside if len(beside) <= 24 else []:
            size = len(key) + 4 + self._size(value[key])
            if size * 2 <= left:
                kept[key], left = value[key], left - size
        for key, item in value.items():
            if key in kept:
                continue
            share = left - len(key) - 4
            if self._size(item) > share:
                if left * 2 > room and share > _LEAST_SHARE:
                    kept[key] = self._cut(item, share, (*path, key))
                    break
                if share < 0 and left * 2 > room:
                    continue
                break
            kept[key], left = item, share - self._size(item)
        self._lose(len(kept), len(value), "entries", path)
        return {key: kept[key] for key in value if key in kept}


def _groups(value: dict[str, Any]) -> list[list[str]]:
    """The object's keys, with those of parallel lists together."""
    groups: dict[str | int, list[str]] = {}
    for key, item in value.items():
        column = isinstance(item, list) and len(item) >= _LEAST_COLUMN
        groups.setdefault(len(item) if column else key, []).append(key)
    return list(groups.values())


def _shares(sizes: list[int], room: int) -> list[int]:
    """Divide the room: each gets what it needs, or an equal part of what the smaller ones leave."""
    shares = [0] * len(sizes)
    for done, index in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        shares[index] = min(sizes[index], room // (len(sizes) - done))
        room -= shares[index]
    return shares
