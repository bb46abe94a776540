"""JSON or YAML text as plain values, within bounds of size and depth."""

import json
import re
from dataclasses import dataclass
from typing import Any

from livectx.errors import UsageError
from livectx.shrink import jsontext

MAX_DEPTH = 200

_TOO_DEEP = f"The document nests more than {MAX_DEPTH} levels deep, which is over the limit."
_CONSTANTS: dict[str, bool | None] = dict.fromkeys(("", "~", "null", "Null", "NULL"))
_CONSTANTS |= dict.fromkeys(("true", "True", "TRUE"), True) | dict.fromkeys(
    ("false", "False", "FALSE"), False
)
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def read_document(text: str) -> Any:
    if not re.match(r"\s*[{\[]", text):
        return _read_yaml(text)
    try:
        return jsontext.loads(text)
    except RecursionError:
        raise UsageError(_TOO_DEEP) from None
    except ValueError as error:
        try:
            return _read_yaml(text)  # which also reads JSON with trailing commas
        except UsageError:
            where = (
                f" at line {error.lineno}: {error.msg}"
                if isinstance(error, json.JSONDecodeError)
                else ""
            )
            raise UsageError(f"Not valid JSON{where}.") from None


@dataclass(slots=True)
class _Open:
    """A list or a mapping that is being read."""

    value: Any
    anchor: str | None = None
    size_before: int = 0
    key: str | None = None

    def add(self, value: Any) -> None:
        if isinstance(self.value, list):
            self.value.append(value)
        elif self.key is None:
            self.key = "" if isinstance(value, list | dict) else str(value)
        elif self.key == "<<":
            for merged in value if isinstance(value, list) else [value]:
                for key, item in merged.items() if isinstance(merged, dict) else ():
                    self.value.setdefault(key, item)
            self.key = None
        else:
            self.value[self.key], self.key = value, None


def _read_yaml(text: str) -> Any:
    """Built from the parser's events, because OpenAPI is YAML 1.2: `NO`, `012`, `12:30` and dates are text there.

    It also lets aliases be weighed, and nesting be measured, before either can exhaust the memory or the stack.
    """
    import yaml

    stack, size, limit = [_Open([])], 0, 2_000_000 + 20 * len(text)
    anchors: dict[str | None, tuple[Any, int]] = {}
    try:
        for event in yaml.parse(_UNPRINTABLE.sub(" ", text), yaml.CBaseLoader):
            if isinstance(event, yaml.ScalarEvent):
                is_key = stack[-1].key is None and isinstance(stack[-1].value, dict)
                is_text = is_key or event.style or (event.tag or "").endswith("str")
                anchors[event.anchor] = value, weight = (
                    event.value if is_text else _scalar(event),
                    len(event.value) + 1,
                )
                size += weight
            elif isinstance(event, yaml.CollectionStartEvent):
                stack.append(
                    _Open(
                        {} if isinstance(event, yaml.MappingStartEvent) else [], event.anchor, size
                    )
                )
                size += 1
                if len(stack) > MAX_DEPTH:
                    raise UsageError(_TOO_DEEP)
                continue
            elif isinstance(event, yaml.CollectionEndEvent):
                done = stack.pop()
                anchors[done.anchor] = value, _ = done.value, size - done.size_before
            elif isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors and all(
                    event.anchor != parent.anchor for parent in stack
                ):
                    raise UsageError(
                        f"Not valid YAML: the alias *{event.anchor} has no anchor before it."
                    )
                value, weight = anchors.get(
                    event.anchor, ({}, 1)
                )  # an alias within its own anchor ends there
                if (size := size + weight) > limit:
                    raise UsageError(
                        "The document's YAML aliases expand to far more than its own size: refused."
                    )
            else:
                continue
            stack[-1].add(value)
    except yaml.MarkedYAMLError as error:
        number = error.problem_mark.line if error.problem_mark else 0
        raise UsageError(
            f"Not valid YAML at line {number + 1}: {error.problem}.{_advice(text, number)}"
        ) from None
    except (yaml.YAMLError, UnicodeError):
        raise UsageError("Not valid YAML: it holds characters that are not text.") from None
    return next((document for document in stack[0].value if document is not None), None)


def _advice(text: str, number: int) -> str:
    """For causes that cannot be seen. They may stand a line before the one where the parser gave up."""
    lines = "\n".join(text.split("\n")[max(number - 1, 0) : number + 1])
    if re.search(r"^ *\t", lines, re.MULTILINE):
        return " Indent with spaces: YAML takes no tabs."
    if "\u00a0" in lines:
        return " There is a no-break space there. Replace it with a plain one."
    return " JSON cannot hold comments." if re.match(r"\s*/[/*]", text) else ""


def _scalar(event: Any) -> Any:
    if event.value in _CONSTANTS:
        return _CONSTANTS[event.value]
    return jsontext.loads(event.value) if _NUMBER.fullmatch(event.value) else event.value
