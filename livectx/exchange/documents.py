"""JSON or YAML text as plain values, within bounds of size and depth."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from livectx.errors import UsageError
from livectx.shrink import jsontext

MAX_DEPTH = 200

_TOO_DEEP = f"The document nests more than {MAX_DEPTH} levels deep, which is over the limit."
_CONSTANTS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL"), None),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def read_document(text: str) -> Any:
    if not jsontext.starts_as_json(text):
        return _read_yaml(text)
    try:
        return jsontext.loads(text)
    except RecursionError:
        raise UsageError(_TOO_DEEP) from None
    except ValueError as error:
        try:
            return _read_yaml(text)  # which also reads JSON with trailing commas
        except UsageError:
            where = ""
            if isinstance(error, json.JSONDecodeError):
                where = f" at line {error.lineno}: {error.msg}"
            raise UsageError(f"Not valid JSON{where}.") from None


@dataclass(slots=True)
class _Collection:
    """A list or a mapping that is being read."""

    value: Any
    anchor: str | None = None
    size_before: int = 0
    key: str | None = None

    @property
    def awaits_key(self) -> bool:
        return isinstance(self.value, dict) and self.key is None

    def add(self, value: Any) -> None:
        if isinstance(self.value, list):
            self.value.append(value)
            return
        if self.key is None:
            self.key = "" if isinstance(value, list | dict) else str(value)
            return
        if self.key == "<<":
            self._merge(value if isinstance(value, list) else [value])
        else:
            self.value[self.key] = value
        self.key = None

    def _merge(self, mappings: list[Any]) -> None:
        for mapping in mappings:
            if isinstance(mapping, dict):
                for key, item in mapping.items():
                    self.value.setdefault(key, item)


def _read_yaml(text: str) -> Any:
    import yaml

    events = yaml.parse(_UNPRINTABLE.sub(" ", text), yaml.CBaseLoader)
    try:
        documents = _build(events, size_limit=2_000_000 + 20 * len(text))
    except yaml.MarkedYAMLError as error:
        number = error.problem_mark.line if error.problem_mark else 0
        raise UsageError(
            f"Not valid YAML at line {number + 1}: {error.problem}.{_advice(text, number)}"
        ) from None
    except (yaml.YAMLError, UnicodeError):
        raise UsageError("Not valid YAML: it holds characters that are not text.") from None
    return next((document for document in documents if document is not None), None)


def _build(events: Iterable[Any], size_limit: int) -> list[Any]:
    """The documents, from the parser's events.

    PyYAML's own loader reads YAML 1.1, but OpenAPI is YAML 1.2, where `NO`, `012`, `12:30` and
    dates are text. Events also let aliases and nesting be measured before they exhaust the memory.
    """
    import yaml

    documents: list[Any] = []
    stack = [_Collection(documents)]
    size = 0
    anchors: dict[str | None, tuple[Any, int]] = {}  # each value, with its size
    for event in events:
        if isinstance(event, yaml.ScalarEvent):
            is_text = stack[-1].awaits_key or event.style or (event.tag or "").endswith("str")
            value = event.value if is_text else _scalar(event.value)
            anchors[event.anchor] = (value, len(event.value) + 1)
            size += len(event.value) + 1
            stack[-1].add(value)
        elif isinstance(event, yaml.CollectionStartEvent):
            value = {} if isinstance(event, yaml.MappingStartEvent) else []
            stack.append(_Collection(value, event.anchor, size))
            anchors.setdefault(event.anchor, ({}, 1))  # for an alias within its own anchor
            size += 1
            if len(stack) > MAX_DEPTH:
                raise UsageError(_TOO_DEEP)
        elif isinstance(event, yaml.CollectionEndEvent):
            done = stack.pop()
            anchors[done.anchor] = (done.value, size - done.size_before)
            stack[-1].add(done.value)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise UsageError(
                    f"Not valid YAML: the alias *{event.anchor} has no anchor before it."
                )
            value, value_size = anchors[event.anchor]
            size += value_size
            if size > size_limit:
                raise UsageError(
                    "The document's YAML aliases expand to far more than its own size: refused."
                )
            stack[-1].add(value)
    return documents


def _advice(text: str, number: int) -> str:
    """For causes that cannot be seen, on the line where the parser gave up or the one before."""
    lines = "\n".join(text.split("\n")[max(number - 1, 0) : number + 1])
    if re.search(r"^ *\t", lines, re.MULTILINE):
        return " Indent with spaces: YAML takes no tabs."
    if "\u00a0" in lines:
        return " There is a no-break space there. Replace it with a plain one."
    return " JSON cannot hold comments." if re.match(r"\s*/[/*]", text) else ""


def _scalar(text: str) -> Any:
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    return jsontext.loads(text) if _NUMBER.fullmatch(text) else text
