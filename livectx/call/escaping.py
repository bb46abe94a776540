"""Values and secrets as text, escaped for the place where they stand."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from livectx.call.quoting import within_quotes
from livectx.definition import Variable
from livectx.definition.template import Hole, Secret, Slot, Template
from livectx.definition.values import as_text

Escape = Callable[[str], str]

_LONE_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")
# RFC 3986's reserved characters, less those that would end a value or change it: & # + [ ]
_RESERVED = ":/?@!$'()*,;="
_PLAIN_VARIABLE = Variable()


def percent_once(text: str) -> str:
    """Percent-encoded, keeping any `%XX` that is there already."""
    return _percent_except(text, "", "utf-8")


def _percent_except(text: str, safe: str, charset: str) -> str:
    return quote(_LONE_PERCENT.sub("%25", text), safe=f"%{safe}", encoding=charset)


@dataclass(frozen=True)
class TemplateValues:
    """What goes into the holes of a context's templates."""

    by_name: Mapping[str, Any]
    variables: Mapping[str, Variable]
    secrets: Mapping[str, str] | None
    """None writes `${NAME}` for each secret, which gives the request as it is shown."""
    charset: str = "utf-8"

    def percent(self, text: str) -> str:
        return quote(text, safe="", encoding=self.charset)

    def spec(self, slot: Slot) -> Variable:
        return self.variables.get(slot.name, _PLAIN_VARIABLE)

    def is_unset(self, hole: Hole | None) -> bool:
        return isinstance(hole, Slot) and self.by_name.get(hole.name) is None

    def text(self, hole: Hole, escape: Escape = str) -> str:
        if isinstance(hole, Secret):
            return f"${{{hole.name}}}" if self.secrets is None else escape(self.secrets[hole.name])
        return escape((self.spec(hole).separator or ",").join(self._items(hole)))

    def in_url(
        self, template: Template, piece: str, secret: Escape = percent_once, in_path: bool = False
    ) -> str:
        """A piece of a URL or a form. Of the author's text, only what cannot stand is encoded."""

        def fill(hole: Hole) -> str:
            if isinstance(hole, Secret):
                return self.text(hole, secret)
            separator = self.spec(hole).separator or ","
            is_literal = separator in (",", ";", ":") or (in_path and separator == "/")
            joint = separator if is_literal else self.percent(separator)
            return joint.join(self._url_items(hole, in_path))

        def literal(text: str) -> str:
            return _percent_except(text, f"{_RESERVED}&+[]", self.charset)

        return template.fill(piece, fill, literal)

    def pairs(self, template: Template, text: str, secret: Escape = percent_once) -> list[str]:
        """The `key=value` pieces of a query or a form."""
        pairs = []
        for piece in text.split("&"):
            key, equals, value = piece.partition("=")
            whole = template.whole(value if equals else key)
            if self.is_unset(whole) or self.is_unset(template.whole(key)):
                continue
            if isinstance(whole, Slot) and self._repeats_key(whole):
                start = f"{self.in_url(template, key, secret)}=" if equals else ""
                pairs += [start + item for item in self._url_items(whole, in_path=False)]
            else:
                pairs.append(self.in_url(template, piece, secret))
        return pairs

    def _repeats_key(self, slot: Slot) -> bool:
        """An empty array repeats it no times, even with a separator."""
        has_joint = self.spec(slot).separator and self.by_name[slot.name]
        return self._is_spread(slot) and not has_joint

    def _is_spread(self, slot: Slot) -> bool:
        return isinstance(self.by_name[slot.name], list) and not self.spec(slot).as_json

    def _items(self, slot: Slot) -> list[str]:
        """An array's items, or the one value, as text that stays within any inner quotes."""
        if self.is_unset(slot):
            return []
        value = self.by_name[slot.name]
        items = value if self._is_spread(slot) else [value]
        return [within_quotes(as_text(item), slot, self.spec(slot).escape) for item in items]

    def _url_items(self, slot: Slot, in_path: bool) -> list[str]:
        items = self._items(slot)
        if in_path or not self.spec(slot).allow_reserved:
            return [self.percent(item) for item in items]
        if slot.quotes:  # a `%22` in the value must not become a quote
            return [quote(item, safe=_RESERVED, encoding=self.charset) for item in items]
        return [_percent_except(item, _RESERVED, self.charset) for item in items]
