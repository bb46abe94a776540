"""Most items: finding the rows of a JSON value, and keeping the first of them.

Rows are the items of the outermost lists and maps. What stands beside them stays whole: a
header, paging figures, coordinates, a few tags.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from livectx.shrink.fit.finder import starts_with_header
from livectx.shrink.paths import Each, Path, keys_beside_entries, label

_HEADER_KEY = re.compile(r"(fields?|col(umn)?s?|headers?)_?(names|headers|types)?", re.IGNORECASE)
_GEOMETRY_KEYS = ("bbox", "coordinates")
_LONGEST_TUPLE = 4
_LONG_LIST = 50

Location = tuple[str | int, ...]


@dataclass(frozen=True)
class Cut:
    """A list or map of `total` rows, of which the first `kept` are left."""

    name: str
    kept: int
    total: int


@dataclass(frozen=True)
class _Collection:
    location: Location
    rows: list[Any]
    """Without a header row."""
    keys: list[str] | None = None
    """Of a map's rows."""
    is_picked_map: bool = False

    @property
    def holds_records(self) -> bool:
        return self.is_picked_map or any(isinstance(row, dict | list) for row in self.rows)

    @property
    def is_named_header(self) -> bool:
        return bool(self.location and _HEADER_KEY.fullmatch(str(self.location[-1])))

    @property
    def widths(self) -> set[int]:
        """The lengths of the first row, if it is a list, or else of the lists in it."""
        first = self.rows[0] if self.rows else None
        parts = first.values() if isinstance(first, dict) else [first]
        return {len(part) for part in parts if isinstance(part, list)}


def keep_first_rows(
    data: Any, most: int, entry_keys: dict[int, list[str]]
) -> tuple[Any, list[Cut]]:
    """`entry_keys` has the rows of the objects that are known to be maps, by their id."""
    found = _main_collections(list(_collections(data, (), entry_keys)))
    too_long = [collection for collection in found if len(collection.rows) > most]
    cuts = [Cut(_name(each.location), most, len(each.rows)) for each in too_long]
    return _shortened(data, too_long, most, 0), cuts


def _collections(
    value: Any, location: Location, entry_keys: dict[int, list[str]]
) -> Iterator[_Collection]:
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        # A lone record may wrap the rows, as in [{"series": [...]}]. Its short lists are its own.
        inner = list(_collections(value[0], (*location, 0), entry_keys))
        if any(len(each.rows) >= _LONG_LIST for each in inner):
            yield from inner
        else:
            yield _Collection(location, value)
    elif isinstance(value, list) and _is_envelope(value):
        for index, item in enumerate(value):
            yield from _collections(item, (*location, index), entry_keys)
    elif isinstance(value, list):
        yield _Collection(location, value[1:] if _has_header_row(value) else value)
    elif isinstance(value, dict):
        is_picked_map = id(value) in entry_keys
        keys = entry_keys[id(value)] if is_picked_map else _guess_entry_keys(value)
        if keys:
            yield _Collection(location, [value[key] for key in keys], keys, is_picked_map)
        passed_over = {*keys, *_GEOMETRY_KEYS}
        for key, item in value.items():
            if key not in passed_over:
                yield from _collections(item, (*location, key), entry_keys)


def _guess_entry_keys(value: dict[str, Any]) -> list[str]:
    beside = keys_beside_entries(value)
    return [] if beside is None else [key for key in value if key not in beside]


def _is_envelope(items: list[Any]) -> bool:
    """Whether the list only wraps its rows, as `[meta, [rows]]` does."""
    if len(items) > _LONGEST_TUPLE:
        return False
    kinds = {isinstance(item, list) for item in items if item is not None}
    return len(kinds) == 2


def _has_header_row(items: list[Any]) -> bool:
    is_table = len(items) > 1 and all(isinstance(row, list) for row in items)
    return is_table and starts_with_header(items, is_likely=False)


def _main_collections(found: list[_Collection]) -> list[_Collection]:
    found = [each for each in found if not each.is_named_header] or found
    of_records = [each for each in found if each.holds_records]
    widths = {width for each in of_records for width in each.widths}
    longest = max((len(each.rows) for each in found), default=0)
    siblings = Counter((each.location[:-1], len(each.rows)) for each in found)

    def is_series(plain: _Collection) -> bool:
        length = len(plain.rows)
        if length in widths:  # it names the columns of the records
            return False
        if length > _LONGEST_TUPLE and siblings[plain.location[:-1], length] > 1:
            return True
        return length >= _LONG_LIST or (length == longest and not of_records)

    return [each for each in found if each.holds_records or is_series(each)]


def _shortened(value: Any, collections: list[_Collection], most: int, depth: int) -> Any:
    """A copy of `value`, which stands `depth` steps down the location of each collection."""
    value = value.copy() if collections else value
    below: dict[str | int, list[_Collection]] = {}
    for collection in collections:
        if len(collection.location) > depth:
            below.setdefault(collection.location[depth], []).append(collection)
        elif collection.keys:
            for key in collection.keys[most:]:
                del value[key]
        else:
            header_rows = len(value) - len(collection.rows)
            del value[header_rows + most :]
    for step, inner in below.items():
        value[step] = _shortened(value[step], inner, most, depth + 1)
    return value


def _name(location: Location) -> str:
    path: Path = tuple(step if isinstance(step, str) else Each.ITEM for step in location)
    has_key = any(isinstance(step, str) for step in location)
    return label(path) if has_key else ""
