"""The fields of a response, and how many of its tokens each one takes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from livectx.shrink.jsontext import dumps
from livectx.shrink.paths import MOST_FIELDS, Each, Path, keys_beside_entries, label
from livectx.shrink.tokens import count_tokens

_DEEPEST = 12
_SAMPLE_LENGTH = 120


@dataclass
class Shape:
    """What stands at one path of a response, over all the places that the path names."""

    path: Path
    children: dict[str | Each, "Shape"] = field(default_factory=dict)
    tokens: float = 0  # of the plain values and lists of plain values here, with their keys
    sample: str = ""

    def walk(self) -> Iterator["Shape"]:
        """This shape and all below it, in the response's order."""
        yield self
        for child in self.children.values():
            yield from child.walk()

    def leaves(self) -> list["Shape"]:
        """The shapes from here down that hold values of their own."""
        return [shape for shape in self.walk() if shape.tokens]


@dataclass(frozen=True)
class FieldWeight:
    """A field, with its part of the response's minified JSON."""

    path: Path
    name: str
    tokens: int
    share: float
    sample: str


def shape_of(value: Any, *, xml: bool = False) -> Shape:
    """The shape of a parsed response. With `xml`, an element's text is its `#text` throughout."""
    return _shape([value], (), xml)


def field_weights(shape: Shape, tokens: int) -> list[FieldWeight]:
    """Each field's part of the whole's `tokens`. Brackets are shared out in proportion."""
    leaves = shape.leaves()
    total = sum(leaf.tokens for leaf in leaves)
    return [
        FieldWeight(
            leaf.path,
            label(leaf.path) or "[]",
            round(tokens * leaf.tokens / total),
            leaf.tokens / total,
            leaf.sample,
        )
        for leaf in leaves
    ]


def _shape(values: list[Any], path: Path, xml: bool) -> Shape:
    shape = Shape(path)
    lists = [value for value in values if isinstance(value, list)]
    objects = [value for value in values if isinstance(value, dict)]
    plain = [value for value in values if value is not None and not isinstance(value, dict | list)]
    items = [item for value in lists for item in value]
    if len(path) >= _DEEPEST or not (any(objects) or _holds_objects(items)):
        _weigh(shape, values)
    elif lists:
        # A lone object where others have a list counts as a list of one.
        shape.children[Each.ITEM] = _shape([*items, *objects, *plain], (*path, Each.ITEM), xml)
    else:
        if xml:
            objects += [{"#text": text} for text in plain]
        elif plain:
            _weigh(shape, plain)
        _add_members(shape, objects, xml)
    return shape


def _holds_objects(items: list[Any]) -> bool:
    while items:
        if any(isinstance(item, dict) and item for item in items):
            return True
        items = [inner for item in items if isinstance(item, list) for inner in item]
    return False


def _add_members(shape: Shape, objects: list[dict[str, Any]], xml: bool) -> None:
    members: dict[str, list[Any]] = defaultdict(list)
    for value in objects:
        for key, item in value.items():
            members[key].append(item)
    # Names that every record has are fields, however many: the columns of a wide table, say.
    columns = len(objects) > 1 and all(
        len(items) == len(objects) and key[:1].isalpha() for key, items in members.items()
    )
    named = None
    if not (xml or (columns and len(members) <= MOST_FIELDS)):
        named = keys_beside_entries({key: items[0] for key, items in members.items()})
    for key in list(members) if named is None else named:
        shape.children[key] = _shape(members.pop(key), (*shape.path, key), xml)
    if members:
        entries = _shape(
            [item for items in members.values() for item in items], (*shape.path, Each.ENTRY), xml
        )
        shape.children[Each.ENTRY] = entries
        leaves = entries.leaves()
        keys = count_tokens('":"'.join(key for key, items in members.items() for _ in items))
        for leaf in leaves:
            leaf.tokens += keys / len(leaves)


def _weigh(shape: Shape, values: list[Any]) -> None:
    key = shape.path[-1] if shape.path else None
    shape.tokens = count_tokens(dumps(values))
    if isinstance(key, str):
        shape.tokens += (count_tokens(key) + 1) * len(values)
    sample = next((value for value in values if value not in (None, "", [], {})), values[0])
    shape.sample = _one_line(sample)


def _one_line(sample: Any) -> str:
    if isinstance(sample, list):
        sample = sample[:40]
    text = sample if isinstance(sample, str) and sample else dumps(sample)
    escaped = dumps(text[:_SAMPLE_LENGTH])[1:-1].replace('\\"', '"')
    return f"{escaped}…" if len(text) > _SAMPLE_LENGTH else escaped
