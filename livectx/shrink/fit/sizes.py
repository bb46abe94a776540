"""Sizes in characters, and dividing room among parts."""

from collections.abc import Collection
from typing import Any


class Sizes:
    """About the length of values as JSON. Counting stops once a value is over `most`.

    Lists and objects whose ids are in `empty` count as empty.
    """

    def __init__(self, most: int, empty: Collection[int] = ()) -> None:
        self._most = most
        self._known = dict.fromkeys(empty, 2)

    def of(self, value: Any) -> int:
        if isinstance(value, str):
            return len(value) + 2
        if type(value) is int:
            return value.bit_length() // 3 + 1
        if not isinstance(value, dict | list):
            return len(repr(value))
        if id(value) not in self._known:
            size = 2
            for item in value:
                if isinstance(value, dict):
                    size += len(item) + 4 + self.of(value[item])
                else:
                    size += self.of(item) + 1
                if size > self._most:
                    break
            self._known[id(value)] = size
        return self._known[id(value)]


def shares(sizes: list[int], room: int) -> list[int]:
    """Divide the room: each gets what it needs, or an equal part of what the smaller ones leave."""
    given = [0] * len(sizes)
    for done, index in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        given[index] = min(sizes[index], room // (len(sizes) - done))
        room -= given[index]
    return given
