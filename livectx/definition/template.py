"""The template syntax: `{variable}`, `{variable?:'hint'}`, `${SECRET}` and `\\{`."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

from livectx.errors import DefinitionError

SECRET_NAME = re.compile(r"[A-Z_][A-Z0-9_]*")

_NAME = r"""[^\s{}?:'"\\,$]++"""
_HINT = r"""
    (?: \\" (?P<escaped>[^"\n]*?) \\"
      | ["“”] (?P<double>(?:[^"“”\\\n]|\\.)*+) ["“”]
      | ['‘’] (?P<single>(?:[^'‘’\n]|(?<=\w)['’](?=[\w ]))*+) ['‘’] )
"""
_SYNTAX = re.compile(
    rf"""
      (?P<brace>\\\{{)
    | \$\{{(?P<secret>\w+)\}}
    | \{{(?P<twice>\{{)? (?P<name>{_NAME}) (?P<optional>\?)? (?::[ ]*{_HINT}[ ]*)? \}}(?(twice)\}})
    """,
    re.VERBOSE,
)
MARK = re.compile("\x00([0-9]+)\x01")


class Quote(Enum):
    """A kind of string in an inner language."""

    DOUBLE = "double"
    JSON = "json"
    SINGLE = "single"
    ODATA = "odata"
    BLOCK = "block"
    BACKTICK = "backtick"


@dataclass(frozen=True)
class Slot:
    """A place where a variable stands."""

    name: str
    optional: bool = False
    hint: str = ""
    quotes: tuple[Quote, ...] = ()
    """The inner strings around it, innermost first. The module `quotes` finds them."""


@dataclass(frozen=True)
class Secret:
    """A place where a secret stands."""

    name: str


Hole = Slot | Secret


@dataclass(frozen=True)
class Template:
    """Literal text with a numbered `MARK` for each hole.

    A URL or a body is split into its pieces while the holes are still marks, so neither a hint
    nor a value can change its structure.
    """

    skeleton: str
    holes: tuple[Hole, ...]

    def holes_in(self, piece: str) -> list[Hole]:
        return [self.holes[int(number)] for number in MARK.findall(piece)]

    def whole(self, piece: str) -> Hole | None:
        """The hole that is all of `piece`, if there is one."""
        found = MARK.fullmatch(piece)
        return self.holes[int(found[1])] if found else None

    def fill(
        self, piece: str, hole: Callable[[Hole], str], literal: Callable[[str], str] = str
    ) -> str:
        """`piece` of the skeleton as final text. What `hole` returns is never looked at again."""
        parts = MARK.split(piece)
        parts[0::2] = [literal(text) for text in parts[0::2]]
        parts[1::2] = [hole(self.holes[int(number)]) for number in parts[1::2]]
        return "".join(parts)


@lru_cache(maxsize=4096)
def parse(text: str) -> Template:
    if "\x00" in text:
        raise DefinitionError("A template cannot hold a NUL character.")
    holes: list[Hole] = []

    def mark(found: re.Match[str]) -> str:
        if found["brace"]:
            return "{"
        if not _is_hole(found):
            return found[0]
        holes.append(_secret(found["secret"]) if found["secret"] else _slot(found))
        return f"\x00{len(holes) - 1}\x01"

    skeleton = _SYNTAX.sub(mark, text)
    return Template(skeleton, tuple(holes))


def _is_hole(found: re.Match[str]) -> bool:
    name = found["secret"] or found["name"] or ""
    return name.isidentifier()


def _slot(found: re.Match[str]) -> Slot:
    name = unicodedata.normalize("NFC", found["name"])
    hint = found["escaped"] or found["single"] or ""
    if found["double"]:
        hint = found["double"].replace('\\"', '"')
    return Slot(name, bool(found["optional"]), hint.strip())


def _secret(name: str) -> Secret:
    if SECRET_NAME.fullmatch(name):
        return Secret(name)
    upper = name.upper() if name.isascii() else "API_KEY"
    raise DefinitionError(
        f"${{{name}}} is not a secret's name, which is written in upper case: ${{{upper}}}. "
        f"For a dollar sign before a variable, write ${{{{{name}}}}}."
    )


def escape(text: str) -> str:
    """A template that stands for exactly `text`."""
    return re.sub(r"""(?<=\\)\{|\{(?=[^\s"'}])""", r"\\{", text)


def blanked(text: str) -> str:
    """`text` with each hole overwritten by as many NULs, so that every position stays the same."""

    def blank(found: re.Match[str]) -> str:
        return "\x00" * len(found[0]) if _is_hole(found) else found[0]

    return _SYNTAX.sub(blank, text)
