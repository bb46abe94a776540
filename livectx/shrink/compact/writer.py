"""Writing a whole value: tables where objects are alike, and JSON-like text around them."""

from typing import Any

from livectx.shrink.compact import notation, values
from livectx.shrink.compact.notation import Field
from livectx.shrink.compact.table import Table, repeated_keys
from livectx.shrink.jsontext import dumps

_LEAST_SPARED_KEYS = 4
_DEEPEST_COPY = 6
_LEAST_COPY = 60


class Writer:
    """Writes one document."""

    def __init__(self) -> None:
        self._first_place: dict[str, Field] = {}

    def document(self, value: Any) -> str:
        """The compact form of an object or a list."""
        return self._write(value, ())

    def _write(self, value: Any, place: Field | None) -> str:
        """`place` is the keys that lead to the value; None within a list."""
        text = dumps(value) if place and len(place) <= _DEEPEST_COPY else ""
        if place and len(text) >= _LEAST_COPY:
            first = self._first_place.setdefault(text, place)
            if first != place and len(notation.label(first)) * 2 < len(text):
                return f"{notation.SAME_AS}{notation.label(first)}>"
        if isinstance(value, list):
            return _table(value, None) or values.array(value, lambda item: self._write(item, None))
        if isinstance(value, dict):
            return _table(list(value.values()), list(value)) or values.members(
                value, lambda key, item: self._write(item, None if place is None else (*place, key))
            )
        return notation.scalar(value)


def _table(items: list[Any], keys: list[str] | None) -> str:
    """A list, or an object's values under these keys, as a table; empty if they are not alike."""
    records = [item for item in items if isinstance(item, dict)]
    if len(records) < len(items) * 0.8:
        return ""
    spared = repeated_keys(records, 0.5 if keys is None else 0.75)
    if not spared:
        return ""
    # Records with few keys may hold objects with many.
    holds_objects = any(isinstance(item, dict) for item in records[0].values())
    if spared < _LEAST_SPARED_KEYS and not holds_objects:
        return ""
    table = Table(records)
    written = iter(table.rows)
    rows = [
        next(written) if isinstance(item, dict) else "=" + values.inline(item) for item in items
    ]
    if keys is None:
        title = f"[table of {len(rows)} rows"
        return "\n".join([title, *table.heading, notation.COLUMNS + table.columns, *rows, "]"])
    rows = [f"{notation.key(key)},{row}" for key, row in zip(keys, rows, strict=True)]
    title = f"{{table of {len(rows)} rows by key"
    return "\n".join([title, *table.heading, f"{notation.COLUMNS}key,{table.columns}", *rows, "}"])
