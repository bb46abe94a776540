"""Reading picks out of the processing functions that the picker of version 0.1 wrote.

Such a function has a checksum in its first line, and one line for each field that it keeps,
indented by its depth. Run as JavaScript, it would reorder keys and round numbers.
"""

import json
import re
import zlib
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from livectx.shrink.paths import Each, Path, label

_STAMP = "// Written by the field picker ({:06x}). Edit it as you like."
_STRING = r'"(?:[^"\\]|\\.)*"'
_PROPERTY = re.compile(
    rf"(?P<indent> +)(?:(?P<name>[\w$]+): |\[?(?P<quoted>{_STRING})\]?: |\.\.\.Object)"
)
_LIST_MAP = re.compile(r"\.map\(\(\w+\) =>")
_LIMIT = re.compile(r"const limit = (\d+);")


class Picks(NamedTuple):
    """The fields to keep (none: all of them), and the most rows to keep (0: all)."""

    fields: tuple[str, ...] = ()
    most_items: int = 0


@lru_cache(maxsize=256)
def read_picker_code(code: str) -> Picks | None:
    """None unless the picker wrote this function, and nobody has changed it since."""
    stamp, _, body = code.replace("\r\n", "\n").strip().partition("\n")
    checksum = zlib.crc32(body.encode(errors="replace")) & 0xFFFFFF
    if stamp != _STAMP.format(checksum):
        return None
    limit = _LIMIT.match(body)
    returned = f"\n{body}".partition("\nreturn ")[2]
    fields = tuple(label(path) for path in _kept_paths(returned.split("\n")))
    return Picks(fields, int(limit[1]) if limit else 0)


def _kept_paths(lines: list[str]) -> list[Path]:
    if len(lines) < 3:  # no line names a field
        return [] if lines[0] == "data;" else [(Each.ITEM,)]
    kept = []
    parents: dict[int, Path] = {0: _list_steps(lines[0])}
    for line, next_line in pairwise(lines[1:]):
        found = _PROPERTY.match(line)
        if not found:
            continue
        depth = len(found["indent"]) // 2
        path = (*parents[depth - 1], _step(found))
        if line.endswith("{") and _PROPERTY.match(next_line):
            parents[depth] = (*path, *_list_steps(line))
        else:
            kept.append(path)
    return kept


def _step(found: re.Match[str]) -> str | Each:
    if found["quoted"]:
        return str(json.loads(found["quoted"]))
    return found["name"] or Each.ENTRY


def _list_steps(line: str) -> Path:
    code = re.sub(_STRING, "", line)
    return tuple(Each.ITEM for _ in _LIST_MAP.finditer(code))
