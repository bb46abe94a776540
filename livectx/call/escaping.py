"""Values and secrets as text, escaped for the place where they stand."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from livectx.definition import Variable
from livectx.definition.template import Hole, Secret, Slot, Template
from livectx.definition.values import as_text

Escape = Callable[[str], str]

_LONE_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")


def percent_once(text: str) -> str:
    """Percent-encoded, keeping any `%XX` that is there already."""
    return quote(_LONE_PERCENT.sub("%25", text), safe="%")


def url_literal(text: str, charset: str) -> str:
    """What an author wrote in a URL, with only what cannot stand there encoded."""
    return quote(_LONE_PERCENT.sub("%25", text), safe="%/:@!$&'()*+,;=[]?", encoding=charset)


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

    def is_unset(self, hole: Hole | None) -> bool:
        return isinstance(hole, Slot) and hole.name not in self.by_name

    def text(self, hole: Hole, escape: Escape = str, secret: Escape | None = None) -> str:
        if isinstance(hole, Secret):
            return (
                f"${{{hole.name}}}"
                if self.secrets is None
                else (secret or escape)(self.secrets[hole.name])
            )
        value = self.by_name.get(hole.name, "")
        if not isinstance(value, list):
            return escape(as_text(value))
        separator = self.variables[hole.name].separator or ","
        joint = separator if escape == self.percent and separator in ",;:" else escape(separator)
        return joint.join(escape(as_text(item)) for item in value)

    def in_url(self, template: Template, piece: str, secret: Escape = percent_once) -> str:
        return template.fill(
            piece,
            lambda hole: self.text(hole, self.percent, secret),
            lambda text: url_literal(text, self.charset),
        )

    def pairs(self, template: Template, text: str, secret: Escape = percent_once) -> list[str]:
        """The `key=value` pieces of a query or a form."""
        pairs = []
        for piece in text.split("&"):
            key, equals, value = piece.partition("=")
            whole = template.whole(value if equals else key)
            if self.is_unset(whole) or self.is_unset(template.whole(key)):
                continue
            items = self.by_name[whole.name] if isinstance(whole, Slot) else None
            if (
                whole
                and isinstance(items, list)
                and not (items and self.variables[whole.name].separator)
            ):
                start = self.in_url(template, key, secret) + "=" if equals else ""
                pairs += [start + self.percent(as_text(item)) for item in items]
            else:
                pairs.append(self.in_url(template, piece, secret))
        return pairs
