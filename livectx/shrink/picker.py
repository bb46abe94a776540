"""Writing the processing function that keeps some of a response's fields, and recognising one again."""

import json
import re
import zlib
from collections.abc import Collection
from dataclasses import dataclass

from livectx.shrink.fields import Shape
from livectx.shrink.jsontext import dumps
from livectx.shrink.paths import Each, Path

_STAMP = "// Written by the field picker ({:06x}). Edit it as you like."
_HELPERS = {
    "list": "// One element, or none, is not a list by itself.\nconst list = (value) => [value ?? []].flat();",
    "each": (
        "// Picks from one object or from a list of them. Text and null pass through.\n"
        "const each = (value, pick, most) =>\n"
        "  Array.isArray(value) ? value.slice(0, most).map((item) => each(item, pick))\n"
        '  : value && typeof value === "object" ? pick(value) : value;'
    ),
}
_IDENTIFIER = re.compile(r"[A-Za-z_$][A-Za-z0-9_$]*")
_PROPERTY = re.compile(
    rf'( +)(?:({_IDENTIFIER.pattern})|\[?("(?:[^"\\]|\\.)*")\]?|\.\.\.Object\.fromEntries\()(?:: )?'
)
_LIMIT = re.compile(r"^const limit = (\d+);$", re.MULTILINE)
_TAKEN = re.compile(
    "arguments|await|break|case|catch|class|const|continue|data|debugger|default|delete|do|each|else|enum|eval|export"
    "|extends|false|finally|for|function|if|implements|import|in|instanceof|interface|key|let|limit|list|new|null"
    "|package|private|protected|public|return|static|super|switch|this|throw|true|try|typeof|var|void|while|with|yield"
)
_LONG_LIST = 50


@dataclass(frozen=True)
class Picks:
    """The fields to keep (none: all of them), and the most items to keep of a list (0: all)."""

    paths: frozenset[Path] = frozenset()
    limit: int = 0


def write_function(shape: Shape, picks: Picks, *, xml: bool = False) -> str:
    """A JavaScript function body that keeps the picked fields, in the places that they have in `data`."""
    writer = _Writer(shape, picks, xml)
    result = writer.value(shape, "data", "", bool(picks.limit))
    opening = [f"const limit = {picks.limit};"] * bool(picks.limit) + [
        _HELPERS[name] for name in sorted(writer.helpers)
    ]
    body = "\n".join([*opening, f"return {result};"])
    return f"{_stamp(body)}\n{body}"


def is_picker_code(code: str) -> bool:
    """Whether the picker wrote this function, and nobody has changed it since."""
    stamp, _, body = _tidy(code).partition("\n")
    return stamp == _stamp(body)


def read_picks(code: str, shape: Shape) -> Picks:
    """The picks that gave this function, among the fields of `shape`; none if the picker did not write it."""
    if not is_picker_code(code):
        return Picks()
    kept: set[Path] = set()
    above: dict[int, str | Each] = {}
    for line in _tidy(code).partition("\nreturn ")[2].split("\n"):
        if found := _PROPERTY.match(line):
            indent = len(found[1])
            step = found[2] or (json.loads(found[3]) if found[3] else Each.ENTRY)
            above = {at: key for at, key in above.items() if at < indent} | {indent: step}
            if not line.endswith("{"):
                kept.add(tuple(above.values()))
    paths = set()
    for leaf in shape.leaves():
        keys = tuple(step for step in leaf.path if step is not Each.ITEM)
        if any(keys[:length] in kept for length in range(1, len(keys) + 1)):
            paths.add(leaf.path)
    limit = _LIMIT.search(_tidy(code))
    everything = limit and len(paths) == len(shape.leaves())
    return Picks(frozenset(() if everything else paths), int(limit[1]) if limit else 0)


def _tidy(code: str) -> str:
    return code.replace("\r\n", "\n").strip()


def _stamp(body: str) -> str:
    return _STAMP.format(zlib.crc32(body.encode(errors="replace")) & 0xFFFFFF)


