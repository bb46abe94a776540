"""Naming the fields of a JSON value, as in `items[].user.login` or `rates.*`."""

import json
import re
from collections import Counter
from enum import Enum
from itertools import islice
from typing import Any

from livectx.shrink.jsontext import dumps


class Each(Enum):
    """A step of a path that stands for every member of a collection."""

    ITEM = "[]"
    ENTRY = "*"


Path = tuple[str | Each, ...]

_PLAIN = re.compile(r"[\w@#$][\w@#$:-]*\Z")
_ID = re.compile(
    r"[^A-Za-z]*\d[^A-Za-z]*\Z|.*\d{3}\Z|[\da-f-]{16,}\Z|(?=.*\d)(?=.*[A-Z])[A-Za-z\d_-]{16,}\Z"
)
_STEP = re.compile(
    r"""\s*(?P<item>\[\*?\])
    | \.?\[(?P<quoted>"(?:[^"\\]|\\.)*")\]
    | (?:\A|\.)(?P<key>[^.\[\]"]+)""",
    re.VERBOSE,
)
_LONGEST_PATH = 200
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
        elif _PLAIN.match(step):
            text += f".{step}"
        else:
            text += f"[{dumps(step)}]"
    return text.removeprefix(".")


def parse_path(text: str) -> Path:
    """The path that `label` writes as this text. Raises ValueError."""
    text = text.strip()
    steps: list[str | Each] = []
    position = 0
    while position < len(text) or not steps:
        found = _STEP.match(text, position)
        if not found or len(steps) == _LONGEST_PATH:
            raise ValueError(f"'{text[:200]}' is not the path of a field")
        if found["item"]:
            steps.append(Each.ITEM)
        elif found["quoted"]:
            steps.append(json.loads(found["quoted"]))
        else:
            key = found["key"].strip()
            steps.append(Each.ENTRY if key == "*" else key)
        position = found.end()
    return tuple(steps)


def is_map(value: dict[str, Any]) -> bool:
    """Whether the object's keys are data (ids, dates, codes) rather than the names of fields."""
    if len(value) < 2:
        return False
    keys = list(islice(value, _SAMPLE))
    items = [value[key] for key in keys if value[key] is not None]
    kinds = set(map(_kind, items))
    if all(_ID.match(key) for key in keys):
        return len(kinds) <= 1 or kinds == {str, float}  # a series may hold "n/a"
    if len(kinds) > 1:
        return False
    if kinds == {dict}:
        names = Counter(name for item in items for name in islice(item, _SAMPLE))
        shared = sum(count for count in names.values() if count * 2 > len(items))
        return len(value) >= 12 and shared * 4 >= names.total() * 3
    are_codes = all(len(key) <= 5 and key.isupper() for key in keys)
    return len(value) >= (20 if are_codes else _SAMPLE)


def keys_beside_entries(value: dict[str, Any]) -> list[str] | None:
    """The keys of a map that are not entries, such as `total`; None if the object is not a map."""
    if len(value) < 2:
        return None
    usual = Counter(map(_kind, value.values())).most_common(1)[0][0]
    unusual = [key for key, item in value.items() if item is not None and _kind(item) is not usual]
    if 0 < len(unusual) <= min(10, len(value) // 3):
        entries = {key: item for key, item in value.items() if key not in unusual}
        if is_map(entries):
            return [key for key in unusual if not (_ID.match(key) or key.isupper())]
    return [] if is_map(value) or len(value) > MOST_FIELDS else None


def _kind(value: Any) -> type:
    """1 and 1.5 are of one kind."""
    return type(value) if isinstance(value, dict | list | str | bool | None) else float
