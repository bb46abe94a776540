"""Naming the fields of a JSON value, as in `items[].user.login` or `rates.*`."""

import json
import re
from collections import Counter
from enum import Enum
from itertools import islice
from typing import Any


class Each(Enum):
    """A step of a path that stands for every member of a collection."""

    ITEM = "[]"
    ENTRY = "*"


Path = tuple[str | Each, ...]

_PLAIN = re.compile(r"[\w@#$][\w@#$:-]*\Z")
_ID = re.compile(
    r"[^A-Za-z]*\d[^A-Za-z]*\Z|.*\d{3}\Z|[\da-f-]{16,}\Z|(?=.*\d)(?=.*[A-Z])[A-Za-z\d_-]{16,}\Z"
)
_SAMPLE = 200
MOST_FIELDS = 500


def label(path: Path) -> str:
    """The path as people read it. A key that could be taken for anything else is quoted."""
    text = ""
    for step in path:
        if step is Each.ITEM:
            text += "[]"
        elif step is Each.ENTRY:
            text += ".*"
        else:
            text += (
                f".{step}" if _PLAIN.match(step) else f"[{json.dumps(step, ensure_ascii=False)}]"
            )
    return text.removeprefix(".")


def is_map(value: dict[str, Any]) -> bool:
    """Whether the object's keys are data (ids, dates, codes) rather than the names of fields."""
    if len(value) < 2:
        return False
    keys = list(islice(value, _SAMPLE))
    items = [value[key] for key in keys if value[key] is not None]
    kinds = {type(item) if isinstance(item, dict | list | str) else float for item in items}
    if len(kinds) > 1:
        return False
    if all(_ID.match(key) for key in keys):
        return True
    if kinds == {dict}:
        names = Counter(name for item in items for name in islice(item, _SAMPLE))
        shared = sum(count for count in names.values() if count * 2 > len(items))
        return len(value) >= 12 and shared * 4 >= names.total() * 3
    return len(value) >= _SAMPLE or (
        len(value) >= 20 and all(len(key) <= 5 and key.isupper() for key in keys)
    )


def keys_beside_entries(value: dict[str, Any]) -> list[str] | None:
    """The keys of a map that are not entries, such as `total`; None if the object is not a map."""
    if len(value) < 2:
        return None
    usual = Counter(map(type, value.values())).most_common(1)[0][0]
    beside = [key for key, item in value.items() if item is not None and type(item) is not usual]
    if 0 < len(beside) <= min(10, len(value) // 3) and is_map(
        {k: v for k, v in value.items() if k not in beside}
    ):
        return beside
    return [] if is_map(value) or len(value) > MOST_FIELDS else None