class _Writer:
    def __init__(self, shape: Shape, picks: Picks, xml: bool) -> None:
        self._xml = xml
        self._picked: Collection[Path] = picks.paths or {leaf.path for leaf in shape.leaves()}
        self._wanted = {path[:length] for path in self._picked for length in range(len(path) + 1)}
        self._longest = max(
            inner.longest for inner in shape.walk() if inner.path in self._wanted or not inner.path
        )
        self.helpers: set[str] = set()

    def value(self, shape: Shape, source: str, indent: str, limited: bool) -> str:
        """The expression for what is kept of `source`. `limited`: no list around it has taken the limit yet."""
        whole = all(leaf.path in self._picked for leaf in shape.leaves())
        if whole and not (
            limited
            and ((self._xml and shape.children) or any(map(self._takes_limit, shape.walk())))
        ):
            return source
        if Each.ITEM in shape.children or not shape.children:
            return self._list(shape, source, indent, limited)
        if shape.mixed or (self._xml and len(shape.path) > 1):
            self.helpers.add("each")
            name = _variable(shape.path)
            limit = ", limit" * (limited and self._xml)
            return (
                f"each({source}, ({name}) => ({self._object(shape, name, indent, limited)}){limit})"
            )
        return f"{source} && " * bool(shape.path) + self._object(shape, source, indent, limited)

    def _takes_limit(self, shape: Shape) -> bool:
        """Lists of records do. A short list of plain values beside them, such as coordinates, does not."""
        return shape.longest > 0 and (
            bool(shape.children) or shape.longest >= min(self._longest, _LONG_LIST)
        )

    def _list(self, shape: Shape, source: str, indent: str, limited: bool) -> str:
        if self._xml or shape.mixed:
            self.helpers.add("list")
            start = f"list({source})."
        else:
            start = source + ("?." if shape.path else ".")
        steps = []
        if limited:
            steps.append("slice(0, limit)")
        if item := shape.children.get(Each.ITEM):
            name = _variable(item.path)
            picked = self.value(item, name, indent, limited and shape.longest == 1)
            steps += [f"map(({name}) => {picked})"] * (picked != name)
        return start + ".".join(steps) if steps else source

    def _object(self, shape: Shape, source: str, indent: str, limited: bool) -> str:
        inner = indent + "  "
        lines = []
        for key, child in shape.children.items():
            if child.path not in self._wanted:
                continue
            if isinstance(key, str):
                lines.append(
                    f"{_key(key)}: {self.value(child, _member(source, key), inner, limited)}"
                )
                continue
            entries = f"Object.entries({source})"
            if beside := [name for name in shape.children if isinstance(name, str)]:
                entries += f".filter(([key]) => !{dumps(beside)}.includes(key))"
            entries += ".slice(0, limit)" * limited
            picked = self.value(child, "entry", inner, False)
            entries += f".map(([key, entry]) => [key, {picked}])" * (picked != "entry")
            lines.append(f"...Object.fromEntries({entries})")
        return "{\n" + "".join(f"{inner}{line},\n" for line in lines) + indent + "}"


def _key(name: str) -> str:
    if name == "__proto__":
        return '["__proto__"]'
    return name if _IDENTIFIER.fullmatch(name) else dumps(name)


def _member(source: str, name: str) -> str:
    return f"{source}.{name}" if _IDENTIFIER.fullmatch(name) else f"{source}[{dumps(name)}]"


def _variable(path: Path) -> str:
    """A name for what stands at the path: `article` for `articles[]`."""
    name = next((step for step in reversed(path) if isinstance(step, str)), "")
    if path and path[-1] is Each.ITEM:
        name = re.sub(r"(?<![sui])s$", "", re.sub(r"(?<=[rt])ies$", "y", name))
    return (
        name
        if re.fullmatch("[a-z][A-Za-z_]{0,19}", name) and not _TAKEN.fullmatch(name)
        else "item"
    )
