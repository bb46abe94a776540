"""Reading the compact form back into the value that it was made from."""

import json
import re
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from livectx.shrink.compact import notation
from livectx.shrink.compact.notation import Field

_TABLE = re.compile(r"[\[{]table of (\d+) rows( by key)?\n")
_RANGE = re.compile(
    r"\[(\d+) values from (\S+(?: \d\S+)?) to [^,]+, every (-?\d+)(?: (day|hour|minute)s?)?\]"
)
_TIMES = re.compile(r" \((\d+) times\)")
_NAME = re.compile(r"\$\w+")
_LINE = re.compile(r"[^\n]*")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_TITLES = (notation.EVERY_ROW, notation.NAMES, notation.BLANK_IS_ABSENT)
_NO_VALUE: Any = object()


@dataclass
class _Rule:
    """A field's value: one term, or several joined as text. A term is a value or a `Field`."""

    target: Field
    terms: list[Any]


@dataclass
class _Layout:
    rules: list[_Rule]
    columns: list[tuple[Field, "_Layout | None"]] = field(default_factory=list)


class Reader:
    """Reads one document. Other text raises ValueError, LookupError or TypeError."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        self._names: dict[str, int] = {}
        self._placed: dict[Field, Any] = {}

    @property
    def line(self) -> int:
        """The line that reading has reached."""
        return self._text.count("\n", 0, self._at) + 1

    def document(self) -> Any:
        """The value of the whole text."""
        if not self._text.startswith(("{", "[")):
            raise ValueError
        value = self._value(None, ())
        if self._at != len(self._text):
            raise ValueError
        return value

    def _take(self, mark: str) -> bool:
        found = self._text.startswith(mark, self._at)
        if found:
            self._at += len(mark)
        return found

    def _expect(self, mark: str) -> None:
        if not self._take(mark):
            raise ValueError

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._text, self._at)
        if found:
            self._at = found.end()
        return found

    def _word(self, pattern: re.Pattern[str]) -> str:
        """A string in quotes, or a bare one that matches the pattern."""
        found = self._match(_STRING)
        if found:
            return str(json.loads(found[0]))
        found = self._match(pattern)
        if found:
            return found[0]
        raise ValueError

    def _label(self) -> Field:
        steps = [self._word(notation.STEP)]
        while self._take("."):
            steps.append(self._word(notation.STEP))
        return tuple(steps)

    def _value(self, layout: _Layout | None, place: Field | None = None) -> Any:
        """Any value. `layout` has the columns of its groups; the keys in `place` lead to it."""
        mark = self._text[self._at]
        table = self._match(_TABLE) if mark in "[{" else None
        if table:
            return self._table(int(table[1]), keyed=bool(table[2]))
        if mark == "[":
            return self._list(layout)
        if mark == "{":
            return self._object(layout, place)
        if mark == '"':
            return self._word(_STRING)
        if mark == "(" and layout:
            self._at += 1
            record = self._record(layout)
            self._expect(")")
            return record
        if mark == "$":
            name = self._word(_NAME)
            after = self._at
            self._at = self._names[name]
            value = self._value(layout)
            self._at = after
            return value
        if self._take(notation.SAME_AS):
            value = deepcopy(self._placed[self._label()])
            self._expect(">")
            return value
        word = self._word(notation.BARE)
        if word.endswith(" "):  # the space belongs to " (9 times)"
            word = word[:-1]
            self._at -= 1
        number = notation.NUMBER.fullmatch(word)
        if number:
            return float(word) if number[1] or number[2] else notation.integer(word)
        return notation.LITERALS.get(word, word)

    def _list(self, layout: _Layout | None) -> list[Any]:
        found = self._match(_RANGE)
        if found:
            count, first, step, unit = int(found[1]), found[2], int(found[3]), found[4]
            if unit:
                return notation.moments(first, notation.UNITS[unit] * step, count)
            return list(range(int(first), int(first) + step * count, step))
        self._expect("[")
        start = ""
        if self._text.startswith(notation.EACH_STARTS + '"', self._at):
            self._expect(notation.EACH_STARTS)
            start = self._word(_STRING)
            self._expect(": ")
        items: list[Any] = []
        while not self._take("]"):
            if items:
                self._expect(",")
            items.append(self._value(layout))
            times = self._match(_TIMES)
            if times:
                items += [deepcopy(items[-1]) for _ in range(int(times[1]) - 1)]
        return [start + item for item in items] if start else items

    def _object(self, layout: _Layout | None, place: Field | None) -> dict[str, Any]:
        self._expect("{")
        members: dict[str, Any] = {}
        while not self._take("}"):
            if members:
                self._expect(",")
            key = self._word(notation.BARE_KEY)
            self._expect(":")
            inner = None if place is None else (*place, key)
            value = self._value(layout, inner)
            rest = self._match(_STRING)
            if rest:  # url+"/rest"
                value = members[str(value).removesuffix("+")] + json.loads(rest[0])
            members[key] = value
            if inner:
                self._placed[inner] = value
        return members

    def _table(self, count: int, keyed: bool) -> Any:
        rules = self._heading()
        if keyed:
            self._expect("key,")
        layout = self._layout(rules, ())
        keys, rows = [], []
        for _ in range(count):
            self._expect("\n")
            if keyed:
                keys.append(self._word(notation.BARE_KEY))
                self._expect(",")
            rows.append(self._value(None) if self._take("=") else self._record(layout))
        self._expect("\n}" if keyed else "\n]")
        return dict(zip(keys, rows, strict=True)) if keyed else rows

    def _heading(self) -> dict[Field, list[_Rule]]:
        """The rules for rows, and for the groups in each place. Named values are read on use."""
        rules: dict[Field, list[_Rule]] = {}
        place: Field = ()
        self._names = {}
        while not self._take(notation.COLUMNS):
            name = self._match(_NAME)
            if name:
                self._expect("=")
                self._names[name[0]] = self._at
                self._match(_LINE)
            elif self._take(notation.EVERY_GROUP):
                place = self._label()
                self._expect(" has:")
            elif not any(map(self._take, _TITLES)):
                rules.setdefault(place, []).append(self._rule())
            self._expect("\n")
        return rules

    def _rule(self) -> _Rule:
        rule = _Rule(self._label(), [])
        self._take(notation.IF_BLANK)
        self._expect("=")
        while not rule.terms or self._take("+"):
            source = self._match(notation.SOURCE)
            if source:
                rule.terms.append(tuple(source[0].split(".")))
            else:
                rule.terms.append(rule.target if self._take(notation.CELL) else self._value(None))
        return rule

    def _layout(self, rules: dict[Field, list[_Rule]], place: Field) -> _Layout:
        layout = _Layout(rules.get(place, []))
        while not layout.columns or self._take(","):
            column, inner = self._label(), None
            if self._take("("):
                inner = self._layout(rules, (*place, *column))
                self._expect(")")
            layout.columns.append((column, inner))
        return layout

    def _record(self, layout: _Layout) -> dict[str, Any]:
        fields: dict[Field, Any] = {}
        for index, (column, inner) in enumerate(layout.columns):
            if index:
                self._expect(",")
            fields[column] = _NO_VALUE if self._text[self._at] in ",)\n" else self._value(inner)
        while self._take(","):
            extra = self._label()
            self._expect(":")
            fields[extra] = self._value(None)
        for rule in layout.rules:
            cell = fields.get(rule.target, _NO_VALUE)
            uses_cell = rule.target in rule.terms
            applies = isinstance(cell, str) if uses_cell else cell is _NO_VALUE
            if applies:
                terms = [fields[term] if isinstance(term, tuple) else term for term in rule.terms]
                fields[rule.target] = (
                    deepcopy(terms[0]) if len(terms) == 1 else "".join(map(str, terms))
                )
        record: dict[str, Any] = {}
        for (*parents, key), value in fields.items():
            if value is not _NO_VALUE:
                holder = record
                for parent in parents:
                    holder = holder.setdefault(parent, {})
                holder[key] = value
        return record
