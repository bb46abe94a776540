"""Cutting one JSON value down to about a number of characters, least useful parts first."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain
from typing import Any

from livectx.shrink import jsontext
from livectx.shrink.fit import language
from livectx.shrink.fit.columns import Route, is_link, route_name
from livectx.shrink.fit.match import match
from livectx.shrink.fit.passages import Passages
from livectx.shrink.fit.question import Query
from livectx.shrink.fit.sizes import Sizes, shares
from livectx.shrink.paths import Each

_SMALL = 100
_LEAST_SHARE = 40
_MOST_SHORTENED = 8


class Use(IntEnum):
    """How useful a field is, the most useful first."""

    STRUCTURE = 0
    ASKED = 1
    PLAIN = 2
    NOISE = 3


@dataclass(frozen=True, slots=True)
class Leaf:
    """A member of an object, or of an object nested in it."""

    keys: tuple[str, ...]
    value: Any
    use: Use
    place: int


class Pruner:
    """Cuts values for one question, and notes in `losses` what went.

    Lists and objects are given by id. Those in `slots` are returned untouched and take no room,
    for the caller to fill; `headers` are never cut; `spine` are those that hold either.
    """

    def __init__(
        self,
        query: Query,
        slots: Collection[int],
        headers: Collection[int],
        spine: Collection[int],
    ) -> None:
        self._query = query
        self._slots = slots
        self._headers = headers
        self._structure = {*slots, *headers, *spine}
        self._leaves: dict[int, list[Leaf]] = {}
        self._mentioning: dict[int, list[int]] = {}
        self._passages: dict[int, tuple[Passages, list[int]]] = {}
        self._named: dict[str, bool] = {}
        self.start(0)

    def start(self, room: int) -> None:
        """Begin a cut of at most `room` characters in all."""
        self.size = Sizes(room + 1, self._slots).of
        self.losses: dict[Route, str] = {}

    def cut(self, value: Any, room: int, route: Route, needed: Collection[Route] = ()) -> Any:
        """`needed` are the routes, from `value`, of fields to keep before others."""
        if self.size(value) <= room or id(value) in self._slots or id(value) in self._headers:
            return value
        room = max(room, 0)
        if isinstance(value, str):
            return self._cut_text(value, room, route)
        if isinstance(value, dict):
            return self._cut_object(value, room, route, needed)
        if isinstance(value, list) and id(value) in self._structure:
            return self.cut_cells(value, room, route)
        if isinstance(value, list):
            return self._cut_list(value, room, route)
        return value

    def cut_cells(self, cells: Collection[Any], room: int, route: Route) -> list[Any]:
        """Shorten the longest cells, and keep each in its position."""
        given = shares([self.size(cell) for cell in cells], room - len(cells))
        return [
            self.cut(cell, max(share, _LEAST_SHARE), (*route, Each.ITEM))
            for cell, share in zip(cells, given, strict=True)
        ]

    def only(self, value: dict[str, Any], routes: Collection[Route]) -> dict[str, Any]:
        """The object with only the fields on these routes."""
        return _assemble(
            [
                (leaf, leaf.value)
                for leaf in self._leaves_of(value, routes)
                if leaf.use is Use.STRUCTURE or any(_leads_to(leaf, route) for route in routes)
            ]
        )

    def _lose(self, kept: int, total: int, unit: str, route: Route) -> None:
        if kept < total:
            place = f" in '{route_name(route)}'" if route else ""
            self.losses.setdefault(route, f"{kept:,} of {total:,} {unit}{place}")

    def _cut_text(self, text: str, room: int, route: Route) -> str:
        if len(text) <= room + 1:
            return text
        kept = text[:room] + "…"
        if self._query.terms and room > _SMALL:
            if id(text) not in self._passages:
                passages = Passages(text)
                self._passages[id(text)] = passages, match(passages.table, self._query).rows
            passages, rows = self._passages[id(text)]
            if rows:
                kept = passages.take(rows, room)[0]
        self._lose(len(kept), len(text), "characters", route)
        return kept

    def _cut_list(self, items: list[Any], room: int, route: Route) -> list[Any]:
        """Keep the items that the question mentions, then the first ones."""
        if id(items) not in self._mentioning:
            indexes = range(len(items) if self._mentions(items) else 0)
            counts = {index: self._mentions(items[index]) for index in indexes}
            ranked = sorted(counts, key=counts.__getitem__, reverse=True)
            self._mentioning[id(items)] = [index for index in ranked if counts[index]]
        kept: dict[int, Any] = {}
        left = room - 2
        for index in chain(self._mentioning[id(items)], range(len(items))):
            if index in kept:
                continue
            size = self.size(items[index]) + 1
            if size > left:
                if left * 2 > room and left > _LEAST_SHARE:
                    kept[index] = self.cut(items[index], left, (*route, Each.ITEM))
                break
            kept[index] = items[index]
            left -= size
        self._lose(len(kept), len(items), "items", route)
        return [kept[index] for index in sorted(kept)]

    def _cut_object(
        self, value: dict[str, Any], room: int, route: Route, needed: Collection[Route]
    ) -> dict[str, Any]:
        leaves = self._leaves_of(value, needed)
        small: dict[Use, list[Leaf]] = {use: [] for use in Use}
        large: dict[Use, list[Leaf]] = {use: [] for use in Use}
        for leaf in leaves[: room + _SMALL]:
            is_small = self.size(leaf.value) <= _SMALL and leaf.use is not Use.STRUCTURE
            (small if is_small else large)[leaf.use].append(leaf)
        kept: list[tuple[Leaf, Any]] = []
        left = room - 2
        # Large fields that were asked for leave a little room for the small ones around them.
        reserve = min(sum(map(self._cost, small[Use.PLAIN])), room // 4)
        left -= self._take_whole(small[Use.ASKED], left, kept)
        wanted = large[Use.STRUCTURE] + large[Use.ASKED][:_MOST_SHORTENED]
        left -= self._take_shares(wanted, left - reserve, route, kept)
        left -= self._take_whole(small[Use.PLAIN], left, kept)
        rest = large[Use.ASKED][_MOST_SHORTENED:] + large[Use.PLAIN]
        left -= self._take_shares(rest[: max(left, 0) // _SMALL], left, route, kept)
        self._take_whole(small[Use.NOISE] + large[Use.NOISE], left, kept)
        self._lose(len(kept), len(leaves), "fields", route)
        return _assemble(kept)

    def _cost(self, leaf: Leaf) -> int:
        return _key_cost(leaf) + self.size(leaf.value)

    def _take_whole(self, leaves: list[Leaf], room: int, kept: list[tuple[Leaf, Any]]) -> int:
        used = 0
        for leaf in leaves:
            cost = self._cost(leaf)
            if used + cost <= room:
                kept.append((leaf, leaf.value))
                used += cost
        return used

    def _take_shares(
        self, leaves: list[Leaf], room: int, route: Route, kept: list[tuple[Leaf, Any]]
    ) -> int:
        given = shares([self._cost(leaf) for leaf in leaves], max(room, 0))
        for leaf, share in zip(leaves, given, strict=True):
            if share > _key_cost(leaf) or leaf.use is Use.STRUCTURE:
                value = self.cut(leaf.value, share - _key_cost(leaf), (*route, *leaf.keys))
                kept.append((leaf, value))
        return sum(given)

    def _leaves_of(self, value: dict[str, Any], needed: Collection[Route]) -> list[Leaf]:
        """The object's leaves, the most useful first, and then the least deep."""
        if id(value) not in self._leaves:
            leaves = [
                Leaf(keys, item, self._use(keys, item, needed), place)
                for place, (keys, item) in enumerate(self._flatten(value, ()))
            ]
            leaves.sort(key=lambda leaf: (leaf.use, leaf.keys not in needed, len(leaf.keys)))
            self._leaves[id(value)] = leaves
        return self._leaves[id(value)]

    def _flatten(
        self, value: dict[str, Any], keys: tuple[str, ...]
    ) -> Iterator[tuple[tuple[str, ...], Any]]:
        for key, item in value.items():
            if isinstance(item, dict) and item and id(item) not in self._slots:
                yield from self._flatten(item, (*keys, key))
            else:
                yield (*keys, key), item

    def _use(self, keys: tuple[str, ...], value: Any, needed: Collection[Route]) -> Use:
        if isinstance(value, dict | list) and id(value) in self._structure:
            return Use.STRUCTURE
        is_named = any(map(self._is_named, keys[-2:]))
        if keys in needed:
            return Use.ASKED
        if is_link(value) and not self._query.wants_link:
            return Use.NOISE
        if is_named or self._mentions(value):
            return Use.ASKED
        return Use.NOISE if value in (None, "", [], {}) else Use.PLAIN

    def _is_named(self, key: str) -> bool:
        if key not in self._named:
            self._named[key] = self._query.naming(language.name_words(key)) > 0
        return self._named[key]

    def _mentions(self, value: Any) -> int:
        """How many of the question's words the value holds."""
        if not self._query.terms:
            return 0
        folded = language.fold(value if isinstance(value, str) else jsontext.dumps(value))
        return len([term for term in self._query.terms if term.is_in(folded)])


def _leads_to(leaf: Leaf, route: Route) -> bool:
    return route[: len(leaf.keys)] == leaf.keys


def _key_cost(leaf: Leaf) -> int:
    return len(leaf.keys[-1]) + 4 * len(leaf.keys)


def _assemble(kept: list[tuple[Leaf, Any]]) -> dict[str, Any]:
    """Nested objects again, with their members in the order in which they came."""
    result: dict[str, Any] = {}
    for leaf, value in sorted(kept, key=lambda pair: pair[0].place):
        owner = result
        for key in leaf.keys[:-1]:
            owner = owner.setdefault(key, {})
        owner[leaf.keys[-1]] = value
    return result
