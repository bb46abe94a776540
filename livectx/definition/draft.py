"""A definition while it is being edited, when it need not be valid."""

import copy
import json
from typing import Any

import msgspec

from livectx.definition.files import to_table
from livectx.definition.model import Context, Variable
from livectx.definition.validation import from_table
from livectx.definition.values import as_text
from livectx.definition.variables import Input, all_inputs
from livectx.errors import DefinitionError

UNNAMED = "Untitled"

_DEFAULTS = {field.name: field.default for field in msgspec.structs.fields(Context)}
_DEFAULTS |= {"name": "", "url": "", "not_secrets": [], "headers": ""}


class Draft:
    """The keys of a definition, reached by path, such as `("auth", "user")`. The headers are one text."""

    def __init__(self, base: Context | None = None) -> None:
        self.base = base
        self._fields: dict[str, Any] = {}
        self._inputs: list[str] = []
        if base:
            self.become(base)
        self._opened = copy.deepcopy(self._fields) if base and base.id else {}

    def become(self, context: Context) -> None:
        """Take every field from a context that was made of this draft."""
        self.base = context
        self._fields = copy.deepcopy(to_table(context))
        self.set("" if context.name == UNNAMED and not context.id else context.name, "name")
        self.set(_header_lines(context.headers), "headers")
        self._inputs = [item.name for item in all_inputs(context) if not item.in_template]

    @property
    def changed(self) -> bool:
        return self._fields != self._opened

    def rebase(self, newer: Context, *, prefer_mine: bool = False) -> bool:
        """Make this draft's changes to a newer version. It does not, if both changed one key, unless `prefer_mine`."""
        theirs = Draft(newer)
        old, mine = self._opened, self._fields
        changed = [key for key in old | mine if old.get(key) != mine.get(key)]
        if not prefer_mine and any(
            theirs._fields.get(key) not in (old.get(key), mine.get(key)) for key in changed
        ):
            return False
        self._fields = {key: value for key, value in theirs._fields.items() if key not in changed}
        self._fields |= {key: mine[key] for key in changed if key in mine}
        self._inputs = self._inputs if "variables" in changed else theirs._inputs
        self.base, self._opened = newer, theirs._opened
        return True

    def has(self, key: str) -> bool:
        """Whether a key differs from its default."""
        return key in self._fields

    def get(self, *path: str) -> Any:
        value: Any = self._fields
        for key in path:
            value = value.get(key) if value else None
        return _DEFAULTS.get(path[0]) if value is None and len(path) == 1 else value

    def set(self, value: Any, *path: str) -> None:
        """None, or a key's default, removes the key."""
        tables = [self._fields]
        for key in path[:-1]:
            tables.append(tables[-1].setdefault(key, {}))
        if value is None or (
            value == _DEFAULTS.get(path[0]) if len(path) == 1 else value in ("", [])
        ):
            tables[-1].pop(path[-1], None)
        else:
            tables[-1][path[-1]] = value
        if path[0] != "variables" and len(path) == 2 and not tables[-1]:
            del self._fields[path[0]]

    def add_header(self, name: str, value: str) -> None:
        headers = {
            key: text
            for key, text in parse_headers(self.get("headers")).items()
            if key.lower() != name.lower()
        }
        self.set(_header_lines(headers | {name: value}), "headers")

    def add_input(self, name: str) -> None:
        """Declare a variable that stands in no template."""
        if not name.isidentifier():
            raise DefinitionError("A variable's name has only letters, digits and underscores.")
        self._inputs.append(name)
        self._fields.setdefault("variables", {}).setdefault(name, {})

    def remove_input(self, name: str) -> None:
        self._inputs = [other for other in self._inputs if other != name]
        self.set(None, "variables", name)

    def variables(self) -> list[Input]:
        """The variables found so far, without their details. Raises DefinitionError for a broken template."""
        headers = parse_headers(self.get("headers"))
        declared = dict.fromkeys(self._inputs, Variable())
        return all_inputs(
            Context("", self.get("url"), body=self.get("body"), headers=headers, variables=declared)
        )

    def context(self, *, named: bool = True) -> Context:
        """The checked context. With `named=False`, as for a test, it need not have a name yet."""
        if not self.get("url").strip():
            raise DefinitionError("Enter the URL of the endpoint.")
        in_use = {item.name for item in self.variables()}
        specs = (self._fields.get("variables") or {}).items()
        table = self._fields | {
            "name": self.get("name") if named or self.get("name").strip() else UNNAMED,
            "headers": parse_headers(self.get("headers")),
            # What was said of a variable that has left the templates is dropped: it would become an input.
            "variables": {
                name: spec
                for name, spec in specs
                if name in in_use and (spec or name in self._inputs)
            },
        }
        return from_table(table, of=self.base)


def _header_lines(headers: dict[str, str]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in headers.items())


def parse_headers(text: str) -> dict[str, str]:
    """`Name: value` lines, or a JSON object."""
    if text.lstrip().startswith("{"):
        try:
            return {name: as_text(value) for name, value in json.loads(text).items()}
        except ValueError:
            raise DefinitionError(
                "The headers are not valid JSON. One `Name: value` per line works too."
            ) from None
    headers = {}
    for number, line in enumerate(text.replace("\r", "").split("\n"), 1):
        name, colon, value = (part.strip() for part in line.partition(":"))
        if line.strip() and not (colon and name):
            raise DefinitionError(
                f"Line {number} of the headers needs a colon, as in Accept: application/json."
            )
        if name in headers:
            raise DefinitionError(f"The header {name} is given twice.")
        if name:
            headers[name.title() if name in _DEFAULTS else name] = value
    return headers


def parse_list(text: str) -> list[Any]:
    """Values with commas between them, or a JSON list."""
    try:
        if isinstance(values := json.loads(text), list):
            return values
    except ValueError:
        pass
    return [value.strip() for value in text.split(",") if value.strip()]


def list_text(values: list[Any]) -> str:
    """What `parse_list` reads back."""
    texts = list(map(as_text, values))
    return (
        ", ".join(texts)
        if parse_list(", ".join(texts)) == texts
        else json.dumps(values, ensure_ascii=False)
    )
